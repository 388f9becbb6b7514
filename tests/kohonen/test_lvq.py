"""The problem `lvq`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine

import evoframe as ef
from evoframe.learn import Samples
from evoframe.testing import CHECKS
from evoframe_kohonen import GMLVQ, VQ, LVQClassifier, VectorQuantisation
from support import EXAMPLES, python

IRIS = {"data": "sklearn:iris", "seed": 1}
RULES = ["vq", "lvq1", "glvq", "gmlvq", "ega"]
every_rule = pytest.mark.parametrize("rule", RULES)


def fitted(rule, X, y, count=None):
    budget = 40 if rule == "ega" else None
    return LVQClassifier(count, algorithm=rule, max_evaluations=budget, random_state=0).fit(X, y)


@every_rule
def test_the_fitness_counts_the_models_wrong_rows(rule):
    result = ef.run("lvq", **IRIS, algorithm=rule, max_evaluations=60)
    assert int(result.fitness) == round(120 * (1 - result.metrics["train_accuracy"]))
    assert result.metrics["test_accuracy"] > (0.6 if rule == "vq" else 0.85)


@every_rule
@pytest.mark.parametrize("check", [c for c in CHECKS if c.__name__ != "check_workers"])
@pytest.mark.usefixtures("no_figures")
def test_the_contract(rule, check):
    check("lvq", data="sklearn:iris", algorithm=rule)


@every_rule
@pytest.mark.parametrize("budget", [1, 2, 5])
def test_a_tiny_budget_gives_a_model(rule, budget):
    result = ef.run("lvq", **IRIS, algorithm=rule, max_evaluations=budget)
    assert result.evaluations <= budget
    assert result.metrics["train_accuracy"] > 0.6


def test_vq_is_the_exercise(rng):
    """Block means, then consecutive rows from some first one, as c falls by 0.0005 a step."""
    X, y = rng.normal(size=(1004, 3)), rng.integers(2, size=1004)
    outcomes = []
    for first in range(5):
        points = np.array([block.mean(axis=0) for block in np.array_split(X, 10)])
        for step, row in enumerate(X[first : first + 1000]):
            k = np.square(points - row).sum(axis=1).argmin()
            points[k] += (0.5 - 0.0005 * step) * (row - points[k])
        outcomes.append(points)

    model = fitted("vq", X, y)
    assert any(np.allclose(model.prototypes_, points) for points in outcomes)
    counts = pd.crosstab(model.nearest_prototypes(X), y).to_numpy()
    np.testing.assert_array_equal(model.prototype_labels_, counts.argmax(axis=1))
    np.testing.assert_allclose(model.purity_, counts.max(axis=1) / counts.sum(axis=1))


def test_the_penalty_ends_finite_and_says_that_partitions_collapsed():
    result = ef.run("lvq", **IRIS, algorithm=VQ(penalty=True, steps=50_000))
    assert np.isfinite(result.model.predictor.prototypes).all()
    assert any("collapsed" in note for note in result.notes)
    assert not any("collapsed" in note for note in ef.run("lvq", **IRIS, algorithm="vq").notes)


@pytest.mark.parametrize("algorithm", ["glvq", "gmlvq", "vq"])
@pytest.mark.usefixtures("no_figures")
def test_an_informative_binary_column_is_stretched_alike_in_training_and_in_the_model(
    algorithm, rng, tmp_path
):
    table = pd.DataFrame(rng.normal(size=(300, 4))).add_prefix("x").assign(flag=[0, 0, 1] * 100)
    table["kind"] = (table["flag"] ^ (rng.random(300) < 0.2)).astype(int)
    result = ef.run("lvq", data=table, algorithm=algorithm, test_size=0, seed=1, out=tmp_path / "r")
    model = ef.load(tmp_path / "r").model
    assert int(result.fitness) == np.sum(model.predict(table) != table["kind"])
    assert (model.predictor.stretch is None) == (algorithm == "vq")


def test_a_missing_category_is_one_half_in_all_its_columns():
    table = pd.DataFrame({"root": ["b", "c", "e", None] * 5, "class": ["x", "y"] * 10})
    model = ef.run("lvq", data=table, algorithm="vq", test_size=0).model
    assert model.matrix(table)[2:4, :3].tolist() == [[0, 0, 1], [0.5, 0.5, 0.5]]


@every_rule
@pytest.mark.parametrize("kinds", [1, 3])
def test_duplicate_rows_with_conflicting_labels_leave_all_finite(rule, kinds, rng):
    X, y = np.tile(rng.normal(size=(kinds, 4)), (20, 1)), np.arange(20 * kinds) % 2
    model = fitted(rule, X, y)
    assert np.isfinite(model.prototypes_).all()
    assert np.isfinite(model.feature_importances_).all()
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))


@pytest.mark.parametrize("rule", ["glvq", "gmlvq"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_units_and_offsets_do_not_matter(rule, unit, offset):
    X, y = load_iris(return_X_y=True)
    assert fitted(rule, X * unit + offset, y).score(X * unit + offset, y) > 0.97


@pytest.mark.parametrize("rule", ["glvq", "gmlvq"])
def test_relevance_finds_the_feature_that_matters(rule, rng):
    X = rng.normal(size=(500, 6))
    assert fitted(rule, X, X[:, 4] > 0).feature_importances_[4] > 0.7


def test_gmlvq_learns_to_ignore_noise(rng):
    X = rng.normal(size=(1200, 20))
    y = X[:, 0] * X[:, 1] > 0
    glvq, gmlvq = (fitted(rule, X[:600], y[:600]) for rule in ("glvq", "gmlvq"))
    assert gmlvq.score(X[600:], y[600:]) > glvq.score(X[600:], y[600:]) + 0.05


def test_two_dimensions_can_separate_the_wines():
    X, y = load_wine(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    model = fitted(GMLVQ(rank=2), X[::2], y[::2])
    assert model.projection_.shape == (2, 13)
    assert model.score(X[1::2], y[1::2]) > 0.9


def test_every_class_gets_a_prototype_however_rare(rng):
    y = np.array([0] * 200 + [1, 2])
    labels = fitted("glvq", rng.normal(size=(202, 2)), y, 5).prototype_labels_
    assert labels.tolist() == [0, 0, 0, 1, 2]


def test_training_can_go_on_from_earlier_prototypes():
    X, y = load_iris(return_X_y=True)
    problem = VectorQuantisation(samples=Samples(X, y, ("a", "b", "c")))
    first = ef.run(problem, seed=1)
    second = ef.run(problem, seed=1, algorithm="gmlvq", initial=[first.best])
    assert second.history["best"][0] == pytest.approx(first.fitness, abs=1e-4)


@pytest.mark.parametrize("count", [2, 121])
def test_a_count_that_cannot_fit_is_refused(count):
    with pytest.raises(ef.UsageError, match="each of the 3 classes, and no more than the 120"):
        ef.run("lvq", **IRIS, prototypes=count)


@pytest.mark.usefixtures("no_figures")
def test_the_saved_model_predicts_as_it_was_measured(cli):
    _, out, _ = cli("run lvq sklearn:iris --algorithm gmlvq --test-size 0 --seed 1 --out m --json")
    metrics = json.loads(out)["metrics"]
    answers = pd.read_csv(io.StringIO(cli("predict m sklearn:iris")[1]))
    assert np.mean(answers.prediction == load_iris().target) == metrics["train_accuracy"]
    assert np.bincount(answers.prototype, minlength=10).tolist() == metrics["partition_rows"]


def test_the_mushrooms_as_they_are_published(data):
    result = ef.run("lvq", data=data / "raw/agaricus-lepiota.data", target=1, seed=1)
    assert result.metrics["test_accuracy"] > 0.995


def test_the_example_says_when_it_lacks_its_data(monkeypatch, tmp_path):
    monkeypatch.setenv("EVOFRAME_DATA", str(tmp_path))
    done = python(EXAMPLES / "mushrooms.py")
    assert done.returncode == 0
    assert "needs agaricus-lepiota.data" in done.stdout


def test_vq_takes_epochs_as_passes_over_the_rows():
    def prototypes(**options):
        return ef.run("lvq", data="sklearn:iris", seed=1, **options).best["prototypes"]

    by_steps = prototypes(algorithm={"name": "vq", "steps": 2 * 120})
    np.testing.assert_array_equal(prototypes(algorithm="vq", epochs=2), by_steps)
