"""Public files, as they were published, with no option given."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evoframe.tables import Inputs, ReadOptions, choose_inputs, read_table

FILES = {
    "wine.data": (178, 14, []),
    "agaricus-lepiota.data": (8124, 23, []),
    "winequality-red.csv": (1599, 12, []),
    "penguins.csv": (344, 8, []),
    "penguins_raw.csv": (344, 17, [7, 9]),  # Individual ID, Date Egg
    "titanic.csv": (891, 12, [1, 4, 9, 11]),  # PassengerId, Name, Ticket, Cabin
    "international-airline-passengers.csv": (144, 2, [1]),
    "airline-passengers-excel.csv": (144, 2, [1]),
    "seeds_dataset.txt": (210, 8, []),
    "ecoli.data": (336, 9, [1]),
    "AirQualityUCI.csv": (9357, 15, [1, 2]),
    "AirQualityUCI.xlsx": (9357, 15, [1, 2]),
    "bikes.csv": (310, 8, [1, 3, 10]),
    "Concrete_Data.xls": (1030, 9, []),
}


@pytest.mark.parametrize("name", FILES)
def test_shape_and_inputs(data, name):
    table = read_table(data / "raw" / name, ReadOptions(missing=-200))
    columns, _ = choose_inputs(table)
    left_out = [place for place, column in enumerate(table.columns, 1) if column not in columns]
    with_data = sum(column.kind != "empty" for column in table.columns)
    assert (table.rows, with_data, left_out) == FILES[name]
    X = Inputs.fit(columns, np.arange(table.rows), "standard").transform(table)
    assert np.isfinite(X).all()


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("wine.data", {"header": None}),
        ("winequality-red.csv", {"sep": ";"}),
        ("seeds_dataset.txt", {"header": None, "sep": r"\s+"}),
        ("titanic.csv", {}),
        ("AirQualityUCI.csv", {"sep": ";", "decimal": ",", "nrows": 9357, "usecols": range(15)}),
    ],
)
def test_numbers_are_those_of_pandas_when_it_is_told_the_format(data, name, told):
    table = read_table(data / "raw" / name, ReadOptions(missing="none"))
    numbers = [column.numbers() for column in table.columns if column.is_numeric]
    expected = pd.read_csv(data / "raw" / name, **told).select_dtypes("number")
    assert_allclose(np.transpose(numbers), expected)


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("international-airline-passengers.csv", "1949-01-01", "1960-12-01"),
        ("airline-passengers-excel.csv", "1949-01-01", "1960-12-01"),
        ("bikes.csv", "2012-01-01", "2012-11-05"),
        ("AirQualityUCI.csv", "2004-03-10", "2005-04-04"),
    ],
)
def test_dates(data, name, first, last):
    dates = read_table(data / "raw" / name).columns[0].dates()
    assert_array_equal(dates[[0, -1]], np.array([first, last], "datetime64[s]"))
    assert_array_equal(dates, np.sort(dates))
