"""How `forecast` reads a series, and what `predict` answers."""

import io

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe_neural.forecast.columns import read_columns
from evoframe_neural.forecast.config import SeriesConfig
from evoframe_neural.forecast.series import read_series
from support import ROOT

SERIES = ROOT / "tests/formats/series.csv"
QUARTERS = ["Q1", "Q2", "Q3", "Q4"]


@pytest.fixture
def sales():
    return pd.read_csv(SERIES)


def read(data, **options):
    config = SeriesConfig(**options)
    series, notes = read_series(read_columns(data, config), config)
    return series, " ".join(notes)


def following(series, count=2):
    return series.labels(len(series.values) + np.arange(count))


@pytest.mark.parametrize(
    ("start", "frequency", "season", "future"),
    [
        ("2020-01-01", "MS", 12, ["2022-01", "2022-02"]),
        ("2020-01-31", "ME", 12, ["2022-01-31", "2022-02-28"]),
        ("2020-01-01", "QS", 4, ["2026-01", "2026-04"]),
        ("2020-03-31", "QE", 4, ["2026-03-31", "2026-06-30"]),
        ("1990-01-01", "YS", 1, ["2014", "2015"]),
        ("2024-02-05", "D", 7, ["2024-02-29", "2024-03-01"]),
        ("2024-01-01", "B", 5, ["2024-02-02", "2024-02-05"]),
        ("2024-01-07", "W", 52, ["2024-06-23", "2024-06-30"]),
        ("2024-01-01", "28D", 13, ["2025-11-03", "2025-12-01"]),
        ("2024-01-01", "h", 24, ["2024-01-02T00:00:00", "2024-01-02T01:00:00"]),
    ],
)
def test_dates_go_on_at_their_own_step(start, frequency, season, future):
    dates = pd.date_range(start, periods=24, freq=frequency)
    series, _ = read(pd.Series(np.arange(24.0) ** 2, dates))
    assert series.values.tolist() == (np.arange(24) ** 2).tolist()
    assert (series.calendar.season, following(series)) == (season, future)


@pytest.mark.parametrize(
    ("columns", "future"),
    [
        ({"Year": range(2000, 2024)}, "2024"),
        ({"period": [y + m for y in (202000, 202100) for m in range(1, 13)]}, "2022-01"),
        ({"year": np.repeat([2020, 2021], 12), "month": [*range(1, 13)] * 2}, "2022-01"),
        ({"Year": np.repeat(range(2018, 2024), 4), "Quarter": QUARTERS * 6}, "2024-01"),
        ({"Date": "2024-05-01", "Time": [f"{h}:00" for h in range(24)]}, "2024-05-02T00:00:00"),
        ({"Date": "2024-05-01", "hr": range(24)}, "2024-05-02T00:00:00"),
        ({"year": 2024, "month": 5, "day": 1, "hour": range(24)}, "2024-05-02T00:00:00"),
        ({"Year": 2024, "Month": 5, "Day": 1, "Hour": np.arange(24) // 4,
          "Minute": [0, 15, 30, 45] * 6}, "2024-05-01T06:00:00"),
        ({"date": "2024-05-01", "hr": np.arange(24) // 2, "min": [0, 30] * 12},
         "2024-05-01T12:00:00"),
        ({"date": "2024-05-01", "hour": range(24), "min": [7, 3, 9] * 8}, "2024-05-02T00:00:00"),
        ({"month": "2024-05", "day": range(1, 25)}, "2024-05-25"),
        ({"year": [2020] * 12 + [2021] * 12, "week": [*range(42, 54), *range(1, 13)]},
         "2021-03-29"),
        ({"year": 2024, "doy": range(40, 64)}, "2024-03-04"),
        ({"t": range(1, 25)}, "25"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("direction", [1, -1])
def test_time_may_be_numbers_or_several_columns(columns, future, direction, rng):
    frame = pd.DataFrame({"value": rng.normal(size=24)} | columns)
    series, _ = read(frame[::direction], target="value")
    assert series.values.tolist() == frame.value.tolist()
    assert following(series, 1) == [future]


@pytest.mark.parametrize("name", ["international-airline-passengers", "airline-passengers-excel"])
def test_files_as_they_were_saved_need_no_option(data, name):
    series, _ = read(data / f"raw/{name}.csv")
    assert series.values.tolist() == pd.read_csv(data / "airline.csv").value.tolist()
    assert following(series) == ["1961-01", "1961-02"]


def test_gaps_are_reported_whether_the_row_or_only_its_value_is_missing(sales):
    sales.loc[[20, 47], "sales"] = None
    series, notes = read(sales.drop([5, 6, 7]))
    assert "2020-06 to 2020-08, 2021-09." in notes
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [5, 6, 7, 20]
    assert following(series, 1) == ["2023-12"]


@pytest.mark.parametrize("cell", [-9999, 1e8, 1e300])
def test_a_code_or_an_outlier_is_an_error_unless_declared_missing(sales, cell):
    sales["sales"] = sales.sales.astype(float).mask(sales.index == 20, cell)
    with pytest.raises(ef.UsageError, match="on row 21"):
        read(sales)
    assert "every error: 2021-09." in read(sales, missing=cell)[1]


def test_the_model_keeps_the_declared_codes(sales, cli):
    sales.assign(sales=sales.sales.mask(sales.index == 20, -9999)).to_csv("coded.csv", index=False)
    assert cli("run forecast coded.csv --missing=-9999 --max-evaluations 20 --out run")[0] == 0
    model, gapped = ef.load("run").model, sales.assign(sales=sales.sales.mask(sales.index == 20))
    np.testing.assert_array_equal(model.predict("coded.csv"), model.predict(gapped))


def test_a_repeated_row_counts_once(sales):
    series, notes = read(pd.concat([sales, sales[3:4]]))
    assert "counted once: 2020-04" in notes
    assert series.values.tolist() == sales.sales.tolist()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("2020-04", 1), r"repeated with different values: 2020-04 \(first on row 4 and row 49\)"),
        (("2204-01", 1), "too many to fill in: 2024-01 to 2203-12"),
        ((None, 1), "row 49 has no date"),
        (("2024-01", "soon"), "'soon' on row 49 is not a number"),
    ],
)
def test_a_row_that_does_not_fit_is_named(sales, row, message):
    with pytest.raises(ef.UsageError, match=message):
        read(pd.DataFrame([*sales.to_numpy(), row], columns=sales.columns))


def test_irregular_dates_are_refused_unless_they_are_ignored():
    days = np.datetime64("2024-01-01") + np.r_[0:140:7, 143]
    frame = pd.DataFrame({"date": days, "value": np.sqrt(np.arange(21))})
    with pytest.raises(ef.UsageError, match="2024-05-23 on row 21 falls between"):
        read(frame)
    assert read(frame, dated=False)[0].values.tolist() == frame.value.tolist()


def times(days, weekdays, clock):
    dates = pd.date_range("2024-01-01", periods=days)
    return [
        day + pd.Timedelta(hours=hour)
        for day in dates
        if day.day_of_week in weekdays
        for hour in clock(day.day_of_week)
    ]


@pytest.mark.parametrize(
    ("dates", "season", "future"),
    [
        (times(12, range(5), lambda _: range(9, 17)), 8, ["2024-01-15T09", "2024-01-15T10"]),
        (
            times(9, range(7), lambda _: np.arange(8, 20, 0.5)),
            24,
            ["2024-01-10T08", "2024-01-10T08"],
        ),
        (
            times(26, range(6), lambda day: range(9, 13 if day == 5 else 18)),
            49,
            ["2024-01-27T09", "2024-01-27T10"],
        ),
        (times(20, range(7), lambda _: [8, 12, 18]), 3, ["2024-01-21T08", "2024-01-21T12"]),
        (times(56, [0, 2, 4], lambda _: [0]), 3, ["2024-02-26", "2024-02-28"]),
    ],
    ids=["office", "every day", "short saturdays", "meals", "three days a week"],
)
def test_opening_hours_continue_after_their_breaks(dates, season, future, rng):
    values = pd.Series(rng.normal(size=len(dates)), dates)
    series, _ = read(values.drop(values.index[[5, 17]]))
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [5, 17]
    assert (len(series.values), series.calendar.season) == (len(dates), season)
    assert [label[:13] for label in following(series)] == future


def test_hours_that_are_missing_by_chance_make_no_schedule(rng):
    values = pd.Series(rng.normal(size=400), pd.date_range("2024", periods=400, freq="h"))
    assert read(values.sample(frac=0.8, random_state=rng))[0].calendar.season == 24


def test_a_weekly_period_index_is_dates():
    weeks = pd.period_range("2024-01-01", periods=20, freq="W")
    series, _ = read(pd.Series(np.sqrt(np.arange(20)), weeks))
    assert (series.calendar.season, following(series)) == (52, ["2024-05-20", "2024-05-27"])


HALF_MONTHS = pd.date_range("2022", periods=40, freq="SMS")
DAYS = pd.date_range("2024", periods=200)


@pytest.mark.parametrize(
    ("dates", "advised"),
    [
        (HALF_MONTHS, True),
        (HALF_MONTHS[::-1], False),
        (DAYS[np.r_[:30, 170:200]], False),
        (DAYS[:20].repeat(2), False),
        (DAYS[:1].repeat(20), False),
    ],
    ids=["half months", "newest first", "a long gap", "twice", "one date"],
)
def test_no_dated_is_advised_only_where_the_rows_are_the_periods(dates, advised, rng):
    with pytest.raises(ef.UsageError) as refusal:
        read(pd.Series(rng.normal(size=len(dates)), dates))
    assert ("--no-dated" in str(refusal.value)) == advised


def long_table(rng, name="city", labels=("Ayr", "Bath", "Cork")):
    dates = np.tile(pd.date_range("2020", periods=24, freq="MS"), len(labels))
    sales = rng.normal(100, 5, len(dates))
    return pd.DataFrame({"date": dates, name: np.repeat(labels, 24), "sales": sales})


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("time", ["dates", "a counter", "none"])
@pytest.mark.parametrize("layout", ["stacked", "interleaved", "ragged"])
@pytest.mark.parametrize(
    "key", [("city", "ABC"), ("Ort", "AB"), ("store_nbr", (7, 31, 12)), ("g", (1, 2, 3))], ids=str
)
def test_several_series_are_refused_by_their_column(key, layout, time, dated, rng):
    frame = long_table(rng, key[0], list(key[1]))
    frame = frame.drop([0, 1, 47]) if layout == "ragged" else frame
    frame = frame.sort_values("date", kind="stable") if layout == "interleaved" else frame
    frame = frame.assign(t=frame.index % 24) if time == "a counter" else frame
    frame = frame if time == "dates" else frame.drop(columns="date")
    message = f"several series: {len(key[1])}, told apart by the column '{key[0]}'"
    with pytest.raises(ef.UsageError, match=message) as refusal:
        read(frame, target="sales", dated=dated)
    assert "--no-dated" not in str(refusal.value)


def test_dates_that_start_again_are_refused_even_if_ignored(rng):
    with pytest.raises(ef.UsageError, match="its dates start again"):
        read(long_table(rng).drop(columns="city"), dated=False)


def test_series_are_told_apart_by_two_columns_an_index_or_the_last_column(rng):
    frame = pd.concat([long_table(rng).assign(kind=kind) for kind in ("new", "used")])
    with pytest.raises(ef.UsageError, match="6, told apart by the columns 'city' and 'kind'"):
        read(frame.sample(frac=1, random_state=rng))
    frame = long_table(rng)
    for indexed in frame.set_index(["city", "date"]).sales, frame.set_index("city").sales:
        with pytest.raises(ef.UsageError, match="the column 'city'"):
            read(indexed)
    with pytest.raises(ef.UsageError, match="the column 'g'"):
        read(long_table(rng, "g", (1, 2))[["date", "sales", "g"]])


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    "columns",
    [
        {"city": "Ayr"},
        {"name": DAYS[:72].day_name(), "weekend": DAYS[:72].day_of_week > 4},
        {"dow": np.arange(72) % 7, "week": np.arange(72) // 7},
        {"Monat": np.arange(72) % 12, "Jahr": 2000 + np.arange(72) // 12},
        {"promo": np.repeat([0, 1], 36), "price": np.repeat([10, 12, 15], 24)},
        {"split": np.repeat(["train", "test"], [60, 12])},
        {"store_status": np.repeat(["leased", "owned"], 36), "till": np.repeat(["old", "new"], 36)},
        {"weather": np.random.default_rng(0).choice(["sun", "rain", "fog"], 72)},
        {"date": DAYS[:72], "manager": np.repeat(["A", "B"], 36), "shift": ["A", "B"] * 36},
    ],
    ids=", ".join,
)
def test_one_series_may_have_other_columns(columns, dated, rng):
    frame = pd.DataFrame(columns | {"sales": rng.normal(100, 5, 72)})
    assert read(frame, dated=dated)[0].values.tolist() == frame.sales.tolist()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("forecast") / "run"
    return ef.run("forecast", data=SERIES, horizon=3, seed=1, max_evaluations=200, out=out)


def test_predict_gives_each_row_its_forecast_from_earlier_rows(run, cli, sales):
    status, out, _ = cli("predict", run.out, SERIES)
    answers = pd.read_csv(io.StringIO(out))
    assert (status, answers.date.tolist()) == (0, sales.month.tolist())
    assert answers.prediction[:12].isna().all()
    assert answers.prediction[14:].tolist() == pytest.approx(sales.sales[14:].tolist(), rel=0.1)

    changed = sales.assign(sales=sales.sales.where(sales.index != 30, 900))
    moved = ~np.isclose(run.model.predict(changed), answers.prediction, equal_nan=True)
    assert moved.argmax() == 31


def test_predict_takes_rows_in_any_order_or_without_dates(run, sales):
    expected = run.model.predict(sales)
    np.testing.assert_array_equal(run.model.predict(sales[::-1]), expected[::-1])
    np.testing.assert_array_equal(run.model.predict(sales.sales.to_numpy()), expected)
    np.testing.assert_array_equal(run.model.predict(sales[-2:]), expected[-2:])


def test_predict_goes_on_from_the_saved_series(run):
    future = run.metrics["forecast"]
    dates, values = list(future), list(future.values())
    assert run.model.predict(pd.DataFrame({"month": dates[1:]})).tolist() == values[1:]
    news = run.model.predict(pd.DataFrame({"month": dates, "sales": [500, None, None]}))
    assert news[0] == pytest.approx(values[0])
    assert news[1] != pytest.approx(values[1], rel=0.01)


def test_predict_does_not_mix_another_series_with_the_saved_one(run, sales):
    other = sales.assign(sales=sales.sales * 2)[20:]
    np.testing.assert_array_equal(run.model.predict(other), run.model.predict(other[["sales"]]))


@pytest.mark.parametrize("columns", [["date", "city", "sales"], ["city", "sales"]])
def test_predict_refuses_several_series(run, columns, rng):
    with pytest.raises(ef.UsageError, match="told apart by the column 'city'"):
        run.model.predict(long_table(rng)[columns])


def test_predict_goes_by_the_dates_that_were_given_by_position(sales):
    frame = sales.assign(printed="2024-06-30")[["printed", "month", "sales"]]
    model = ef.run("forecast", data=frame, date=2, test_size=0, max_evaluations=20, seed=1).model
    assert model.answers(frame)["date"].tolist() == sales.month.tolist()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"sales": [1.0, 2.0]}, "needs the 12 values"),
        ({"month": ["2024-01"], "costs": [5]}, "sales"),
        ({"month": ["2024-01"], "sales": [-9999]}, "looks like a code"),
        ({"month": ["2024-01"], "sales": [1e300]}, "too large"),
        ({"month": ["2024-01"], "sales": [1e8]}, "far outside the series"),
        ({"sales": np.linspace(1e5, 2e5, 20)}, "out of scale"),
        ({"sales": np.linspace(0.1, 0.2, 20)}, "out of scale"),
        ({"month": ["2999-01"]}, "10,000 periods"),
    ],
)
def test_predict_says_what_it_lacks(run, columns, message):
    with pytest.raises(ef.UsageError, match=message):
        run.model.predict(pd.DataFrame(columns))
