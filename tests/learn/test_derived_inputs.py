"""Features derived from dates and from missing values."""

import numpy as np
import pandas as pd
import pytest

import evoframe as ef


def inputs_of(table, problem="weights", **options):
    return ef.run(problem, data=table, seed=1, max_evaluations=5, **options).model.inputs.names


@pytest.mark.parametrize(
    ("step", "periods", "cycles"),
    [
        ("YS", 60, set()),
        ("MS", 60, {"year"}),
        ("ME", 60, {"year"}),
        ("W", 150, {"year"}),
        ("D", 100, {"week", "weekend"}),
        ("h", 100, {"day"}),
    ],
)
def test_a_date_gets_features_for_the_cycles_that_it_covers(rng, step, periods, cycles):
    dates = pd.date_range("1960-01-01", periods=periods, freq=step)
    names = inputs_of(pd.DataFrame({"when": dates, "y": rng.normal(size=periods)}))
    assert names[0] == "when"
    assert {name.split()[1].strip("()") for name in names[1:]} == cycles


@pytest.mark.usefixtures("no_report")
def test_trend_season_and_weekend_are_learnt_and_new_dates_are_read_as_in_training(rng, tmp_path):
    dates = pd.date_range("2020-01-01", periods=900)
    sales = (
        np.arange(900) / 300 + np.sin(2 * np.pi * dates.day_of_year / 365) + (dates.day_of_week > 4)
    )
    table = pd.DataFrame({"day": dates.strftime("%m/%d/%Y"), "sales": rng.normal(sales, 0.05)})
    result = ef.run("weights", data=table, seed=1, out=tmp_path)
    assert result.metrics["test_r2"] > 0.98
    model = ef.load(tmp_path).model
    ambiguous = table[table["day"] == "02/06/2021"]
    assert model.predict(ambiguous) == pytest.approx(ambiguous["sales"], abs=0.25)
    with pytest.warns(UserWarning, match="well outside the training rows' 2020-01-0"):
        model.predict(pd.DataFrame({"day": ["2031-01-01"]}))


def test_dates_that_cannot_be_read_are_left_out_and_said_to_be(rng):
    days = [f"{d:02}/{m:02}/2020" for d, m in rng.integers(1, 13, (60, 2))]
    table = pd.DataFrame({"day": days, "x": rng.normal(size=60), "y": rng.normal(size=60)})
    result = ef.run("weights", data=table, seed=1, max_evaluations=5)
    assert result.model.inputs.names == ("x",)
    assert any("--date-order" in note for note in result.notes)
    assert "day" in inputs_of(table, date_order="dmy")
    assert "day" not in inputs_of(table, "cluster", date_order="dmy", groups=2)


@pytest.mark.parametrize("problem", ["weights", "lvq", "svm", "rbf", "epnet"])
@pytest.mark.parametrize("is_text", [False, True])
@pytest.mark.usefixtures("no_rendering")
@pytest.mark.usefixtures("no_report")
def test_missingness_is_a_feature(rng, tmp_path, problem, is_text):
    bad = rng.random(300) < 0.4
    cells = rng.choice(["own", "rent"], 300) if is_text else rng.normal(size=300).round(2)
    hidden = bad ^ (rng.random(300) < 0.06)
    table = pd.DataFrame({"home": pd.Series(cells).mask(hidden), "x": rng.normal(size=300)})
    result = ef.run(
        problem,
        data=table.assign(bad=bad),
        seed=1,
        max_evaluations=300 if problem == "weights" else 20,
        out=tmp_path,
    )
    assert result.metrics["test_accuracy"] > 0.85
    assert not [note for note in result.notes if "lacks" in note]
    assert np.mean(result.model.predict(table) == hidden) > 0.95
