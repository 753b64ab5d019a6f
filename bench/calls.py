"""Whole calls of the Python package, warm, beside scikit-learn and torch."""

import functools
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sunder
from harness import gpu_seconds, main, median_seconds, report


def cpu_small() -> None:
    from sklearn.decomposition import PCA
    from sklearn.metrics.pairwise import rbf_kernel

    def compare(work: str, ours: Any, theirs: Any) -> None:
        assert np.allclose(ours(), theirs())
        times = [median_seconds(call, 1001, warm_up=True) for call in (ours, theirs)]
        report(work, times[0], "scikit-learn", times[1])

    random = np.random.default_rng(0)
    x, points = random.normal(size=(150, 4)) * [4, 3, 2, 1], random.random((200, 6))
    compare(
        "PCA of 150 × 4",
        lambda: sunder.PCA(2, device="cpu").fit_transform(x),
        lambda: PCA(2).fit_transform(x),
    )
    compare(
        "RBF matrix, 200 × 6",
        lambda: sunder.kernel_matrix(points, device="cpu"),
        lambda: rbf_kernel(points),
    )


def cpu_imports() -> None:
    def seconds(code: str) -> float:
        command, beside_package = [sys.executable, "-c", code], Path(sunder.__file__).parent.parent
        return median_seconds(lambda: subprocess.check_call(command, cwd=beside_package), 9, True)

    ours, alone = seconds("import numpy; from sunder import run"), seconds("import numpy")
    report("importing NumPy and `sunder.run`", ours, "NumPy alone", alone)


def decaying(rows: int, columns: int) -> Any:
    """Variances that fall off as a power, along directions that are not the axes."""
    import torch

    torch.manual_seed(0)
    rank = min(rows, columns, 2000)
    left = torch.randn(rows, rank, device="cuda") * torch.arange(1, rank + 1, device="cuda") ** -0.5
    return left @ torch.randn(rank, columns, device="cuda") + 3


def tall_pca(rows: int, columns: int) -> None:
    import torch

    x = decaying(rows, columns)

    def with_torch() -> Any:
        centred = x - x.mean(0)
        vectors = torch.linalg.eigh(centred.T @ centred / (rows - 1))[1]
        return centred @ vectors[:, -50:].flip(1)

    def ours() -> Any:
        return sunder.PCA(50).fit_transform(x)

    assert torch.allclose(ours().var(0), with_torch().var(0), rtol=1e-3)
    work = f"50 components and scores of {rows:,} × {columns:,}"
    report(work, gpu_seconds(ours, 9), "torch in float32", gpu_seconds(with_torch, 9))


def gpu_pca() -> None:
    tall_pca(70_000, 784)
    tall_pca(1_000_000, 2000)


def gpu_wide_pca() -> None:
    """The peer gets the fewest iterations that find the variances as well."""
    import torch

    x = decaying(5000, 200_000)
    centred = x.double() - x.double().mean(0)
    exact = torch.linalg.eigvalsh(centred @ centred.T).flip(0)[:20] / 4999
    del centred

    def error_of(variances: Any) -> float:
        return float(((variances - exact) / exact).abs().max())

    def ours() -> Any:
        return sunder.PCA(20).fit(x).explained_variance_

    def with_torch(iterations: int) -> Any:
        return torch.pca_lowrank(x, q=40, niter=iterations)[1][:20] ** 2 / 4999

    error = error_of(ours())
    assert error < 1e-6
    # Float32 allows the peer no less than this.
    enough = next((n for n in range(1, 30) if error_of(with_torch(n)) <= max(error, 1e-5)), 30)
    note = f"errors {error:.0e} and {error_of(with_torch(enough)):.0e}, with {enough} iterations"
    theirs = gpu_seconds(lambda: with_torch(enough))
    report("20 components of 5,000 × 200,000", gpu_seconds(ours), "pca_lowrank", theirs, note)


def gpu_rbf() -> None:
    import torch

    def plain(x: Any, gamma: float) -> Any:
        norms = (x * x).sum(1)
        return torch.exp(-gamma * (norms[:, None] + norms - 2 * x @ x.T).clamp_min(0))

    for features in (6, 128, 784):
        x, gamma = torch.rand(50_000, features, device="cuda"), 6 / features
        ours = functools.partial(sunder.kernel_matrix, x, gamma=gamma)
        theirs = functools.partial(torch.compile(plain, dynamic=False), x, gamma)
        expected = torch.exp(-gamma * torch.cdist(x[-99:].double(), x.double()) ** 2)
        assert (ours()[-99:] - expected).abs().max() < 1e-5
        report(
            f"RBF matrix, 50,000 × {features}",
            gpu_seconds(ours, 9),
            "torch.compile",
            gpu_seconds(theirs, 9),
        )


if __name__ == "__main__":
    main(cpu_small, cpu_imports, gpu_pca, gpu_wide_pca, gpu_rbf)
