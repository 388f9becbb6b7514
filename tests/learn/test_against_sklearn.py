"""What is written out to save scikit-learn's import must give scikit-learn's numbers."""

import numpy as np
import pytest
from sklearn import linear_model, metrics, model_selection, preprocessing

from evoframe.learn import Samples, Scaler, folds
from evoframe.learn.baselines import RIDGE_PENALTIES, Predictions, linear_baseline
from evoframe.learn.metrics import per_class_metrics, scores_of


@pytest.mark.parametrize("shape", [(200, 6), (12, 30), (40, 1)])
def test_ridge_regression(shape, rng):
    X, new = rng.normal(size=shape), rng.normal(size=(9, shape[1]))
    y = 100 + X @ rng.normal(size=shape[1]) + rng.normal(size=len(X))
    expected = linear_model.RidgeCV(RIDGE_PENALTIES).fit(X, y).predict(new)
    np.testing.assert_allclose(linear_baseline(Samples(X, y, ()), new, True, rng).values, expected)


@pytest.mark.parametrize("labels", [(0, 1), (0, 1, 2, 3), (0, 3)])
def test_logistic_regression(labels, rng):
    X, new = rng.normal(size=(150, 5)), rng.normal(size=(20, 5))
    y = np.take(labels, (X[:, : len(labels)] + rng.normal(size=(150, len(labels)))).argmax(axis=1))
    train = Samples(X, y, tuple("abcd"[: max(labels) + 1]))
    expected = linear_model.LogisticRegression().fit(X, y).predict_proba(new)
    probabilities = linear_baseline(train, new, True, rng).probabilities
    np.testing.assert_allclose(probabilities[:, labels], expected, atol=2e-3)
    np.testing.assert_allclose(probabilities[:, labels].sum(axis=1), 1)


@pytest.mark.parametrize("classes", [2, 4])
def test_class_metrics(classes, rng):
    y, weights = rng.integers(classes, size=90), rng.integers(1, 4, (90, classes))  # many ties
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    predicted, names = probabilities.argmax(axis=1), tuple("abcd"[:classes])
    scored = Predictions(predicted, probabilities), Samples(np.empty((90, 0)), y, names)
    ranked = probabilities[:, 1] if classes == 2 else probabilities
    assert scores_of(*scored) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted),
            "auc": metrics.roc_auc_score(y, ranked, multi_class="ovr"),
            "log_loss": metrics.log_loss(y, probabilities),
        }
    )
    precision, recall, *_ = metrics.precision_recall_fscore_support(y, predicted)
    each = per_class_metrics(*scored, with_intervals=False)
    assert [*each["recall"].values(), *each["precision"].values()] == [*recall, *precision]


def test_regression_metrics(rng):
    y, predicted = rng.normal(5, 2, (2, 50))
    assert scores_of(Predictions(predicted), Samples(np.empty((50, 0)), y, ())) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, predicted),
            "mae": metrics.mean_absolute_error(y, predicted),
            "r2": metrics.r2_score(y, predicted),
        }
    )


@pytest.mark.parametrize(("rows", "classes"), [(103, 1), (103, 4), (11, 11)])
def test_folds(rows, classes, rng):
    y, seed = rng.permutation(rows) % classes, np.random.default_rng(1).integers(2**32)
    splitter = model_selection.KFold if rows == classes else model_selection.StratifiedKFold
    fold = folds(y, 5, np.random.default_rng(1))
    for number, (_, held) in enumerate(splitter(5, shuffle=True, random_state=seed).split(y, y)):
        assert np.flatnonzero(fold == number).tolist() == held.tolist()


def test_scaling(rng):
    values = rng.normal(size=(70, 5)) * [1, 1e-9, 0, 0, 1] + [0, 0, 0, 1e9 / 3, 1.7e9]
    values[::7, 0] = np.nan
    expected, scaler = preprocessing.StandardScaler().fit(values), Scaler.fit(values)
    np.testing.assert_allclose([scaler.mean, scaler.deviation], [expected.mean_, expected.scale_])
