"""Columns become a matrix, and new rows are read as the training rows were."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evoframe import UsageError
from evoframe.tables import Inputs, choose_inputs, read_table

TRAINING = "colour,size,code,y\nred,1,01,a\nblue,3,x,b\nred,,x,a\nred,8,01,b\n"
RED_2_01, BLUE_5_X = [0, 1, 2, 1, 0], [1, 0, 5, 0, 1]


def fit(table, rows=None, scale="none", **options):
    columns, _ = choose_inputs(table, exclude=[table.names[-1]])
    return Inputs.fit(columns, np.arange(rows or table.rows), scale, **options)


@pytest.fixture
def matrix(read):
    """The inputs for new rows, by the rules learnt from a training file."""

    def call(new, training=TRAINING, **options):
        table = read(training)
        inputs, known = fit(table), {"like": table.names, "target": table.names[-1]}
        is_text = isinstance(new, str)
        rows = read(new, **known, **options) if is_text else read_table(new, **known)
        return inputs.unscale(inputs.transform(rows)).round(12)

    return call


@pytest.mark.parametrize(
    ("scale", "sizes"),
    [
        ("none", [1, 3, 2, 8]),
        ("standard", np.array([-1, 1, 0, 6]) / 2**0.5),
        ("minmax", [0, 1, 0.5, 3.5]),
    ],
)
def test_numbers_are_scaled_only_by_training_rows(read, scale, sizes):
    table = read(TRAINING)
    inputs = fit(table, 3, scale)
    X = inputs.transform(table)
    assert inputs.names == ("colour=blue", "colour=red", "size", "code=01", "code=x")
    assert_allclose(X[:, 2], sizes)
    assert_allclose(inputs.unscale(X)[:, 1], [1, 0, 1, 1])
    assert_allclose(inputs.unscale(X)[:, 2], [1, 3, 2, 8])


@pytest.mark.parametrize(
    ("missing", "row"), [("fill", [0.25, 0.75, 4]), ("half", [0.5, 0.5, 4]), ("keep", [np.nan] * 3)]
)
def test_an_unseen_category_counts_as_missing(read, missing, row):
    inputs = fit(read(TRAINING), missing=missing)
    X = inputs.transform(read("colour,size,code\ngreen,?,x\n,,x\n"))
    assert_allclose(inputs.unscale(X)[:, :3], [row, row])


def test_a_category_of_the_test_rows_alone_is_not_learnt(read):
    assert fit(read("c,y\na,0\nb,1\nnew,0\n"), 2).names == ("c=a", "c=b")


def test_a_constant_column_does_no_harm(read):
    table = read("a,y\n0.1,0\n0.1,1\n0.1,0\n")
    assert_array_equal(fit(table, scale="standard").transform(table), 0)


@pytest.mark.parametrize(
    "new",
    [
        "colour,size,code\nred,2,01\nblue,5,x\n",
        "code,y,size,extra,colour\n01,,2,#REF!,red\nx,,5,7,blue\n",
        "Colour;SIZE;code\nRed;2,0;1\nblue;5,0;x\n",
        "red,2,01\nblue,5,x\n",
        "red,2,01,a\nblue,5,x,b\n",
        pd.DataFrame({"size": [2, 5], "code": [1.0, "x"], "colour": ["red", "blue"]}),
        np.array([["red", 2, "01"], ["blue", 5, "x"]], dtype=object),
    ],
)
def test_new_rows_are_read_by_name_with_the_training_types(matrix, new):
    assert_array_equal(matrix(new), [RED_2_01, BLUE_5_X])


@pytest.mark.parametrize("new", ["colour,size,code\nred,2,01", "red,2,01\n", "red;2,0;01\n"])
def test_one_row(matrix, new):
    assert_array_equal(matrix(new), [RED_2_01])


@pytest.mark.parametrize("header", ["colour,size,code\n", ""])
@pytest.mark.parametrize("sparse", ["red,,", "green,,", "?,?,?", "Average,2,", ",,x"])
def test_no_row_is_taken_for_a_title_or_a_footer(matrix, header, sparse):
    full = "blue,5,x\n" * 3
    assert len(matrix(f"{header}{sparse}\n{full}")) == len(matrix(f"{header}{full}{sparse}\n")) == 4


def test_training_without_a_header(matrix):
    training = "1.5,7,a\n2.5,9,b\n"
    for new in ("3,4\n", "3,4,a\n", "p,q\n3,4\n", "column2,column1\n4,3\n", [[3, 4]]):
        assert_array_equal(matrix(new, training), [[3, 4]])


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("colour,code\nred,x\n", "needs the column 'size'"),
        ("colour,weight,kind\nred,2,x\n", "needs the columns 'size', 'code'"),
        ("colour,tone,kind\nred,dark,x\n", "needs the columns 'size', 'code'"),
        ("red,2\n", "has 2 columns, and the training table had 4"),
        ("colour,size,code\nred,big,x\n", "'big' on line 2 is not a number"),
        ("colour,size,code\nred,12 kg,x\n", "'12 kg' on line 2 has a unit"),
        ("colour,size,code\nblue,5,x\nred\n", "Line 3 has 1 cell"),
    ],
)
def test_new_rows_that_do_not_fit(matrix, new, message):
    with pytest.raises(UsageError, match=message):
        matrix(new)


def test_the_training_unit_is_remembered(matrix):
    training = "mass,y\n1 kg,a\n2 kg,b\n"
    assert matrix("mass\n3 kg\n", training) == matrix("mass\n3\n", training) == 3
    with pytest.raises(UsageError, match="is not in 'kg'"):
        matrix("mass\n3 lb\n", training)


def test_the_training_decimal_mark_is_remembered(matrix):
    training = "pay;y\n1.234,5;a\n987;b\n"
    with pytest.raises(UsageError, match="two ways"):
        matrix("pay\n1.234\n", training)
    assert matrix("pay\n1.234\n", training, decimal=",") == 1234
    assert matrix("pay\n1.25\n", training) == 1.25
    assert matrix([[1.234]], training) == 1.234


def test_dates_and_times_can_be_asked_for(read):
    table = read("day,at\n1970-01-02,06:30\n1970-01-05,18:00\n")
    inputs = Inputs.fit(table.columns, np.arange(2), "none")
    assert_array_equal(inputs.transform(table), [[1, 6.5], [4, 18]])


def test_an_empty_last_column_does_not_shift_the_others(read):
    known = {"like": ["y", "a", "b"], "target": "y"}
    for table in (read("1,2,\n", **known), read_table([[1, 2, np.nan]], **known)):
        assert table.to_csv() == "y,a,b\n1,2,\n"
    assert read("1,2\n", **known).to_csv() == "a,b\n1,2\n"
