"""The distribution that CMA-ES adapts, and its update.

The equations' numbers are those of Hansen's "The CMA Evolution Strategy: A Tutorial" (2016).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from evoframe.arrays import Floats, Mask, Rng
from evoframe.lazy import kernels

MARGIN = 0.05
"""Within this of a bound, `fold` is a parabola, so an optimum on the bound is a smooth one."""
OVERSHOOT = 1e-12
"""The parabola dips this far past the bound, so that the bound itself can be hit.

That leaves a flat stretch, which hides an optimum that is about as near to the bound.
"""


@dataclass(frozen=True)
class Rates:
    """The weights of the ranks and the learning rates, under the tutorial's names."""

    weights: Floats
    """Those of the better half add up to 1. The others are negative."""
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float

    @cached_property
    def total_weight(self) -> float:
        return float(self.weights.sum())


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
    return Rates(weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu)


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
    """How far each coordinate is stretched beyond what it has learnt. See `with_margin`."""

    @classmethod
    def around(cls, mean: Floats, sigma: float, size: int, diagonal: bool) -> "Gaussian":
        shape = np.ones(len(mean)) if diagonal else np.eye(len(mean))
        return cls(size, mean, sigma, shape, np.zeros(len(mean)), np.zeros(len(mean)))

    def draw(self, count: int, rng: Rng) -> Floats:
        """Standard normal steps, for `points_at`."""
        steps = rng.standard_normal((count, len(self.mean)))
        if self.shape.ndim == 2:  # At right angles, they cover more ground.
            kernels.orthogonalise(steps)
        return steps

    def points_at(self, steps: Floats) -> Floats:
        """The points that lie these many standard deviations along each axis from the mean."""
        lengths, directions = self.axes
        moves = steps * lengths
        moves = moves if directions is None else moves @ directions.T
        return self.mean + self.sigma * self.scales * moves

    def moves_to(self, points: Floats) -> Floats:
        """From the mean to the points, in the units of the shape."""
        return (points - self.mean) / (self.sigma * self.scales)

    def steps_to(self, points: Floats) -> Floats:
        """The inverse of `points_at`."""
        return self._steps_of(self.moves_to(points))

    def _steps_of(self, moves: Floats) -> Floats:
        lengths, directions = self.axes
        return (moves if directions is None else moves @ directions) / lengths

    def remoteness(self, points: Floats) -> Floats:
        """Each point's Mahalanobis distance, as a share of the most that is likely for a sample.

        The limit is the one by which Hansen clips points that are injected into CMA-ES.
        """
        n = len(self.mean)
        distances: Floats = np.linalg.norm(self.steps_to(points), axis=1)
        return distances / (math.sqrt(n) + 2 * n / (n + 2))

    def clipped(self, points: Floats) -> Floats:
        """The points, with those that it could hardly have drawn itself pulled in."""
        return self.mean + (points - self.mean) / np.maximum(self.remoteness(points), 1)[:, None]

    def told(self, ranked: Floats) -> "Gaussian":
        """The distribution after it has seen these points, best first."""
        n, parents, diagonal = len(self.mean), len(ranked) // 2, self.shape.ndim == 1
        r, (_, directions) = rates_for(n, len(ranked), diagonal), self.axes
        moves = self.moves_to(ranked)
        steps = self._steps_of(moves)
        move, step = r.weights[:parents] @ moves[:parents], r.weights[:parents] @ steps[:parents]

        whitened = step if directions is None else directions @ step
        sigma_path = cumulated(self.sigma_path, whitened, r.c_sigma, r.mu_eff)  # (43)
        excess = math.sqrt(sigma_path @ sigma_path / n) / (1 - 1 / (4 * n) + 1 / (21 * n**2))
        sigma = self.sigma * math.exp(min(r.c_sigma / r.d_sigma * (excess - 1), 1))  # (44)

        # While sigma is far too small, the shape's path waits for it.
        warmed_up = math.sqrt(1 - (1 - r.c_sigma) ** (2 * (self.age + 1)))
        waits = excess / warmed_up >= 1.4 + 2 / (n + 1)
        path = cumulated(self.shape_path, move * (not waits), r.c_c, r.mu_eff)  # (45)
        weights = r.weights.copy()
        weights[parents:] *= n / (np.square(steps[parents:]).sum(axis=1) + 1e-8)  # (46)
        kept = 1 - r.c_1 * (1 - waits * r.c_c * (2 - r.c_c)) - r.c_mu * r.total_weight
        if diagonal:
            shape = kept * self.shape + r.c_1 * path**2 + r.c_mu * weights @ moves**2
            shape = np.maximum(shape, self.shape / 4)
        else:
            shape = kept * self.shape + r.c_1 * path[:, None] * path
            shape += (r.c_mu * weights * moves.T) @ moves  # (47)
        mean = self.mean + self.sigma * self.scales * move  # (42)
        return Gaussian(self.size, mean, sigma, shape, sigma_path, path, self.age + 1, self.scales)

    def narrowed(self, widest: float) -> "Gaussian":
        """With no longer a median axis. Beyond it, the mirrored bounds make ranks look random."""
        most = widest / float(np.median(self.axes[0]))
        return self if self.sigma <= most else replace(self, sigma=most)

    def given(self, known: Mask, size: int) -> "Gaussian":
        """A new one for the other coordinates, when these are known to be at their means."""
        lengths, directions = self.axes
        if directions is None:
            shape = self.shape[~known]
        else:
            whitening = directions[~known] / lengths
            inverse = np.linalg.inv(np.linalg.qr(whitening.T)[1])
            shape = inverse @ inverse.T
        mean = self.mean[~known]
        return Gaussian(size, mean, self.sigma, shape, np.zeros(len(mean)), np.zeros(len(mean)))

    @cached_property
    def axes(self) -> tuple[Floats, Floats | None]:
        """The lengths of the axes, and their directions unless they are the coordinates'."""
        diagonal = self.shape.ndim == 1
        variances, directions = (self.shape, None) if diagonal else np.linalg.eigh(self.shape)
        return np.sqrt(np.maximum(variances, variances.max() * 1e-16)), directions

    @cached_property
    def reach(self) -> float:
        """The standard deviation along the longest axis."""
        return float(self.sigma * self.axes[0].max())

    @property
    def is_spent(self) -> bool:
        """Whether it is too small, too large or too thin to go on in floating point."""
        lengths = self.axes[0]
        return not 1e-15 < self.reach < 1e3 or bool(lengths.min() < 1e-7 * lengths.max())


def cumulated(path: Floats, move: Floats, rate: float, mu_eff: float) -> Floats:
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * mu_eff) * move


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
