"""The distribution that CMA-ES adapts, and its update.

The equations' numbers are those of Hansen's "The CMA Evolution Strategy: A Tutorial" (2016).
A Cholesky factor stands in for its symmetric square root, which would take an eigendecomposition
(Krause, Arbonès and Igel, 2016).
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Mask, Rng
from evoframe.core.frozen import read_only, replace
from evoframe.lazy import kernels

MARGIN = 0.05
"""Within this of a bound, `fold` is a parabola, so an optimum on the bound is a smooth one."""
OVERSHOOT = 1e-12
"""The parabola dips this far past the bound, so that the bound itself can be hit.

That leaves a flat stretch, which hides an optimum that is about as near to the bound.
"""


class Rates(NamedTuple):
    """The weights of the ranks and the learning rates, under the tutorial's names."""

    weights: Floats
    """Those of the better half add up to 1. The others are negative."""
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float


class Factor(NamedTuple):
    """The square root of a covariance matrix, by which steps become moves."""

    of: Floats
    lower: Floats
    """The Cholesky factor, or one row of standard deviations for a diagonal matrix."""
    thinnest: float
    widest: float


def _factor(shape: Floats) -> Factor:
    if shape.ndim == 2:
        lower = shape.copy()
        return Factor(shape, lower, *kernels.factorise(lower))
    lower = _deviations(shape)
    return Factor(shape, lower[None], float(lower.min()), float(lower.max()))


def _deviations(variances: Floats) -> Floats:
    """Their square roots, with the floor that `factorise` has."""
    floor = float(variances.max()) * kernels.MIN_VARIANCE
    deviations: Floats = np.sqrt(np.maximum(variances, floor))
    return deviations


@lru_cache(maxsize=32)
def _ones(length: int) -> Floats:
    return read_only(np.ones(length))


@lru_cache(maxsize=32)
def rates_for(n: int, size: int, diagonal: bool) -> Rates:
    raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))  # (49)
    good, bad = raw[: size // 2], raw[size // 2 :]
    mu_eff, mu_eff_bad = (float(part.sum() ** 2 / (part @ part)) for part in (good, bad))
    c_sigma = (mu_eff + 2) / (n + mu_eff + 5)  # (55)
    d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # (56)
    haste = (n + 2) / 3 if diagonal else 1  # Ros and Hansen: there is less to learn
    c_1 = haste * 2 / ((n + 1.3) ** 2 + mu_eff)  # (57)
    c_mu = min(1 - c_1 - 1e-8, haste * 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
    # (50) to (52). The last keeps a matrix positive definite; `told` sees to a diagonal.
    definite = (1 - c_1 - c_mu) / (c_mu if diagonal else n * c_mu)
    negative = min(1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), definite)
    weights = np.concatenate((good / good.sum(), -negative * bad / bad.sum()))  # (53)
    return Rates(weights, mu_eff, c_sigma, float(d_sigma), c_c, c_1, c_mu)


@dataclass(frozen=True)
class Gaussian:
    size: int
    """How many points a generation has."""
    mean: Floats
    sigma: float
    shape: Floats
    """The covariance matrix, or only its diagonal."""
    sigma_path: Floats
    shape_path: Floats
    age: int = 0
    scales: Floats | float = 1.0
    """Each coordinate's extra stretch, which keeps integers from freezing. See `with_margin`."""

    @classmethod
    def around(cls, mean: Floats, sigma: float, size: int, diagonal: bool) -> "Gaussian":
        shape = np.ones(len(mean)) if diagonal else np.eye(len(mean))
        return cls(size, mean, sigma, shape, np.zeros(len(mean)), np.zeros(len(mean)))

    def draw(self, count: int, rng: Rng) -> Floats:
        """Standard normal steps, for `points_at`."""
        steps = rng.standard_normal((count, len(self.mean)))
        if self.shape.ndim == 2:  # Orthogonal steps explore better.
            kernels.orthogonalise(steps)
        return steps

    def points_at(self, steps: Floats) -> Floats:
        """The points that these standard normal steps lead to from the mean."""
        points, mean = steps.copy(), read_only(self.mean)
        kernels.colour(self.factor.lower, mean, self.sigma, self._scale_of_each, points)
        return points

    def moves_to(self, points: Floats) -> Floats:
        """From the mean to the points, in the units of the covariance matrix."""
        return (points - self.mean) / (self.sigma * self.scales)

    def steps_to(self, points: Floats) -> Floats:
        """The inverse of `points_at`."""
        return self._whitened(self.moves_to(points))

    def _whitened(self, moves: Floats) -> Floats:
        columns = np.empty(moves.shape[::-1])
        kernels.whiten(self.factor.lower, np.ascontiguousarray(moves), columns)
        return columns.T

    @property
    def _scale_of_each(self) -> Floats:
        scales = self.scales
        return read_only(scales) if isinstance(scales, np.ndarray) else _ones(len(self.mean))

    def remoteness(self, points: Floats) -> Floats:
        """Each point's Mahalanobis distance, as a share of the most that is likely for a sample.

        The limit is the one by which Hansen clips points that are injected into CMA-ES.
        """
        n = len(self.mean)
        distances: Floats = np.linalg.norm(self.steps_to(points), axis=1)
        return distances / (math.sqrt(n) + 2 * n / (n + 2))

    def clipped(self, points: Floats) -> Floats:
        """The points, with any that are too unlikely as samples pulled towards the mean."""
        return self.mean + (points - self.mean) / np.maximum(self.remoteness(points), 1)[:, None]

    def told(self, ranked: Floats) -> "Gaussian":
        """The distribution after it has seen these points, best first."""
        mean, shape = self.mean.copy(), self.shape.copy()
        sigma_path, shape_path = self.sigma_path.copy(), self.shape_path.copy()
        rates = rates_for(len(mean), len(ranked), shape.ndim == 1)
        sigma = kernels.adapt(
            np.ascontiguousarray(ranked),
            rates.weights,
            rates[1:],
            self.age,
            self.factor.lower,
            self.sigma,
            self._scale_of_each,
            mean,
            sigma_path,
            shape_path,
            shape if shape.ndim == 2 else shape[None],
        )
        return replace(
            self,
            mean=mean,
            sigma=sigma,
            shape=shape,
            sigma_path=sigma_path,
            shape_path=shape_path,
            age=self.age + 1,
        )

    def narrowed(self, widest: float) -> "Gaussian":
        """With a median axis no longer than this. Beyond it, mirroring makes ranks look random."""
        if math.sqrt(2) * self.reach <= widest:  # The median variance is below twice the mean.
            return self
        return replace(self, sigma=min(self.sigma, widest / self.median_axis))

    def given(self, known: Mask, size: int) -> "Gaussian":
        """A new one for the other coordinates, when these are known to be at their means."""
        if self.shape.ndim == 1:
            shape = self.shape[~known]
        else:
            whitening = self._whitened(np.eye(len(known))[~known])
            inverse = np.linalg.inv(np.linalg.qr(whitening.T)[1])
            shape = inverse @ inverse.T
        mean = self.mean[~known]
        return Gaussian(size, mean, self.sigma, shape, np.zeros(len(mean)), np.zeros(len(mean)))

    @property
    def factor(self) -> Factor:
        """Kept for as long as the matrix is the same one, in copies too."""
        factor: Factor | None = self.__dict__.get("_factor")
        if factor is None or factor.of is not self.shape:
            factor = self.__dict__["_factor"] = _factor(self.shape)
        return factor

    @property
    def median_axis(self) -> float:
        """The median length of the covariance matrix's principal axes."""
        variances = self.shape if self.shape.ndim == 1 else np.linalg.eigvalsh(self.shape)
        return float(np.median(_deviations(variances)))

    @property
    def reach(self) -> float:
        """The greatest standard deviation of a coordinate."""
        return self.sigma * self.factor.widest

    @property
    def is_spent(self) -> bool:
        """Whether it is too small, too large or too ill-conditioned for floating point."""
        _, _, thinnest, widest = self.factor
        return not 1e-15 < self.sigma * widest < 1e3 or thinnest < 1e-7 * widest


def usual_size(length: int) -> int:
    return 4 + int(3 * math.log(max(length, 2)))


def mirrored(points: Floats) -> Floats:
    """Any numbers, mirrored into the range from 0 to 1 with its margins."""
    span = 1 + 2 * MARGIN
    inside = span - np.abs((points + MARGIN) % (2 * span) - span) - MARGIN
    # Untouched where it can be, since the sums above round.
    return np.where(np.abs(points - 0.5) < 0.5, points, inside)


def fold(points: Floats) -> Floats:
    """Any numbers, mirrored and bent into the range from 0 to 1."""
    places = np.array(points, np.float64, order="C")
    kernels.fold_into_range(places.reshape(-1), MARGIN, OVERSHOOT)
    return places


def unfold(places: Floats) -> Floats:
    """Points that `fold` takes to these places."""
    places = (places + OVERSHOOT) / (1 + 2 * OVERSHOOT)
    depth = np.sqrt(4 * MARGIN * np.clip(np.minimum(places, 1 - places), 0, 1)) - MARGIN
    return np.where(depth < MARGIN, np.where(places < 0.5, depth, 1 - depth), places)
