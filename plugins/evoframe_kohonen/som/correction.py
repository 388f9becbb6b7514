"""A linear correction of a labelled map's vote, for a class that wins too few neurons.

A rare class often lies at the edge of the data, where it is a minority of every neuron's rows.
"""

import math
import warnings
from dataclasses import dataclass, replace

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn import Samples, Scaler, softmax

FOLDS = 5
MAX_CELLS = 500_000
"""The limit on rows × inputs × classes in the sample that a correction is fitted on."""
MIN_ROWS = 2000
FLOOR = 0.02
"""Added to a vote share before taking its logarithm, so that a class without votes can still
win."""


@dataclass(frozen=True, eq=False)
class Correction:
    """A logistic regression on a row's inputs and on the logarithms of its vote shares."""

    scaler: Scaler
    weights: Floats
    """A column for each class."""
    biases: Floats
    accuracy: float = math.nan
    """The cross-validated accuracy."""

    def probabilities(self, X: Floats, shares: Floats) -> Floats:
        return softmax(self.scaler.scale(_features(X, shares)) @ self.weights + self.biases)


def correction_for(rows: Samples, shares: Floats, rng: Rng) -> Correction | None:
    """A correction, if cross-validation shows that it recovers a class that the vote misses.

    `rows` have no missing values. `shares` are leave-one-out vote shares.
    """
    classes = shares.shape[1]
    features = Samples(_features(rows.X, shares), rows.y, rows.classes, originals=rows.copies)
    sample = features.at_most(max(MAX_CELLS // (features.X.shape[1] * classes), MIN_ROWS), rng)
    votes = sample.X[:, -classes:].argmax(axis=1)
    # A correction must double a class's net hits, which needs them to be under half of its rows.
    weak_classes = [
        c for c in range(classes) if 2 * _net_hits(votes, sample.y, c).sum() < np.sum(sample.y == c)
    ]
    if not weak_classes:
        return None
    predictions = votes.copy()
    for held in sample.for_cross_validation(FOLDS, rng):
        X, logs = np.hsplit(sample.X[held], [-classes])
        predictions[held] = (
            _fit(sample[~held]).probabilities(X, np.exp(logs) - FLOOR).argmax(axis=1)
        )
    accuracy = float(np.mean(predictions == sample.y))
    if accuracy > np.mean(votes == sample.y) and any(
        _recovers(c, predictions, votes, sample) for c in weak_classes
    ):
        return replace(_fit(sample), accuracy=accuracy)
    return None


def _recovers(label: int, predictions: Ints, votes: Ints, rows: Samples) -> bool:
    """Whether the predictions more than double the votes' net hits on this class, beyond noise."""
    corrected, voted = (_net_hits(each, rows.y, label) for each in (predictions, votes))
    noise = np.sqrt(np.square(corrected - voted).sum() * len(rows) / rows.distinct)
    return bool(corrected.sum() > max(2 * voted.sum(), voted.sum() + noise, 0))


def _net_hits(predictions: Ints, y: Ints, label: int) -> Ints:
    """1 for each true positive of this class, −1 for each false positive, and otherwise 0."""
    hits: Ints = (predictions == label) * np.where(y == label, 1, -1)
    return hits


def _features(X: Floats, shares: Floats) -> Floats:
    return np.column_stack((X, np.log(shares + FLOOR)))


def _fit(features: Samples) -> Correction:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    scaler = Scaler.fit(features.X)  # 0/1 columns too, or the penalty would suppress rare ones
    model = LogisticRegression(C=features.distinct / len(features), max_iter=300)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(scaler.scale(features.X), features.y)
    weights = np.zeros((features.X.shape[1], len(features.classes)))
    biases = np.full(len(features.classes), -np.inf)
    biases[model.classes_] = 0
    fitted = model.classes_[-len(model.coef_) :]  # of two classes, only the second has weights
    weights[:, fitted], biases[fitted] = model.coef_.T, model.intercept_
    return Correction(scaler, weights, biases)
