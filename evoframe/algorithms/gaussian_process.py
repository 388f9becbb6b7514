"""Gaussian process regression on the unit cube, after Rasmussen and Williams, chapters 2 and 5.

The kernel is Matérn 5/2, with a length scale for each gene. Two categories are either alike or a
fixed distance apart. The mean and the variance of the process take their likeliest values.
"""

from dataclasses import dataclass, replace

import numpy as np

from evoframe.arrays import Floats, Mask

CATEGORY_GAP = 0.5
"""The squared distance between two categories."""
LENGTH, LENGTH_SPREAD = 0.35, 1.0
"""The prior of a length scale: its median over the root of the dimension, and its log's spread."""
LENGTHS, NOISES = (0.01, 50.0), (1e-9, 10.0)
NOISE, NOISE_SPREAD = 1e-4, 4.0
"""The prior of the noise, as a share of the variance. It also takes up fine ripples."""
FIT_STEPS = 12
WARPS = (0.03, 0.1, 0.3, 1.0, 3.0, 100.0)
"""Where the warp may turn from linear to logarithmic, in units of the median value."""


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
        return -float(np.log(np.hypot(values - self.origin, self.unit)).sum())


@dataclass(frozen=True)
class GaussianProcess:
    """The posterior of the warped values."""

    places: Floats
    categorical: Mask
    settings: Floats
    """The logarithms of the length scales, and last that of the noise."""
    warp: Warp
    whitener: Floats
    """The inverse of the Cholesky factor of the points' correlations."""
    residuals: Floats
    """The warped values less the mean, whitened."""
    mean: float
    deviation: float

    @classmethod
    def of(
        cls, places: Floats, values: Floats, origin: float, categorical: Mask, settings: Floats
    ) -> "GaussianProcess":
        """The process with the likeliest warp around `origin` (Snelson and others, 2003)."""
        whitener = _whitener(_kernel(places, places, categorical, settings), settings)
        gaps = np.abs(values - origin)
        usual = max(float(np.median(gaps[gaps > 0])), 1e-100) if gaps.any() else 1.0
        fits = []
        for warp in (Warp(origin, usual * share) for share in WARPS):
            residuals, mean, deviation = _regress(whitener, warp(values))
            fit = cls(places, categorical, settings, warp, whitener, residuals, mean, deviation)
            fits.append((warp.log_slope(values) - len(values) * np.log(deviation), fit))
        return max(fits, key=lambda pair: pair[0])[1]

    def predict(self, places: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of the warped value, without the noise."""
        whitened = self._whitened(places)
        unexplained = (1 - np.einsum("ij,ij->i", whitened, whitened)).clip(1e-12)
        return self.mean + whitened @ self.residuals, self.deviation * np.sqrt(unexplained)

    def believing(self, places: Floats) -> "GaussianProcess":
        """As if these had been scored, exactly as predicted: the same mean, with less doubt."""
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


def usual_settings(dimension: int) -> Floats:
    return np.log([*[LENGTH * dimension**0.5] * dimension, NOISE])


def fitted_settings(places: Floats, warped: Floats, categorical: Mask, start: Floats) -> Floats:
    """A few steps from `start` towards the most probable settings."""
    from scipy.optimize import minimize

    dimension = places.shape[1]
    bounds = np.log([*[LENGTHS] * dimension, NOISES])
    options = {"maxfun": FIT_STEPS, "maxls": 5, "ftol": 1e-4}
    arguments = places, warped, categorical
    found = minimize(
        surprise, start, arguments, "L-BFGS-B", jac=True, bounds=bounds, options=options
    )
    return np.asarray(found.x)


def surprise(
    settings: Floats, places: Floats, warped: Floats, categorical: Mask
) -> tuple[float, Floats]:
    """The negative log posterior of the settings for each point, and its gradient."""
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
        by_gene[gene] = CATEGORY_GAP * by_square[places[:, gene, None] != places[:, gene]].sum()
    by_noise = by_entry.trace() * np.exp(settings[-1])
    gradient = np.append(by_gene * np.exp(-2 * settings[:-1]), by_noise)

    spreads = np.append(np.full(dimension, LENGTH_SPREAD), NOISE_SPREAD)
    offsets = (settings - usual_settings(dimension)) / spreads
    return (value + offsets @ offsets / 2) / count, (gradient + offsets / spreads) / count


def _kernel(these: Floats, those: Floats, categorical: Mask, settings: Floats) -> Floats:
    return _matern(_distances(these, those, categorical, settings))


def _distances(these: Floats, those: Floats, categorical: Mask, settings: Floats) -> Floats:
    """In length scales, times the root of 5."""
    from scipy.spatial.distance import cdist

    scales = 5**0.5 * np.exp(-settings[:-1])
    ordered = scales * ~categorical
    squares: Floats = cdist(these * ordered, those * ordered, "sqeuclidean")
    for gene in np.flatnonzero(categorical):
        squares += CATEGORY_GAP * scales[gene] ** 2 * (these[:, gene, None] != those[:, gene])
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
    """The whitened residuals, with the likeliest mean and standard deviation."""
    ones, whitened = whitener.sum(axis=1), whitener @ warped
    mean = float(ones @ whitened / (ones @ ones))
    residuals = whitened - mean * ones
    return residuals, mean, max(float(np.sqrt(np.mean(residuals**2))), 1e-9)
