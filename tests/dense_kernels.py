"""What the kernel jobs should give, from scikit-learn and dense NumPy."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import pairwise_kernels

KERNELS = [
    {"type": "rbf", "gamma": 0.3},
    {"type": "laplacian"},
    {"type": "matern", "nu": 0.5, "length_scale": 2.0},
    {"type": "matern", "nu": 2.5},
    {"type": "polynomial", "degree": 2, "coef0": 0.5},
    {"type": "sigmoid", "gamma": 0.02, "coef0": 0.1},
    {"type": "linear"},
]


def kernel_values(kernel, x, y):
    x, y = np.asarray(x, float), np.asarray(y, float)
    keys = dict(kernel)
    kind = keys.pop("type", "rbf")
    if kind == "matern":
        return Matern(**keys)(x, y)
    if kind == "rbf":  # scikit-learn's loses digits on data with an offset
        return np.exp(-keys.get("gamma", 1 / x.shape[1]) * cdist(x, y, "sqeuclidean"))
    return pairwise_kernels(x, y, metric=kind, **keys)


def solve_lssvm(matrix, targets, c):
    """alpha and bias, from the bordered system."""
    n = len(matrix)
    targets = np.reshape(targets, (n, -1))
    system = np.block([[matrix + np.eye(n) / c, np.ones((n, 1))], [np.ones(n), 0]])
    solution = np.linalg.solve(system, np.vstack([targets, np.zeros(targets.shape[1])]))
    return solution[:n], solution[n]


def cloud(rows, features, seed=0, dtype="float64"):
    return np.random.default_rng(seed).normal(size=(rows, features)).astype(dtype)


def saved(program, **arrays):
    """Saves each array as NAME.npy, and returns the job keys that name them."""
    for name, values in arrays.items():
        np.save(program.folder / f"{name}.npy", values)
    return {name: f"{name}.npy" for name in arrays}
