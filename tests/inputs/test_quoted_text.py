"""Whatever stands in quotes has no say in how its table is written."""

import csv

import numpy as np
import pytest

TEXTS = {
    "prose with numbers": "in 1984 we sold 12 units\n" * 70,
    "other delimiters": "a; b; c\n" * 400,
    "a table": "| a | 1 | 2 |\nx\t1\t2\n" * 70,
    "a list of numbers": "12\n" * 70,
    "like LIBSVM": "1 2:3 4:5\n" * 3,
    "with quotes": 'he said "1 2" at 10:15\r\n\r\n# 3\r\n' * 70,
    "one line": "1 2 3 " * 70,
}


def check(sunder, reads, text, delimiter, place, rows=12):
    path = sunder.folder / "t.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        values = np.random.default_rng(0).integers(1, 999, (rows, 3)) / 8
        for i, row in enumerate([list("abc"), *values.tolist()]):
            row.insert(place, f"start {text}end {i}" if i else "note")
            writer.writerow(row)
    csv.field_size_limit(1 << 24)
    with path.open(newline="") as file:
        records = list(csv.DictReader(file, delimiter=delimiter))
    expected = [[float(record[name]) for name in "abc"] for record in records]
    assert len(expected) == rows
    return reads({"file": "t.csv"} | ({"exclude": ["note"]} if place else {}), expected), records


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize(("delimiter", "place"), [(",", 2), (";", 1), ("\t", 3), (" ", 1)])
def test_the_delimiter_is_found(sunder, reads, text, delimiter, place):
    check(sunder, reads, TEXTS[text], delimiter, place)


def test_as_row_names(sunder, reads):
    result, records = check(sunder, reads, TEXTS["prose with numbers"], ",", 0)
    assert list(result["row_names"]) == [record["note"] for record in records]


@pytest.mark.parametrize(("lines", "rows"), [(12_000, 12), (60_000, 3)])
def test_fields_that_fill_the_start_of_the_file(sunder, reads, lines, rows):
    check(sunder, reads, "in 1984 we sold 12 units\n" * lines, ",", 2, rows)


def test_a_stray_quote_opens_no_field(sunder, reads):
    rows = "".join(f"{i + 0.5},bolt {' ' * 500}x,{i}\n" for i in range(3000))
    (sunder.folder / "t.csv").write_text(f'a,note,b\n7.5,a "big one,8\n{rows}')
    reads({"file": "t.csv", "exclude": ["note"]}, [[7.5, 8], *([i + 0.5, i] for i in range(3000))])
