"""Sparse files that are larger than the memory limit."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from peaks import MB, assert_keeps_limit


@pytest.mark.parametrize(("rows", "form"), [(150_000, "csc"), (300_000, "csr")])
def test_pca_streams_its_rows(sunder, rows, form):
    x = sp.random_array((5000, 300), density=0.12, rng=np.random.default_rng(0), format="csr")
    x = x @ sp.diags_array(1 + 5 * 0.5 ** np.arange(300))
    sp.save_npz(sunder.folder / "x.npz", sp.vstack([x] * (rows // 5000), form), compressed=False)
    expected = np.linalg.eigvalsh(np.cov(x.toarray().T, bias=True))[:-3:-1] * rows / (rows - 1)
    for solver in ("covariance", "randomized"):
        job = {"job": "pca", "x": "x.npz", "n_components": 2, "solver": solver}
        result = assert_keeps_limit(sunder, job, limit=12 * MB)
        assert_allclose(result["explained_variance"], expected, rtol=1e-9)


def test_ranks_sort_matrix_market_through_files(sunder):
    x = np.random.default_rng(0).integers(1, 9, (5000, 1000))
    scipy.io.mmwrite(sunder.folder / "x.mtx", x)
    job = {"job": "map", "data": {"x": {"file": "x.mtx", "rows": "::99"}}, "outputs": {"x": "x"}}
    assert_array_equal(assert_keeps_limit(sunder, job, "--ranks", 2, limit=12 * MB)["x"], x[::99])
