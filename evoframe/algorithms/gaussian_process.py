"""Gaussian process regression on the unit cube, after Rasmussen and Williams, chapters 2 and 5.

The kernel is Matérn 5/2, with a length scale for each gene. Two categories are either equal or a
fixed distance apart. The mean and the variance of the process are set by maximum likelihood.
Throughout, `settings` are the hyperparameters, as `GaussianProcess.settings` describes them.
"""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.core.frozen import replace

CATEGORY_DISTANCE = 0.5
"""The squared distance between two different categories."""
LENGTH, LENGTH_SPREAD = 0.35, 1.0
"""A length scale's log-normal prior: its median / √dimension, and its log's standard deviation."""
LENGTH_BOUNDS, NOISE_BOUNDS = (0.01, 50.0), (1e-9, 10.0)
NOISE, NOISE_SPREAD = 1e-4, 4.0
"""The noise variance's prior, relative to the process variance. It also absorbs fine ripples."""
FIT_STEPS = 12
WARPS = (0.03, 0.1, 0.3, 1.0, 3.0, 100.0)
"""The values at which the warp may turn from linear to logarithmic, relative to the median."""


@dataclass(frozen=True)
class Warp:
    """An inverse hyperbolic sine, so that a few huge values do not hide the differences near 0."""

    origin: float
    unit: float

    def __call__(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.origin) / self.unit)

    def inverse(self, warped: Floats) -> Floats:
        return np.asarray(self.origin + self.unit * np.sinh(warped.clip(-200, 200)))

    def log_slope(self, values: Floats) -> float:
        """The log Jacobian at these values, which makes the likelihoods of warps comparable."""
        return -float(np.log(np.hypot(values - self.origin, self.unit)).sum())


@dataclass(frozen=True)
class GaussianProcess:
    """The posterior of a process that is fitted to warped values."""

    places: Floats
    categorical: Mask
    settings: Floats
    """The hyperparameters: the logarithms of the length scales, and then that of the noise."""
    warp: Warp
    whitener: Floats
    """The inverse of the Cholesky factor of the training points' correlation matrix."""
    residuals: Floats
    """The warped values minus the mean, multiplied by `whitener`."""
    mean: float
    deviation: float

    @classmethod
    def of(
        cls, places: Floats, values: Floats, origin: float, categorical: Mask, settings: Floats
    ) -> "GaussianProcess":
        """Fit with the most likely warp around `origin` (Snelson and others, 2003)."""
        whitener = _whitener(_kernel(places, places, categorical, settings), settings)
        gaps = np.abs(values - origin)
        typical = max(float(np.median(gaps[gaps > 0])), 1e-100) if gaps.any() else 1.0
        fits = []
        for warp in (Warp(origin, typical * share) for share in WARPS):
            residuals, mean, deviation = _regress(whitener, warp(values))
            fit = cls(places, categorical, settings, warp, whitener, residuals, mean, deviation)
            fits.append((warp.log_slope(values) - len(values) * np.log(deviation), fit))
        return max(fits, key=lambda pair: pair[0])[1]

    def predict(self, places: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of the warped value, without the noise."""
        whitened = self._whitened(places)
        variance = (1 - np.einsum("ij,ij->i", whitened, whitened)).clip(1e-12)
        return self.mean + whitened @ self.residuals, self.deviation * np.sqrt(variance)

    def with_pending(self, places: Floats) -> "GaussianProcess":
        """Condition on the predicted values at these points (the "kriging believer").

        The mean stays the same, and the variance near them shrinks.
        """
        if not len(places):
            return self
        whitened = self._whitened(places)
        own = _kernel(places, places, self.categorical, self.settings)
        corner = _whitener(own - whitened @ whitened.T, self.settings)
        zeros = np.zeros(whitened.T.shape)
        return replace(
            self,
            places=np.concatenate((self.places, places)),
            whitener=np.block(
                [[self.whitener, zeros], [-corner @ whitened @ self.whitener, corner]]
            ),
            residuals=np.concatenate((self.residuals, np.zeros(len(places)))),
        )

    def _whitened(self, places: Floats) -> Floats:
        return _kernel(places, self.places, self.categorical, self.settings) @ self.whitener.T


def default_hyperparameters(dimension: int) -> Floats:
    """The medians of the priors."""
    return np.log([*[LENGTH * dimension**0.5] * dimension, NOISE])


def fit_hyperparameters(places: Floats, warped: Floats, categorical: Mask, start: Floats) -> Floats:
    """A few L-BFGS steps from `start` towards the maximum a posteriori hyperparameters."""
    from scipy.optimize import minimize

    dimension = places.shape[1]
    bounds = np.log([*[LENGTH_BOUNDS] * dimension, NOISE_BOUNDS])
    options = {"maxfun": FIT_STEPS, "maxls": 5, "ftol": 1e-4}
    arguments = places, warped, categorical
    found = minimize(
        neg_log_posterior, start, arguments, "L-BFGS-B", jac=True, bounds=bounds, options=options
    )
    return np.asarray(found.x)


def neg_log_posterior(
    settings: Floats, places: Floats, warped: Floats, categorical: Mask
) -> tuple[float, Floats]:
    """The negative log posterior of the hyperparameters, per training point, and its gradient."""
    count, dimension = places.shape
    distances = _distances(places, places, categorical, settings)
    whitener = _whitener(_matern(distances), settings)
    residuals, _, deviation = _regress(whitener, warped)
    value = count * np.log(deviation) - np.log(whitener.diagonal()).sum()

    weights = whitener.T @ residuals / deviation
    by_entry = (whitener.T @ whitener - np.outer(weights, weights)) / 2
    by_square = by_entry * (5 / 3) * (1 + distances) * np.exp(-distances)
    by_gene = 2 * (by_square.sum(axis=0) @ places**2 - (places * (by_square @ places)).sum(axis=0))
    for gene in np.flatnonzero(categorical):
        by_gene[gene] = (
            CATEGORY_DISTANCE * by_square[places[:, gene, None] != places[:, gene]].sum()
        )
    by_noise = by_entry.trace() * np.exp(settings[-1])
    gradient = np.append(by_gene * np.exp(-2 * settings[:-1]), by_noise)

    spreads = np.append(np.full(dimension, LENGTH_SPREAD), NOISE_SPREAD)
    offsets = (settings - default_hyperparameters(dimension)) / spreads
    return (value + offsets @ offsets / 2) / count, (gradient + offsets / spreads) / count


def _kernel(first: Floats, second: Floats, categorical: Mask, settings: Floats) -> Floats:
    return _matern(_distances(first, second, categorical, settings))


def _distances(first: Floats, second: Floats, categorical: Mask, settings: Floats) -> Floats:
    """The pairwise distances in length scales, times √5."""
    from scipy.spatial.distance import cdist

    scales = 5**0.5 * np.exp(-settings[:-1])
    ordered = scales * ~categorical
    squares: Floats = cdist(first * ordered, second * ordered, "sqeuclidean")
    for gene in np.flatnonzero(categorical):
        squares += CATEGORY_DISTANCE * scales[gene] ** 2 * (first[:, gene, None] != second[:, gene])
    return np.sqrt(squares)


def _matern(distances: Floats) -> Floats:
    return (1 + distances * (1 + distances / 3)) * np.exp(-distances)


def _whitener(correlations: Floats, settings: Floats) -> Floats:
    from scipy.linalg import lapack

    noise = np.exp(settings[-1])
    while True:
        factor, failed = lapack.dpotrf(correlations + noise * np.eye(len(correlations)), lower=True)
        if not failed:
            return np.asarray(lapack.dtrtri(factor, lower=True)[0])
        noise *= 100  # Rounding has made the matrix indefinite.


def _regress(whitener: Floats, warped: Floats) -> tuple[Floats, float, float]:
    """The whitened residuals, and the maximum-likelihood mean and standard deviation."""
    ones, whitened = whitener.sum(axis=1), whitener @ warped
    mean = float(ones @ whitened / (ones @ ones))
    residuals = whitened - mean * ones
    return residuals, mean, max(float(np.sqrt(np.mean(residuals**2))), 1e-9)
