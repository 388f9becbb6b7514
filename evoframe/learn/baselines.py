"""The baselines that a model should beat: a constant prediction, and a linear model.

The linear models are scikit-learn's `LogisticRegression` and `RidgeCV`, written out because
importing scikit-learn would take a quarter of a short run. The tests compare them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Rng
from evoframe.learn.norms import softmax
from evoframe.learn.samples import Samples, Scaler

MAX_WORK, MIN_ROWS = 10_000_000, 2000
"""The linear model is fitted on a subsample of at most MAX_WORK rows × inputs × classes."""
RIDGE_PENALTIES = np.logspace(-3, 4, 15)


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
    width = train.X.shape[1] * max(len(train.classes), 1)
    train = train.at_most(max(MAX_WORK // width, MIN_ROWS), rng)
    train_X = train.X
    if not is_standard:
        scaler = Scaler.fit(train_X, keep_indicators=True)
        train_X, X = scaler.scale(train_X), scaler.scale(X)
    train_X, X = np.nan_to_num(train_X), np.nan_to_num(X)
    if not train.classes:
        return Predictions(_ridge_regression(train_X, train.y, X))
    classes, y = np.unique(train.y, return_inverse=True)
    probabilities = np.zeros((len(X), len(train.classes)))
    probabilities[:, classes] = _logistic_regression(train_X, y, X)
    return Predictions(probabilities.argmax(axis=1), probabilities)


def _ridge_regression(X: Floats, y: Floats, new_X: Floats) -> Floats:
    centre, targets = X.mean(axis=0), y - y.mean()
    left, values, right = np.linalg.svd(X - centre, full_matrices=False)
    projections, penalised = left.T @ targets, values**2 + RIDGE_PENALTIES[:, None]
    kept = values**2 / penalised
    leverages = kept @ np.square(left.T) + 1 / len(y)
    left_out = (targets - (kept * projections) @ left.T) / np.maximum(1 - leverages, 1e-15)
    best = np.square(left_out).sum(axis=1).argmin()
    predictions: Floats = (new_X - centre) @ (values * projections / penalised[best] @ right)
    return predictions + float(y.mean())


def _logistic_regression(X: Floats, y: Ints, new_X: Floats) -> Floats:
    from scipy.optimize import minimize

    targets = y[:, None] == np.arange(y.max() + 1)
    # Two classes share one direction, so their two weight vectors are half as long.
    penalty, shape = 2 if targets.shape[1] == 2 else 1, (X.shape[1] + 1, targets.shape[1])

    def log_loss(parameters: Floats) -> tuple[float, Floats]:
        biases, weights = np.split(parameters.reshape(shape), [1])
        probabilities = softmax(X @ weights + biases)
        residuals = probabilities - targets
        loss = (
            penalty / 2 * np.square(weights).sum() - np.log(probabilities[targets] + 1e-300).sum()
        )
        gradient = np.vstack((residuals.sum(axis=0), X.T @ residuals + penalty * weights))
        return loss / len(y), gradient.ravel() / len(y)

    start, options = np.zeros(shape).ravel(), {"maxiter": 300, "gtol": 1e-4, "ftol": 1e-14}
    best = minimize(log_loss, start, jac=True, method="L-BFGS-B", options=options).x.reshape(shape)
    return softmax(new_X @ best[1:] + best[0])
