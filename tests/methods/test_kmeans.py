"""k-means, beside scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans


def job_on(program, **arrays):
    for name, values in arrays.items():
        np.save(program.folder / f"{name}.npy", values)
    return {"job": "kmeans"} | {name: f"{name}.npy" for name in arrays}


def blobs(rows, features, seed=0):
    random = np.random.default_rng(seed)
    return 1.5 * random.normal(size=(7, features))[random.integers(7, size=rows)] + random.normal(
        size=(rows, features)
    )


@pytest.mark.parametrize(
    ("features", "k", "keys", "ranks"),
    [
        (2, 5, {}, 1),
        (40, 12, {"tolerance": 0}, 3),
        (3, 900, {"max_iterations": 4}, 1),
        (1, 3, {"tolerance": 0.01}, 1),
    ],
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_same_start_gives_scikit_learns_result(backend, features, k, keys, ranks, is_weighted):
    x = blobs(5000, features) + 1000
    weights = {"weights": np.random.default_rng(1).uniform(0.1, 3, 5000)} if is_weighted else {}
    job = job_on(backend, x=x, init=x[:k], **weights) | keys
    result = backend.run(job, "--verify", "--memory", "8MB", ranks=ranks)
    expected = KMeans(
        k,
        init=x[:k],
        n_init=1,
        tol=keys.get("tolerance", 1e-4),
        max_iter=keys.get("max_iterations", 300),
    )
    expected.fit(x, sample_weight=weights.get("weights"))
    assert_array_equal(result["labels"], expected.labels_)
    assert_allclose(result["centers"], expected.cluster_centers_, rtol=1e-13)
    assert_allclose(result.attrs[""]["inertia"], expected.inertia_, rtol=1e-9)
    assert result.attrs[""]["iterations"] == expected.n_iter_


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_empty_cluster_takes_the_farthest_row(backend, ranks):
    x = blobs(3000, 4)
    init = np.r_[x[:4], [[1e3] * 4]]
    result = backend.run(job_on(backend, x=x, init=init), ranks=ranks)
    assert_array_equal(result["labels"], KMeans(5, init=init, n_init=1).fit(x).labels_)


@pytest.mark.parametrize("rows", [2000, 60_000])
def test_seeding_finds_a_few_rows_far_from_the_rest(backend, rows):
    x = blobs(rows, 8).astype("f4")
    x[1001:1004] += 500
    job = job_on(backend, x=x) | {"k": 8, "n_init": 3, "seed": 5}
    result = backend.run(job, "--verify")
    assert result["sizes"][result["labels"][1001]] == 3
    assert result.attrs[""]["inertia"] < 1.01 * KMeans(8, n_init=5, random_state=0).fit(x).inertia_
    assert_array_equal(backend.run(job, "--force", ranks=3)["labels"], result["labels"])


def test_a_stopped_run_resumes_and_its_model_applies(backend):
    x = blobs(20_000, 6)
    job = job_on(backend, x=x, init=x[:30]) | {"tolerance": 0}
    backend.attempt(job, "--time-limit", "0.001s", code=75)
    result = backend.resume(job, ranks=2)
    expected = KMeans(30, init=x[:30], n_init=1, tol=0).fit(x)
    assert_array_equal(result["labels"], expected.labels_)
    backend.call("report", "job.h5")
    assert "Centres" in (backend.folder / "job.html").read_text()
    backend.output.rename(backend.folder / "model.h5")
    np.save(backend.folder / "new.npy", blobs(500, 6, seed=1).astype("f4"))
    applied = backend.run({"job": "apply", "model": "model.h5", "x": "new.npy"}, "--verify")
    assert_array_equal(
        applied["labels"], expected.predict(np.load(backend.folder / "new.npy").astype(float))
    )


def test_too_few_rows(sunder):
    job = {"job": "kmeans", "x": [[1, 2], [1, 2], [3, 4]]}
    assert "only 3 rows" in sunder.refusal(job | {"k": 4})
    assert "none may be negative" in sunder.refusal(job | {"k": 2, "weights": [1, -1, 1]})
    result = sunder.run(job | {"k": 3})
    assert (
        "too few distinct rows" in result.summary["warnings"][0]
        and result.attrs[""]["inertia"] == 0
    )


def test_a_report_colours_scores_by_cluster_or_label(sunder):
    np.save(sunder.folder / "x.npy", blobs(200, 5))
    reduce = {"job": "pca", "x": "x.npy", "n_components": 3}
    group = {"job": "kmeans", "x": {"step": "reduce", "dataset": "scores"}, "k": 4}
    for job, colours in [
        ({"steps": {"reduce": reduce, "group": group}}, 4),
        (reduce | {"labels": ["a", "b"] * 100}, 2),
    ]:
        sunder.run(job, "--force")
        sunder.call("report", "job.h5")
        page = (sunder.folder / "job.html").read_text().split("Scores")[1].split("</svg>")[0]
        assert len({part[:7] for part in page.split('r="2.5" fill="')[1:]}) == colours


def test_a_row_among_centres_that_are_subnormal_in_float16(backend):
    tiny = 2.0**-25
    centres = np.array([200, -200, 3.1 * tiny, -1.01 * tiny, -2.09 * tiny])[:, None] * np.ones(32)
    np.save(backend.folder / "init.npy", centres)
    np.save(backend.folder / "x.npy", np.vstack([np.full(32, 1.01 * tiny), centres]))
    np.save(backend.folder / "weights.npy", [0, 1, 1, 1, 1, 1])
    job = {"job": "kmeans", "x": "x.npy", "init": "init.npy", "weights": "weights.npy", "k": 5}
    assert backend.run(job)["labels"].tolist() == [3, 0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("dtype", "features", "k", "offset"),
    [("f4", 128, 300, 0), ("f4", 17, 5, 1e4), ("f8", 200, 129, 1e9), ("f4", 64, 1, 0)],
)
def test_many_features_with_near_ties_and_far_rows(backend, dtype, features, k, offset):
    random = np.random.default_rng(k)
    centres = random.integers(-40, 40, (k, features)) / 8
    # Rows at and near the middle of two centres, which float16 cannot decide.
    x = centres[random.integers(k, size=(2, 3000))].mean(0)
    x[1000:] += random.integers(-8, 9, (2000, features)) * 2.0 ** random.integers(-9, 0, (2000, 1))
    x[-3:] *= 2**14
    x, centres = (x + offset).astype(dtype), (centres + offset).astype(dtype)
    weights = random.integers(1, 4, len(x))
    for name, values in {"x": x, "init": centres, "weights": weights}.items():
        np.save(backend.folder / f"{name}.npy", values)
    job = {"job": "kmeans", "x": "x.npy", "init": "init.npy", "weights": "weights.npy", "k": k}
    result = backend.run(job | {"max_iterations": 1})

    labels = cdist(x, centres, "sqeuclidean").argmin(1)
    shares = (labels == np.arange(k)[:, None]) * weights
    moved = offset + shares @ (x.astype(float) - offset) / shares.sum(1, keepdims=True)
    assert_allclose(result["centers"], moved, rtol=np.finfo(dtype).eps, atol=1e-9)
    squares = cdist(x, result["centers"], "sqeuclidean")
    assert result["labels"].tolist() == squares.argmin(1).tolist()
    assert_allclose(result.attrs[""]["inertia"], weights @ squares.min(1), rtol=1e-12)
