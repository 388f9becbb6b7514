"""Turning a classifier's scores into probabilities that come true as often as they say."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn.norms import softmax
from evoframe.learn.samples import Samples

FOLDS = 5
ENOUGH_ROWS, ENOUGH_IN_CLASS = 1000, 30
"""No further fold is scored once this many rows have been, with this many of every class."""
LEAST_SHARE = 1e-12
LEAST_LEAD = 0.01
"""The share of its lead in scores that the predicted class always keeps."""


class Scored(NamedTuple):
    """Rows of known class, with a score for each class."""

    scores: Floats
    y: Ints


@dataclass(frozen=True, eq=False)
class Calibration:
    """Platt scaling for any number of classes: softmax(slope × scores + biases)."""

    slope: float
    biases: Floats

    @classmethod
    def fit(cls, scores: Floats, y: Ints) -> Self:
        from scipy.optimize import minimize

        scores = _below_best(scores)
        unit = float(scores.std()) or 1.0
        # Platt's soft targets keep the slope finite where every row is right.
        counts = np.bincount(y, minlength=scores.shape[1])
        priors, doubt = (counts + 0.5) / (counts + 0.5).sum(), 1 / (counts[y, None] + 2)
        targets = (1 - doubt) * (y[:, None] == np.arange(len(counts))) + doubt * priors

        def log_loss(guess: Floats) -> tuple[float, Floats]:
            shares = softmax(guess[0] / unit * scores + guess[1:])
            misses = shares - targets
            loss = -np.sum(targets * np.log(shares + 1e-300)) + guess[1:] @ guess[1:] / 8
            slopes = np.r_[np.sum(misses * scores) / unit, misses.sum(axis=0) + guess[1:] / 4]
            return loss / len(y), slopes / len(y)

        bounds = [(1e-3, None)] + [(None, None)] * len(counts)
        best = minimize(log_loss, np.r_[1, np.zeros(len(counts))], jac=True, bounds=bounds).x
        return cls(float(best[0] / unit), best[1:])

    def probabilities(self, scores: Floats, predictions: Ints) -> Floats:
        """The predicted class stays the likeliest, and rows keep their order."""
        scores, rows = self.slope * _below_best(scores), np.arange(len(scores))
        logits, own = scores + self.biases, scores[rows, predictions]
        claim = logits[rows, predictions]
        logits[rows, predictions] = scores[rows, predictions] = -np.inf
        lead = LEAST_LEAD * np.maximum(own - scores.max(axis=1), 0) + 1e-9
        logits[rows, predictions] = np.maximum(claim, logits.max(axis=1) + lead)
        return softmax(logits)


def class_scores(predictor: Any, X: Floats, classes: int) -> Floats:
    """The finest that a predictor tells: its own scores, its probabilities, or its answers."""
    if callable(getattr(predictor, "class_scores", None)):
        scores = np.array(predictor.class_scores(X), np.float64)
    elif callable(getattr(predictor, "probabilities", None)):
        scores = np.log(predictor.probabilities(X) + LEAST_SHARE)
    else:
        scores = np.eye(classes)[np.asarray(predictor.predict(X), np.int64)]
    return np.pad(scores, ((0, 0), (0, classes - scores.shape[1])), constant_values=-np.inf)


def scores_on(predictor: Any, samples: Samples) -> Scored:
    """The scores of these rows. Training rows serve only if it cannot learn them by heart."""
    return Scored(class_scores(predictor, samples.X, len(samples.classes)), samples.y)


def held_out_scores(fit: Callable[[Samples], Any], samples: Samples, rng: Rng) -> Scored:
    """The scores of rows under predictors that `fit` has made from the other rows."""
    parts: list[Scored] = []
    sizes, seen = np.bincount(samples.y), np.zeros(samples.y.max() + 1)
    for held in samples.for_cross_validation(FOLDS, rng):
        parts.append(scores_on(fit(samples[~held]), samples[held]))
        seen += np.bincount(samples.y[held], minlength=len(seen))
        if seen.sum() >= ENOUGH_ROWS and (seen >= np.minimum(sizes, ENOUGH_IN_CLASS)).all():
            break
    parts = parts or [scores_on(fit(samples), samples)]
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))


def _below_best(scores: Floats) -> Floats:
    """Each row's scores less its highest. A class without one lies twice as low as its lowest."""
    below = scores - scores.max(axis=1, keepdims=True)
    lowest = np.where(np.isfinite(below), below, 0).min(axis=1, keepdims=True)
    finite: Floats = np.where(np.isfinite(below), below, 2 * lowest - 1)
    return finite
