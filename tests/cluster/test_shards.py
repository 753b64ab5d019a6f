"""Jobs too large for one rank's memory run on four."""

import numpy as np
import pytest
from dense_kernels import cloud, kernel_values, saved, solve_lssvm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(3000, 400))
QUERIES = RANDOM.normal(size=(50, 400))
VALUES = RANDOM.normal(size=3000)


def within(backend, limit):
    return "--gpu-memory" if backend.device == "cuda" else "--memory", limit


@pytest.fixture
def on_four(backend):
    for name, values in {"points": POINTS, "queries": QUERIES, "values": VALUES}.items():
        np.save(backend.folder / f"{name}.npy", values)

    def run(job, limit="8MB"):
        options = within(backend, limit)
        assert "more ranks" in backend.refusal(job, *options)
        result = backend.run(job, *options, "--verify", ranks=4)
        assert result.summary["peak_device_bytes"] <= float(limit[:-2]) * 1e6
        return result

    return run


def test_a_kernel_product(on_four):
    job = {"job": "kernel_product", "x": "queries.npy", "y": "points.npy", "v": "values.npy"}
    assert_allclose(on_four(job)["product"].ravel(), rbf_kernel(QUERIES, POINTS) @ VALUES)


def test_neighbours(on_four):
    result = on_four({"job": "nearest", "x": "queries.npy", "y": "points.npy", "k": 5})
    distances, indices = NearestNeighbors(n_neighbors=5).fit(POINTS).kneighbors(QUERIES)
    assert_array_equal(result["indices"], indices)
    assert_allclose(result["distances"], distances)


def test_an_lssvm(on_four):
    job = {"job": "lssvm", "task": "regression", "x": "points.npy", "labels": "values.npy"}
    result = on_four({**job, "tolerance": 1e-10})
    system = np.ones((3001, 3001))
    system[0, 0] = 0
    system[1:, 1:] = rbf_kernel(POINTS) + np.eye(3000)
    assert_allclose(result["alpha"].ravel(), np.linalg.solve(system, [0, *VALUES])[1:], atol=1e-8)


@pytest.mark.parametrize("ranks", [2, 3])
def test_rows_pass_round_the_ring_in_many_uneven_parcels(backend, ranks):
    x, v = cloud(1999, 501), cloud(1999, 3, 1)
    points, options = saved(backend, x=x), within(backend, "7MB")
    job = {"job": "kernel_product", **points, **saved(backend, v=v)}
    assert_allclose(backend.run(job, *options, ranks=ranks)["product"], rbf_kernel(x) @ v)
    result = backend.run({"job": "nearest", **points, "k": 3}, *options, ranks=ranks)
    assert_array_equal(result["indices"], NearestNeighbors(n_neighbors=3).fit(x).kneighbors()[1])


@pytest.mark.parametrize(
    "solver, kernel", [("cg", {"type": "polynomial", "degree": 2}), ("direct", {"type": "rbf"})]
)
def test_a_weighted_lssvm_on_uneven_shards(backend, solver, kernel):
    x, targets, weights = cloud(301, 3001), cloud(301, 2, 1), np.linspace(0.5, 2, 301)
    job = {"job": "lssvm", "task": "regression", "solver": solver, "tolerance": 1e-11}
    job |= {"kernel": kernel, **saved(backend, x=x, labels=targets, weights=weights)}
    result = backend.run(job, *within(backend, "6MB"), ranks=3)
    matrix = kernel_values(kernel, x, x)
    alpha, bias = solve_lssvm(matrix + np.diag(1 / weights - 1), targets, 1)
    assert_allclose(result["alpha"], alpha, rtol=0, atol=1e-8)
    assert_allclose(result["train/decision"], matrix @ alpha + bias, rtol=0, atol=1e-8)


@pytest.fixture
def many_targets(backend):
    """A job whose solver's vectors take 9.6 MB and its points next to nothing, and its alpha."""
    x, targets = cloud(1201, 2), cloud(1201, 200, 1)
    job = {"job": "lssvm", "task": "regression", "solver": "cg", "preconditioner_rank": 40}
    job |= {"tolerance": 1e-10, **saved(backend, x=x, labels=targets)}
    return job, solve_lssvm(kernel_values({}, x, x), targets, 1)[0]


def test_a_solvers_vectors_are_divided(backend, many_targets):
    job, alpha = many_targets
    assert "more ranks" in backend.refusal(job, *within(backend, "7MB"))
    two, four = (backend.run(job, *within(backend, "7MB"), ranks=ranks) for ranks in (2, 4))
    assert four.summary["peak_device_bytes"] < 2 / 3 * two.summary["peak_device_bytes"]
    for result in (two, four):
        assert result.summary["peak_device_bytes"] <= 7e6
        assert_allclose(result["alpha"], alpha, rtol=0, atol=1e-8)


def test_divided_vectors_resume_on_any_number_of_ranks(backend, many_targets):
    job, alpha = many_targets
    residuals = backend.run(job)["residuals"]
    for iterations, ranks in [(1, 3), (2, 1), (3, 4)]:
        backend.refusal({**job, "max_iterations": iterations}, ranks=ranks, code=1)
    # With so little memory the points are sharded too.
    backend.refusal({**job, "max_iterations": 4}, *within(backend, "7MB"), ranks=4, code=1)
    result = backend.resume(job, ranks=2)
    assert_allclose(result["residuals"][:3], residuals[:3], rtol=1e-6)
    assert result["residuals"][4] < residuals[0] / 10
    assert_allclose(result["alpha"], alpha, rtol=0, atol=1e-8)


def wide(rows, rank):
    """Variances that fall off, about a mean far from 0."""
    left = RANDOM.normal(size=(rows, rank)) * 0.8 ** np.arange(rank)
    return left @ RANDOM.normal(size=(rank, 20_000)) + 100


def test_a_wide_pca(backend, on_four):
    x = wide(150, 150)
    np.save(backend.folder / "x.npy", x)
    result = on_four({"job": "pca", "x": "x.npy", "n_components": 30, "whiten": True})
    peer = PCA(30, whiten=True, svd_solver="full").fit(x)
    assert_allclose(result["explained_variance"], peer.explained_variance_, rtol=1e-9)
    assert_allclose(result["components"], peer.components_, atol=1e-8)
    assert_allclose(result["scores"], peer.transform(x), atol=1e-6)


@pytest.mark.parametrize("wanted", [12, "all", 0.9])
def test_a_wide_pca_by_columns_past_the_rank_and_after_stops(sunder, wanted):
    x = wide(20, 8)
    np.save(sunder.folder / "x.npy", x)
    job = {"job": "pca", "x": "x.npy", "n_components": wanted, "standardize": True}
    options = ("--memory", "7MB", "--time-limit", "0.001s")
    for turn in range(100):
        done = sunder.attempt(job, *options, code=None, ranks=1 + turn % 8 // 7)
        assert "by columns" in done.stderr and done.returncode in (0, 75)
        if done.returncode == 0:
            break
    result = sunder.resume(job)
    scaled = (x - x.mean(0)) / x.std(0, ddof=1)
    peer = PCA(20 if wanted == "all" else wanted, svd_solver="full").fit(scaled)
    assert turn > 1
    assert_allclose(result["explained_variance"], peer.explained_variance_, atol=1e-8)
    assert_allclose(result["components"][:8], peer.components_[:8], atol=1e-9)
    products = result["components"] @ result["components"].T
    assert_allclose(products, np.eye(peer.n_components_), atol=1e-12)
    assert_allclose(result["scores"], peer.transform(scaled), atol=1e-7)


@pytest.mark.parametrize("ranks", [2, 3])
def test_points_that_fit_are_read_in_shares(backend, ranks):
    x, v = POINTS[:1501], VALUES[:1501]
    points, values = saved(backend, x=x), saved(backend, v=v)["v"]
    found = backend.run({"job": "nearest", **points, "k": 3}, ranks=ranks)["indices"]
    assert_array_equal(found, NearestNeighbors(n_neighbors=3).fit(x).kneighbors()[1])
    found = backend.run({"job": "kernel_product", **points, "v": values}, "--force", ranks=ranks)
    assert_allclose(found["product"], rbf_kernel(x) @ v, atol=1e-11)
