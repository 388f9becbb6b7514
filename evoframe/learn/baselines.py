"""What a model must beat: knowing nothing of a row, and a linear model of it."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Array, Floats, Rng
from evoframe.learn.samples import Samples, Scaler

MOST_WORK, FEWEST_ROWS = 10_000_000, 2000
"""Rows × inputs × classes in the sample that the linear model learns from."""


@dataclass(frozen=True)
class Guesses:
    """A model's answers for some rows, as the places of classes or as quantities."""

    predictions: Array
    probabilities: Floats | None = None

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        shares = [part.probabilities for part in parts if part.probabilities is not None]
        predictions = np.concatenate([part.predictions for part in parts])
        return cls(predictions, np.concatenate(shares) if shares else None)


def knowing_nothing(train: Samples, rows: int) -> Guesses:
    """The commonest class with each class's share as its probability, or the mean."""
    if not train.classes:
        return Guesses(np.full(rows, train.y.mean()))
    shares = np.bincount(train.y, minlength=len(train.classes)) / len(train)
    commonest = np.bincount(train.unweighted.y).argmax()
    return Guesses(np.full(rows, commonest), np.tile(shares, (rows, 1)))


def linear(train: Samples, X: Floats, is_standard: bool, rng: Rng) -> Guesses:
    """Logistic regression, or ridge regression with its penalty chosen by leave-one-out."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, RidgeCV

    width = train.X.shape[1] * max(len(train.classes), 1)
    train = train.at_most(max(MOST_WORK // width, FEWEST_ROWS), rng)
    known = train.X
    if not is_standard:
        scaler = Scaler.fit(known, keep_indicators=True)
        known, X = scaler.scale(known), scaler.scale(X)
    known, X = np.nan_to_num(known), np.nan_to_num(X)
    if not train.classes:
        return Guesses(RidgeCV(np.logspace(-3, 4, 15)).fit(known, train.y).predict(X))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(max_iter=300).fit(known, train.y)
    shares = np.zeros((len(X), len(train.classes)))
    shares[:, model.classes_] = model.predict_proba(X)
    return Guesses(shares.argmax(axis=1), shares)
