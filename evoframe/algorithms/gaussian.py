"""The distribution that CMA-ES adapts, as data. The package cmaes does the adapting."""

import math
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Rng

MARGIN = 0.05
"""Within this of a bound, `fold` is a parabola, so an optimum on the bound is a smooth one."""
OVERSHOOT = 1e-7
"""The parabola dips this far past the bound, so that the bound itself can be hit."""
# cmaes has no public way to save its state but pickle. A test holds these names to its own run.
FIELDS = {
    "mean": "_mean",
    "sigma": "_sigma",
    "shape": "_C",
    "sigma_path": "_p_sigma",
    "shape_path": "_pc",
    "age": "_g",
}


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

    @classmethod
    def around(cls, mean: Floats, sigma: float, size: int, diagonal: bool) -> "Gaussian":
        shape = np.ones(len(mean)) if diagonal else np.eye(len(mean))
        return cls(size, mean, sigma, shape, np.zeros(len(mean)), np.zeros(len(mean)))

    def sample(self, rng: Rng) -> Floats:
        return self.points_at(self.draw(self.size, rng))

    def draw(self, count: int, rng: Rng) -> Floats:
        """Standard normal steps, for `points_at`."""
        steps = rng.standard_normal((count, len(self.mean)))
        if self.shape.ndim == 2:
            _square_up(steps)
        return steps

    def points_at(self, steps: Floats) -> Floats:
        """The points that lie these many standard deviations along each axis from the mean."""
        lengths, directions = self.axes
        moves = steps * lengths
        return self.mean + self.sigma * (moves if directions is None else moves @ directions.T)

    def steps_to(self, points: Floats) -> Floats:
        """The inverse of `points_at`."""
        lengths, directions = self.axes
        moves = (points - self.mean) / self.sigma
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
        strategy = _twin(_strategy(len(self.mean), len(ranked), self.shape.ndim == 1))
        vars(strategy).update({name: copy(getattr(self, own)) for own, name in FIELDS.items()})
        strategy._D, strategy._B = self.axes
        strategy.tell([(point, rank) for rank, point in enumerate(ranked)])
        return Gaussian(self.size, **{own: vars(strategy)[name] for own, name in FIELDS.items()})

    @cached_property
    def axes(self) -> tuple[Floats, Floats | None]:
        """The lengths of the axes, and their directions unless they are the coordinates'."""
        diagonal = self.shape.ndim == 1
        variances, directions = (self.shape, None) if diagonal else np.linalg.eigh(self.shape)
        return np.sqrt(np.maximum(variances, variances.max() * 1e-16)), directions

    @property
    def reach(self) -> float:
        """The standard deviation along the longest axis."""
        return float(self.sigma * self.axes[0].max())

    @property
    def is_spent(self) -> bool:
        """Whether it is too small, too large or too thin to go on in floating point."""
        lengths = self.axes[0]
        return not 1e-15 < self.reach < 1e3 or bool(lengths.min() < 1e-7 * lengths.max())


def _square_up(steps: Floats) -> None:
    """Turn the steps to right angles, as many at a time as can be. They then cover more ground."""
    for first in range(0, len(steps), steps.shape[1]):
        block = steps[first : first + steps.shape[1]]
        directions, triangle = np.linalg.qr(block.T)
        block[:] = (directions * np.copysign(np.linalg.norm(block, axis=1), triangle.diagonal())).T


@lru_cache(maxsize=8)
def _strategy(length: int, size: int, diagonal: bool) -> Any:
    """A strategy with the weights and learning rates for these sizes."""
    import cmaes

    kind = cmaes.SepCMA if diagonal else cmaes.CMA
    return kind(np.zeros(length), 1.0, population_size=size, seed=0)


def _twin(strategy: Any) -> Any:
    """A shallow copy. `copy` would go through the strategy's slow pickling."""
    twin = object.__new__(type(strategy))
    vars(twin).update(vars(strategy))
    return twin


def usual_size(length: int) -> int:
    return 4 + int(3 * math.log(max(length, 2)))


def fold(points: Floats) -> Floats:
    """Any numbers, mirrored into the range from 0 to 1."""
    span = 1 + 2 * MARGIN
    inside = span - np.abs((points + MARGIN) % (2 * span) - span) - MARGIN
    # Untouched where it can be, since the sums above round.
    inside = np.where(np.abs(points - 0.5) < 0.5, points, inside)
    low, high = (inside + MARGIN) ** 2, (1 + MARGIN - inside) ** 2
    bent = np.where(inside < 0.5, low / (4 * MARGIN), 1 - high / (4 * MARGIN))
    places = np.where(np.abs(inside - 0.5) > 0.5 - MARGIN, bent, inside)
    return np.clip(places + 2 * OVERSHOOT * (places - 0.5), 0, 1)


def unfold(places: Floats) -> Floats:
    """Points that `fold` takes to these places."""
    places = (places + OVERSHOOT) / (1 + 2 * OVERSHOOT)
    depth = np.sqrt(4 * MARGIN * np.clip(np.minimum(places, 1 - places), 0, 1)) - MARGIN
    return np.where(depth < MARGIN, np.where(places < 0.5, depth, 1 - depth), places)
