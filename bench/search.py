"""Searches beside what one would write by hand: CUDA kernels on a GPU, and Python on a CPU.

The GPU's peers are compiled from search_peers.cu with nvcc, and only their kernel is timed.
sunder's time is a whole warm call; the note gives a whole first command, which also compiles.
"""

import ctypes
import functools
import itertools
import math
import os
import subprocess
import time
from collections.abc import Callable
from typing import Any

import harness
import numpy as np
import sunder
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Job = dict[str, Any]
PLANTED = [311, 1207, 1846]


@functools.cache
def peer_library() -> ctypes.CDLL:
    source = str(harness.ROOT / "bench" / "search_peers.cu")
    flags = ["-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
    subprocess.check_call(["nvcc", *flags, source, "-o", "peers.so"])
    return ctypes.CDLL(os.path.abspath("peers.so"))


def run_kernel(name: str, data: Floats) -> tuple[str, float, float]:
    """The peer's name, its best score and its seconds."""
    data, outcome = np.ascontiguousarray(data), np.zeros(2)
    if error := peer_library()[name](data.ctypes, ctypes.c_int64(data.size), outcome.ctypes):
        raise SystemExit(f"{name} failed with CUDA error {error}")
    return "a CUDA kernel", outcome[0], outcome[1]


def search(job: Job, device: str) -> tuple[Any, float, str]:
    """A result, the seconds of a warm call, and a note on a cold command."""
    os.environ["SUNDER_CACHE"] = os.path.abspath("cache")
    job = {"job": "combinations", **job}
    cold = harness.run_job(job, f"--device={device}")["wall"]
    call = functools.partial(sunder.run, job, device=device)
    return call(), harness.median_seconds(call), f"cold command {harness.shown(cold)}"


def compare(work: str, job: Job, peer: tuple[str, float, float], device: str = "cuda") -> None:
    result, ours, note = search(job, device)
    name, score, seconds = peer
    assert math.isclose(abs(result.summary["best_score"]), abs(score), rel_tol=1e-9), work
    harness.report(work, ours, name, seconds, note)


def compare_on_matrix(
    work: str, job: Job, matrix: Floats, peer: tuple[str, float, float], device: str = "cuda"
) -> None:
    """Runs twice. No tuple reads the diagonal, but a vast one makes the bounds of D useless, and
    then every tuple has to be scored."""
    vast = 1e6 if "maximize" in job else -1e6
    for label, diagonal in [(work, 0.0), (f"{work}, nothing skipped", vast)]:
        np.save("D.npy", matrix + diagonal * np.eye(len(matrix)))
        compare(label, {"data": {"D": "D.npy"}, **job}, peer, device)


def distances(count: int) -> Floats:
    points = np.random.default_rng(count).uniform(size=(count, 8))
    return np.asarray(np.linalg.norm(points[:, None] - points, axis=2))


def pairwise_job(n: int, k: int) -> Job:
    return {"space": {"n": n, "k": k}, "maximize": "sum(D[a, b] for a, b in combinations(c, 2))"}


def gpu_pairwise() -> None:
    for n, k in [(200, 6), (40, 12)]:
        peer = run_kernel(f"pairwise_{k}_of_{n}", distances(n))
        compare_on_matrix(f"{k} of {n}, pairwise sum", pairwise_job(n, k), distances(n), peer)


def gpu_tours() -> None:
    job = {
        "space": {"type": "permutations", "n": 14},
        "minimize": "sum(D[a, b] for a, b in pairwise(c)) + D[c[-1], c[0]]",
    }
    compare_on_matrix("tours of 14", job, distances(14), run_kernel("tour_of_14", distances(14)))


def gpu_five_axes() -> None:
    tables = np.random.default_rng(5).uniform(size=(5, 200, 4))
    axes = ["head", "body", "hands", "feet", "ring"]
    for axis, table in zip(axes, tables, strict=True):
        np.save(f"{axis}.npy", table)
    columns = enumerate(["cost", "attack", "rate", "damage"])
    job = {
        "space": {"type": "product", "axes": {axis: f"{axis}.npy" for axis in axes}},
        "let": {name: " + ".join(f"{axis}[{j}]" for axis in axes) for j, name in columns},
        "where": "cost <= 2.5",
        "maximize": "(1 + attack) * (1 + min(rate / 4, 1) * damage)",
    }
    compare("five axes of 200", job, run_kernel("equipment_200", tables.transpose(0, 2, 1)))


def gpu_regression() -> None:
    rng = np.random.default_rng(200)
    x = rng.normal(size=(1000, 200)) + rng.normal(size=(1000, 1))
    y = x @ rng.normal(size=200) + rng.normal(size=1000)
    np.save("X.npy", x)
    np.save("y.npy", y)
    data = {"X": "X.npy", "y": "y.npy"}
    job = {"data": data, "space": {"n": 200, "k": 5}, "minimize": "rss(X, y, c)"}
    gram = np.cov(x.T, y, ddof=0) * len(y)
    compare("rss for 5 of 200", job, run_kernel("regression_5_of_200", gram))


def scan(work: str, job: Job, score_of: Callable[[list[int]], float], **data: Any) -> None:
    """A scan of all triples, with a planted best one. No peer does these."""
    for name, values in data.items():
        np.save(f"{name}.npy", values)
    job = {"data": {name: f"{name}.npy" for name in data}, "space": {"n": 2000, "k": 3}, **job}
    result, seconds, note = search(job | {"keep": 1, "count_matches": False}, "cuda")
    assert result.summary["best_tuple"] == PLANTED
    assert math.isclose(result.summary["best_score"], score_of(PLANTED))
    harness.report_alone(work, seconds, note)


def gpu_markers() -> None:
    from scipy.stats import chi2_contingency

    random = np.random.default_rng(0)
    x = random.binomial(2, random.uniform(0.2, 0.5, 2000), (8192, 2000)).astype(np.uint8)
    y = (x[:, PLANTED].sum(1) % 3 == 0) ^ (random.random(8192) < 0.35)

    def chi2(c: list[int]) -> float:
        table = np.bincount(x[:, c] @ [18, 6, 2] + y, minlength=54).reshape(27, 2)
        return float(chi2_contingency(table[table.any(1)], correction=False)[0])

    scan("3 of 2,000 markers by chi2", {"maximize": "chi2(crosstab(X, y, c))"}, chi2, X=x, y=y)


def gpu_unions() -> None:
    density = np.where(np.isin(np.arange(2000), PLANTED), 0.35, 0.3)
    sets = np.random.default_rng(0).random((2000, 8192)) < density[:, None]
    forms = {
        "words": (
            "sum(popcount(S[c[0], w] | S[c[1], w] | S[c[2], w]) for w in range(128))",
            np.packbits(sets, axis=1).view(np.int64),
        ),
        "0 and 1": ("sum(any(S[i, s] for i in c) for s in range(8192))", sets),
    }
    for form, (score, values) in forms.items():
        scan(
            f"3 of 2,000 sets, as {form}",
            {"maximize": score},
            lambda c: float(sets[c].any(0).sum()),
            S=values,
        )


def best_six(matrix: Floats) -> float:
    """By NumPy: the halves of a subset are triples, one wholly before the other."""
    triples = np.array(list(itertools.combinations(range(len(matrix)), 3)))
    inner = matrix[triples, np.roll(triples, 1, axis=1)].sum(axis=1)
    reach = matrix[triples].sum(axis=1)
    best = 0.0
    for last in range(2, len(matrix) - 3):
        front, back = triples[:, 2] == last, triples[:, 0] > last
        across = sum(reach[front][:, place] for place in triples[back].T)
        best = max(best, (inner[front, None] + across + inner[back]).max())
    return best


def cpu_pairwise() -> None:
    """Python's time is scaled up from its first million subsets."""
    rows, timed = distances(80).tolist(), 10**6
    start = time.perf_counter()
    subsets = itertools.islice(itertools.combinations(range(80), 6), timed)
    max(sum(rows[a][b] for a, b in itertools.combinations(c, 2)) for c in subsets)
    seconds = (time.perf_counter() - start) * math.comb(80, 6) / timed
    peer = ("a Python loop", best_six(distances(80)), seconds)
    compare_on_matrix("6 of 80, pairwise sum", pairwise_job(80, 6), distances(80), peer, "cpu")


if __name__ == "__main__":
    harness.main(
        gpu_pairwise,
        gpu_five_axes,
        gpu_tours,
        gpu_regression,
        gpu_markers,
        gpu_unions,
        cpu_pairwise,
    )
