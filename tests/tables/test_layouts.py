"""However a table is saved, it reads as the clean one does, or is refused by line."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoframe import UsageError
from evoframe.tables import ReadOptions, body, read_table
from evoframe.tables.delimited import read_delimited

HEADER = "size,città,count\n"
ROWS = "1.5,Köln,3\n2.25,Zürich,7\n-0.5,Köln,2\n4,São Paulo,7\n"
CLEAN = HEADER + ROWS
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1),
    "no last line end": CLEAN.rstrip(),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "declared separator": "sep=;\n" + EUROPEAN,
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("2.25", '"2,25"')
    .replace("-0.5", '"-0,5"'),
    "padded": CLEAN.replace(",", " , "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "title": "Survey of 2020\n\n" + CLEAN,
    "spreadsheet title": "Survey,,\n,,\n" + CLEAN,
    "comments": "# made by hand\n# second try\n" + CLEAN,
    "units": HEADER + "(m),,(pcs)\n" + ROWS,
    "no units": HEADER + "-,,-\n" + ROWS,
    "footer": CLEAN + "\nSource: the office of statistics\n",
    "total": CLEAN + "Total,,19\n",
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "blank rows": CLEAN.replace("7\n", "7\n\n,,\n"),
    "padding rows": CLEAN + ",,\n" * 5000,
    "joined files": CLEAN.replace("-0.5", HEADER + "-0.5"),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_reads_as_the_clean_file(read, content):
    table = read(content)
    assert table.to_csv() == CLEAN
    assert table.digest == read(CLEAN).digest


@pytest.mark.parametrize("change", [("2.25", "2.26"), ("Zürich", "Bern"), ("count", "n")])
def test_the_digest_follows_the_content(read, change):
    assert read(CLEAN.replace(*change)).digest != read(CLEAN).digest


def test_says_what_it_decided(read):
    assert read(("Survey\n" + EUROPEAN).encode("cp1252")).notes == [
        "Read 4 rows × 3 columns (a header, separated by semicolons, decimal commas, "
        "1 line above the data left out, Windows-1252)."
    ]
    assert read("a,b\nx,2\n").notes == ["Read 1 row × 2 columns (a header, separated by commas)."]


def test_an_accent_at_the_very_end_decides_the_encoding(read):
    table = read(("n,word\n" + "1,plain\n" * 30_000 + "2,café\n").encode("cp1252"))
    assert table.column("word").text()[-1] == "café"


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,.28\n2,.3\n", ["column1", "column2"], 2),
        ("?,5,a\n2,6,b\n3,7,a\n", ["column1", "column2", "column3"], 3),
        ("red,big\nblue,big\nred,small\n", ["column1", "column2"], 3),
        ("name,city\nAnn,Rome\nBob,Rome\n", ["name", "city"], 2),
        ("land,2019,2020\nA,1500,2500\nB,3000,1000\n", ["land", "2019", "2020"], 2),
        ("A,2019,2020\nB,2001,2005\nC,1999,2003\n", ["column1", "column2", "column3"], 3),
        ("0,1,2\n.5,1.5,2.5\n1.1,2.1,3.1\n4.2,5.2,6.2\n", ["0", "1", "2"], 3),
        (",a,a\n0,1,2\n1,4,5\n", ["column1", "a", "a_3"], 2),
        ('"a","b"\n"1",5,6\n"2",7,8\n', ["column1", "a", "b"], 2),
        ("# x y\n1 2\n3  4\n", ["x", "y"], 2),
        ("1\t\t2\n3\t4\n", ["column1", "column2"], 2),
        ("city\nNew York\nSan Jose\nNew York\n", ["city"], 3),
        ("value\n1,5\n2,7\n", ["value"], 2),
        ("value\n1\n\n3\n", ["value"], 3),
        ("name,error\nx,0.5\ny,0.25\n", ["name", "error"], 2),
        ("grade,size\nGood,1\nPoor,2\nAverage,3\n", ["grade", "size"], 3),
        ("a,b,c\nx,none,none\ny,1,2\nz,1,2\nw,3,4\n", ["a", "b", "c"], 4),
        ('a,b\n1,"1 High St, Flat 2,\nLeeds"\n2,12" pipe\n', ["a", "b"], 2),
    ],
)
def test_finds_the_header_and_every_row(read, content, names, rows):
    table = read(content)
    assert (table.names, table.rows) == (names, rows)


@pytest.mark.parametrize(
    ("content", "options", "clean"),
    [
        ("a:b\n1:2\n", {"sep": ":"}, "a,b\n1,2\n"),
        ("1,2\n3,4\n", {"header": True}, "1,2\n3,4\n"),
        ("a,b\nc,d\n", {"header": False}, "column1,column2\na,b\nc,d\n"),
        ("x,y\n7,8\na,b\n1,2\n", {"skip_rows": 2}, "a,b\n1,2\n"),
        ("a,б\n1,да\n".encode("cp1251"), {"encoding": "cp1251"}, "a,б\n1,да\n"),  # noqa: RUF001
        ('a,b\n"1,234",x\n', {"decimal": "."}, "a,b\n1234,x\n"),
        ('a,b\n"1,234",x\n', {"decimal": ","}, "a,b\n1.234,x\n"),
        ("a,b\n1.234,x\n", {"decimal": ","}, "a,b\n1234,x\n"),
    ],
)
def test_overrides(read, content, options, clean):
    assert read(content, **options).to_csv() == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 cells"),
        ("a,b,c\n" + "1,2,3\n" * 500 + "4,5,6,7\n", "Line 502 has 4 cells"),
        ("a,b\n1,2,3\n4,5,6\n6,7,8\n", "Line 2 has 3 cells"),
        ("a,b,c\n1,x,\n4,y, z,\n6,x,\n2,x,u\n", "Line 3 has 4 cells"),
        ('a,b\n1,"two\nlines"\n2,x\n3,y,z\n4,x\n', "Line 5 has 3 cells"),
        ('a,b,c\n1,"x,2\n3,y,4\n5,z,6\n', "quote near line 2 is never closed"),
        ('a,b,c\n1,"x,2\n3,y,4\n5,"z,6\n7,w,8\n', "quote on line 2 runs on"),
        ("", "empty"),
        (",,\n,,\n", "empty"),
        ("a,b\n", "no rows"),
        ('[{"a": 1}]', "JSON"),
        ("<html><table>", "HTML"),
        (bytes(range(256)) * 9, "neither a workbook nor"),
        (b"PK\x03\x04junk", "cannot be read as a workbook"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(UsageError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(UsageError, match="Cannot read"):
        read_table(tmp_path)


def test_blocks_join_up_even_within_a_quoted_cell(read, monkeypatch):
    content = "n,note,code\n" + "".join(f'{n},"a\nb {n}",0{n}\n' for n in range(90)) + "7,x,y\n"
    whole = read(content)
    monkeypatch.setattr(body, "BLOCK_BYTES", 50)
    monkeypatch.setattr(body, "BLOCK_BYTES_PER_COLUMN", 1)
    assert read(content).to_csv() == whole.to_csv() == content
    numbers = "a,b\n" + "".join(f"{n},{n}.5\n" for n in range(90))
    assert read(numbers).to_csv() == numbers


@given(
    st.lists(
        st.tuples(st.floats(-1e9, 1e9), st.text("ab ,;\"'|é", max_size=6), st.integers(-99, 99)),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(rows, sep):
    rows = [(x, f"w{word}w", n) for x, word, n in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=sep, lineterminator="\n").writerows([("x", "word", "n"), *rows])
    table = read_delimited(text.getvalue().encode(), ReadOptions(decimal="."), ())
    x, words, n = zip(*rows, strict=True)
    np.testing.assert_allclose(table.column("x").values, x, rtol=1e-12)
    assert (tuple(table.column("word").text()), tuple(table.column("n").values)) == (words, n)
