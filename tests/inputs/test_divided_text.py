"""Ranks divide a text at megabytes, and must make of it what one rank does."""

import csv
import gzip
import io

import numpy as np
import pytest
from harness import Result
from numpy.testing import assert_array_equal

ROWS = 4500
VALUES = np.random.default_rng(0).integers(-999, 999, (ROWS, 2)) / 8
NAMES = [f"é{row}" for row in range(ROWS)]
LONG = "so it goes " * 90  # makes megabytes of few rows


def table(note=LONG, ending="\n", rows=range(ROWS)):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=ending)
    writer.writerow(["name", "a", "note", "b"])
    writer.writerows([NAMES[row], VALUES[row, 0], note, VALUES[row, 1]] for row in rows)
    return text.getvalue()


def save(sunder, contents, name="t.csv", **keys):
    (sunder.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return {"file": name, "delimiter": ",", "exclude": ["note"], **keys}


def with_lines(changes):
    """The plain table with some lines, counted from 1, replaced."""
    lines = table().split("\n")
    return "\n".join(changes.get(number, line) for number, line in enumerate(lines, 1))


def read_alike(reads, source, expected, counts=(2, 3, 4)):
    def told(result):
        lines = [line for line in result.log.splitlines() if "x: " in line or "warning" in line]
        attributes = result.attrs[""]
        return lines, attributes["fingerprint"], list(attributes["inputs"])

    one = reads(source, expected)
    assert told(one)[0]
    for ranks in counts:
        many = reads(source, expected, ranks=ranks)
        assert told(many) == told(one)
        assert_array_equal(many.get("row_names"), one.get("row_names"))
    return one


SPELLINGS = {
    "plain": lambda: (table(), {}),
    "crlf": lambda: ("\ufeff" + table(LONG + "\r\nend", "\r\n").strip(), {}),
    "cr": lambda: (table(ending="\r"), {}),
    # Nearly every cut falls inside a field, whose lines would pass for rows.
    "rows in quotes": lambda: (table('x,1,""y"",2\n' * 70 + "end"), {"quote": True}),
    # Seen from inside, each closing quote opens a field.
    "quotes that start lines": lambda: (table("so it goes\n" * 90), {}),
    "latin-1": lambda: (table().encode("latin1"), {"encoding": "ISO-8859-1"}),
    "long preamble": lambda: ((LONG + '"\n') * 2500 + table(), {"skip": 2500}),
}
WHOLE = {
    "gzip": lambda: (gzip.compress(table().encode(), 0), {}),
    "utf-16": lambda: (table().encode("utf-16"), {}),
}


@pytest.mark.parametrize("spelling", [*SPELLINGS, *WHOLE])
def test_values_and_names(sunder, reads, spelling):
    contents, keys = (SPELLINGS | WHOLE)[spelling]()
    counts = [3] if spelling in WHOLE else [2, 3, 4]
    result = read_alike(reads, save(sunder, contents, **keys), VALUES, counts)
    assert list(result["row_names"]) == NAMES


def test_categories_dropped_rows_and_passed_lines(sunder, reads):
    changes = {3000: "n,1,rare,2", 4000: "m,,rare,2", 1500: "", 2500: "# why", 3500: ",,,"}
    text = with_lines(changes | {4400: "#n,1,rare,2"}).encode().replace("é4300".encode(), b"\xe9")
    source = {"file": save(sunder, text)["file"], "categorical": True, "missing": "drop"}
    expected = np.insert(VALUES, 1, 1, axis=1)
    expected[3000 - 2] = [1, 0, 2]
    expected = np.delete(expected, np.array([1500, 2500, 3500, 4000, 4400]) - 2, axis=0)
    log = read_alike(reads, source, expected).log
    assert "t.csv:4400: the line is passed over" in log and "Windows-1252" in log
    assert "2 comment lines and 1 blank line and 1 empty row" in log


def test_unknown_categories_are_counted_and_named_in_the_order_of_the_file(sunder):
    save(sunder, "name,a,note,b\np,1,first,2\nq,3,second,4\n", "known.csv")
    known = table("second" + " " * 1000).split("\n")
    known[2000], known[4000] = "m,1,early,2", "n,1,late,2"
    save(sunder, "\n".join(known))
    new = {"file": "t.csv", "rows": "::-1"}
    job = {"job": "kernel_matrix", "x": {"file": "known.csv", "categorical": True}, "y": new}
    for ranks in [1, 3]:
        assert "t.csv:2001: column 'note' holds 'early'" in sunder.refusal(job, ranks=ranks)
        ignoring = job | {"y": new | {"unknown_categories": "ignore"}}
        log = sunder.run(ignoring, ranks=ranks).log
        assert "2 values that the training data does not have, such as 'early'" in log


def test_categories_that_are_too_many_only_together(sunder, refused):
    save(sunder, "kind,a\n" + "".join(f"k{row}{' ' * 300},1\n" for row in range(10_001)))
    source = {"file": "t.csv", "categorical": ["kind"]}
    assert "more than 10,000 different values" in refused(source, ranks=3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({4400: "n,1,2"}, "t.csv:4400: the line has 3 values"),
        ({4400: "n,1,x,oops"}, "t.csv:4400: column 'b' holds 'oops'"),
        ({4400: "n,1,2", 2400: "n,1"}, "t.csv:2400: the line has 2 values"),
        ({2400: 'n,1,"x,2'}, "t.csv:2400: a quote is never closed"),
        ({2400: "n,1,\0,2"}, "t.csv:2400: a zero byte"),
    ],
)
def test_the_first_fault_is_named_by_its_line(sunder, refused, changes, message):
    source = save(sunder, with_lines(changes))
    alone = refused(source)
    assert message in alone
    for ranks in [2, 3, 4]:
        assert refused(source, ranks=ranks).splitlines()[0] == alone.splitlines()[0]


def test_line_breaks_in_quotes_count_as_lines(sunder, refused):
    source = save(sunder, table("so it goes\r\n" * 90 + "end", "\r\n") + "n,1,x,oops\r\n")
    assert f"t.csv:{2 + 91 * ROWS}: column 'b'" in refused(source, ranks=3)


def test_a_fault_below_the_wanted_rows_ends_the_table(sunder, reads):
    source = save(sunder, with_lines({2400: "n,1", 4400: "n,text,x,"}), rows=":2000")
    assert "what follows 2,398 rows" in read_alike(reads, source, VALUES[:2000]).log


@pytest.mark.parametrize("note", ["short", LONG * 2500], ids=["short", "long"])
def test_more_ranks_than_lines(sunder, reads, note):
    read_alike(reads, save(sunder, table(note, rows=range(2))), VALUES[:2], [3, 4])


def test_a_stack_of_files(sunder, reads, refused):
    save(sunder, table(rows=range(10)), "t0.csv")
    save(sunder, gzip.compress(table(rows=range(10, 1500)).encode(), 0), "t1.csv")
    save(sunder, table(rows=[]), "t2.csv")
    save(sunder, table(rows=range(1500, ROWS)), "t3.csv")
    source = {"file": "t?.csv", "exclude": ["note"]}
    assert list(read_alike(reads, source, VALUES)["row_names"]) == NAMES
    save(sunder, "", "t4.csv")
    save(sunder, "", "t5.csv")
    assert "t4.csv" in refused(source, ranks=4)


def test_libsvm(sunder, reads):
    lines = [f"1 1:{a}{' ' * 1000}2:{b}\n" for a, b in VALUES]
    save(sunder, "".join(lines) + "1 3:5\n", "t.svm")
    read_alike(reads, "t.svm", [*np.pad(VALUES, [(0, 0), (0, 1)]), [0, 0, 5]], [3])


@pytest.mark.parametrize("is_same", [True, False])
def test_nodes_with_copies_of_their_own(sunder, is_same):
    for rank in range(3):
        (sunder.folder / f"node{rank}").mkdir()
    save(sunder, table(), "node0/t.csv")
    save(sunder, table() if is_same else table().replace("é4400", "é0044"), "node1/t.csv")
    (sunder.folder / "node2/t.csv").symlink_to("../node1/t.csv")
    job = {"job": "map", "data": {"x": {"file": "t.csv", "columns": ["a"]}}, "outputs": {"y": "x"}}
    each = ["sh", "-c", 'exec "$@" --job-folder node$PMIX_RANK', "sh"]
    launcher = ["mpirun", "-n", "3", *each]
    done = sunder.call(*sunder.write(job), launcher=launcher, code=0 if is_same else 2)
    if is_same:
        assert_array_equal(Result(sunder.output)["y"], VALUES[:, 0])
    else:
        assert "rank 1 on" in done.stderr and "reads other contents" in done.stderr
