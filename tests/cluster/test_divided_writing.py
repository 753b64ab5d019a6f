"""Each rank writes a share of what grows with the data, in checkpoints and in the result."""

import shutil

import numpy as np
import pytest
from dense_kernels import cloud, kernel_values, saved, solve_lssvm
from numpy.testing import assert_allclose, assert_array_equal
from processes import fault
from sklearn.decomposition import KernelPCA
from sklearn.neighbors import NearestNeighbors

X, TARGETS = cloud(701, 200), cloud(701, 190, 1)
KERNEL = kernel_values({}, X, X)
ALPHA, BIAS = solve_lssvm(KERNEL, TARGETS, 1)


@pytest.fixture
def lssvm(sunder):
    job = {"job": "lssvm", "task": "regression", "solver": "cg", "preconditioner_rank": 20}
    return job | {"tolerance": 1e-10, **saved(sunder, x=X, labels=TARGETS)}


def test_a_model_is_written_in_uneven_shares(sunder, lssvm):
    result = sunder.run(lssvm, ranks=3)
    assert_array_equal(result["support_vectors"], X)
    assert_array_equal(result["train/targets"], TARGETS)
    assert_allclose(result["alpha"], ALPHA, rtol=0, atol=1e-8)
    for name in ("train/decision", "train/predictions"):
        assert_allclose(result[name], KERNEL @ ALPHA + BIAS, rtol=0, atol=1e-8)
    assert "layout" in result.attrs["support_vectors"]


@pytest.mark.parametrize("file", [".state", "result.draft"])
def test_a_share_that_cannot_be_written_fails_the_run(sunder, lssvm, file):
    done = sunder.attempt(lssvm, ranks=2, code=1, env=fault(f"pwrite {file} 1 full", 1))
    assert "No space left" in done.stderr and not sunder.output.exists()


def flip_the_last_bit(path):
    contents = bytearray(path.read_bytes())
    contents[-8] ^= 1
    path.write_bytes(contents)


@pytest.mark.parametrize("damage", [flip_the_last_bit, lambda path: path.unlink()])
def test_a_damaged_share_means_the_checkpoint_before(sunder, lssvm, damage):
    always = ("--checkpoint-every", "0.000001s")
    killed = fault("rename checkpoint.next 5 kill-after", 0)
    assert sunder.attempt(lssvm, *always, ranks=3, code=None, env=killed).returncode != 0
    checkpoint = (sunder.partial / "checkpoint").read_bytes()
    states = list(sunder.partial.glob("states/*.state"))
    assert len(checkpoint) < 64_000 and len(states) == 3  # the oldest was about to be removed
    (newest,) = (state for state in states if state.name.encode() in checkpoint)
    damage(newest)
    result = sunder.resume(lssvm, ranks=2)
    assert "using the checkpoint before it" in result.log and "resuming" in result.log
    assert_allclose(result["alpha"], ALPHA, rtol=0, atol=1e-8)
    assert not sunder.partial.exists()


def test_work_without_any_of_its_shares_is_refused(sunder, lssvm):
    sunder.refusal({**lssvm, "max_iterations": 2}, ranks=2, code=1)
    shutil.rmtree(sunder.partial / "states")
    assert "damaged" in sunder.refusal(lssvm, ranks=2)
    assert_allclose(sunder.resume(lssvm, "--force", ranks=2)["alpha"], ALPHA, rtol=0, atol=1e-8)


def test_eigenvectors_resume_from_shares(sunder):
    x = cloud(1501, 90) * np.geomspace(3, 0.1, 90)
    job = {"job": "pca", "kernel": {}, "n_components": 4, "tolerance": 1e-10, **saved(sunder, x=x)}
    sunder.refusal({**job, "max_iterations": 2}, ranks=3, code=1)
    assert list(sunder.partial.glob("states/*.state"))
    result = sunder.resume(job, ranks=2)
    peer = KernelPCA(4, kernel="rbf", eigen_solver="dense").fit_transform(x)
    assert "resuming" in result.log
    assert_array_equal(result["points"], x)
    assert_allclose(abs(result["scores"]), abs(peer), atol=1e-7)


def test_the_best_tuples_are_written_in_shares(sunder):
    values = cloud(600, 1).ravel()
    job = {"job": "combinations", "data": saved(sunder, v=values), "space": {"n": 600, "k": 2}}
    result = sunder.run(job | {"maximize": "v[c[0]] + v[c[1]]", "keep": 140_001}, ranks=3)
    pairs = np.transpose(np.triu_indices(600, 1))
    best = np.argsort(-values[pairs].sum(1), kind="stable")[:140_001]
    assert_array_equal(result["best/positions"], best)
    assert_array_equal(result["best/tuples"], pairs[best])
    assert_array_equal(result["best/scores"], values[pairs[best]].sum(1))


def test_a_sharded_search_is_killed_between_the_ranks_rows(sunder):
    x, y = cloud(700, 501), cloud(1999, 501, 1)
    job = {"job": "nearest", "k": 3, **saved(sunder, x=x, y=y)}
    options = ("--memory", "7MB", "--checkpoint-every", "0.000001s")
    killed = fault("pwrite result.draft 5 kill-before", 1)
    assert sunder.attempt(job, *options, ranks=3, code=None, env=killed).returncode != 0
    result = sunder.resume(job, *options, ranks=2)
    distances, indices = NearestNeighbors(n_neighbors=3).fit(y).kneighbors(x)
    assert result.summary["work_resumed"] > 0 and min(result.summary["work_by_rank"]) > 0
    assert_array_equal(result["indices"], indices)
    assert_allclose(result["distances"], distances)
