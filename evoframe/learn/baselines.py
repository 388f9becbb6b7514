"""The baselines that a model should beat: a constant prediction, and a linear model."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Array, Floats, Rng
from evoframe.learn.samples import Samples, Scaler

MAX_WORK, MIN_ROWS = 10_000_000, 2000
"""The linear model is fitted on a subsample of at most MAX_WORK rows × inputs × classes."""


@dataclass(frozen=True)
class Predictions:
    """A model's predictions for some rows, as class indices or as numbers."""

    values: Array
    probabilities: Floats | None = None

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.concatenate(probabilities) if probabilities else None)


def constant_baseline(train: Samples, rows: int) -> Predictions:
    """The majority class, with the class frequencies as probabilities, or the target's mean."""
    if not train.classes:
        return Predictions(np.full(rows, train.y.mean()))
    probabilities = np.bincount(train.y, minlength=len(train.classes)) / len(train)
    commonest = np.bincount(train.unweighted.y).argmax()
    return Predictions(np.full(rows, commonest), np.tile(probabilities, (rows, 1)))


def linear_baseline(train: Samples, X: Floats, is_standard: bool, rng: Rng) -> Predictions:
    """Logistic regression, or ridge regression with its penalty chosen by leave-one-out."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, RidgeCV

    width = train.X.shape[1] * max(len(train.classes), 1)
    train = train.at_most(max(MAX_WORK // width, MIN_ROWS), rng)
    train_X = train.X
    if not is_standard:
        scaler = Scaler.fit(train_X, keep_indicators=True)
        train_X, X = scaler.scale(train_X), scaler.scale(X)
    train_X, X = np.nan_to_num(train_X), np.nan_to_num(X)
    if not train.classes:
        return Predictions(RidgeCV(np.logspace(-3, 4, 15)).fit(train_X, train.y).predict(X))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(max_iter=300).fit(train_X, train.y)
    probabilities = np.zeros((len(X), len(train.classes)))
    probabilities[:, model.classes_] = model.predict_proba(X)
    return Predictions(probabilities.argmax(axis=1), probabilities)
