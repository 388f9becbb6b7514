"""What an analyst gets from any table problem: probabilities, identifiers, scores and warnings."""

import io
import json
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import evoframe as ef
from evoframe import learn
from report import reading

QUICK = {"seed": 1, "max_evaluations": 400}


@dataclass(frozen=True)
class Planes:
    weights: np.ndarray

    def predict(self, X):
        return (X @ self.weights[1:] + self.weights[0]).argmax(axis=1)


class ThirdParty(learn.SupervisedProblem[learn.SupervisedConfig]):
    """It knows nothing of probabilities, weights, groups or folds."""

    predictor_type = Planes

    def encoding(self):
        return ef.Reals(-1, 1, size=(self.samples.X.shape[1] + 1) * len(self.samples.classes))

    def evaluate_one(self, genes):
        return np.mean(self.planes(genes).predict(self.samples.X) != self.samples.y)

    def predictor(self, result):
        return self.planes(result.best)

    def planes(self, genes):
        return Planes(genes.reshape(-1, len(self.samples.classes)))


def budget_of(problem):
    return 1000 if problem in (ThirdParty, "weights") else 20


def customers(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    calls, plan = rng.normal(size=rows), rng.choice(["basic", "plus"], rows)
    chance = 1 / (1 + np.exp(2.5 - 1.8 * calls - (plan == "plus")))
    return pd.DataFrame(
        {
            "customer_id": [f"{number:05}" for number in rng.permutation(20 * rows)[:rows]],
            "calls": calls.round(3),
            "noise": rng.normal(size=rows).round(3),
            "plan": plan,
            "left": np.where(rng.random(rows) < chance, "yes", "no"),
        }
    )


@cache
def trained(problem, **options):
    options |= {"target": "left", "seed": 1, "max_evaluations": budget_of(problem)}
    return ef.run(problem, data=customers(), **options)


@pytest.mark.parametrize("problem", ["weights", "svm", "lvq", "rbf", "epnet", "som", ThirdParty])
def test_probabilities_are_calibrated_and_agree_with_predictions(problem):
    model = trained(problem).model
    new = customers(4000, seed=1)
    shares, left = model.predict_proba(new), new["left"] == "yes"
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (np.array(model.classes)[shares.argmax(axis=1)] == model.predict(new)).all()
    assert metrics.log_loss(left, shares) < 0.92 * metrics.log_loss(left, [left.mean()] * 4000)
    assert shares[:, 1].mean() == pytest.approx(left.mean(), abs=0.04)


@pytest.mark.parametrize(("problem", "budget"), [("svm", 5), ("lvq", 40), ("rbf", 5)])
def test_a_model_that_memorises_noise_is_not_overconfident(problem, budget, rng):
    X = rng.normal(size=(2080, 40))
    table = pd.DataFrame(X).assign(kind=rng.choice(["a", "b"], len(X)))
    options = {"split": "ordered", "test_size": 2000, "max_evaluations": budget}
    result = ef.run(problem, data=table, seed=1, **options)
    assert result.metrics["test_log_loss"] < 0.8
    assert any("not clearly below the baseline" in note for note in result.notes)


@pytest.mark.usefixtures("no_report")
@pytest.mark.usefixtures("no_figures")
def test_predict_gives_identifiers_as_spelt_and_what_is_kept(cli):
    table = customers()
    table.to_csv("table.csv", index=False)
    cli("run lvq table.csv --seed 1 --out run")
    new = table[:2].assign(customer_id=["007", "NA"], distance=["=far", "near"])
    new.to_csv("new.csv", index=False)
    status, out, _ = cli("predict run new.csv --keep plan,distance")
    answers = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)
    ours = ["prediction", "probability_no", "probability_yes", "prototype", "distance"]
    assert (status, [*answers]) == (0, [*ours, "customer_id", "plan", "distance_given"])
    assert answers["customer_id"].tolist() == ["007", "NA"]
    assert answers["distance_given"].tolist() == ["'=far", "near"]
    assert "'plan'" in cli("predict run new.csv --keep plam")[2]


@pytest.mark.parametrize("folds", [None, 3])
def test_the_scores_are_those_of_the_saved_test_predictions(tmp_path, folds):
    table = customers()
    result = ef.run("weights", data=table, folds=folds, out=tmp_path, **QUICK)
    saved = pd.read_csv(tmp_path / "test_predictions.csv", dtype={"customer_id": str})
    rows, scores = table.iloc[saved["row"] - 1], result.metrics
    assert len(saved) == scores["test_rows"] == (600 if folds else 120)
    assert (
        saved[["customer_id", "actual"]].values.tolist()
        == rows[["customer_id", "left"]].values.tolist()
    )
    left, chances = saved["actual"] == "yes", saved["probability_yes"]
    said = saved["prediction"] == "yes"
    assert scores["test_auc"] == pytest.approx(metrics.roc_auc_score(left, chances))
    assert scores["test_log_loss"] == pytest.approx(metrics.log_loss(left, chances))
    assert scores["test_recall"]["yes"] == pytest.approx(metrics.recall_score(left, said))
    assert scores["test_precision"]["yes"] == pytest.approx(metrics.precision_score(left, said))
    for name in "test_accuracy", "test_auc", "test_log_loss", "linear_auc", "baseline_log_loss":
        low, high = scores[f"{name}_interval"]
        assert low < scores[name] < high
    assert result.evaluations == 400
    assert np.allclose(chances, result.model.predict_proba(rows)[:, 1]) != bool(folds)
    names = [w for w in reading.pictures(tmp_path)[0].split() if w in ("calls", "noise", "plan")]
    assert names == ["calls", "plan", "noise"]


@pytest.mark.usefixtures("no_report")
def test_a_dropped_identifier_stays_out_of_the_folder(tmp_path):
    ef.run("weights", data=customers(), drop="customer_id", out=tmp_path, **QUICK)
    assert "customer_id" not in (tmp_path / "test_predictions.csv").read_text()


@pytest.mark.parametrize("problem", ["weights", "svm", "lvq", "rbf", "epnet", ThirdParty])
def test_balance_finds_more_of_the_rare_class(problem):
    new = customers(2000, seed=1)
    usual, even = trained(problem), trained(problem, balance=True)
    found = [np.mean(r.model.predict(new)[new["left"] == "yes"] == "yes") for r in (usual, even)]
    assert found[1] > found[0] + 0.12
    assert even.metrics["train_rows"] == usual.metrics["train_rows"] == 480


@pytest.fixture
def patients(rng):
    """Each has a fingerprint of measurements, and a class that has nothing to do with it."""
    patient = np.repeat(np.arange(40), 8)
    table = pd.DataFrame(rng.normal(size=(40, 6))[patient] + rng.normal(0, 0.05, (320, 6)))
    kind = np.array(["ill", "well"])[patient % 2]
    return table.assign(name=[f"p{number}" for number in patient], kind=kind)


@pytest.mark.parametrize("split", [{}, {"folds": 4}, {"split": "ordered"}])
@pytest.mark.usefixtures("no_report")
@pytest.mark.usefixtures("no_figures")
def test_a_group_is_never_split(patients, tmp_path, split):
    problem = ef.find_problem("lvq")(data=patients, group="name", prototypes=30, **split)
    result = ef.run(problem, seed=1, out=tmp_path)
    saved = pd.read_csv(tmp_path / "test_predictions.csv")
    sizes = saved.groupby(["name", *["fold"] * ("folds" in split)]).size()
    assert set(sizes) == {8}
    assert result.metrics["test_accuracy"] < 0.8 < result.metrics["train_accuracy"]
    assert np.ptp(result.metrics["test_accuracy_interval"]) > 0.22
    assert "name" not in problem.terms.columns()
    for held in problem.samples.for_cross_validation(3, np.random.default_rng(0)):
        names = patients["name"][problem.samples.rows]
        assert set(names[held]).isdisjoint(names[~held])


@pytest.mark.parametrize("problem", ["weights", "svm", "rbf", "epnet"])
def test_a_few_large_groups_can_be_learnt_from(problem):
    table = customers().assign(site=np.repeat(["north", "south", "west"], 200))
    result = ef.run(
        problem, data=table, target="left", group="site", seed=1, max_evaluations=budget_of(problem)
    )
    assert (result.metrics["test_rows"], result.metrics["test_auc_interval"]) == (200, None)
    assert result.metrics["test_auc"] > 0.75


@pytest.mark.usefixtures("no_report")
def test_a_cross_validation_resumes_to_the_same_scores(tmp_path):
    options = {"data": customers(), "folds": 3, "seed": 1, "max_evaluations": 400}

    def interrupt(status):
        if status.stage.startswith("fold 2"):
            raise KeyboardInterrupt

    with pytest.raises(ef.Interrupted):
        ef.run(ThirdParty, out=tmp_path, observers=[interrupt], **options)
    resumed = ef.run(ThirdParty, out=tmp_path, resume=True, **options)
    assert resumed.metrics == ef.run(ThirdParty, **options).metrics
    assert [stage.evaluations for stage in resumed.stages] == [100] * 4


@pytest.mark.parametrize(
    ("leak", "advice"),
    [
        (lambda t, rng: np.where(t["left"] == "yes", "closed", "open"), "--drop"),
        (lambda t, rng: np.where(t["left"] == "yes", rng.uniform(5, 9, len(t)), np.nan), "--drop"),
        (
            lambda t, rng: [f"{k}{n}" for k, n in zip(t["left"], t.index % 20, strict=True)],
            "--group",
        ),
        (lambda t, rng: t["calls"] + rng.normal(size=len(t)), None),
    ],
)
def test_a_column_that_gives_the_target_away_is_named(rng, leak, advice):
    table = customers().sort_values("left", ignore_index=True)
    table["extra"] = leak(table, rng)
    notes = ef.run("lvq", data=table, target="left", seed=1).notes
    named = [note for note in notes if "away" in note]
    assert [("'extra'" in note, advice in note) for note in named] == [(True, True)] * bool(advice)


def test_a_quantity_in_another_unit_is_a_leak():
    table = customers().assign(doubled=lambda t: 2 * t["calls"])
    notes = ef.run("weights", data=table, target="calls", **QUICK).notes
    assert any("'doubled' alone gives 'calls' away" in note for note in notes)


@pytest.mark.parametrize(
    ("options", "said"), [({}, "too small to split"), ({"test_size": 1}, "One test row")]
)
def test_a_tiny_table_gets_no_test_score(cli, options, said):
    pd.DataFrame({"x": [1.5, 2.5, 3, 7, 8, 9.5], "y": [*"aaabbb"]}).to_csv("t.csv", index=False)
    flags = " ".join(f"--test-size {size}" for size in options.values())
    status, out, notes = cli(f"run weights t.csv --seed 1 --json {flags}")
    assert (status, said in notes) == (0, True)
    assert [name for name in json.loads(out)["metrics"] if "test" in name] == ["test_rows"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 3, "test_size": 0.5}, "test_size has no effect"),
        ({"folds": 3, "group": "plan"}, "need as many groups"),
        ({"folds": 5, "max_evaluations": 3}, "too few to share"),
        ({"group": "left", "target": "left"}, "both the target and the group"),
        ({"balance": True, "target": "calls"}, "balance is for classes"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(ef.UsageError, match=message):
        ef.run("weights", data=customers(), **options)


def test_a_regression_has_no_probabilities():
    result = ef.run("weights", data=customers(), target="calls", **QUICK)
    assert result.metrics["test_mae"] < result.metrics["test_rmse"]
    assert result.metrics["linear_r2"] > 0.1 > result.metrics["baseline_r2"]
    with pytest.raises(ef.UsageError, match="no classes"):
        result.model.predict_proba(customers())


@pytest.mark.parametrize(
    ("problem", "file", "column"),
    [("som", "neurons.csv", "neuron"), ("cluster", "groups.csv", "group")],
)
def test_each_name_is_written_with_its_place(tmp_path, rng, problem, file, column):
    names = [f"$Land {letter}{number}$" for letter in "ABC" for number in range(12)]
    table = pd.DataFrame(rng.normal(size=(36, 3)) + 8 * np.repeat(np.eye(3), 12, 0)).assign(
        land=names
    )
    result = ef.run(problem, data=table, seed=1, out=tmp_path)
    saved = pd.read_csv(tmp_path / file)
    assert saved["land"].tolist() == names
    assert (saved[column] == result.model.predict(table)).all()
    if problem == "som":
        assert all(name in reading.pictures(tmp_path)[0] for name in names)
