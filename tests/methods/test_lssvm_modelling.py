"""Weights, several targets, scales, lists and centres, beside dense solves in float64."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import rbf_kernel

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2600, 6))
TARGETS = (
    np.sin(X @ RANDOM.normal(size=(6, 3)) / 2) + 0.2 * RANDOM.normal(size=(2600, 3)) + [0, 50, -7]
)
WEIGHTS = RANDOM.uniform(0, 3, 2600) * (RANDOM.random(2600) > 0.1)


def job_on(program, **arrays):
    for name, values in arrays.items():
        np.save(program.folder / f"{name}.npy", values)
    job = {
        "job": "lssvm",
        "task": "regression",
        "kernel": {"gamma": 0.2},
        "C": 5,
        "tolerance": 1e-9,
    }
    return job | {name: f"{name}.npy" for name in arrays}


def dense_fit(K, y, c):
    """Each row's equation is multiplied by its own C, which may be 0."""
    c = np.broadcast_to(c, len(K))[:, None]
    system = np.block([[c * K + np.eye(len(K)), c], [np.ones(len(K)), 0]])
    solved = np.linalg.solve(
        system, np.r_[c * y.reshape(len(K), -1), np.zeros((1, y.size // len(K)))]
    )
    return solved[:-1], solved[-1]


@pytest.mark.parametrize(("solver", "ranks"), [("cg", 1), ("cg", 3), ("direct", 2)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_several_targets_with_weights(backend, solver, ranks, is_weighted):
    job = job_on(backend, x=X, labels=TARGETS, **({"weights": WEIGHTS} if is_weighted else {}))
    result = backend.run(
        job | {"solver": solver, "test": {"x": "x.npy", "labels": "labels.npy"}},
        "--verify",
        ranks=ranks,
    )
    K = rbf_kernel(X, gamma=0.2)
    alpha, bias = dense_fit(K, TARGETS, 5 * (WEIGHTS if is_weighted else 1))
    assert_allclose(result["alpha"], alpha, atol=1e-6)
    for group in ("train", "test"):
        assert_allclose(result[f"{group}/predictions"], K @ alpha + bias, atol=1e-6)
    assert_allclose(
        result.attrs[""]["test_rmse"], np.sqrt(np.mean((K @ alpha + bias - TARGETS) ** 2))
    )
    backend.call("report", "job.h5")


def test_balanced_classes_and_scales_are_applied_to_new_rows(backend):
    x, scales = X[:400], np.array([1, 2, 3, 0.5, 10, 1])
    labels = np.digitize(TARGETS[:400, 0], [-0.9, 0.5])
    job = job_on(backend, x=x, labels=labels) | {
        "task": "classification",
        "class_weight": "balanced",
    }
    job |= {"kernel": {"gamma": 0.2, "scales": scales.tolist()}, "standardize": True}
    backend.run(job, "--verify")
    backend.output.rename(backend.folder / "model.h5")
    K = rbf_kernel(x / x.std(0, ddof=1) / scales, gamma=0.2)
    alpha, bias = dense_fit(K, 2 * np.eye(3)[labels] - 1, 5 * 400 / 3 / np.bincount(labels)[labels])
    applied = backend.run({"job": "apply", "model": "model.h5", "x": "x.npy"})
    assert_allclose(applied["decision"], K @ alpha + bias, atol=1e-8)


def test_scales_of_the_other_kernel_jobs_go_by_name(backend):
    x = X[:60, :3]
    np.savetxt(backend.folder / "x.csv", x, delimiter=",", header="a,b,c", comments="")
    (backend.folder / "scales.csv").write_text("feature,length\nc,4\na,1\nb,2\n")
    keys = {"x": "x.csv", "kernel": {"gamma": 0.5, "scales": "scales.csv"}}
    K = rbf_kernel(x / [1, 2, 4], gamma=0.5)
    assert_allclose(backend.run({"job": "kernel_matrix", **keys}, "--verify")["K"], K, atol=1e-12)
    assert_allclose(
        backend.run({"job": "kernel_product", **keys}, "--force")["product"].ravel(), K.sum(1)
    )
    backend.run({"job": "pca", "n_components": 2, **keys}, "--force", "--verify")
    backend.output.rename(backend.folder / "model.h5")
    scores = backend.run({"job": "apply", "model": "model.h5", "x": "x.csv"})["scores"]
    assert_allclose(
        abs(scores), abs(KernelPCA(2, kernel="precomputed").fit_transform(K)), atol=1e-6
    )
    keys["kernel"]["scales"] = [1, 2]
    assert "each of the 3 features" in backend.refusal({"job": "kernel_matrix", **keys}, "--force")


@pytest.mark.parametrize("solver", ["cg", "direct"])
def test_lists_of_any_parameter_are_cross_validated(backend, solver):
    x, y, cs, sigmas = X[:300], TARGETS[:300, 0], [1, 100, 10], [0.7, 3]
    job = job_on(backend, x=x, labels=y) | {
        "kernel": {"sigma": sigmas},
        "C": cs,
        "folds": 3,
        "solver": solver,
    }
    result = backend.run(job)
    expected = np.zeros((3, 2))
    for i, j, fold in np.ndindex(3, 2, 3):
        K, kept = rbf_kernel(x, gamma=0.5 / sigmas[j] ** 2), np.arange(300) % 3 != fold
        alpha, bias = dense_fit(K[kept][:, kept], y[kept], cs[i])
        expected[i, j] += (
            np.sqrt(np.mean((K[~kept][:, kept] @ alpha[:, 0] + bias - y[~kept]) ** 2)) / 3
        )
    assert_allclose(result["cv/scores"], expected, rtol=1e-6)
    assert result.attrs[""]["sigma"] == sigmas[expected.argmin() % 2]
    backend.call("report", "job.h5")
    assert (backend.folder / "job.html").read_text().count('class="chosen"') == 1
    job["kernel"] = {"type": "matern", "nu": [0.5, 2.5], "length_scale": [1, 2, 4]}
    assert backend.run(job, "--force")["cv/nu"].tolist() == [0.5, 2.5] * 3


@pytest.mark.parametrize(
    ("centres", "features", "rows", "ranks"),
    [(100, 6, 2600, 3), (900, 6, 7800, 1), (900, 6, 7800, 2), (900, 2, 7800, 1), (300, 2, 2600, 1)],
)
def test_centres_minimize_the_same_loss(backend, centres, features, rows, ranks):
    x = np.resize(X[:, :features], (rows, features)) + np.random.default_rng(1).normal(
        0, 0.3, (rows, features)
    )
    y, weights = np.resize(TARGETS, (rows, 3)), np.resize(WEIGHTS, rows)
    job = job_on(backend, x=x, labels=y, weights=weights) | {
        "centers": centres,
        "seed": 3,
        "tolerance": 1e-7,
    }
    result = backend.run(job, "--verify", ranks=ranks)
    support = result["support_vectors"]
    assert len(set(map(tuple, support)) & set(map(tuple, x))) == centres
    values, vectors = np.linalg.eigh(rbf_kernel(support, gamma=0.2))
    kept = values > 1e-12
    mapped = np.c_[
        rbf_kernel(x, support, gamma=0.2) @ (vectors[:, kept] / np.sqrt(values[kept])),
        np.ones(rows),
    ]
    weighted = 5 * weights * mapped.T
    fit = np.linalg.solve(weighted @ mapped + np.diag([1] * kept.sum() + [0]), weighted @ y)
    assert (
        np.sqrt(np.average((result["train/predictions"] - mapped @ fit) ** 2, 0, weights)).max()
        < 1e-4
    )


def test_centres_and_a_row_beyond_float32(backend):
    x = np.random.default_rng(0).normal(size=(27_000, 40))
    x[20_000, 3] = 1e39
    job = job_on(backend, x=x, labels=x[:, 0]) | {"centers": 900, "kernel": {"gamma": 0.02}}
    result = backend.run(job, "--verify")
    assert result["train/predictions"][20_000] == result["bias"]


def test_all_rows_as_centres_give_the_exact_model_after_a_stop(backend):
    x, labels = X[:700], (TARGETS[:700, 0] > 0).astype(int)
    job = job_on(backend, x=x, labels=labels, centers=x) | {"task": "classification", "C": [1, 5]}
    backend.attempt(job, "--time-limit", "0.001s", code=75)
    result = backend.resume(job, ranks=2)
    exact = backend.run(job | {"centers": None, "C": float(result.attrs[""]["C"])}, "--force")
    assert_allclose(result["train/decision"], exact["train/decision"], atol=1e-6)


def test_what_cannot_fit_is_refused_and_a_grid_is_estimated(sunder):
    job = {"job": "lssvm", "task": "regression", "x": {"random": "normal", "shape": [400_000, 9]}}
    job["labels"] = {"random": "normal", "shape": [400_000]}
    assert "memory" in sunder.refusal(job | {"centers": 300_000})
    job = job_on(sunder, x=X[:2000], labels=TARGETS[:2000, 0]) | {
        "C": np.logspace(-2, 2, 200).tolist()
    }
    figures = json.loads(sunder.call("check", sunder.write(job)[1], "--json").stdout)
    assert figures["estimated_seconds"] > 1000 * 1600**3 / 3 / 1e12  # at a teraflop
