"""Sparse files as SciPy, anndata, Cell Ranger and Weka write them."""

import gzip
import io
import zipfile

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

MATRIX = sp.random_array((9, 6), density=0.4, rng=np.random.default_rng(1)).toarray()
COUNTS = np.ceil(MATRIX * 9)
CELLS, GENES = [f"cell{i}" for i in range(9)], ["A", "1E3", "é", "D", "E", "F"]


def copying(source):
    return {"job": "map", "data": {"x": source}, "outputs": {"x": "x"}}


def read(sunder, source):
    return sunder.run(copying(source))["x"]


def names(sunder, source):
    result = sunder.run({"job": "pca", "x": source, "n_components": 1})
    return list(result["row_names"]), list(result["feature_names"])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "bsr"])
@pytest.mark.parametrize("compressed", [True, False])
def test_scipy_npz(sunder, form, compressed):
    matrix = sp.bsr_array(MATRIX, blocksize=(3, 2)) if form == "bsr" else sp.coo_array(MATRIX)
    sp.save_npz(sunder.folder / "x.npz", matrix.asformat(form), compressed=compressed)
    assert_array_equal(read(sunder, "x.npz"), MATRIX)
    chosen = {"file": "x.npz", "transpose": True, "rows": [4, 0, 4], "columns": [8, 1, 3]}
    assert_array_equal(read(sunder, chosen), MATRIX.T[[4, 0, 4]][:, [8, 1, 3]])


def test_numpy_npz(sunder):
    np.savez_compressed(sunder.folder / "x.npz", x=np.asfortranarray(MATRIX), y=list("aébaébaéb"))
    assert_array_equal(read(sunder, "x.npz:x"), MATRIX)
    assert "x.npz:x" in sunder.refusal(copying("x.npz"))
    assert "no array 'z'" in sunder.refusal(copying("x.npz:z"))
    result = sunder.run({"job": "lssvm", "x": "x.npz:x", "labels": "x.npz:y"})
    assert list(result["classes"]) == ["a", "b", "é"]


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array])
def test_unsorted_and_repeated_indices_add_up(sunder, kind):
    matrix = kind(([1.0, 2, 4, 8, 0], [2, 0, 2, 1, 0], [0, 3, 3, 5]), shape=(3, 3))
    sp.save_npz(sunder.folder / "x.npz", matrix)
    assert_array_equal(read(sunder, "x.npz"), matrix.toarray())


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
@pytest.mark.parametrize("field", ["real", "integer", "pattern", "array"])
def test_matrix_market(sunder, symmetry, field):
    square = (COUNTS if field == "integer" else MATRIX)[:6]
    matrix = {"general": square[:4], "skew-symmetric": square - square.T}.get(
        symmetry, square + square.T
    )
    given = (
        matrix
        if field == "array"
        else sp.coo_array(matrix.astype(int if field == "integer" else float))
    )
    path = sunder.folder / "x.mtx"
    scipy.io.mmwrite(
        path, given, "a\ncomment", None if field == "array" else field, symmetry=symmetry
    )
    expected = sp.coo_array(scipy.io.mmread(path)).toarray()
    assert_array_equal(read(sunder, "x.mtx"), expected)
    (sunder.folder / "x.gz").write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n")))
    assert_array_equal(read(sunder, "x.gz"), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("coordinate complex general\n1 1 1\n1 1 1 1", "complex"),
        ("coordinate real general\n2 2 1\n3 1 1", "x.mtx:3: the row 3 is not between 1 and 2"),
        ("coordinate real general\n2 2 1\n1 0 1", "column 0"),
        ("coordinate real general\n2 2 900000000000\n1 1 1", "promises 900,000,000,000 entries"),
        ("coordinate real general\n2 2 1\n1 1 1\n2 2 1", "promises only 1"),
        ("coordinate real general\n900000000000 2 1\n1 1 1", "at most"),
        ("coordinate real general\n2 2 1\n1 1 1 7", "more than the banner"),
        ("coordinate real general\n2 2 1\n1 1 nan", "missing"),
        ("coordinate real symmetric\n2 3 1\n1 1 1", "cannot be symmetric"),
        ("array real general\n90000 90000\n1", "truncated"),
    ],
)
def test_faulty_matrix_market(sunder, text, cause):
    (sunder.folder / "x.mtx").write_text(f"%%MatrixMarket matrix {text}\n")
    assert cause in sunder.refusal({"job": "pca", "x": "x.mtx"})


def test_a_late_banner_does_not_make_a_table(sunder):
    text = "% from a script\n%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 5\n2 2 7\n"
    (sunder.folder / "x.mtx").write_text(text)
    assert "banner" in sunder.refusal({"job": "pca", "x": "x.mtx"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": [0, 3]}, "row 1 has the index 3, but there are 3 columns"),
        ({"indices": [-1, 1]}, "index -1"),
        ({"indptr": [0, 1, 10**12]}, "promises 1,000,000,000,000 entries"),
        ({"indptr": [0, 2, 1]}, "does not rise"),
        ({"shape": [10**6, 3]}, "indptr has 3 numbers"),
        ({"data": [1j, 2]}, "complex"),
    ],
)
def test_faulty_npz(sunder, change, cause):
    parts = {"data": [1, 2], "indices": [0, 1], "indptr": [0, 1, 2], "shape": [2, 3]}
    np.savez(sunder.folder / "x.npz", format=b"csr", **(parts | change))
    assert cause in sunder.refusal({"job": "pca", "x": "x.npz"})


def test_damaged_archives(sunder):
    whole = io.BytesIO()
    np.savez(whole, x=MATRIX)
    (sunder.folder / "x.npz").write_bytes(whole.getvalue()[:300])
    assert "truncated" in sunder.refusal(copying("x.npz"))
    (sunder.folder / "x.npz").write_bytes(
        whole.getvalue().replace(MATRIX.max().tobytes(), bytes(8))
    )
    assert "damaged" in sunder.refusal(copying("x.npz"))
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(sunder.folder / "x.npz", "w") as new:
        new.writestr("x.npy", old.read("x.npy").replace(b"(9, 6), }     ", b"(900000, 6), }"))
    assert "promises 900,000 x 6" in sunder.refusal(copying("x.npz"))


@pytest.mark.parametrize("form", [sp.csr_matrix, sp.csc_matrix, np.asarray])
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_anndata(sunder, form, compression):
    types = pd.Categorical(["T", "B", "007", None, "T", "B", "007", "T", "B"])
    obs = pd.DataFrame({"type": types, "age": pd.array([None, *range(8)], "Int64")}, index=CELLS)
    cells = anndata.AnnData(form(MATRIX.astype("f4")), obs, pd.DataFrame(index=GENES))
    cells.layers["counts"], cells.obsm["X_pca"] = form(COUNTS.astype("i4")), MATRIX[:, :2]
    cells.raw = cells[:, :4].copy()
    cells.write_h5ad(sunder.folder / "x.h5ad", compression=compression)
    assert_array_equal(read(sunder, "x.h5ad"), MATRIX.astype("f4"))
    assert_array_equal(read(sunder, "x.h5ad:/obsm/X_pca"), MATRIX[:, :2])
    chosen = {"file": "x.h5ad", "dataset": "layers/counts", "columns": ["D", "1E3"]}
    assert_array_equal(read(sunder, chosen), COUNTS[:, [3, 1]])
    assert names(sunder, "x.h5ad") == (CELLS, GENES)
    assert names(sunder, "x.h5ad:/raw/X") == (CELLS, GENES[:4])
    job = {"job": "lssvm", "x": "x.h5ad", "labels": "x.h5ad:/obs/type"}
    assert "missing" in sunder.refusal(job)
    result = sunder.run(job | {"labels": {"file": "x.h5ad:/obs/type", "missing": "drop"}})
    assert list(result["classes"]) == ["007", "B", "T"] and "cell3" not in result["row_names"]
    ages = {"file": "x.h5ad:/obs", "columns": ["age"], "missing": "drop"}
    assert_array_equal(read(sunder, ages), range(8))


def test_cell_ranger(sunder):
    genes_by_cells = sp.csc_array(COUNTS.T.astype("i4"))
    with h5py.File(sunder.folder / "x.h5", "w") as file:
        for part in ("data", "indices", "indptr", "shape"):
            file.create_dataset(f"matrix/{part}", data=getattr(genes_by_cells, part), compression=4)
        file["matrix/barcodes"] = np.array(CELLS, "S")
        file["matrix/features/name"] = np.array([gene.encode() for gene in GENES])
        file["matrix/features/feature_type"] = np.array(
            5 * [b"Gene Expression"] + [b"Antibody Capture"]
        )
    folder = sunder.folder / "counts"
    folder.mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, genes_by_cells)
    features = "".join(f"id{i}\t{gene}\tGene Expression\n" for i, gene in enumerate(GENES))
    (folder / "features.tsv.gz").write_bytes(gzip.compress(features.encode()))
    (folder / "barcodes.tsv").write_text("\n".join(CELLS))
    for source in ("x.h5", "counts"):
        assert_array_equal(read(sunder, source), COUNTS)
        assert names(sunder, source) == (CELLS, GENES)
    assert "Antibody Capture" in sunder.run(copying("x.h5")).log
    (folder / "barcodes.tsv").write_text("\n".join(CELLS[1:]))
    assert "8 lines, but the matrix beside it has 9 cells" in sunder.refusal(copying("counts"))


def test_our_own_sparse_matrix(sunder):
    job = {"job": "kernel_matrix", "x": MATRIX.tolist()}
    dense = sunder.run(job)["K"]
    sunder.run(job | {"threshold": 0.8})
    sunder.output.rename(sunder.folder / "k.h5")
    for source in ("k.h5", "k.h5:/K"):
        assert_allclose(read(sunder, source), dense * (dense >= 0.8), rtol=1e-14)


def test_anndata_frames_keep_their_order_and_their_categories(sunder):
    obs = pd.DataFrame(
        {
            "size": MATRIX[:, 0],
            "leiden": pd.Categorical(list("012012012")),
            "country": pd.Categorical(["NA", "DE", "ZA"] * 2 + ["NA"] * 3),
        },
        index=CELLS,
    )
    cells = anndata.AnnData(MATRIX, obs)
    scores = np.arange(99.0).reshape(9, 11)
    cells.obsm["pcs"] = pd.DataFrame(scores, CELLS, [f"PC{i}" for i in range(1, 12)])
    cells.write_h5ad(sunder.folder / "x.h5ad")
    assert_array_equal(read(sunder, "x.h5ad:/obsm/pcs"), scores)
    coded = read(sunder, {"file": "x.h5ad:/obs", "categorical": True})
    assert_array_equal(coded, pd.get_dummies(obs, drop_first=True).astype(float))


def test_an_anndata_frame_needs_the_order_of_its_columns(sunder):
    obs = pd.DataFrame({"size": MATRIX[:, 0]}, index=CELLS)
    anndata.AnnData(MATRIX, obs).write_h5ad(sunder.folder / "x.h5ad")
    with h5py.File(sunder.folder / "x.h5ad", "r+") as file:
        del file["obs"].attrs["column-order"]
    message = sunder.refusal(copying("x.h5ad:/obs"))
    assert "x.h5ad:/obs is a data frame without the attribute column-order" in message
    assert_array_equal(read(sunder, "x.h5ad:/obs/size"), MATRIX[:, 0])
    assert_array_equal(read(sunder, "x.h5ad"), MATRIX)


ARFF = """% weather
@RELATION 'a b'
@attribute 'wind, m/s' NUMERIC
@Attribute sky {sunny, 'over cast', "it\\'s"}  % three
@attribute play{yes,no}

@DATA
1.5, sunny, no
% between
?,'over cast',yes
{0 3, 1 'it\\'s'}
{}
"""


def test_arff(sunder):
    (sunder.folder / "x.arff").write_text(ARFF)
    x = {"file": "x.arff", "exclude": ["play"], "categorical": ["sky"], "missing": "mean"}
    assert_array_equal(read(sunder, x), [[1.5, 0, 1], [1.5, 1, 0], [3, 0, 0], [0, 0, 1]])
    result = sunder.run({"job": "lssvm", "x": x, "labels": {"file": "x.arff", "columns": ["play"]}})
    assert result["train/confusion"].sum(1).tolist() == [1, 3]
    for row, cause in [("1,rain,no", "not among"), ("1,sunny", "2 values"), ("{3 1}", "index '3'")]:
        (sunder.folder / "x.arff").write_text(f"{ARFF}{row}\n")
        assert "x.arff:13" in sunder.refusal(copying(x)) and cause in sunder.refusal(copying(x))


def test_nominal_numbers_of_arff_are_categories(sunder):
    head = "@relation r\n@attribute size numeric\n@attribute site {1,2,3}\n@data\n"
    (sunder.folder / "x.arff").write_text(head + "5,1\n6,3\n7,2\n")
    coded = read(sunder, {"file": "x.arff", "categorical": True})
    assert_array_equal(coded, [[5, 0, 0], [6, 0, 1], [7, 1, 0]])


def test_wide_sparse_arff(sunder):
    header = "".join(f"@attribute w{j} numeric\n" for j in range(2000))
    rows = "{1 2, 1999 3}\n{5 1, 2000 ham}\n{1 1}\n"
    (sunder.folder / "x.arff").write_text(
        f"@relation r\n{header}@attribute y {{spam,ham}}\n@data\n{rows}"
    )
    job = {"job": "lssvm", "x": "x.arff", "labels": {"file": "x.arff", "columns": ["y"]}}
    assert "'y' holds text" in sunder.refusal(job)
    result = sunder.run(job | {"x": {"file": "x.arff", "exclude": ["y"]}, "C": 1e6})
    assert list(result["train/predictions"]) == ["spam", "ham", "spam"] and "sparse" in result.log
    assert result["support_vectors"][0, 1999] == 3


def test_sorting_in_many_runs(sunder):
    random = np.random.default_rng(2)
    places = (random.zipf(1.5, 300_000) % 3000, random.integers(0, 400, 300_000))
    matrix = sp.coo_array((random.integers(1, 9, 300_000), places), (3000, 400))
    sp.save_npz(sunder.folder / "x.npz", matrix)
    job = {
        "job": "kernel_matrix",
        "x": "x.npz",
        "y": np.eye(400)[::50].tolist(),
        "kernel": {"type": "linear"},
    }
    assert_array_equal(sunder.run(job, "--memory", "16MB")["K"], matrix.toarray()[:, ::50])
