"""What earlier formats stored opens in every later version. Never make these fixtures again."""

import itertools
import json
import shutil

import numpy as np
import pytest
from harness import ROOT, Result
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics.pairwise import rbf_kernel

FIXTURES = ROOT / "tests/fixtures/format1"
POINTS = np.loadtxt(FIXTURES / "points.csv", delimiter=",", skiprows=1)
SCORES = PCA(2, svd_solver="full").fit_transform(POINTS)
BENT = KernelPCA(2, kernel="rbf", gamma=0.1, eigen_solver="dense").fit_transform(POINTS)


def fitted_values():
    kernel, ones = rbf_kernel(POINTS[:, :2], gamma=0.5), np.ones((40, 1))
    system = np.block([[kernel + np.eye(40), ones], [ones.T, 0]])
    return np.hstack([kernel, ones]) @ np.linalg.solve(system, [*POINTS[:, 2], 0])


@pytest.fixture(autouse=True)
def stored(sunder):
    shutil.copytree(FIXTURES, sunder.folder, dirs_exist_ok=True)


def run_into(sunder, output, *options):
    done = sunder.call("run", "job.yaml", "-o", output, "--device=cpu", "--json", *options)
    return Result(sunder.folder / output, json.loads(done.stdout))


def assert_right(result):
    assert result["best/best/tuples"].tolist() == [[4, 5, 7], [2, 5, 7]]
    sums = list(map(sum, itertools.combinations([3, 1, 4, 1, 5, 9, 2, 6], 3)))
    assert_array_equal(result["best/histogram/counts"], np.histogram(sums, 4, (0, 20))[0])
    assert result["matches/tuples"].tolist() == [[0, 5], [1, 4], [2, 3]]
    for step, expected in [("reduce", SCORES), ("iterated", SCORES), ("bent", BENT)]:
        assert_allclose(result[f"{step}/scores"], expected, atol=1e-10)
    assert_allclose(result["fit/train/predictions"], fitted_values(), atol=1e-10)
    assert_allclose(result["sums/product"], rbf_kernel(POINTS, gamma=0.5).sum(1))
    assert_allclose([result["totals/total"], result["totals/top"]], [POINTS.sum(), POINTS.argmax()])
    assert_allclose(result["gram/K"], rbf_kernel(SCORES, gamma=0.5), atol=1e-10)
    assert_array_equal(result["listing/tuples"], list(itertools.combinations(range(48), 3)))


def test_a_result_is_still_its_jobs(sunder):
    result = run_into(sunder, "result.h5", "--verify")
    assert result.summary["work_by_rank"] == [0]
    assert_right(result)
    assert "step listing" in sunder.call("show", "result.h5").stdout
    sunder.call("report", "result.h5")
    assert "iterated" in (sunder.folder / "result.html").read_text()


def test_its_models_still_apply(sunder):
    for step, expected in [("reduce", SCORES), ("bent", BENT)]:
        job = {"job": "apply", "model": f"result.h5:/{step}", "x": "points.csv"}
        assert_allclose(sunder.run(job)["scores"], expected, atol=1e-10)
    result = sunder.run({"job": "apply", "model": "result.h5:/fit", "x": "points.csv"})
    assert_allclose(result["predictions"], fitted_values(), atol=1e-10)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_checkpoint_still_resumes(sunder, ranks):
    assert "25.0% of 17,296 tuples" in sunder.call("show", "stopped.h5").stdout
    result = run_into(sunder, "stopped.h5", "--ranks", ranks)
    assert 0 < result.summary["work_total"] - result.summary["work_resumed"] < 17_296
    assert_right(result)


def test_its_models_say_that_they_hold_no_means_for_gaps(sunder):
    header = (FIXTURES / "points.csv").read_text().splitlines()[0]
    (sunder.folder / "gaps.csv").write_text(f"{header}\nNA,NA,NA\n5,5,5\n")
    job = {
        "job": "apply",
        "model": "result.h5:/reduce",
        "x": {"file": "gaps.csv", "missing": "mean"},
    }
    result = sunder.run(job)
    assert "did not store" in result.log
    assert_allclose(result["scores"][0], 0, atol=1e-12)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", ["best", "matches"])
def test_a_search_still_resumes(sunder, name, ranks):
    done = sunder.call("run", f"{name}.yaml", "--device=cpu", "--json", "--ranks", ranks)
    result = Result(sunder.folder / f"{name}.h5", json.loads(done.stdout))
    assert 0 < result.summary["work_resumed"] < result.summary["work_total"]
    tuples = np.array(list(itertools.combinations(range(50), 4)))
    scores = (tuples**2 % 31).sum(1)
    matches = scores % 97 == 5
    if name == "matches":
        assert_array_equal(result["tuples"], tuples[matches])
    else:
        assert_array_equal(result["best/positions"], np.argsort(scores, kind="stable")[:20])
        assert_array_equal(result["histogram/counts"], np.histogram(scores, 5, (0, 120))[0])


@pytest.mark.parametrize("ranks", [1, 3])
def test_checkpoints_of_format_2_still_resume(sunder, ranks):
    shutil.copytree(FIXTURES.with_name("format2"), sunder.folder, dirs_exist_ok=True)

    def resume(name):
        done = sunder.call("run", f"{name}.yaml", "--device=cpu", "--json", "--ranks", ranks)
        return Result(sunder.folder / f"{name}.h5", json.loads(done.stdout))

    assert "iteration 3" in sunder.call("show", "solve.h5").stdout
    kernel, ones = rbf_kernel(np.linspace(0, 9, 40)[:, None], gamma=0.5), np.ones((40, 1))
    system = np.block([[kernel + np.eye(40), ones], [ones.T, 0]])
    expected = np.linalg.solve(system, [*range(40), 0])[:40]
    assert_allclose(resume("solve")["alpha"][:, 0], expected, atol=1e-9)
    result = resume("search")
    assert 0 < result.summary["work_resumed"] < result.summary["work_total"]
    scores = (np.array(list(itertools.combinations(range(70), 4))) ** 2 % 31).sum(1)
    assert_array_equal(result["best/positions"], np.argsort(scores, kind="stable")[:20])
