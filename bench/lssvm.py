"""Whole LS-SVM commands on data that fills its space, with noisy labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from harness import main, median_run, report, report_alone, run_job, stored, timed


def hard_job(rows: int, features: int, gamma: float, c: float) -> dict[str, Any]:
    """Correlated clusters with some skewed columns, standardized."""
    random = np.random.default_rng(7)
    offsets = 0.7 * random.standard_normal((40, features), "f4")
    x = offsets[random.integers(40, size=rows)] + random.standard_normal((rows, features), "f4")
    x += x @ (0.2 * random.standard_normal((features, features), "f4"))
    x[:, ::4] = np.exp(x[:, ::4] / x[:, ::4].std(0) / 2)
    x = (x - x.mean(0, float).astype("f4")) / x.std(0, float).astype("f4")
    waves = np.sin(x @ (1.5 / features**0.5 * random.standard_normal((features, 30), "f4")))
    np.save("x.npy", x)
    np.save("y.npy", waves.sum(1) + random.standard_normal(rows) > 0)
    return {"job": "lssvm", "x": "x.npy", "labels": "y.npy", "kernel": {"gamma": gamma}, "C": c}


def rbf(a: Any, b: Any, gamma: float) -> Any:
    import torch

    return torch.cdist(a.double(), b.double()).square_().mul_(-gamma).exp_()


def on_gpu(*arrays: Any) -> list[Any]:
    import torch

    torch.cuda.empty_cache()
    return [torch.from_numpy(array).cuda() for array in arrays]


def gpu_hard() -> None:
    for rows, features, inverse_gamma, c in [(200_000, 28, 14, 100), (1_000_000, 18, 18, 1)]:
        run = run_job(hard_job(rows, features, 1 / inverse_gamma, c), "--device=cuda")
        x, y, alpha = on_gpu(np.load("x.npy"), 2 * np.load("y.npy") - 1, stored("alpha")[:, 0])
        fitted = rbf(x[:99], x, 1 / inverse_gamma) @ alpha + stored("bias").item()
        assert (fitted + alpha[:99] / c - y[:99]).square().mean() ** 0.5 < 1e-5
        work = f"LS-SVM, {rows:,} × {features}, gamma 1/{inverse_gamma}, C {c}"
        report_alone(work, run["wall"], f"{run['iterations']} iterations")


def nystrom_seconds(x: Any, centres: Any, gamma: float, passes: int) -> float:
    """The same method in torch and KeOps, from one pass and a twentieth of the sample."""
    import torch
    from products import by_keops

    def factor(matrix: Any) -> Any:
        matrix.diagonal().add_(1e-8)
        return torch.linalg.cholesky(matrix)

    def seconds(work: Callable[[], Any]) -> tuple[Any, float]:
        torch.cuda.synchronize()
        return timed(lambda: (work(), torch.cuda.synchronize())[0])

    def gram_of(rows: Any) -> Any:
        whitened = torch.linalg.solve_triangular(lower, rbf(centres, rows, gamma), upper=False)
        return whitened @ whitened.T

    def one_pass(rows: Any) -> Any:
        left, right = rows * gamma**0.5, centres.float() * gamma**0.5
        return by_keops(right, left, by_keops(left, right, right[:, :1].contiguous(), "rbf"), "rbf")

    factor(rbf(centres[:999], centres[:999], gamma))
    lower, to_factor = seconds(lambda: factor(rbf(centres, centres, gamma)))
    gram_of(x[:99]), one_pass(x[:99])
    to_precondition = 20 * seconds(lambda: gram_of(x[: len(centres) // 5]))[1]
    return 2 * to_factor + to_precondition + passes * seconds(lambda: one_pass(x))[1]


def with_centres(rows: int, count: int) -> None:
    run = run_job(hard_job(rows, 28, 1 / 28, 1) | {"centers": count}, "--device=cuda")
    x, y = on_gpu(np.load("x.npy"), 2 * np.load("y.npy") - 1)
    centres, alpha, fitted = on_gpu(*map(stored, ["support_vectors", "alpha", "train/decision"]))
    # At the optimum, the errors pull at each centre as much as the penalty does.
    pulls = rbf(centres[:9], x, 1 / 28) * (y - fitted.ravel())
    penalties = rbf(centres[:9], centres, 1 / 28) @ alpha[:, 0]
    assert ((pulls.sum(1) - penalties).abs() < 1e-5 * pulls.abs().sum(1)).all()
    theirs = nystrom_seconds(x, centres, 1 / 28, run["iterations"] + 2)
    work, note = f"LS-SVM, {rows:,} × 28, {count:,} centres", f"{run['iterations']} iterations"
    report(work, run["wall"], "torch and KeOps", theirs, note)


def gpu_centres() -> None:
    with_centres(10_000_000, 50_000)


def choice(device: str, sizes: list[int]) -> None:
    for rows in sizes:
        for c in (1, 100):
            job = hard_job(rows, 18, 1 / 18, c)
            solvers = ["auto", "cg", "direct"]
            runs = {one: median_run(job | {"solver": one}, f"--device={device}") for one in solvers}
            assert np.ptp([run["train_accuracy"] for run in runs.values()]) < 1e-3
            better = min(solvers[1:], key=lambda one: runs[one]["wall"])
            work = f"LS-SVM, {rows:,} × 18, C {c}, `solver: auto`"
            report(work, runs["auto"]["wall"], f"its own `{better}`", runs[better]["wall"])


def cpu_choice() -> None:
    choice("cpu", [3000, 12_000])


def gpu_choice() -> None:
    choice("cuda", [6000, 40_000])


if __name__ == "__main__":
    main(gpu_hard, gpu_centres, cpu_choice, gpu_choice)
