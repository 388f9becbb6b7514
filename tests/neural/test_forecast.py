import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe_neural import Forecast
from evoframe_neural.forecast.windows import Transform
from support import ROOT, same_run

SERIES = ROOT / "tests/formats/series.csv"
TIME = np.arange(108)
WAVE = np.sin(2 * np.pi * TIME / 12)


@pytest.fixture
def sales():
    return pd.read_csv(SERIES)


def forecast(data, **options):
    return ef.run("forecast", data=data, **{"seed": 1, "max_evaluations": 300} | options)


def future(result):
    return np.array(list(result.metrics["forecast"].values()))


def test_a_run_prints_writes_and_saves_the_forecast(cli, tmp_path):
    status, out, err = cli("run forecast --horizon 3 --seed 1 --json --out run --data", SERIES)
    metrics = json.loads(out)["metrics"]
    written = pd.read_csv(tmp_path / "run/forecast.csv", converters={"forecast": float})
    model = ef.load("run").model
    assert (status, metrics["network"], "lacks" in err) == (0, "12-2-1", False)
    assert list(metrics["forecast"]) == ["2024-01", "2024-02", "2024-03"]
    assert dict(written.to_numpy()[:, :2]) == metrics["forecast"] == model.forecast()
    assert list(model.forecast(14))[-1] == "2025-02"
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert all(title in page for title in ("The members", "The 12-2-1 network"))


def test_the_errors_are_those_of_the_last_periods(sales):
    metrics = forecast(sales, horizon=6).metrics
    actual, year_before = sales.sales.to_numpy()[-6:], sales.sales.to_numpy()[-18:-12]
    assert metrics["naive_mape"] == pytest.approx(100 * np.abs(year_before / actual - 1).mean())

    # With half the budget and no test, the first stage learns just what the test's did.
    before = forecast(sales[:-6], horizon=6, test_size=0, max_evaluations=150)
    for name, values in ("", before.model.predict(sales)[-6:]), ("horizon_", future(before)):
        error = 100 * np.abs(values / actual - 1).mean()
        assert metrics[f"test_{name}mape"] == pytest.approx(error, rel=0.02)


def test_only_the_refit_sees_the_test_periods(sales):
    sales.loc[41, "sales"] = None  # nor do they fill a gap before them
    changed = sales.assign(sales=sales.sales.where(sales.index < 42, -sales.sales))
    one, other = (forecast(frame, horizon=6) for frame in (sales, changed))
    assert [stage.label for stage in one.stages] == ["test mse", "refit mse"]
    assert one.stages[0].best.tolist() == other.stages[0].best.tolist()
    assert one.metrics["train_mape"] == other.metrics["train_mape"]
    assert one.fitness != other.fitness


@pytest.mark.parametrize("rate", [None, 0.2])
def test_a_window_depends_only_on_earlier_values(rate, rng):
    transform, values = Transform(5, 12, 0.5, rate), rng.uniform(1, 2, 60)
    values[[3, 29]] = np.nan
    for position in 12, 30, 31, 59:
        whole, cut = (
            transform.windows(v, np.array([position])) for v in (values, values[:position])
        )
        np.testing.assert_array_equal(np.column_stack(whole), np.column_stack(cut))


def test_the_order_of_the_rows_does_not_matter(sales):
    assert forecast(sales[::-1]).metrics == forecast(sales).metrics


@pytest.mark.parametrize(
    "truth",
    [100 * 1.02**TIME * (1 + 0.3 * WAVE), 20 * WAVE - TIME + 40, np.maximum(30 * WAVE, 0)],
    ids=["growing", "crossing zero", "often zero"],
)
def test_trends_and_seasons_are_continued(truth, rng):
    noisy = truth * rng.normal(1, 0.01, len(truth))
    result = forecast(noisy[:-12])
    assert next(iter(result.metrics["forecast"])) == "97"
    assert np.abs(future(result) - truth[-12:]).mean() < 0.04 * np.abs(truth[-12:]).mean()
    assert np.isfinite(result.metrics["test_mape"])
    assert ("test_mae" in result.metrics) == (truth.min() <= 0)
    assert future(result).min() >= 0 or truth.min() < 0


@pytest.mark.parametrize("network", [{"hidden": 3}, {"architecture": "evolved"}], ids=str)
def test_the_network_learns_what_no_linear_model_can(network):
    values = [0.3]
    for _ in range(150):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    metrics = forecast(values, lags=2, horizon=1, test_size=12, **network).metrics
    assert metrics["test_mape"] < 0.2 * metrics["linear_mape"]


@pytest.mark.usefixtures("no_rendering")
def test_an_evolved_architecture_forecasts_and_is_kept(cli, tmp_path):
    options = "--architecture evolved --max-evaluations 300 --seed 1 --json --out run"
    status, out, err = cli(f"run forecast {options} --data", SERIES)
    summary = json.loads(out)
    metrics, model = summary["metrics"], ef.load("run").model
    assert (status, summary["algorithm"], "lacks" in err) == (0, "epnet", False)
    assert metrics["test_mape"] < metrics["naive_mape"]
    assert metrics["connections"] == model.forecaster.predictor.network.connections
    assert metrics["forecast"] == model.forecast()
    assert "The evolved network" in (tmp_path / "run/report.html").read_text("utf-8")


@pytest.mark.parametrize(("start", "slope"), [(0, 0), (7, 0), (1e-9, 0), (-3.05, 0.1), (1e12, 1e9)])
def test_a_constant_or_a_straight_line_goes_on_exactly(start, slope):
    line = start + slope * np.arange(42.0)
    assert future(forecast(line[:30])) == pytest.approx(line[30:], rel=1e-6, abs=1e-30)


def test_a_zero_that_first_comes_in_the_test_does_no_harm(sales):
    sales.loc[44, "sales"] = 0
    metrics = forecast(sales, horizon=6).metrics
    assert np.isfinite([metrics["test_mape"], metrics["test_mae"]]).all()


def test_a_short_series_gets_fewer_lags_and_says_so(sales):
    result = forecast(sales[:12])
    assert (result.metrics["network"], result.metrics["test_rows"]) == ("3-2-1", 3)
    assert "a window holds 3 values" in result.notes[-2]
    assert "too short to try the whole horizon" in result.notes[-1]
    assert len(future(result)) == 12


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_units_do_not_matter(sales, unit):
    plain, scaled = (forecast(sales.assign(sales=sales.sales * u), horizon=40) for u in (1, unit))
    assert future(scaled) / unit == pytest.approx(future(plain), rel=1e-3)
    assert scaled.metrics["test_mape"] == pytest.approx(plain.metrics["test_mape"], rel=0.01)


def test_no_file_holds_a_cell_of_an_unused_column(sales, tmp_path):
    frame = sales.assign(clerk=[f"secret{row}" for row in sales.index], costs=7654321.0)
    frame.to_csv(tmp_path / "sales.csv", index=False)
    forecast(tmp_path / "sales.csv", target="sales", max_evaluations=40, out=tmp_path / "run")
    contents = []
    for path in (tmp_path / "run").iterdir():
        contents.append(path.read_bytes())
        if path.suffix == ".npz":
            with np.load(path) as archive:
                contents += [array.tobytes() for array in archive.values()]
    written = b"".join(contents)
    assert sales.sales.to_numpy(float).tobytes() in written
    assert not any(cell in written for cell in (b"secret", b"7654321", np.float64(7654321).data))


def test_the_series_options_are_used(sales):
    result = forecast(sales, lags=5, season=6, hidden=3, decay=0.5, test_size=7, dated=False)
    shown = {name: result.metrics[name] for name in ("network", "season", "decay", "test_rows")}
    assert shown == {"network": "5-3-1", "season": 6, "decay": 0.5, "test_rows": 7}
    assert next(iter(result.metrics["forecast"])) == "49"
    assert result.model.combination.long_run.cycles.seasons == (6,)


def test_weights_from_an_earlier_release_are_retrained(sales, rng):
    problem = Forecast(data=sales, test_size=0, reading_version=1)
    found = ef.run(problem, seed=1, max_evaluations=300)
    stale = replace(found, best=rng.normal(0, 0.5, len(found.best)))
    assert problem.model(stale).forecast() == pytest.approx(found.model.forecast(), rel=0.01)


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 45])
@pytest.mark.parametrize("norm", ["mse", "sae"])
def test_a_budget_is_used_and_never_exceeded(sales, norm, budget):
    problem = Forecast(data=sales, norm=norm)
    result = ef.run(problem, seed=1, max_evaluations=budget)
    assert result.evaluations == budget
    assert result.fitness == problem.evaluate(result.best[None])[0]
    assert ("test_mape" in result.metrics) == (budget > 1)


@pytest.mark.parametrize("algorithm", ["ega", "backprop"])
@pytest.mark.usefixtures("no_figures")
def test_the_users_algorithm_trains_both_networks_and_resumes_exactly(tmp_path, algorithm):
    def interrupt(status):
        if status.generation == 15:
            raise KeyboardInterrupt

    options = {"algorithm": algorithm, "max_generations": 20, "max_evaluations": None}
    with pytest.raises(ef.Interrupted):
        forecast(SERIES, **options, out=tmp_path / "run", observers=[interrupt])
    resumed, whole = ef.resume(tmp_path / "run"), forecast(SERIES, **options)
    assert same_run(resumed, whole)
    assert resumed.metrics == whole.metrics
    assert {stage.algorithm for stage in whole.stages} == {algorithm}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": None}, "needs data"),
        ({"data": [1.0, 2.0, 4.0]}, "too short: it has 3 values"),
        ({"data": {"name": list("abcdefghijklm")}}, "No column of numbers"),
        ({"lags": 33}, "3 windows of 33 values"),
        ({"test_size": 500}, "too short"),
        ({"test_size": 2.5}, "whole number"),
        ({"horizon": 0}, "horizon"),
        ({"date": "sales", "target": "sales"}, "both the target and the dates"),
        ({"hidden": 10**12}, "too large for memory"),
        ({"date": "month", "dated": False}, "of no use with --no-dated"),
        ({"season": 40}, "season of 40 periods cannot be learnt"),
        ({"hidden": 0, "activation": "relu"}, "there are none"),
        ({"norm": "log_loss"}, "norm"),
        ({"architecture": "evolved", "hidden": 3}, "hidden is for a layered architecture"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ef.UsageError, match=message):
        forecast(**{"data": SERIES} | options)
