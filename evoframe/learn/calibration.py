"""Probability calibration: turning a classifier's scores into probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn.norms import softmax
from evoframe.learn.samples import Samples

FOLDS = 5
ENOUGH_ROWS, ENOUGH_IN_CLASS = 1000, 30
"""Cross-validation stops early once this many rows are scored, with this many of each class."""
MIN_PROBABILITY = 1e-12
MIN_MARGIN = 0.01
"""The fraction of its margin over the runner-up that the predicted class always keeps."""


class Scored(NamedTuple):
    """Class scores with the true classes: the data on which a `Calibration` is fitted.

    Parameters
    ----------
    scores : ndarray of shape (n_rows, n_classes)
        Higher means more likely.
    y : ndarray of shape (n_rows,)
        Each row's class index.

    Examples
    --------
    >>> import numpy as np
    >>> scores, y = Scored(np.array([[2.0, 0.0], [0.0, 1.0]]), np.array([0, 1]))
    >>> scores.argmax(axis=1) == y
    array([ True,  True])
    """

    scores: Floats
    y: Ints


@dataclass(frozen=True, eq=False)
class Calibration:
    """Platt scaling for any number of classes: softmax(slope × scores + biases).

    Make one with `Calibration.fit(scores, y)`.

    Parameters
    ----------
    slope : float
    biases : ndarray of shape (n_classes,)

    Examples
    --------
    >>> import numpy as np
    >>> scores, y = np.array([[2.0, 0.0], [0.0, 2.0]] * 4), np.array([0, 1] * 4)
    >>> Calibration.fit(scores, y).probabilities(scores[:1], predictions=y[:1]).round(2)
    array([[0.92, 0.08]])
    """

    slope: float
    biases: Floats

    @classmethod
    def fit(cls, scores: Floats, y: Ints) -> Self:
        """Minimise the log loss on scores of shape (n_rows, n_classes) and class indices `y`."""
        from scipy.optimize import minimize

        scores = _relative_to_max(scores)
        unit = float(scores.std()) or 1.0
        # Platt's smoothed targets keep the slope finite when the classes are separable.
        counts = np.bincount(y, minlength=scores.shape[1])
        priors, smoothing = (counts + 0.5) / (counts + 0.5).sum(), 1 / (counts[y, None] + 2)
        targets = (1 - smoothing) * (y[:, None] == np.arange(len(counts))) + smoothing * priors

        def log_loss(parameters: Floats) -> tuple[float, Floats]:
            probabilities = softmax(parameters[0] / unit * scores + parameters[1:])
            residuals = probabilities - targets
            loss = (
                -np.sum(targets * np.log(probabilities + 1e-300))
                + parameters[1:] @ parameters[1:] / 8
            )
            gradient = np.r_[
                np.sum(residuals * scores) / unit, residuals.sum(axis=0) + parameters[1:] / 4
            ]
            return loss / len(y), gradient / len(y)

        bounds = [(1e-3, None)] + [(None, None)] * len(counts)
        best = minimize(log_loss, np.r_[1, np.zeros(len(counts))], jac=True, bounds=bounds).x
        return cls(float(best[0] / unit), best[1:])

    def probabilities(self, scores: Floats, predictions: Ints) -> Floats:
        """Calibrate, keeping the predicted class the most probable and the rows' ranking intact."""
        scores, rows = self.slope * _relative_to_max(scores), np.arange(len(scores))
        logits, own = scores + self.biases, scores[rows, predictions]
        own_logit = logits[rows, predictions]
        logits[rows, predictions] = scores[rows, predictions] = -np.inf
        margin = MIN_MARGIN * np.maximum(own - scores.max(axis=1), 0) + 1e-9
        logits[rows, predictions] = np.maximum(own_logit, logits.max(axis=1) + margin)
        return softmax(logits)


def has_method(predictor: Any, name: str) -> bool:
    return callable(getattr(predictor, name, None))


def class_scores(predictor: Any, X: Floats, classes: int) -> Floats:
    """The predictor's `class_scores`, or else its log probabilities, or one-hot predictions."""
    if has_method(predictor, "class_scores"):
        scores = np.array(predictor.class_scores(X), np.float64)
    elif has_method(predictor, "probabilities"):
        scores = np.log(predictor.probabilities(X) + MIN_PROBABILITY)
    else:
        scores = np.eye(classes)[np.asarray(predictor.predict(X), np.int64)]
    return np.pad(scores, ((0, 0), (0, classes - scores.shape[1])), constant_values=-np.inf)


def scores_on(predictor: Any, samples: Samples) -> Scored:
    """Score rows with a trained predictor, for calibration.

    Pass the training rows only if the predictor cannot memorise them. If it can, use
    `held_out_scores`.

    Parameters
    ----------
    predictor
        Its `class_scores(X)` are used, or else the logarithms of its `probabilities(X)`, or else
        its predictions, one-hot encoded.
    samples : Samples

    Returns
    -------
    Scored

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe.learn import Samples
    >>> class Sign:
    ...     def predict(self, X):
    ...         return X[:, 0] > 0
    >>> samples = Samples(np.array([[-1.0], [2.0]]), np.array([0, 1]), ("no", "yes"))
    >>> scores_on(Sign(), samples).scores.tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    return Scored(class_scores(predictor, samples.X, len(samples.classes)), samples.y)


def held_out_scores(fit: Callable[[Samples], Any], samples: Samples, rng: Rng) -> Scored:
    """Compute out-of-fold class scores, for calibrating a predictor that can overfit.

    It uses five folds, or the user's validation rows, and stops early once 1,000 rows and 30 of
    each class are scored. If no fold can be held out, it scores the training rows.

    Parameters
    ----------
    fit : callable
        Takes `Samples`, and returns a predictor trained on them. See `scores_on`.
    samples : Samples
    rng : numpy.random.Generator

    Returns
    -------
    Scored
        The rows are in fold order.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.neighbors import NearestCentroid
    >>> from evoframe.learn import Samples
    >>> samples = Samples(np.arange(20.0)[:, None], np.repeat([0, 1], 10), ("low", "high"))
    >>> def fit(train):
    ...     return NearestCentroid().fit(train.X, train.y)
    >>> held_out_scores(fit, samples, np.random.default_rng(0)).scores.shape
    (20, 2)
    """
    parts: list[Scored] = []
    sizes, seen = np.bincount(samples.y), np.zeros(samples.y.max() + 1)
    for held in samples.for_cross_validation(FOLDS, rng):
        parts.append(scores_on(fit(samples[~held]), samples[held]))
        seen += np.bincount(samples.y[held], minlength=len(seen))
        if seen.sum() >= ENOUGH_ROWS and (seen >= np.minimum(sizes, ENOUGH_IN_CLASS)).all():
            break
    parts = parts or [scores_on(fit(samples), samples)]
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))


def _relative_to_max(scores: Floats) -> Floats:
    """Each row's scores minus its highest. A score of -inf becomes finite, below all the others."""
    below = scores - scores.max(axis=1, keepdims=True)
    lowest = np.where(np.isfinite(below), below, 0).min(axis=1, keepdims=True)
    finite: Floats = np.where(np.isfinite(below), below, 2 * lowest - 1)
    return finite
