"""Far ahead, a forecast keeps the series' level, its cycles and its real trend."""

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe_neural.forecast.cycles import Cycles, find_cycles

TIME = np.arange(300)
LEVEL_SERIES = {
    "level": lambda noise: 100 + 5 * noise,
    "seasonal": lambda noise: 100 + np.resize([9, 8, 9, 7, 8, -20, -21], 300) + 3 * noise,
    "skewed": np.exp,
    "walk": lambda noise: 100 + noise.cumsum(),
    "near zero": lambda noise: 1e-3 * noise,
    "negative": lambda noise: -50 + 3 * noise,
    "shifted": lambda noise: 50 + 20 * (TIME > 200) + 2 * noise,
    "levelled off": lambda noise: 20 + 0.3 * np.minimum(TIME, 180) + 2 * noise,
}


def run(data, **options):
    return ef.run("forecast", data=data, **{"seed": 1, "max_evaluations": 60} | options)


def ahead(data, steps, **options):
    return np.array(list(run(data, test_size=0, **options).model.forecast(steps).values()))


@pytest.mark.parametrize("kind", LEVEL_SERIES)
def test_a_series_with_no_trend_stays_where_it_is(kind, rng):
    values = LEVEL_SERIES[kind](rng.normal(size=300))
    future, latest = ahead(values, 10_000), values[-70:]
    assert latest.min() - latest.std() < future.min() <= future.max() < latest.max() + latest.std()
    assert latest.min() < future[-70:].mean() < latest.max()


def test_an_evolved_network_keeps_the_level_too(rng):
    future = ahead(rng.normal(100, 5, 100), 10_000, architecture="evolved")
    assert future == pytest.approx(100, abs=10)


@pytest.mark.parametrize("slope", [0.3, -0.2])
def test_a_real_trend_is_followed(slope, rng):
    line = 120 + slope * np.arange(450)
    assert ahead(line[:300] + rng.normal(0, 4, 300), 150) == pytest.approx(line[300:], abs=6)


def test_growth_is_followed_but_does_not_compound_for_ever(rng):
    truth = 100 * 1.01 ** np.arange(180) * np.resize([0.8, 1, 1.3, 0.9], 180)
    future = ahead(truth[:120] * rng.normal(1, 0.02, 120), 10_000)
    assert future[:60] == pytest.approx(truth[120:], rel=0.1)
    assert future.max() < 100 * truth.max()


def test_the_network_is_used_as_far_ahead_as_it_beats_the_long_run_model():
    values = [1.2] * 18
    for _ in range(900):  # Mackey and Glass's chaotic series
        values.append(0.9 * values[-1] + 0.2 * values[-18] / (1 + values[-18] ** 10))
    options = {"lags": 20, "hidden": 6, "season": 1, "horizon": 60, "max_evaluations": 400}
    result = run(values[100:], **options)
    assert result.model.combination.reach > 40
    assert result.metrics["shares"]["network"] > 0.6
    assert result.metrics["test_horizon_mape"] < 0.5 * result.metrics["linear_horizon_mape"]


@pytest.mark.parametrize("season", [1, 4, 7, 12, 24])
def test_an_undated_series_shows_its_season(season, rng):
    values = np.resize(rng.normal(0, 3, season), 200) + np.cumsum(rng.normal(0.2, 0.5, 200))
    found = find_cycles(values)
    assert (found.season, found.waves) == (season, ())


@pytest.mark.parametrize(
    ("values", "season"),
    [(TIME[:30] % 2.0, 2), (np.sin(TIME[:30] * np.pi / 6), 12), (2.0 ** TIME[:60], 1)],
    ids=["alternating", "a sine", "doubling"],
)
def test_a_short_series_with_no_noise_shows_its_season(values, season):
    assert find_cycles(values) == Cycles((season,) * (season > 1))


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("day", [24, 48])
def test_a_day_and_a_week_are_found_and_repeated(day, dated, rng):
    time = np.arange(35 * day)
    truth = 50 + 10 * np.sin(2 * np.pi * time / day) - 8 * (time // day % 7 > 4)
    dates = pd.date_range("2024", periods=len(time), freq=pd.Timedelta(days=1) / day)
    values = truth + rng.normal(size=len(time))
    metrics = run(pd.Series(values, dates), horizon=7 * day, dated=dated).metrics
    last, before = values[-7 * day :], values[-14 * day : -7 * day]
    assert metrics["season"] == 7 * day
    assert metrics["naive_horizon_mape"] == pytest.approx(100 * np.abs(before / last - 1).mean())
    assert metrics["test_horizon_mape"] < metrics["naive_horizon_mape"]


def test_no_weekly_season_is_found_where_there_is_none(rng):
    values = np.resize(rng.normal(0, 3, 24), 1000) + rng.normal(size=1000)
    assert find_cycles(values, 24, [24, 168, 8766]) == Cycles((24,))


@pytest.mark.parametrize("dated", [True, False])
def test_days_keep_their_week_and_their_year(dated, rng):
    time = np.arange(4 * 365)
    truth = 50 + 10 * np.sin(2 * np.pi * time / 365.25) - 6 * (time % 7 > 4)
    past = pd.Series(truth + rng.normal(size=len(time)), pd.date_range("2020", periods=len(time)))
    assert np.abs(ahead(past[:-365], 365, dated=dated) - truth[-365:]).mean() < 1


@pytest.mark.parametrize(("name", "horizon"), [("ridership", 365), ("electricity", 168)])
def test_public_series_beat_the_naive_forecast_and_keep_their_level(data, name, horizon):
    result = run(data / f"{name}.csv", horizon=horizon)
    assert result.metrics["test_horizon_mape"] < result.metrics["naive_horizon_mape"]
    last = np.mean(list(result.model.forecast(2000).values())[-364:])
    assert last == pytest.approx(result.model.series.values[-364:].mean(), rel=0.1)
