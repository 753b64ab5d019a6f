"""Ranks divide a Matrix Market file at megabytes, and must make of it what one rank does."""

import gzip
import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_array_equal

SIDE, ENTRIES = 90, 8100
LITTLE = ("--memory", "2MB", "--threads", 1)
KEPT = "parsed by an earlier run"


def copying(source="x.mtx"):
    return {"job": "map", "data": {"x": source}, "outputs": {"x": "x"}}


def lines_of(matrix, **options):
    text = io.BytesIO()
    scipy.io.mmwrite(text, matrix, **options)
    return text.getvalue().decode().splitlines()


def repeated(columns=SIDE, entries=ENTRIES):
    """Entries in no order, whose sums depend on the order. Every third row is empty."""
    random = np.random.default_rng(0)
    rows = random.integers(0, SIDE // 3, entries) * 3 + random.integers(0, 2, entries)
    values = random.normal(size=entries) * 10.0 ** random.integers(-8, 9, entries)
    return sp.coo_array((values, (rows, random.integers(0, columns, entries))), (SIDE, columns))


def by_scipy(lines):
    return sp.coo_array(scipy.io.mmread(io.BytesIO("\n".join([*lines, ""]).encode()))).toarray()


def save(sunder, lines, name="x.mtx", ending="\n", encode=str.encode):
    padding = " " * (4_100_000 // len(lines))  # makes megabytes of few entries
    (sunder.folder / name).write_bytes(encode("".join(line + padding + ending for line in lines)))


def read_alike(sunder, source, expected, counts):
    def told(result):
        assert_array_equal(result["x"], expected)
        described = [line for line in result.log.splitlines() if "x: " in line]
        return described, result["x"].dtype, result.attrs[""]["fingerprint"]

    one = told(sunder.run(copying(source)))
    assert one[0]
    for ranks in counts:
        assert told(sunder.run(copying(source), ranks=ranks)) == one
    return one


def test_repeated_entries_add_up_in_the_order_of_the_file(sunder):
    lines = lines_of(repeated(7))
    expected = by_scipy(lines)
    assert (by_scipy(lines[:3] + lines[:2:-1]) != expected).any()
    save(sunder, lines)
    read_alike(sunder, "x.mtx", expected, [2, 3, 4])
    read_alike(sunder, {"file": "x.mtx", "transpose": True}, expected.T, [3])


@pytest.mark.parametrize(
    ("form", "symmetry", "ranks"),
    [
        (np.asarray, "general", 2),
        (np.asarray, "symmetric", 3),
        (np.asarray, "skew-symmetric", 4),
        (sp.coo_array, "skew-symmetric", 3),
    ],
)
def test_comments_and_blank_lines_move_no_value(sunder, form, symmetry, ranks):
    square = repeated().toarray()
    matrix = {"general": square[:, :50], "symmetric": square + square.T}.get(
        symmetry, square - square.T
    )
    lines = lines_of(form(matrix), symmetry=symmetry)
    expected = by_scipy(lines)
    middle = len(lines) * 3 // 8
    lines[middle:middle] = ["", "% more", ""]
    save(sunder, lines, ending="\r\n")
    read_alike(sunder, "x.mtx", expected, [ranks])


@pytest.mark.parametrize(
    "encode", [lambda text: gzip.compress(text.encode(), 0), lambda text: text.encode("utf-16")]
)
def test_files_that_one_rank_parses(sunder, encode):
    lines = lines_of(repeated(7))
    save(sunder, lines, encode=encode)
    read_alike(sunder, "x.mtx", by_scipy(lines), [3])


def test_a_late_fraction_makes_integers_real(sunder):
    lines = lines_of(sp.coo_array(np.ones((SIDE, SIDE), int)), symmetry="general")
    lines[-1] += ".5"
    save(sunder, lines)
    expected = np.ones((SIDE, SIDE))
    expected[-1, -1] = 1.5
    read_alike(sunder, "x.mtx", expected, [2])


@pytest.mark.parametrize("entries", [0, 1])
def test_more_ranks_than_entries(sunder, entries):
    lines = lines_of(sp.coo_array(np.diag([entries, 0.0])))
    (sunder.folder / "x.mtx").write_text("\n".join(lines))
    read_alike(sunder, "x.mtx", by_scipy(lines), [4])


@pytest.mark.parametrize(
    ("changes", "message", "ranks"),
    [
        ({8000: "1 1 x"}, "x.mtx:8000: 'x' is not a number", 2),
        ({8000: "1 1 x", 3000: "91 1 1"}, "x.mtx:3000: the row 91 is not between", 4),
        ({3: "90 90 5000", 10: "%", 8000: "x"}, "x.mtx:5005: the header promises only 5,000", 3),
        ({3: "90 90 8099"}, "x.mtx:8103: the header promises only 8,099", 4),
        ({10: "", 8000: "%"}, "promises 8,100 entries, and it holds 8,098", 3),
        ({5000: "1 1 \0"}, "x.mtx:5000: a zero byte", 4),
        ({3: "90 90"}, "x.mtx:3: the line ends", 2),
    ],
)
def test_the_first_fault_is_named_by_its_line(sunder, changes, message, ranks):
    save(sunder, [changes.get(i, line) for i, line in enumerate(lines_of(repeated()), 1)])
    alone = sunder.refusal(copying()).splitlines()[0]
    assert message in alone
    assert sunder.refusal(copying(), ranks=ranks).splitlines()[0] == alone


def test_a_folder_of_cell_ranger(sunder):
    lines = lines_of(repeated(7))
    (sunder.folder / "counts").mkdir()
    save(sunder, lines, "counts/matrix.mtx")
    (sunder.folder / "counts/genes.tsv").write_text("".join(f"i\tg{i}\n" for i in range(SIDE)))
    (sunder.folder / "counts/barcodes.tsv").write_text("\n".join("ABCDEFG"))
    source = {"file": "counts", "columns": ["g4", "g87"]}
    read_alike(sunder, source, by_scipy(lines).T[:, [4, 87]], [3])


@pytest.mark.parametrize(
    ("before", "after", "harm"), [(1, 2, ""), (3, 1, ""), (3, 2, "damaged"), (1, 1, "changed")]
)
def test_a_stopped_run_keeps_the_rows_of_each_rank(sunder, before, after, harm):
    lines = lines_of(repeated(1500, 120_000))
    save(sunder, lines)
    stop = (*LITTLE, "--time-limit", "0.001s")
    assert KEPT not in sunder.attempt(copying(), *stop, ranks=before, code=75).stderr
    assert not list(sunder.partial.rglob("spill-*"))
    parts = sorted((sunder.partial / "parsed").glob("*.[0-9]"))
    sizes = [part.stat().st_size for part in parts]
    assert len(sizes) == before and max(sizes) < 1.2 * min(sizes)
    if harm == "damaged":
        parts[2].write_bytes(bytes(8) + parts[2].read_bytes()[8:])
    elif harm == "changed":
        lines[-1] = "1 1 5"
        save(sunder, lines)
    result = sunder.resume(copying(), *LITTLE, *["--force"] * (harm == "changed"), ranks=after)
    assert (KEPT in result.log) == (not harm)
    assert_array_equal(result["x"], by_scipy(lines))


def test_a_large_matrix_is_kept_though_it_fits_in_memory(sunder):
    x = np.random.default_rng(0).integers(1, 9, (3000, 1000))
    scipy.io.mmwrite(sunder.folder / "x.mtx", x)
    job = copying({"file": "x.mtx", "rows": "::7"})
    sunder.attempt(job, "--memory", "1GB", "--time-limit", "0.001s", code=75)
    result = sunder.resume(job)
    assert KEPT in result.log
    assert_array_equal(result["x"], x[::7])
