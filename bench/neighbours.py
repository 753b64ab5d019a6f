"""Whole calls for neighbours and k-means, beside faiss, SciPy, scikit-learn, FlashLib and torch."""

import functools
import os
from typing import Any

import numpy as np
import sunder
from harness import gpu_seconds, main, median_seconds, report

RANDOM = np.random.default_rng(0)


def clustered(rows: int, features: int) -> Any:
    centres = 3 * RANDOM.standard_normal((200, features), "f4")
    return centres[RANDOM.integers(200, size=rows)] + RANDOM.standard_normal((rows, features), "f4")


def cpu_embeddings() -> None:
    import faiss

    x = RANDOM.standard_normal((8000, 384), "f4")

    def flat() -> Any:
        index = faiss.IndexFlatL2(384)
        index.add(x)
        return index.search(x, 11)[0][:, 1:] ** 0.5

    def ours() -> Any:
        return sunder.nearest(x, k=10, device="cpu")[0]

    assert np.allclose(ours(), flat(), rtol=1e-4)
    report("10 nearest, 8,000 × 384", median_seconds(ours, 5), "faiss", median_seconds(flat, 5))


def cpu_tree() -> None:
    from scipy.spatial import KDTree

    x = RANDOM.random((1_000_000, 3), "f4")

    def by_scipy() -> Any:
        return KDTree(x).query(x, 11, workers=len(os.sched_getaffinity(0)))[0][:, 1:]

    def ours() -> Any:
        return sunder.nearest(x, k=10, device="cpu")[0]

    assert np.allclose(ours(), by_scipy())
    report("10 nearest, 1M × 3", median_seconds(ours), "SciPy", median_seconds(by_scipy))


def cpu_kmeans() -> None:
    from sklearn.cluster import KMeans

    x = clustered(200_000, 128)
    keys = {"n_clusters": 1024, "init": x[:1024], "n_init": 1, "max_iter": 5, "tol": 0}
    ours, theirs = sunder.KMeans(**keys, device="cpu"), KMeans(**keys)
    assert np.isclose(ours.fit(x).inertia_, theirs.fit(x).inertia_, rtol=1e-4)
    times = [median_seconds(lambda: one.fit(x)) for one in (ours, theirs)]  # noqa: B023
    report("k-means, 200k × 128, 1,024 centres, 5 iterations", times[0], "scikit-learn", times[1])


def beside_flashlib(name: str, x: Any, k: int, metric: str = "euclidean") -> None:
    """The peer compares all pairs in TF32, so it is timed on a part of the rows, and is inexact."""
    import torch
    from flashlib import flash_knn

    rows = min(len(x), 2**35 // len(x))
    points = torch.nn.functional.normalize(x) if metric == "cosine" else x

    def theirs() -> Any:
        return flash_knn(points[:rows], points, k + 1)[1]

    def ours() -> Any:
        return sunder.nearest(x, k=k, metric=metric)[0]

    exact, indices = torch.cdist(points[:200].double(), points.double()).topk(k + 1, largest=False)
    exact = exact[:, 1:] ** 2 / 2 if metric == "cosine" else exact[:, 1:]
    assert torch.allclose(ours()[:200].double(), exact, 1e-4)
    found = (theirs()[:200, :, None] == indices[:, None, 1:]).any(1).double().mean()
    work, note = f"{k} nearest, {len(x):,} × {x.shape[1]}, {name}", f"it finds {found:.1%}"
    report(work, gpu_seconds(ours, 3), "FlashLib", gpu_seconds(theirs, 1) * len(x) / rows, note)


def gpu_neighbours() -> None:
    import torch

    beside_flashlib("uniform", torch.rand(3_000_000, 3, device="cuda"), 16)
    beside_flashlib("clustered", torch.from_numpy(clustered(3_000_000, 3)).cuda(), 16)
    beside_flashlib("normal", torch.randn(500_000, 128, device="cuda"), 100)
    for metric in ("euclidean", "cosine"):
        beside_flashlib(metric, torch.randn(300_000, 768, device="cuda"), 10, metric)


def gpu_kmeans() -> None:
    import torch
    from flashlib import flash_kmeans

    x = torch.randn(4_000_000, 128, device="cuda")

    def misplaced(labels: Any, centres: Any) -> float:
        nearest = torch.cdist(x[:100_000].double(), centres.double()).argmin(1)
        return float((nearest != labels[:100_000]).double().mean())

    def ours() -> Any:
        return sunder.KMeans(1024, init=x[:1024], max_iter=20, tol=0).fit(x)

    model = ours()
    assert misplaced(model.labels_, model.cluster_centers_) == 0
    fit = functools.partial(flash_kmeans, x, 1024, init_centroids=x[None, :1024])
    labels, centres, _ = fit(max_iters=20)
    assert abs((x - centres[labels.long()]).square().sum(dtype=float) / model.inertia_ - 1) < 1e-3
    note = f"it misplaces {misplaced(fit(max_iters=1)[0], x[:1024]):.2%} of the rows"
    work = "k-means, 4M × 128, 1,024 centres, 20 iterations"
    report(work, gpu_seconds(ours, 3), "FlashLib", gpu_seconds(lambda: fit(max_iters=20), 3), note)


if __name__ == "__main__":
    main(cpu_embeddings, cpu_tree, cpu_kmeans, gpu_neighbours, gpu_kmeans)
