import numpy as np
import pytest
from dense_kernels import KERNELS, cloud, kernel_values, saved
from numpy.testing import assert_allclose

JOB = {"job": "kernel_product"}


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_every_kernel_with_several_columns(backend, kernel):
    x, y, v = cloud(70, 11), cloud(150, 11, 1), cloud(150, 3, 2)
    result = backend.run({**JOB, **saved(backend, x=x, y=y, v=v), "kernel": kernel}, "--verify")
    assert_allclose(result["product"], kernel_values(kernel, x, y) @ v, rtol=0, atol=1e-11)


@pytest.mark.parametrize("features, ranks", [(3, 1), (40, 3)])
def test_symmetric_float32_with_an_offset(backend, features, ranks):
    x = cloud(2100, features, dtype="float32") + np.float32(1000)
    v = cloud(2100, 1, 1, "float32")[:, 0]
    result = backend.run({**JOB, **saved(backend, x=x, v=v)}, "--verify", ranks=ranks)
    assert result["product"].dtype == np.float32
    assert_allclose(result["product"], kernel_values({}, x, x) @ v, rtol=0, atol=5e-5)
    assert result.summary["work_by_rank"] == [6 // ranks] * ranks


@pytest.mark.parametrize("features", [1, 7, 8, 15, 19, 20])
def test_a_float32_laplacian_at_each_width(backend, features):
    kernel = {"type": "laplacian"}
    x, v = cloud(1100, features, dtype="float32"), cloud(1100, 1, 1, "float32")[:, 0]
    expected = kernel_values(kernel, x, x) @ v
    for points in ({"x": x}, {"x": x[:300], "y": x}):
        result = backend.run({**JOB, **saved(backend, **points, v=v), "kernel": kernel})
        assert_allclose(result["product"], expected[: len(points["x"])], rtol=0, atol=5e-5)


@pytest.mark.parametrize("rows", [700, 1500])
def test_float32_vectors_beside_fewer_and_more_rows(backend, rows):
    x, y = cloud(rows, 18, dtype="float32"), cloud(1100, 18, 1, "float32")
    for right, points in ((x, {"x": x}), (y, {"x": x, "y": y})):
        v = cloud(len(right), 10, 2, "float32")
        result = backend.run({**JOB, **saved(backend, **points, v=v)})
        assert_allclose(result["product"], kernel_values({}, x, right) @ v, rtol=0, atol=5e-5)


@pytest.mark.parametrize(("features", "vectors"), [(5, 4), (20, 8), (5, 17), (40, 70)])
def test_many_float32_vectors_keep_their_digits_at_any_scale(backend, features, vectors):
    x = cloud(2300, features, dtype="float32")
    scales = np.logspace(-25, 25, vectors, dtype="float32")
    v = np.abs(cloud(2300, vectors, 2, "float32")) * scales
    expected = kernel_values({}, x, x) @ v
    for points in ({"x": x}, {"x": x[:200], "y": x}):
        result = backend.run({**JOB, **saved(backend, **points, v=v)})
        assert_allclose(result["product"], expected[: len(points["x"])], rtol=1e-6)


def test_rows_on_three_ranks_in_little_memory(backend):
    x, y = cloud(3000, 20), cloud(300, 20, 1)
    job = {**JOB, **saved(backend, x=x, y=y)}
    result = backend.run(job, "--memory", "1MB", "--gpu-memory", "1MB", ranks=3)
    assert_allclose(result["product"], kernel_values({}, x, y).sum(1), rtol=1e-13)


def test_more_than_two_to_the_31_pairs(backend):
    x = (np.arange(47_000) % 2).astype("float32")
    result = backend.run({**JOB, **saved(backend, x=x), "kernel": {"gamma": 1}})
    assert_allclose(result["product"], np.full(47_000, 32145.1669), rtol=1e-6)


def test_a_stopped_product_resumes(sunder):
    x = {"random": "uniform", "shape": [14_000, 3], "seed": 1}
    sunder.attempt({**JOB, "x": x}, "--time-limit", "0.001s", "--threads", 1, code=75)
    resumed = sunder.resume({**JOB, "x": x}, ranks=2)
    assert 0 < resumed.summary["work_resumed"] < resumed.summary["work_total"]
    assert_allclose(resumed["product"], sunder.run({**JOB, "x": x})["product"], rtol=1e-13)


def test_a_dropped_row_takes_its_weight_along(sunder):
    (sunder.folder / "x.csv").write_text("a,b\n0,0\n,1\n1,0\n")
    result = sunder.run({**JOB, "x": {"file": "x.csv", "missing": "drop"}, "v": [1, 10, 100]})
    assert_allclose(result["product"], [1 + 100 * np.exp(-0.5), 100 + np.exp(-0.5)])


def test_v_must_match_y(sunder):
    message = sunder.refusal({**JOB, "x": [1, 2, 3], "y": [1, 2], "v": [1, 2, 3]})
    assert "v: has 3 rows, but y has 2" in message
