"""Cross-validation whose folds share a solve, beside a dense solve for each fold."""

import numpy as np
import pytest
from dense_kernels import cloud, kernel_values, saved, solve_lssvm
from numpy.testing import assert_allclose

X = cloud(203, 30)
TARGETS = np.sin(X[:, :2]) + np.array([0, 1000])
CS, GAMMAS = [0.05, 20], [0.01, 0.05]
JOB = {"job": "lssvm", "solver": "cg", "C": CS, "kernel": {"gamma": GAMMAS}, "tolerance": 1e-11}


def dense_scores(result, targets, score, weights=1):
    def of_fold(out, c, gamma):
        matrix = kernel_values({"gamma": gamma}, X, X[~out])
        ridges = 1 / (c * np.broadcast_to(weights, len(X))[~out])
        alpha, bias = solve_lssvm(matrix[~out] + np.diag(ridges), targets[~out], np.inf)
        return score(matrix[out] @ alpha + bias, targets[out])

    folds = [result["cv/folds"] == fold for fold in range(5)]
    return [[np.mean([of_fold(out, c, gamma) for out in folds]) for gamma in GAMMAS] for c in CS]


def rmse(decision, truth):
    return np.sqrt(np.mean((decision - truth) ** 2))


def regression(program, **arrays):
    return {**JOB, "task": "regression", **saved(program, x=X, labels=TARGETS, **arrays)}


def stop_after(program, job, phase, *options):
    """Runs the job a step at a time until its checkpoint, which is returned, has this phase."""
    for _ in range(100):
        program.attempt(job, "--time-limit", "0.001s", *options, code=75)
        if phase in (checkpoint := (program.partial / "checkpoint").read_bytes()):
            return checkpoint
    pytest.fail(f"{phase} was never begun")


@pytest.mark.parametrize("ranks", [1, 3])
def test_weighted_targets_after_a_stop(backend, ranks):
    weights = np.linspace(0.1, 3, len(X))
    job = regression(backend, weights=weights)
    stop_after(backend, job, b"2/all")
    result = backend.resume(job, ranks=ranks)
    assert_allclose(result["cv/scores"], dense_scores(result, TARGETS, rmse, weights), rtol=1e-9)


def test_classes(backend):
    labels = X[:, :3].argmax(1)
    result = backend.run({**JOB, **saved(backend, x=X, labels=labels)}, ranks=2)
    expected = dense_scores(
        result, 2 * np.eye(3)[labels] - 1, lambda a, b: np.mean(a.argmax(1) == b.argmax(1))
    )
    assert_allclose(result["cv/scores"], expected, rtol=1e-12)


def test_work_that_was_begun_fold_by_fold_goes_on(sunder):
    job = regression(sunder)
    stop_after(sunder, job, b"0/0", "--memory", "1MB")
    assert b"/all" not in stop_after(sunder, job, b"3/0")
    result = sunder.resume(job)
    assert_allclose(result["cv/scores"], dense_scores(result, TARGETS, rmse), rtol=1e-9)


def test_a_candidate_that_does_not_converge_is_left_out(sunder):
    job = {**regression(sunder), "C": [CS[0], 1e9], "preconditioner_rank": 0, "max_iterations": 24}
    result = sunder.run(job)
    assert "of fold 0 at C 1e+09" in result.log and np.isnan(result["cv/scores"][1, 0])
    assert_allclose(result["cv/scores"][0], dense_scores(result, TARGETS, rmse)[0], rtol=1e-9)
