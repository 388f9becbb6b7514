"""What the cells mean."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evoframe import UsageError
from evoframe.tables import Target, choose_inputs


@pytest.fixture
def column(read):
    def call(cells, name="x", **options):
        lines = [f"{name}\tother", *(f"{cell}\t{row % 2}" for row, cell in enumerate(cells))]
        return read("\n".join(lines), **options).columns[0]

    return call


def test_missing_cells(column):
    numbers = column([1, "?", "NA", "N/A", "NaN", "", 2]).numbers()
    assert_array_equal(numbers, [1, *[np.nan] * 5, 2])
    words = column(["t", "f", "n", "None", "t", "?"])
    assert (words.kind, [*words.text()]) == ("category", ["t", "f", "n", "None", "t", ""])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([".28", "+1e3", "5."], [0.28, 1000, 5]),
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
        (["1 234,5", "7"], [1234.5, 7]),
        (["50%", "12.5%"], [0.5, 0.125]),
        (["$5.50", "($2.00)"], [5.5, -2]),
        (["12 kg", "3 kg"], [12, 3]),
    ],
)
def test_numbers_as_people_write_them(column, cells, numbers):
    assert_array_equal(column(cells).numbers(), numbers)


@pytest.mark.parametrize("bad", ["#DIV/0!", "12 kg", "inf", "-", "<5"])
@pytest.mark.parametrize("row", [0, 3, 400])
def test_one_bad_cell_is_named(column, bad, row):
    cells = [n / 4 for n in range(400)]
    cells.insert(row, bad)
    found = column(cells)
    assert found.kind == "number"
    with pytest.raises(UsageError, match=f"'x', '{bad}' on line {row + 2} is not a number"):
        found.numbers()


@pytest.mark.parametrize(
    "content",
    ['a,b\n"1,234",x\n987,y\n', "a;b\n1.234;x\n987;y\n", 'a,b\n1.234,"1,5"\n987,"2,5"\n'],
)
def test_thousands_are_never_guessed(read, content):
    with pytest.raises(UsageError, match=r"line 2 could be read in two ways.*--decimal"):
        read(content).column("a").numbers()


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("n", range(1, 31), "identifier"),
        ("customer_id", [n * 37 % 101 for n in range(30)], "identifier"),
        ("PID", [526301100 + n**5 for n in range(30)], "identifier"),
        ("custid", [n * 37 % 101 for n in range(30)], "identifier"),
        ("Account No", [70001 + n**3 for n in range(30)], "identifier"),
        ("paid", [70001 + n**3 for n in range(30)], "number"),
        ("population", [526301100 + n**5 for n in range(30)], "number"),
        ("Reynolds number", [70001 + n**3 for n in range(30)], "number"),
        ("zip code", [70001 + n % 7 for n in range(30)], "number"),
        ("timestamp", range(45000, 45030), "date"),
        ("age", range(1, 31), "number"),
        ("x", range(0, 90, 3), "number"),
        ("x", [f"name {n}" for n in range(30)], "identifier"),
        ("x", [0, 1, 2] * 10 + ["3+"], "category"),
        ("x", ["1 year", "2 years"] * 5, "category"),
        ("x", ["same"] * 9, "category"),
        ("x", ["2024-01-31", "2024-02-01"], "date"),
        ("x", ["18:00", "19:30"], "time"),
        ("x", ["", "NA"], "empty"),
    ],
)
def test_kinds(column, name, cells, kind):
    assert column(cells, name).kind == kind


def test_codes_can_be_called_categories(column):
    found = column(["01", "02", "01"], categorical=["x"])
    assert (found.kind, [*found.text()]) == ("category", ["01", "02", "01"])


@pytest.mark.parametrize(
    ("cells", "task", "classes"),
    [
        (["01", "02"] * 3, "auto", ("01", "02")),
        (["10.0", "2.0"] * 3, "auto", ("2.0", "10.0")),
        (["c10", "c2", "NA"] * 3, "auto", ("c2", "c10")),
        (["Male"] * 20 + ["male", "Female"], "auto", ("Female", "Male")),
        (["a", "A"] * 3, "auto", ("A", "a")),
        ([1, 2] * 3, "regression", ()),
        ([0.5, 1.5] * 3, "auto", ()),
        ([0.5, 1.5] * 3, "classification", ("0.5", "1.5")),
        (range(0, 300, 7), "auto", ()),
    ],
)
def test_classes_are_as_they_were_spelt(column, cells, task, classes):
    assert Target.of(column(cells), task).classes == classes


def test_a_target_becomes_codes(column):
    found = column(["b", "a", "", "b"])
    assert_array_equal(Target.of(found).encode(found), [1, 0, np.nan, 1])


@pytest.mark.parametrize(
    ("cells", "task", "message"),
    [
        (["", ""], "auto", "is empty"),
        ([f"name {n}" for n in range(30)], "auto", "too many to be classes"),
        (["a", "b", "a"], "regression", "is not a number"),
    ],
)
def test_unusable_targets(column, cells, task, message):
    with pytest.raises(UsageError, match=message):
        Target.of(column(cells), task)


PEOPLE = "id,Body Mass,when,blank,y\n" + "".join(
    f"{n},{n * 7 % 5}.5,2024-01-{n + 10},,{n % 2}\n" for n in range(1, 9)
)


def test_columns_left_out_are_named(read):
    columns, notes = choose_inputs(read(PEOPLE), exclude=["y"])
    assert [column.name for column in columns] == ["Body Mass"]
    assert notes == [
        "Left out 'id': row numbers or identifiers.",
        "Left out 'when': dates.",
        "Left out 'blank': empty.",
    ]


def test_features_and_drop(read):
    table = read(PEOPLE)
    columns, notes = choose_inputs(table, features=["when", 1, "body_mass"], drop=["2"])
    assert ([column.name for column in columns], notes) == (["when", "id"], [])
    with pytest.raises(UsageError, match="is the target"):
        choose_inputs(table, features=["y"], exclude=["y"])
    with pytest.raises(UsageError, match="No column is left"):
        choose_inputs(table, drop=[2], exclude=["y"])
    with pytest.raises(UsageError, match="Did you mean 'when'"):
        table.column("wehn")
    with pytest.raises(UsageError, match="from 1 to 5"):
        table.column(0)
