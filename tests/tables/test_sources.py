"""Workbooks, tables in memory, and the limits on size."""

import io
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

from evoframe import UsageError
from evoframe.tables import Inputs, ReadOptions, limits, read_table
from support import python


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Cover page"])
    sheet = book.create_sheet("Sales")
    for row in (["Sales in 2024"], [], [None, "day", "amount", "code"]):
        sheet.append(row)
    for day in range(1, 21):
        sheet.append([None, date(2024, 1, day), "lost" if day == 3 else day + 0.125, "01"])
    book.create_sheet("Other").append(["a", "b"])
    book["Other"].append([1.5, True])
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_a_workbook_is_read_from_its_first_real_sheet(workbook):
    table = read_table(workbook)
    assert table.to_csv().startswith("day,amount,code\n2024-01-01,1.125,01\n")
    assert "sheet 'Sales' of 3" in table.notes[0]
    with pytest.raises(UsageError, match="'lost' on row 6"):
        table.column("amount").numbers()


def test_choosing_a_sheet(workbook, read):
    for sheet in ("Other", 3):
        assert read_table(workbook, ReadOptions(sheet=sheet)).to_csv() == "a,b\n1.5,TRUE\n"
    with pytest.raises(UsageError, match="Did you mean 'Sales'"):
        read_table(workbook, ReadOptions(sheet="Sale"))
    with pytest.raises(UsageError, match="not a workbook"):
        read("a,b\n1,2\n", sheet=1)


def test_numbers_kept_as_text_in_a_sheet_show_their_decimal_mark(tmp_path):
    frame = pd.DataFrame({"a": ["1.234,5", "2,5"], "b": ["3.353", "12"], "c": [1.234, 987]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx").to_csv() == "a,b,c\n1234.5,3353,1.234\n2.5,12,987\n"


def test_a_frame_reads_as_its_file_does(read):
    frame = pd.DataFrame(
        {
            "x": [0.1, np.nan, 1e-7],
            "n": pd.array([4, None, 2], dtype="Int64"),
            "word": ["a", None, "b"],
            "flag": [True, False, True],
            "when": pd.to_datetime(["2024-01-31", None, "2024-02-01"]),
        }
    )
    assert read_table(frame).to_csv() == read(frame.to_csv(index=False)).to_csv()


def test_a_table_does_not_follow_later_changes_to_its_array():
    array = np.array([[1.5, 2], [3, 4]])
    table = read_table(array)
    array[:] = 0
    assert table.to_csv() == "column1,column2\n1.5,2\n3,4\n"


def test_an_index_of_dates_and_a_categorical_type_are_kept():
    series = pd.Series([5, 7], pd.period_range("1949-01", periods=2, freq="M"), "category", "n")
    table = read_table(series)
    assert table.to_csv() == "date,n\n1949-01-01,5\n1949-02-01,7\n"
    assert table.column("n").kind == "category"


@pytest.mark.parametrize(
    "source", [3, np.zeros((2, 2, 2)), [], io.StringIO("a\n1\n"), sparse.eye(3, format="csr")]
)
def test_what_is_not_a_table(source):
    with pytest.raises(UsageError, match=r"must be a path|is empty"):
        read_table(source)


def test_bundled_sets():
    table = read_table("sklearn:wine")
    assert (table.rows, len(table.columns), table.names[-1]) == (178, 14, "target")
    with pytest.raises(UsageError, match="Did you mean 'wine'"):
        read_table("sklearn:wines")


def test_too_many_columns(read):
    for source in (lambda: read("1," * 20_000 + "1\n"), lambda: read_table(np.ones((1, 20_001)))):
        with pytest.raises(UsageError, match="columns: 20,001, and the limit is 20,000"):
            source()


def test_too_many_categories(read):
    table = read("c,y\n" + "".join(f"c{n % 1001},1\n" for n in range(4000)))
    with pytest.raises(UsageError, match="values in 'c': 1,001, and the limit is 1,000"):
        Inputs.fit(table.columns, np.arange(table.rows), "none")


def test_too_large_a_number(read):
    with pytest.raises(UsageError, match="on line 3 is too large"):
        Inputs.fit(read("a\n1\n1e300\n").columns, np.arange(2), "standard")


def test_too_large_a_file_or_matrix(read, workbook, monkeypatch):
    table = read("a,b\n1,2\n3,4\n")
    monkeypatch.setattr(limits, "MATRIX_CELLS", 3)
    with pytest.raises(UsageError, match="Too many input values"):
        Inputs.fit(table.columns, np.arange(2), "none").transform(table)
    monkeypatch.setattr(limits, "FILE_BYTES", workbook.stat().st_size)
    with pytest.raises(UsageError, match="Too many bytes once unpacked"):
        read_table(workbook)
    with pytest.raises(UsageError, match="Too many bytes:"):
        read("1,2\n" * limits.FILE_BYTES)


def test_importing_does_not_load_pandas():
    code = "import sys, evoframe.cli.inspecting; print('pandas' in sys.modules)"
    assert python("-c", code).stdout.strip() == "False"


@pytest.mark.parametrize("freq", ["W", "W-WED", "Y", "Y-JUN", "Q-MAR", "M", "D", "h"])
def test_periods_are_dates(freq):
    periods = pd.period_range("2020-01-06", periods=30, freq=freq, name="when")
    column = read_table(pd.Series(np.arange(30.0), periods)).column("when")
    assert column.kind == "date"
    assert (column.dates() == periods.start_time.to_numpy()).all()


def test_weeks_saved_by_pandas_are_dates(read):
    table = read("week,n\n2024-01-01/2024-01-07,5\n2024-01-08/2024-01-14,7\n")
    assert table.to_csv() == "week,n\n2024-01-01,5\n2024-01-08,7\n"


def test_a_polars_frame_keeps_its_names_and_missing_values():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(
        {"n": [4, None], "word": [None, "b"], "flag": [True, None], "day": [date(2024, 1, 2), None]}
    )
    for source in (frame, frame.lazy(), frame.cast({"word": pl.Categorical})):
        assert read_table(source).to_csv() == "n,word,flag,day\n4,,True,2024-01-02\n,b,,\n"
    assert read_table(frame["n"]).names == ["n"]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_if_asked_for(workbook, state):
    book = openpyxl.load_workbook(workbook)
    book["Sales"].sheet_state = state
    book.save(workbook)
    assert read_table(workbook).names == ["a", "b"]
    assert read_table(workbook, ReadOptions(sheet="Sales")).rows == 20


def test_a_sheets_error_values_are_named(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1.5, 2], ["#DIV/0!", "#N/A"], [2.5, 4], [3.5, 20240131]):
        book.active.append(row)
    book.active["B5"].number_format = "yyyy-mm-dd"
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(UsageError, match="'#DIV/0!' on row 3 is not a number"):
        read_table(path).column("a").numbers()
    assert read_table(path, ReadOptions(missing="#DIV/0!")).to_csv().endswith("\n3.5,20240131\n")


@pytest.mark.parametrize("zeros", [5, 12, 13, 16])
@pytest.mark.parametrize("decimal", ".,")
def test_leading_zeros_cost_no_digits(read, zeros, decimal):
    number = read(f"x;y\n0{decimal}{'0' * zeros}1234;1\n").column("x").numbers()[0]
    assert number == pytest.approx(1234 / 10 ** (zeros + 4), rel=1e-14, abs=0)
