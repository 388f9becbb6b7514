"""cma's first distribution, from scores that the user already had."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from evoframe.algorithms.gaussian import Gaussian, unfold
from evoframe.algorithms.mixed import MixedState, unordered
from evoframe.arrays import Floats
from evoframe.core.encoding import Encoding

S = TypeVar("S", bound=MixedState)

LEAST_FOR_SHAPE, MOST_FOR_SHAPE = 3, 15
"""The shape is that of the best quarter of the points, if they are this many for each number."""
THINNEST = 1e-11
"""Points with less variance in some direction, as a share of the most, never varied that way."""


def warmed(state: S, ranked: Floats, encoding: Encoding) -> S:
    """The cold state, with its distribution made like the best of these places."""
    gaussian, categorical = (
        _fitted(state.gaussian, state.spanned(ranked, encoding)),
        state.categorical,
    )
    if categorical:
        best = ranked[: min(len(ranked) // 2, gaussian.size), unordered(encoding)]
        categorical = categorical.towards(best, np.full(len(best), 0.5 / len(best)))
    return replace(state, gaussian=gaussian, categorical=categorical)


def _fitted(cold: Gaussian, ranked: Floats) -> Gaussian:
    """A Gaussian like the best of these places, and no wider than the one for a cold start."""
    length = len(cold.mean)
    count = min(len(ranked) // 2, max(cold.size, length))
    points = unfold(ranked[: max(count, min(len(ranked) // 4, MOST_FOR_SHAPE * length))])
    weights = np.log(count + 0.5) - np.log1p(np.arange(count))
    weights /= weights.sum()
    centre = weights @ points[:count]
    shaped = replace(cold, mean=centre, sigma=1.0, shape=_shape(points, cold.shape))
    sigma = math.sqrt(np.square(shaped.steps_to(points[:count])).mean() * count / (count - 1))
    if sigma < np.finfo(float).eps:
        return replace(cold, mean=centre)

    # The mean of a few scattered points is mostly luck, so it shrinks to the middle (James-Stein).
    luck = np.square(weights).sum() * points[:count].var(axis=0, ddof=1).sum()
    offset = centre - cold.mean
    trust = 1 - luck / max(offset @ offset, luck)
    return replace(shaped, mean=cold.mean + trust * offset, sigma=min(sigma, cold.sigma))


def _shape(points: Floats, round_shape: Floats) -> Floats:
    """The points' covariance, scaled to a mean variance of 1, if they are enough to show it."""
    if len(points) < LEAST_FOR_SHAPE * len(round_shape):
        return round_shape
    diagonal = round_shape.ndim == 1
    shape = points.var(axis=0) if diagonal else np.atleast_2d(np.cov(points.T))
    variances = shape if diagonal else np.linalg.eigvalsh(shape)
    return shape / variances.mean() if variances.min() > THINNEST * variances.max() else round_shape
