import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoframe as ef
from evoframe_kernel import GeneticRBFClassifier, GeneticRBFRegressor, GeneticSVC

PANELS = {"rbf": "Centres among the rows", "svm": "Features kept"}


@parametrize_with_checks(
    [
        GeneticRBFClassifier(decay=0.001, max_evaluations=3),
        GeneticRBFRegressor(decay=0.001, max_evaluations=3),
        GeneticSVC(max_evaluations=2, search_rows=60),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("problem", PANELS)
@pytest.mark.parametrize("columns", [1, 2, 4])
def test_a_folder_predicts_as_measured_and_has_its_panels(problem, columns, cli, tmp_path):
    table = load_iris(as_frame=True).frame.iloc[:, 4 - columns :]
    table.to_csv("iris.csv", index=False)
    assert (
        cli(f"run {problem} iris.csv --test-size 0 --max-evaluations 3 --seed 1 --out run")[0] == 0
    )
    answers = pd.read_csv(io.StringIO(cli("predict run iris.csv")[1]))["prediction"]
    assert np.mean(answers == table["target"]) == ef.load("run").metrics["train_accuracy"] > 0.9
    assert PANELS[problem] in (tmp_path / "run/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("problem", PANELS)
def test_one_evaluation_on_a_sample_gives_an_answer_and_says_so(problem):
    result = ef.run(problem, data="sklearn:wine", search_rows=50, max_evaluations=1, seed=1)
    assert (result.evaluations, result.algorithm) == (1, "ega")
    assert result.metrics["test_accuracy"] > 0.85
    assert "Of 142 training rows, the search saw 50" in result.notes[-1]


@pytest.mark.parametrize("kind", [GeneticRBFClassifier, GeneticSVC])
def test_extreme_inputs(kind):
    X, y = load_iris(return_X_y=True)
    model = kind(max_evaluations=2, random_state=0)
    assert model.fit(0 * X[25:100], y[25:100]).predict(X[:1] * 0) == 1
    with pytest.raises(ef.UsageError, match="far outside"):
        model.fit(X, y).predict(X[:1] * 1e200)
    with pytest.raises(ef.UsageError, match="too large"):
        model.fit(X * 1e200, y)
