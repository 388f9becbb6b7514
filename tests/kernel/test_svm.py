import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

import evoframe as ef
from evoframe_kernel import GeneticSVC

QUICK = {"max_evaluations": 15, "random_state": 0}


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_saved_svm_predicts_as_svc_does(classes):
    X, y = make_blobs(200, 3, centers=classes, cluster_std=4, random_state=0)
    model = GeneticSVC(**QUICK).fit(X[:100], y[:100])
    scaled = X / model.widths_
    solver = SVC(C=model.C_, gamma=0.5, break_ties=True).fit(scaled[:100], y[:100])
    assert (model.predict(X) == solver.predict(scaled)).all()
    theirs = solver.decision_function(scaled)
    np.testing.assert_allclose(model.decision_function(X), theirs, atol=0.01)


def test_columns_that_matter_only_together_are_found_among_noise(rng):
    X = rng.normal(size=(600, 12)) * np.geomspace(1e-3, 1e3, 12)
    y = X[:, 3] * X[:, 7] > 0
    model = GeneticSVC(**QUICK).fit(X[:200], y[:200])
    assert np.flatnonzero(model.features_).tolist() == [3, 7]
    assert model.score(X[200:], y[200:]) > 0.9


def test_a_higher_parsimony_keeps_fewer_columns():
    runs = [
        ef.run("svm", data="sklearn:wine", parsimony=penalty, max_evaluations=5, seed=1)
        for penalty in (0, 0.05)
    ]
    assert runs[0].metrics["features_kept"] > 2 * runs[1].metrics["features_kept"]


def test_a_columns_categories_are_kept_together(rng):
    colour = rng.choice(["red", "green", "blue"], 90)
    table = pd.DataFrame({"noise": rng.normal(size=90), "colour": colour, "y": colour == "red"})
    result = ef.run("svm", data=table, parsimony=0.01, max_evaluations=15, seed=1)
    assert result.model.predictor.kept.tolist() == [1, 2, 3]
    assert result.metrics["features_kept"] == 1


def test_classes_of_one_row_survive_sampling_and_folds():
    X, y = make_blobs(90, centers=2, random_state=0)
    y[:2] = 2, 3
    model = GeneticSVC(search_rows=20, fit_rows=30, **QUICK).fit(X, y)
    assert model.decision_function(X).shape == (90, 4)
    assert GeneticSVC(**QUICK).fit(X[:2], y[:2]).score(X[:2], y[:2]) == 1


def test_too_many_classes_are_refused(rng):
    with pytest.raises(ef.UsageError, match="201 classes"):
        GeneticSVC().fit(rng.normal(size=(603, 2)), np.arange(603) % 201)


def test_categories_with_missing_values_are_not_standardised(rng):
    colour = rng.choice(["red", "green", "rare", None], 90, p=[0.5, 0.4, 0.05, 0.05])
    table = pd.DataFrame({"colour": colour, "y": colour == "red"})
    widths = ef.run("svm", data=table, max_evaluations=1, seed=1).model.predictor.widths
    assert len(widths) == 3
    assert np.ptp(widths) == 0
