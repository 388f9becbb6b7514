"""What every table problem gets from its base, shown through `weights`."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe_neural import Weights

QUICK = {"seed": 1, "max_evaluations": 300}


@pytest.fixture
def table(rng):
    size, colour = rng.normal(50, 10, 100).round(2), rng.choice(["red", "blue", "green"], 100)
    kind = np.where(size + 15 * (colour == "red") > 55, "big", "small")
    return pd.DataFrame({"size": size, "colour": colour, "kind": kind})


def fit(data, **options):
    problem = Weights(data=data, **options)
    return problem, ef.run(problem, **QUICK)


@pytest.mark.parametrize(("size", "rows"), [(0.2, 20), (0.07, 7), (13, 13), (0, 0)])
def test_the_test_size_is_a_share_or_a_count(table, size, rows):
    metrics = fit(table, test_size=size)[1].metrics
    assert (metrics["train_rows"], metrics["test_rows"]) == (100 - rows, rows)
    assert ("test_accuracy" in metrics) == bool(rows)


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize("target", ["kind", "size"])
def test_nothing_learnt_depends_on_the_test_rows(table, scale, target):
    table.loc[3, "size"] = np.nan
    other = table.copy()
    other.loc[80:, "size"] *= 1000
    other.loc[80:, "colour"] = "purple"
    other.loc[80:, "kind"] = "big"
    options = {"split": "ordered", "test_size": 20, "scale": scale, "target": target}
    first, second = (fit(data, **options)[1] for data in (table, other))
    assert (first.best == second.best).all()
    assert (first.model.predict(table) == second.model.predict(table)).all()
    assert first.metrics != second.metrics


def test_numbers_are_scaled_and_categories_are_not(table):
    samples = fit(table)[0].samples
    assert samples.names == ("size", "colour=blue", "colour=green", "colour=red")
    assert (samples.X[:, 0].mean(), samples.X[:, 0].std()) == pytest.approx((0, 1))
    assert set(samples.X[:, 1:].flat) == {0, 1}


def test_a_split_column_decides_the_parts_and_is_no_input(table):
    table["part"] = np.repeat(["Train", "validation", "TEST"], [60, 15, 25])
    problem, result = fit(table, split_column="part")
    assert (len(problem.samples), problem.samples.validation.sum()) == (75, 15)
    right = result.model.predict(table[["size", "colour"]]) == table["kind"]
    assert result.metrics["test_accuracy"] == right[75:].mean()
    assert result.metrics["train_accuracy"] == right[:75].mean()


def test_regression_is_measured_in_the_targets_units_beside_the_mean(table):
    _, result = fit(table, target="size", split="ordered")
    size, errors = table["size"], result.model.predict(table) - table["size"]
    assert result.metrics["test_rmse"] == pytest.approx(np.sqrt(np.mean(errors[80:] ** 2)))
    baseline = np.sqrt(np.mean((size[80:] - size[:80].mean()) ** 2))
    assert result.metrics["baseline_rmse"] == pytest.approx(baseline)


def test_rows_without_a_target_are_left_out_and_still_predicted(table):
    table.loc[:9, "kind"] = None
    _, result = fit(table, test_size=0)
    assert result.metrics["train_rows"] == 90
    assert "Rows without a target, left out: 10." in result.notes
    assert len(result.model.predict(table)) == 100


def test_whole_number_labels_come_back_as_numbers(table):
    table["kind"] = table["kind"].map({"big": 30, "small": -10})
    assert set(fit(table)[1].model.predict(table).tolist()) == {30, -10}


@pytest.mark.parametrize("target", ["kind", "size"])
@pytest.mark.usefixtures("no_report")
def test_the_saved_model_is_the_one_that_was_measured(table, tmp_path, target):
    result = ef.run("weights", data=table, target=target, out=tmp_path / "run", **QUICK)
    loaded = ef.load(tmp_path / "run")
    assert loaded.model.predictor.network == result.model.predictor.network
    assert (loaded.model.predict(table) == result.model.predict(table)).all()
    assert loaded.metrics == result.metrics


@pytest.mark.usefixtures("no_report")
def test_predict_finds_columns_by_name_and_answers_every_row_in_order(table, cli):
    table.to_csv("table.csv", index=False)
    _, out, _ = cli("run weights table.csv --hidden 3 --test-size 0 --seed 1 --out run --json")
    new = table[["colour", "size"]].astype(object)
    new.loc[100], new.loc[101] = ["mauve", 90], ["red", "?"]
    new.to_csv("new.csv", index=False, sep=";")

    status, answers, _ = cli("predict run new.csv")
    predictions = pd.read_csv(io.StringIO(answers))["prediction"]
    assert (status, len(predictions), predictions[100]) == (0, 102, "big")
    right = np.mean(predictions[:100] == table["kind"])
    assert right == json.loads(out)["metrics"]["train_accuracy"] > 0.95

    new[["colour"]].to_csv("less.csv", index=False)
    status, answers, message = cli("predict run less.csv")
    assert (status, answers) == (2, "")
    assert "'size'" in message


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: None, {}, "needs data"),
        (lambda table: "absent.csv", {}, "absent.csv"),
        (lambda table: table, {"target": "knd"}, "'kind'"),
        (lambda table: table.assign(kind="big"), {}, "only one class"),
        (lambda table: table[:0], {}, "empty|no rows"),
        (lambda table: table[["kind"]], {}, "column"),
        (lambda table: table, {"test_size": 99}, "Too few rows"),
        (lambda table: table, {"test_size": 2.5}, "whole number"),
        (lambda table: table, {"test_size": float("inf")}, "test_size"),
        (lambda table: table, {"task": "regression"}, "'kind'"),
        (lambda table: table, {"split_column": "colour"}, "only train, validation and test"),
        (lambda table: table.assign(part="test"), {"split_column": "part"}, "no row as train"),
        (lambda table: table, {"split_column": "kind", "target": 3}, "both the target and"),
    ],
)
def test_bad_input_gets_a_plain_message_and_leaves_no_folder(
    table, tmp_path, change, options, message
):
    with pytest.raises(ef.UsageError, match=message):
        ef.run("weights", data=change(table), **options, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.usefixtures("no_report")
def test_a_frames_true_and_false_come_back_as_such(tmp_path):
    frame = pd.DataFrame({"x": np.linspace(0, 1, 40) ** 2}).assign(large=lambda t: t.x > 0.3)
    ef.run("lvq", data=frame, seed=1, out=tmp_path)
    assert (ef.load(tmp_path).model.predict(frame) == frame.large).mean() > 0.9
