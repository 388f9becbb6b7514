"""cma's initial distribution, fitted to evaluations that the user already had."""

import math
from typing import TypeVar

import numpy as np

from evoframe.algorithms.gaussian import Gaussian, unfold
from evoframe.algorithms.mixed import MixedState, unordered
from evoframe.arrays import Floats
from evoframe.core.encoding import Encoding
from evoframe.core.frozen import replace

S = TypeVar("S", bound=MixedState)

MIN_FOR_SHAPE, MAX_FOR_SHAPE = 3, 15
"""The covariance comes from the best quarter of the points: between these many per dimension."""
MIN_VARIANCE_RATIO = 1e-11
"""A covariance matrix with a smaller ratio of eigenvalues is treated as singular, and not used."""


def warmed(state: S, ranked: Floats, encoding: Encoding) -> S:
    """Fit the cold-start state's distribution to the best of these points, sorted best first."""
    gaussian = _fit_gaussian(state.gaussian, state.spanned(ranked, encoding))
    if categorical := state.categorical:
        best = ranked[: min(len(ranked) // 2, gaussian.size), unordered(encoding)]
        categorical = categorical.towards(best, np.full(len(best), 0.5 / len(best)))
    return replace(state, gaussian=gaussian, categorical=categorical)


def _fit_gaussian(cold: Gaussian, ranked: Floats) -> Gaussian:
    """A Gaussian fitted to the best points, with a step size no larger than for a cold start."""
    length = len(cold.mean)
    count = min(len(ranked) // 2, max(cold.size, length))
    points = unfold(ranked[: max(count, min(len(ranked) // 4, MAX_FOR_SHAPE * length))])
    weights = np.log(count + 0.5) - np.log1p(np.arange(count))
    weights /= weights.sum()
    centre = weights @ points[:count]
    shaped = replace(cold, mean=centre, sigma=1.0, shape=_covariance(points, cold.shape))
    sigma = math.sqrt(np.square(shaped.steps_to(points[:count])).mean() * count / (count - 1))
    if sigma < np.finfo(float).eps:
        return replace(cold, mean=centre)

    # The mean of a few scattered points is noisy, so shrink it towards the middle (James-Stein).
    sampling_error = np.square(weights).sum() * points[:count].var(axis=0, ddof=1).sum()
    offset = centre - cold.mean
    shrinkage = 1 - sampling_error / max(offset @ offset, sampling_error)
    return replace(shaped, mean=cold.mean + shrinkage * offset, sigma=min(sigma, cold.sigma))


def _covariance(points: Floats, identity: Floats) -> Floats:
    """The points' covariance, scaled to a mean variance of 1. With too few, the identity."""
    if len(points) < MIN_FOR_SHAPE * len(identity):
        return identity
    diagonal = identity.ndim == 1
    shape = points.var(axis=0) if diagonal else np.atleast_2d(np.cov(points.T))
    variances = shape if diagonal else np.linalg.eigvalsh(shape)
    return (
        shape / variances.mean()
        if variances.min() > MIN_VARIANCE_RATIO * variances.max()
        else identity
    )
