"""Runs killed at random moments resume, on another number of ranks, to the undisturbed result.

$SUNDER_KILL_ROUNDS sets how many rounds there are.
"""

import functools
import os
import random
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
from harness import Sunder
from numpy.testing import assert_allclose, assert_array_equal
from processes import Background, fault


def normal(rows, columns, seed=1):
    return {"random": "normal", "shape": [rows, columns], "seed": seed}


# Each takes a fraction of a second, and has the absolute error that its arithmetic allows.
JOBS = {
    "listing": (0, {"job": "combinations", "space": {"n": 110, "k": 4}}),
    "search": (
        0,
        {
            "job": "combinations",
            "data": {"D": normal(75, 75)},
            "space": {"n": 75, "k": 5},
            "maximize": "sum(D[a, b] for a, b in combinations(c, 2))",
            "histogram": {"bins": 20, "range": [-10, 10]},
        },
    ),
    "matches": (
        0,
        {"job": "combinations", "space": {"n": 70, "k": 5}, "where": "sum(c) % 97 == 0"},
    ),
    "kernel_matrix": (0, {"job": "kernel_matrix", "x": normal(1800, 9)}),
    "pca": (1e-10, {"job": "pca", "x": {**normal(150_000, 16), "mean": 5}, "n_components": 2}),
    "wide_pca": (1e-9, {"job": "pca", "x": normal(150, 9000), "n_components": 3}),
    "kernel_pca": (1e-6, {"job": "pca", "x": normal(1500, 2), "kernel": {}, "n_components": 2}),
    "threshold": (0, {"job": "kernel_matrix", "x": normal(4000, 4), "threshold": 0.9}),
    "kernel_product": (1e-10, {"job": "kernel_product", "x": normal(9000, 4)}),
    "nearest": (0, {"job": "nearest", "x": normal(12_000, 8), "k": 3}),
    "lssvm": (
        1e-6,
        {
            "job": "lssvm",
            "task": "regression",
            "x": normal(4500, 3),
            "labels": {"random": "normal", "shape": [4500], "seed": 2},
            "tolerance": 1e-10,
        },
    ),
    "apply": (1e-10, {"job": "apply", "model": "model.h5", "x": normal(300_000, 8)}),
    "map": (
        1e-10,
        {
            "job": "map",
            "data": {"a": normal(30_000, 100)},
            "outputs": {"z": "sin(a) + index"},
            "reductions": {"total": {"sum": "z"}, "top": {"argmax": "a"}},
        },
    ),
    "kmeans": (1e-9, {"job": "kmeans", "x": normal(40_000, 6), "k": 20, "max_iterations": 30}),
    "radius": (0, {"job": "nearest", "x": normal(9000, 12), "radius": 2}),
    "sweep": (
        1e-9,
        {"job": "pca", "x": normal(90_000, 16), "sweep": {"n_components": [1, 2, 9]}},
    ),
    "steps": (
        1e-9,
        {
            "steps": {
                "reduce": {"job": "pca", "x": normal(100_000, 16), "n_components": 2},
                "gram": {
                    "job": "kernel_matrix",
                    "x": {"step": "reduce", "dataset": "scores"},
                    "y": normal(20, 2),
                },
            }
        },
    ),
}
# The ranks write shares of their saved states and of their results.
DIVIDED = {
    "many_targets": (
        1e-7,
        {
            "job": "lssvm",
            "task": "regression",
            "x": normal(500, 300),
            "labels": normal(500, 80, 2),
            "solver": "cg",
            "preconditioner_rank": 20,
            "tolerance": 1e-10,
        },
    ),
    "covariance": (
        1e-9,
        {"job": "pca", "x": normal(2000, 400), "n_components": 2, "covariance": True},
    ),
}
KILLS = ["one rank", "all ranks", "during a checkpoint", "during the final rename"]
ROUNDS = int(os.environ.get("SUNDER_KILL_ROUNDS", len(JOBS)))
OFTEN = ("--checkpoint-every", "0.005s", "--threads", "1")


def make_inputs(sunder, name):
    if name == "apply":
        model = {"job": "pca", "x": normal(100, 8), "n_components": 2}
        sunder.attempt(model, "--output", "model.h5")


@functools.cache
def undisturbed(name):
    with tempfile.TemporaryDirectory() as folder:
        sunder = Sunder(Path(folder), "cpu")
        make_inputs(sunder, name)
        return sunder.run((JOBS | DIVIDED)[name][1])


def run_and_kill(sunder, job, ranks, kill, chance):
    """Returns whether the kill came before the run's end."""
    env = None
    effect = chance.choice(["kill-before", "kill-after"])
    if kill == "during a checkpoint":
        call = chance.choice(
            ["pwrite checkpoint.next", "rename checkpoint.next", "rename /checkpoint"]
        )
        env = fault(f"{call} {chance.randint(1, 3)} {effect}")
    if kill == "during the final rename":
        env = fault(f"rename result.draft 1 {effect}")
    with Background(sunder, job, *OFTEN, ranks=ranks, env=env) as run:
        if env is None:
            run.wait_for_checkpoint()
            time.sleep(chance.uniform(0, 0.6 * undisturbed_seconds(job)))
            if kill == "one rank":
                run.signal_rank(chance.randrange(ranks), signal.SIGKILL)
            else:
                run.kill_all()
        return run.finish() != 0


def undisturbed_seconds(job):
    name = next(name for name, (_, known) in JOBS.items() if known is job)
    phases = undisturbed(name).summary["seconds_by_phase"]
    return phases["compute"] + phases["write"]


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_killed_run_resumes(sunder, seed):
    name = list(JOBS)[seed % len(JOBS)]
    kill = KILLS[(seed % len(JOBS) + seed // len(JOBS)) % len(KILLS)]
    job = JOBS[name][1]
    chance = random.Random(seed)
    ranks_before, ranks_after = chance.sample([1, 2, 3], 2)
    make_inputs(sunder, name)
    for _ in range(10):
        if run_and_kill(sunder, job, ranks_before, kill, chance):
            break
        sunder.output.unlink()
        shutil.rmtree(sunder.partial, ignore_errors=True)
    else:
        pytest.fail(f"{name} always ended before it could be killed {kill}")

    assert_resumes(sunder, name, ranks_after)


def assert_resumes(sunder, name, ranks):
    tolerance, job = (JOBS | DIVIDED)[name]
    result = sunder.resume(job, ranks=ranks)
    assert result.keys() == undisturbed(name).keys() and not sunder.partial.exists()
    for dataset, expected in undisturbed(name).items():
        if dataset == "residuals":  # a solver's path depends on the order of its sums
            assert result[dataset][-1] <= job["tolerance"]
        elif tolerance and expected.dtype.kind == "f":
            assert_allclose(result[dataset], expected, rtol=tolerance, atol=tolerance)
        else:
            assert_array_equal(result[dataset], expected)


@pytest.mark.parametrize(
    ("name", "call", "rank", "ranks_after"),
    [
        ("many_targets", "pwrite .state 3 kill-after", 1, 3),
        ("many_targets", "rename checkpoint.next 3 kill-before", 0, 1),
        ("many_targets", "pwrite result.draft 1 kill-before", 1, 1),
        ("covariance", "fdatasync .state 1 kill-before", 1, 3),
        ("covariance", "rename result.draft 1 kill-before", 0, 3),
    ],
)
def test_a_kill_between_the_ranks_shares(sunder, name, call, rank, ranks_after):
    always = ("--checkpoint-every", "0.000001s")
    with Background(sunder, DIVIDED[name][1], *always, ranks=2, env=fault(call, rank)) as run:
        assert run.finish() != 0 and not sunder.output.exists()
    assert list(sunder.partial.glob("states/*.state"))
    assert_resumes(sunder, name, ranks_after)
