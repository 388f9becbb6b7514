import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from evoframe_neural import (
    EPNetClassifier,
    EPNetRegressor,
    GeneticMLPClassifier,
    GeneticMLPRegressor,
)

X, y = load_iris(return_X_y=True)


@parametrize_with_checks(
    [
        GeneticMLPClassifier(max_evaluations=60),
        GeneticMLPRegressor(max_evaluations=60),
        EPNetClassifier(max_evaluations=50),
        EPNetRegressor(max_evaluations=50),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_grid_search_prints_and_writes_nothing(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grid = {"hidden": [np.int64(2), (3, 2)], "norm": ["mse", "log_loss"]}
    search = GridSearchCV(GeneticMLPClassifier(random_state=0), grid, cv=2, error_score="raise")
    assert search.fit(X, y).best_score_ > 0.9
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", ["auto", "linear", "tanh", "relu", "step"])
def test_probabilities_agree_with_predictions(output, rng):
    model = GeneticMLPClassifier(
        norm="mse", output_activation=output, max_evaluations=40, random_state=0
    ).fit(X, np.array(["c", "a", "b"])[y])
    rows = rng.normal(0, 10, (200, 4))
    shares = model.predict_proba(rows)
    assert shares.min() >= 0
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (model.classes_[shares.argmax(axis=1)] == model.predict(rows)).all()


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_of_inputs_and_targets_do_not_matter(unit):
    inputs, target = (X[:, :3] + 1000) * unit, (X[:, 3] - 1000) * unit
    assert GeneticMLPRegressor(random_state=0).fit(inputs, target).score(inputs, target) > 0.93


def test_run_options_reach_the_search():
    model = GeneticMLPClassifier(algorithm="ep", population=12, max_evaluations=99).fit(X, y)
    result = model.result_
    assert (result.algorithm, result.history["nevals"][0], result.evaluations) == ("ep", 12, 99)
