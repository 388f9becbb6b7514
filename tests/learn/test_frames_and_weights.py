"""What the estimators take besides a matrix: data frames as they come, and weights."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import evoframe as ef
from evoframe.learn.weighting import repeat_counts
from evoframe_cluster import GeneticClustering
from evoframe_kernel import GeneticRBFClassifier, GeneticRBFRegressor, GeneticSVC
from evoframe_kohonen import SOM, LVQClassifier, SOMClassifier
from evoframe_neural import EPNetClassifier, GeneticMLPClassifier, GeneticMLPRegressor

QUICK = {"max_evaluations": 20, "random_state": 0}
KINDS = EPNetClassifier, GeneticRBFClassifier, GeneticSVC, LVQClassifier
CLASSIFIERS = [kind(**QUICK) for kind in (*KINDS, SOMClassifier)] + [
    GeneticMLPClassifier(random_state=0)
]


@pytest.fixture
def frame(rng):
    town, income = rng.choice(["Bonn", "Köln", "Mainz"], 300), rng.normal(50_000, 9000, 300)
    X = pd.DataFrame({"name": [f"n{n}" for n in range(300)], "town": town, "income": income})
    y = np.where(income + 20_000 * (town == "Bonn") > 58_000, "rich", "poor")
    X.loc[::30, "income"], X.loc[1::60, "town"] = np.nan, None
    return X, y


@pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda model: type(model).__name__)
def test_a_classifier_takes_text_and_missing_values(frame, model):
    X, y = frame
    assert cross_val_score(model, X, y, cv=2, error_score="raise").mean() > 0.85
    model = pickle.loads(pickle.dumps(clone(model).fit(X, y)))
    assert (model.n_features_in_, [*model.feature_names_in_]) == (3, [*X])
    other = pl.DataFrame(
        {
            "income": X["income"].to_numpy(),
            "town": X["town"].to_numpy(object, na_value=None).tolist(),
        }
    )
    np.testing.assert_allclose(model.predict_proba(other), model.predict_proba(X))
    with pytest.raises(ef.UsageError, match="not seen in training"):
        model.predict(X.assign(town="Paris"))


@pytest.mark.parametrize("kind", [GeneticMLPRegressor, GeneticRBFRegressor])
def test_a_regressor_takes_dates_and_text(frame, kind):
    X = frame[0].assign(day=pd.date_range("2020-01-01", periods=300))
    y = np.arange(300) / 100 + (X["town"] == "Bonn")
    assert kind(random_state=0).fit(X, y).score(X, y) > 0.95


def test_maps_and_clusters_take_text_and_missing_values(frame):
    X = frame[0]
    assert len(GeneticClustering(3, **QUICK).fit(X).labels_) == 300
    filled = SOM((3, 3), **QUICK).fit(X).impute(X)
    assert 20_000 < filled[0, -1] < 80_000


def test_a_numeric_frame_is_imputed_but_not_scaled(frame):
    X, y = frame[0][["income"]], frame[1]
    for seen in X, X.fillna(50_000):
        model = LVQClassifier(**QUICK).fit(seen, y)
        assert np.median(model.prototypes_[:, 0]) > 20_000
        assert model.score(X, y) > 0.65


def test_a_code_in_a_frame_is_refused_in_the_estimators_own_words(frame):
    X, y = frame
    with pytest.raises(ef.UsageError, match="impute"):
        LVQClassifier().fit(X.fillna({"income": -9999}), y)


@pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda model: type(model).__name__)
def test_class_weights_move_the_decision_boundary(rng, model):
    y = (rng.random(400) < 0.15).astype(int)
    X = rng.normal(size=(400, 2)) + 1.1 * y[:, None]
    usual, even = (
        clone(model).set_params(class_weight=weights).fit(X, y).predict(X)[y == 1].mean()
        for weights in (None, "balanced")
    )
    assert even > usual + 0.15


def test_fractional_weights_give_the_weighted_mean(rng):
    X, y = rng.normal(size=(400, 1)), np.tile([0.0, 1.0], 200)
    model = GeneticMLPRegressor(random_state=0).fit(X, y, sample_weight=np.where(y, 0.07, 0.03))
    assert model.predict(X).mean() == pytest.approx(0.7, abs=0.02)


@given(st.lists(st.tuples(st.floats(1e-6, 1e6), st.integers(0, 3)), min_size=2, max_size=80))
def test_repeats_keep_each_stratums_total_weight(pairs):
    weights, strata = map(np.array, zip(*pairs, strict=True))
    repeats = repeat_counts(weights, strata)
    assert repeats.sum() <= 1004
    due = np.bincount(strata, weights) / weights.sum() * repeats.sum()
    assert np.abs(np.bincount(strata, repeats) - due).max() <= 2
