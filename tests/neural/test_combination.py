"""The members, their shares, the rolling errors and the intervals."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe_neural import Forecast
from evoframe_neural.forecast.cycles import Cycles
from evoframe_neural.forecast.members import _filtered, simple_forecasts
from report import reading
from support import ROOT

SERIES = ROOT / "tests/formats/series.csv"


def run(data, **options):
    return ef.run("forecast", data=data, **{"seed": 1, "max_evaluations": 100} | options)


def columns(metrics):
    return [np.array([*metrics[name].values()]) for name in ("lower", "forecast", "upper")]


@pytest.mark.parametrize("rates", [(0.3, 0, 0), (0.5, 0.1, 0.9), (0.03, 0.009, 0.97)])
def test_the_filter_is_exponential_smoothing(rng, rates):
    (alpha, beta, phi), values = rates, rng.normal(1, 3, 50).cumsum()
    levels, slopes = _filtered(values, 50, *rates)
    forecasts = levels[:-1] + phi * slopes[:-1]
    errors = values[1:] - forecasts
    np.testing.assert_allclose(levels[1:], forecasts + alpha * errors)
    np.testing.assert_allclose(slopes[1:], phi * slopes[:-1] + beta * errors, atol=1e-12)


def test_no_member_sees_past_its_origin(rng):
    values = 50 + np.resize(rng.normal(0, 5, 12), 90) + rng.normal(size=90).cumsum()
    changed = np.r_[values[:62], -values[62:]]
    blocks = [np.array([40, 41]), np.array([60, 62, 63])]
    one, other = (simple_forecasts(v, blocks, 6, Cycles((12,)), 12, 6) for v in (values, changed))
    np.testing.assert_array_equal(one[:, :4], other[:, :4])
    assert (one[:, 4] != other[:, 4]).any(axis=1)[:-1].all()


def test_the_rolling_error_comes_first_and_covers_the_whole_horizon():
    problem = Forecast(data=SERIES, horizon=6)
    metrics = ef.run(problem, seed=1, max_evaluations=100).metrics
    values = pd.read_csv(SERIES)["sales"].to_numpy()
    errors = [values[o - 12 : o - 6] / values[o : o + 6] - 1 for o in range(24, 43)]
    assert (next(iter(metrics)), metrics["origins"]) == ("rolling_mape", len(errors))
    assert metrics["naive_rolling_mape"] == pytest.approx(100 * np.abs(errors).mean())
    assert metrics["rolling_mape"] < metrics["naive_rolling_mape"]
    assert sum(metrics["shares"].values()) == pytest.approx(1)


@pytest.mark.parametrize("kind", ["walk", "noise", "seasonal"])
def test_the_interval_has_its_nominal_coverage(rng, kind):
    inside = []
    for _ in range(12):
        noise = rng.normal(size=132)
        values = {"walk": noise.cumsum(), "noise": 9 + noise}.get(kind)
        if values is None:
            values = np.exp(np.resize(rng.normal(0, 0.3, 12), 132) + 0.05 * noise)
        lower, _, upper = columns(run(values[:120], test_size=0, max_evaluations=30).metrics)
        inside.append((lower <= values[120:]) & (values[120:] <= upper))
    assert 0.65 < np.mean(inside) < 0.93


def test_a_higher_level_is_wider_and_all_forms_agree(cli, tmp_path):
    status, out, _ = cli("run forecast --level 95 --horizon 3 --seed 1 --out run --data", SERIES)
    result = ef.load("run")
    lower, middle, upper = columns(result.metrics)
    narrow = [np.array([*bound.values()]) for bound in result.model.interval(level=0.8)]
    assert (np.diff([lower, narrow[0], middle, narrow[1], upper], axis=0) > 0).all()
    written = pd.read_csv(tmp_path / "run/forecast.csv")
    pd.DataFrame({"month": written["date"]}).to_csv("next.csv", index=False)
    predicted = pd.read_csv(io.StringIO(cli("predict run next.csv")[1]))
    for table, name in (written, "forecast"), (predicted, "prediction"):
        np.testing.assert_allclose(table[["lower", name, "upper"]].T, [lower, middle, upper])
    header, first = (line.split() for line in out.splitlines()[-4:-2])
    assert (status, header) == (0, ["forecast", "lower", "upper"])
    assert first == ["2024-01", *(f"{each[0]:.1f}" for each in (middle, lower, upper))]
    assert "95% interval" in reading.pictures(tmp_path / "run")[0]


def test_a_random_network_hardly_moves_the_forecast(rng):
    model = run(SERIES).model
    network = model.forecaster.predictor
    untrained = replace(network, weights=rng.normal(0, 8, len(network.weights)))
    other = replace(model, forecaster=replace(model.forecaster, predictor=untrained))
    assert other.forecast() == pytest.approx(model.forecast(), rel=0.02)


def test_a_bare_forecast_is_the_networks_own():
    model = run(SERIES, bare=True).model
    values = model.series.values
    own = model.forecaster.ahead(values, np.array([len(values)]), 12)[0]
    assert [*model.forecast().values()] == pytest.approx(own)


def test_mostly_zeros_get_their_average(rng):
    values = rng.poisson(3, 200) * (rng.random(200) < 0.15)
    result = run(values)
    lower, middle, upper = columns(result.metrics)
    assert middle.mean() == pytest.approx(values.mean(), rel=0.6)
    assert 0 <= lower.min() <= upper.max() < values.max()
    assert next(iter(result.metrics)) == "rolling_mae"
    assert any("Most values are zero" in note for note in result.notes)


@pytest.mark.parametrize("count", [7, 8, 11, 13, 17, 25])
@pytest.mark.usefixtures("no_rendering")
@pytest.mark.usefixtures("no_report")
def test_a_short_series_stays_within_reason(rng, count, tmp_path):
    values = 100 + rng.normal(0, 5, count)
    result = run(pd.Series(values, pd.date_range("2020", periods=count, freq="MS")), out=tmp_path)
    lower, middle, upper = columns(result.metrics)
    assert (np.diff([0 * lower, lower, middle, upper], axis=0) > 0).all()
    assert middle == pytest.approx(100, abs=30)
    assert not [note for note in result.notes if "lacks" in note or "failed" in note]


@pytest.fixture
def shops(rng):
    months = pd.date_range("2020", periods=40, freq="MS").strftime("%d/%m/%Y")
    parts = [
        pd.DataFrame(
            {"month": months[skip:], "shop": name, "sales": size * rng.normal(1, 0.02, 40 - skip)}
        )
        for name, size, skip in [("007", 10, 0), ("=Bath", 1e5, 6), ("new", 50, 37)]
    ]
    return pd.concat(parts).sample(frac=1, random_state=rng)


def test_each_series_of_a_long_table_is_forecast_as_if_alone(shops, cli, tmp_path):
    shops.to_csv("shops.csv", index=False)
    status, out, err = cli("run forecast shops.csv --by shop --horizon 2 --seed 1 --out run")
    result = ef.load("run")
    assert (status, "too few values: 'new'" in err, "lacks" in err) == (0, True, False)
    for name, future in result.metrics["forecast"].items():
        alone = run(shops[shops["shop"] == name], horizon=2, max_evaluations=None)
        assert future == pytest.approx(alone.metrics["forecast"], rel=0.003)
        assert f"{name}  2023-06" in out
    written = pd.read_csv(tmp_path / "run/forecast.csv", dtype=str)
    assert [*written] == ["shop", "date", "forecast", "lower", "upper"]
    assert sorted(set(written["shop"])) == ["'=Bath", "007"]

    new = pd.DataFrame(
        {"shop": ["007", "Ayr", "=Bath"], "month": ["2023-06", "2023-05", "2023-05"]}
    )
    with pytest.warns(UserWarning, match="'Ayr'"):
        answers = result.model.answers(new)
    future = result.model.forecast()
    expected = [future["007"]["2023-06"], np.nan, future["=Bath"]["2023-05"]]
    np.testing.assert_allclose(answers["prediction"], expected)
    assert answers["shop"].tolist() == new["shop"].tolist()


@pytest.mark.filterwarnings("ignore:1 series")
def test_keep_takes_a_single_column_by_name_or_position(shops):
    model = run(shops, by="shop", test_size=0, max_evaluations=4).model
    for keep in "month", 1, [1]:
        answers = model.answers(shops, keep=keep)
        assert [*answers][-2:] == ["shop", "month"]
        assert answers["month"].tolist() == shops["month"].tolist()


@pytest.mark.usefixtures("no_figures")
def test_several_series_share_a_budget_and_resume(shops, tmp_path):
    def interrupt(status):
        if status.evaluations > 130:
            raise KeyboardInterrupt

    options = {"by": "shop", "max_evaluations": 200}
    with pytest.raises(ef.Interrupted):
        run(shops, **options, out=tmp_path, observers=[interrupt])
    resumed = run(shops, **options, out=tmp_path, resume=True)
    assert [stage.evaluations for stage in resumed.stages] == [50] * 4
    assert resumed.metrics == run(shops, **options).metrics


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t, {}, "name it in --by"),
        (lambda t: t, {"by": "sales", "target": "sales"}, "cannot be in --by"),
        (lambda t: t.assign(shop=t["shop"].replace("new", "")), {"by": "shop"}, "names no series"),
        (
            lambda t: pd.concat([t, t[:1].assign(sales=t["sales"][:1] * 1.01)]),
            {"by": "shop"},
            "In the series .* repeated",
        ),
        (lambda t: t, {"by": "shop", "level": 1}, "Give a share below 1"),
    ],
)
def test_refusals(shops, change, options, message):
    with pytest.raises(ef.UsageError, match=message):
        run(change(shops), **options)
