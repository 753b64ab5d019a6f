"""Nothing vanishes unannounced, and a file with two readings says so."""

import numpy as np
import pytest


@pytest.fixture
def table(sunder):
    """Saves lines that are joined by " / ", and returns the file's name."""

    def save(text, name="t.csv", encoding="utf-8"):
        (sunder.folder / name).write_bytes((text.replace(" / ", "\n") + "\n").encode(encoding))
        return name

    return save


@pytest.mark.parametrize(
    ("text", "expected", "said"),
    [
        (
            "colour,r,g / #ff0000,255,0 / teal,0,128 / # note / navy,0,0 / red,9,9 / ",
            [[255, 0], [0, 128], [0, 0], [9, 9]],
            "1 comment line and 1 blank line passed over",
        ),
        ("# a / #b / 1,2 / #3,4 / #5,6 / #7,9 / 5,7", [[1, 2], [5, 7]], "5 comment lines"),
        ("Model name,price / Pixel 8,60 / Pixel 9,75", [60, 75], "comma-separated"),
        ("ok,a / True,5 / False,6 / True,9", [[1, 5], [0, 6], [1, 9]], "true and false as 1"),
        ("TRUE,5 / FALSE,6", [[1, 5], [0, 6]], "no header"),
        ("0 #4 Elm St;0,5;6 / 1 #4 Elm St;1,5;9", [[0.5, 6], [1.5, 9]], "semicolon"),
        ("ok / true / false", [1, 0], "with a header"),
        ("a,inf / 1,2 / 3,5", [[1, 2], [3, 5]], "with a header"),
        ("place,n / 12 #4 Elm St,5 / 9 #B Oak St,7", [5, 7], "row names in column 'place'"),
        ("a;b / 2,5;1,5 # first; of two / 3,5;2", [[2.5, 1.5], [3.5, 2]], "decimal commas"),
        ('note,n / "two / lines",5 / "a, b",7', [5, 7], "row names"),
        (",2022 / 0,3 / 1,5", [3, 5], "with a header"),
        ("a,b / 1,2 / 4,3 / , / ,", [[1, 2], [4, 3]], "2 empty rows passed over"),
        ("team,a / All Blacks,1 / Lions,5 / All,2", [1, 5, 2], "3 int64"),
    ],
)
def test_a_file_that_plainly_means_one_thing_needs_no_warning(reads, table, text, expected, said):
    assert said in reads(table(text), expected, "--strict").log


@pytest.mark.parametrize("row", ["{},2.5,2020-01-31 10:00", "{};2,5;31.1.2020 9:30"])
def test_a_time_of_day_is_no_libsvm_pair(reads, table, row):
    name = table(" / ".join(row.format(a) for a in (7, 3, 9)))
    reads({"file": name, "exclude": [2]}, [[7, 2.5], [3, 2.5], [9, 2.5]])


@pytest.mark.parametrize(
    ("text", "expected", "key"),
    [
        ("0,1 / 5,7 / 6,9 / 8,8", [[0, 1], [5, 7], [6, 9], [8, 8]], {"header": False}),
        ("a;b / 52.500;2,5 / 48.250;3,5", [[52500, 2.5], [48250, 3.5]], {"decimal": ","}),
        (
            "colour,r,g / #ff0000,255,0 / teal,0,128 / #00ff00,0,255 / navy,0,0",
            [[255, 0], [0, 128], [0, 255], [0, 0]],
            {"comment": False},
        ),
        ("tag,n / #cats,5 / #dogs,7", [5, 7], {"comment": False}),
        ("who,n / a,1 / #b,2 / c,4 / d,9", [1, 4, 9], {"comment": "#"}),
        ("a,b / 1,2 / , / 5,7", [[1, 2], [5, 7]], {"missing": "drop"}),
        ("Pixel 8,60 / Nokia 9,75", [8.6, 9.75], {"delimiter": "space"}),
        ("place,n / World,60 / a,10 / b,20 / c,30", [60, 10, 20, 30], {"rows": ":"}),
        ("who,n / a,1 / Total,1 / b,2 / c,7", [1, 1, 2, 7], {"rows": ":"}),
    ],
)
def test_a_second_reading_earns_a_warning_that_names_its_key(reads, table, text, expected, key):
    result = reads(table(text), expected)
    assert any(f"`{next(iter(key))}:" in warning for warning in result.summary["warnings"])
    assert list(result.attrs[""]["warnings"]) == result.summary["warnings"]
    reads({"file": "t.csv", **key}, expected, "--strict")


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("state,2022 / Ohio,3 / Utah,5", {"header": True}, [3, 5]),
        (
            "sample,400,402,404 / a,0.1,0.2,0.4 / b,0.3,0.1,0.2",
            {"header": True},
            [[0.1, 0.2, 0.4], [0.3, 0.1, 0.2]],
        ),
        (
            "0,1,2,kind / 1.5,2.5,3.5,a / 2.5,1.5,0.5,b",
            {"header": True, "exclude": [3]},
            [[1.5, 2.5, 3.5], [2.5, 1.5, 0.5]],
        ),
        ('item\tw / "5 inch\t1 / bolt\t2 / nut 3"\t3 / pin\t4', {"quote": False}, [1, 2, 3, 4]),
        ("k,a,b / p,1,2 / q,3,5 / All,4,7", {"rows": ":-1"}, [[1, 2], [3, 5]]),
        ("id,a / 1,5 / 2,6 / Total,11", {"rows": ":-1", "ids": "id"}, [5, 6]),
        ("k,a / p,1 / q,3 / Total,4 / Average,2", {"rows": ":-2"}, [1, 3]),
        ("k,a / p,1 / q,3 / Total,4 / Source: a survey,", {"rows": ":-2"}, [1, 3]),
        ("cost,n / $12,1 / -$15,2 / $9,4", {"exclude": ["cost"]}, [1, 2, 4]),
        ("share,n / 12%,1 / NA,2 / 7%,4", {"row_names": True}, [1, 2, 4]),
    ],
)
def test_an_implausible_reading_is_refused_with_its_key(reads, refused, table, text, key, expected):
    assert f"`{next(iter(key))}:" in refused(table(text))
    reads({"file": "t.csv", **key}, expected, "--strict")


def test_strict_makes_a_warning_an_error(sunder, table):
    job = {"job": "kernel_matrix", "x": table("0,1 / 5,7")}
    assert "`header: true`" in sunder.refusal(job, "--strict")


def test_kept_rows_count_empty_rows_as_pandas_does(reads, table):
    source = {"file": table("a,b / 1,2 / , / 3,NA / 5,7 / 2,2 / ,"), "missing": "drop"}
    assert reads(source, [[1, 2], [5, 7], [2, 2]])["kept_rows"].tolist() == [0, 3, 4]


def test_shards(reads, table):
    table("a;b / 1,250;2 / 3,5;4", "s1")
    table("a;b", "s2")
    table("a;b / 1.250;2 / 7.5;1", "s3")
    log = reads("s?", [[1.25, 2], [3.5, 4], [1.25, 2], [7.5, 1]]).log
    assert "s1 is read with the decimal mark ','" in log and "1 file with only a header" in log


def test_names_keep_their_spelling(reads, table):
    table("id,a / 007,5 / 1E3,6 / 12,8")
    assert list(reads({"file": "t.csv", "ids": "id"}, [5, 6, 8])["row_names"]) == [
        "007",
        "1E3",
        "12",
    ]
    table("id,a / 1.10,5 / x,6 / 0x1F,8 / y,1 / z,2")
    assert list(reads("t.csv", [5, 6, 8, 1, 2])["row_names"][::2]) == ["1.10", "0x1F", "z"]


def test_a_column_of_ids_is_no_silent_feature(reads, table):
    table("size,patient_id / 1.5,1007 / 2.5,2011 / 0.5,1312")
    assert "`ids:`" in reads("t.csv", [[1.5, 1007], [2.5, 2011], [0.5, 1312]]).log
    result = reads({"file": "t.csv", "ids": "patient_id"}, [1.5, 2.5, 0.5], "--strict")
    assert list(result["row_names"]) == ["1007", "2011", "1312"]


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-32", "koi8-r"])
def test_a_stated_encoding(reads, refused, table, encoding):
    table("who,n / Да,1 / Нет,2", encoding=encoding)
    source = {"file": "t.csv", "encoding": encoding}
    assert list(reads(source, [1, 2], "--strict")["row_names"]) == ["Да", "Нет"]
    assert "t.csv:" in refused({**source, "encoding": "utf-8"})
    assert "`iconv -l`" in refused({**source, "encoding": "klingon"})


def test_windows_1252_is_a_guess_that_is_told(reads, table):
    result = reads(table("who,n / Zoë,1 / €,2", encoding="cp1252"), [1, 2])
    assert list(result["row_names"]) == ["Zoë", "€"] and "`encoding:`" in result.log


def test_another_comment_mark(reads, table):
    reads(
        {"file": table("% a / 1 2 / % b / 3 5 % c"), "comment": "%"}, [[1, 2], [3, 5]], "--strict"
    )


def test_matrix_market_is_no_list_of_edges(refused, table):
    table("%%MatrixMarket matrix coordinate real general / 2 2 1 / 1 2 5")
    assert "not in this format" in refused({"file": "t.csv", "format": "edges"})


@pytest.mark.parametrize("keys", [{}, {"format": "edges"}])
def test_other_formats_are_refused_by_name(refused, table, keys):
    assert "JSON" in refused({"file": table("[[1, 2], / [3, 4]]"), **keys})


def test_many_columns_are_selected_by_name(sunder, table):
    names = [f"gene{j}" for j in range(20_000)]
    table(",".join(names) + " / " + ",".join(map(str, range(20_000))))
    job = {"job": "map", "data": {"x": {"file": "t.csv", "columns": names[::-1]}}}
    result = sunder.run({**job, "outputs": {"y": "x"}})
    np.testing.assert_array_equal(result["y"].ravel(), np.arange(20_000)[::-1])
