"""A linear correction of a labelled map's vote, for a class that the map has no room for.

A rare class often lies at the rim of the data, where it is a minority of every neuron's rows.
"""

import math
import warnings
from dataclasses import dataclass, replace

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn import Samples, Scaler, softmax

FOLDS = 5
MOST_CELLS = 500_000
"""Rows × inputs × classes in the sample that a correction is learnt from."""
FEWEST_ROWS = 2000
FLOOR = 0.02
"""Added to a share, so that a class without votes can still win."""


@dataclass(frozen=True, eq=False)
class Correction:
    """A logistic regression on a row's inputs and on the logarithms of its vote's shares."""

    scaler: Scaler
    weights: Floats
    """A column for each class."""
    biases: Floats
    accuracy: float = math.nan
    """By cross-validation."""

    def probabilities(self, X: Floats, shares: Floats) -> Floats:
        return softmax(self.scaler.scale(_evidence(X, shares)) @ self.weights + self.biases)


def correction_for(rows: Samples, shares: Floats, rng: Rng) -> Correction | None:
    """A correction, if cross-validation shows that it finds a class that the vote loses.

    `rows` have no gaps. Each one's `shares` come from labels that were made without it.
    """
    classes = shares.shape[1]
    evidence = Samples(_evidence(rows.X, shares), rows.y, rows.classes, originals=rows.copies)
    some = evidence.at_most(max(MOST_CELLS // (evidence.X.shape[1] * classes), FEWEST_ROWS), rng)
    votes = some.X[:, -classes:].argmax(axis=1)
    # Where each class saves half of the errors that it could, no correction can double that.
    doubtful = [
        c for c in range(classes) if 2 * _saved(votes, some.y, c).sum() < np.sum(some.y == c)
    ]
    if not doubtful:
        return None
    answers = votes.copy()
    for held in some.for_cross_validation(FOLDS, rng):
        X, logs = np.hsplit(some.X[held], [-classes])
        answers[held] = _fit(some[~held]).probabilities(X, np.exp(logs) - FLOOR).argmax(axis=1)
    accuracy = float(np.mean(answers == some.y))
    if accuracy > np.mean(votes == some.y) and any(
        _finds(c, answers, votes, some) for c in doubtful
    ):
        return replace(_fit(some), accuracy=accuracy)
    return None


def _finds(label: int, answers: Ints, votes: Ints, rows: Samples) -> bool:
    """Whether the answers make over twice as much of this class as the votes, and not by chance."""
    ours, theirs = (_saved(each, rows.y, label) for each in (answers, votes))
    chance = np.sqrt(np.square(ours - theirs).sum() * len(rows) / rows.distinct)
    return bool(ours.sum() > max(2 * theirs.sum(), theirs.sum() + chance, 0))


def _saved(answers: Ints, y: Ints, label: int) -> Ints:
    """1 for each row that is rightly given this class, and −1 for each that is wrongly."""
    saved: Ints = (answers == label) * np.where(y == label, 1, -1)
    return saved


def _evidence(X: Floats, shares: Floats) -> Floats:
    return np.column_stack((X, np.log(shares + FLOOR)))


def _fit(evidence: Samples) -> Correction:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    scaler = Scaler.fit(evidence.X)  # 0/1 columns too, or the penalty would mute a rare one
    model = LogisticRegression(C=evidence.distinct / len(evidence), max_iter=300)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(scaler.scale(evidence.X), evidence.y)
    weights = np.zeros((evidence.X.shape[1], len(evidence.classes)))
    biases = np.full(len(evidence.classes), -np.inf)
    biases[model.classes_] = 0
    fitted = model.classes_[-len(model.coef_) :]  # of two classes, only the second has weights
    weights[:, fitted], biases[fitted] = model.coef_.T, model.intercept_
    return Correction(scaler, weights, biases)
