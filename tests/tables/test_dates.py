import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evoframe import UsageError

MONTHS = pd.date_range("1949-01", "1972-12", freq="MS")
DAYS = pd.date_range("2012-01-01", periods=70)
HOURS = pd.date_range("2012-01-12", periods=70, freq="h")
QUARTERS = pd.date_range("2001-01", periods=12, freq="QS")


@pytest.fixture
def dates(read):
    def call(cells, **options):
        return read("when;v\n" + "".join(f"{c};1\n" for c in cells), **options).columns[0].dates()

    return call


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize(
    ("moments", "style"),
    [
        *((MONTHS, s) for s in ("%Y-%m", "%b-%y", "%B %Y", "%Y%m", "%m/%Y", "%YM%m")),
        *((MONTHS, s) for s in ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%y-%m-%d")),
        *((DAYS, s) for s in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%Y%m%d")),
        *((DAYS, s) for s in ("%b %d, %Y", "%y-%m-%d", "%d-%m-%y")),
        *((HOURS, s) for s in ("%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p")),
        (QUARTERS, "%d/%m/%Y"),
        (MONTHS[::12], "%Y"),
    ],
)
def test_series_keep_their_dates_and_row_order(dates, moments, style, step):
    assert_array_equal(dates(moments[::step].strftime(style)), moments[::step].to_numpy())


def test_a_missing_month_does_not_hide_the_order(dates):
    moments = MONTHS[:30].delete(7)
    assert_array_equal(dates(moments.strftime("%d/%m/%Y")), moments.to_numpy())


def test_quarters_serial_numbers_and_missing_dates(dates):
    assert_array_equal(dates(["2001Q1", "Q2 2001"]), QUARTERS[:2].to_numpy())
    assert_array_equal(dates([40909, 40910]), DAYS[:2].to_numpy())
    assert [*np.isnat(dates(["2024-01-01", "", "2024-01-03"]))] == [False, True, False]


def test_summer_time_neither_skips_nor_repeats_an_hour(dates):
    moments = dates(["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"])
    assert moments[1] - moments[0] == np.timedelta64(1, "h")


@pytest.mark.parametrize(
    ("order", "first"), [("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")]
)
def test_ambiguous_dates_need_their_order(dates, order, first):
    cells = [f"01/{n:02}/03" for n in range(2, 13)]
    with pytest.raises(UsageError, match=r"'01/02/03' on line 2.*--date-order"):
        dates(cells)
    assert dates(cells, date_order=order)[0] == np.datetime64(first)


@pytest.mark.parametrize("style", ["%d/%m/%Y", "%d/%m/%y"])
def test_an_impossible_date_is_named(dates, style):
    cells = [*DAYS.strftime(style)]
    cells[40] = cells[40].replace("10/02", "30/02")
    with pytest.raises(UsageError, match="on line 42 is not a date"):
        dates(cells)
