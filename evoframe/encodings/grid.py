"""Evenly spaced values: those of `Integers`, and of `Reals` with a step."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints, Rng
from evoframe.core.encoding import power

ROUNDING = 1e-6
"""A real number within this fraction of a step from a grid value counts as that value."""
MAX_NEIGHBOURS = 10
"""No gene adds more than this to the size of the neighbourhood."""


@dataclass(frozen=True, eq=False)
class Grid:
    """For each gene, the values `low + index * step` up to `high`."""

    log: bool
    low: Array
    step: Array
    last: Ints
    """The largest index."""
    high: Array
    scale: Floats
    """The power of ten that turns real grid values into integers, or 0 if there is none."""

    @classmethod
    def between(cls, low: Array, high: Array, step: Array, log: bool) -> "Grid":
        if low.dtype.kind == "i":
            return cls(log, low, step, (high - low) // step, high, np.zeros(len(low)))
        last = np.floor((high - low) / step + ROUNDING).astype(np.int64)
        digits = np.maximum(_decimals(low), _decimals(step))
        scale = 10.0 ** digits.clip(0, 22)  # 1e22 is the largest exact power of ten
        is_exact = (digits <= 22) & (np.maximum(-low, high) < 2**50 / scale)
        return cls(log, low, step, last, high, np.where(is_exact, scale, 0))

    @property
    def count(self) -> float:
        lasts, genes = (each.tolist() for each in np.unique(self.last, return_counts=True))
        return math.prod(power(last + 1.0, n) for last, n in zip(lasts, genes, strict=True))

    @property
    def neighbours(self) -> int:
        return max(int(self.last.clip(max=MAX_NEIGHBOURS).sum()), 1)

    def nearest(self, numbers: Array) -> Genomes:
        return self._values(self._indices(numbers))

    def sample(self, count: int, rng: Rng) -> Genomes:
        if self.log:
            return self.from_unit(rng.random((count, len(self.low))))
        return self._values(rng.integers(self.last, size=(count, len(self.low)), endpoint=True))

    def to_unit(self, genomes: Genomes) -> Floats:
        """The midpoint of each value's interval in [0, 1]. With `log`, the intervals shrink."""
        return self._to_unit(self._indices(genomes))

    def from_unit(self, places: Floats) -> Genomes:
        return self._values(self._indices_at(places))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Move each gene by a log-uniform number of steps. A gene at a bound moves inwards."""
        columns: tuple[Array, ...] = self.low, self.step, self.last, self.high, self.scale
        selected = Grid(self.log, *(column[genes] for column in columns))
        indices = selected._mutated_indices(genomes[rows, genes], rng)
        genomes[rows, genes] = selected._values(indices)

    def _mutated_indices(self, values: Array, rng: Rng) -> Ints:
        indices, last = self._indices(values), self.last
        sizes = (last + 1.0) ** rng.random(len(indices))
        down = (indices == last) | (rng.random(len(indices)) < 0.5) & (indices > 0)
        room = np.where(down, indices, last - indices)
        if self.log:
            here, fractions = self._to_unit(indices), 1 / np.sqrt(sizes)
            there = here + fractions * np.where(down, -here, 1 - here)
            sizes = np.abs(self._indices_at(there) - indices).clip(1)
        steps = np.minimum((sizes.astype(np.int64) - 1) % np.maximum(room, 1) + 1, room)
        return np.where(down, indices - steps, indices + steps)

    def _indices(self, numbers: Array) -> Ints:
        within = np.fmin(np.fmax(numbers, self.low), self.high)
        if self._is_integer:  # A float cannot hold every large integer exactly.
            within = np.rint(within) if within.dtype.kind == "f" else within
            indices = (within.astype(np.int64) - self.low + self.step // 2) // self.step
        else:
            indices = np.rint((within - self.low) / self.step).astype(np.int64)
        clipped: Ints = np.minimum(indices, self.last)
        return clipped

    def _values(self, indices: Ints) -> Genomes:
        values: Genomes = self.low + indices * self.step
        if self._is_integer:
            return values
        scale = self.scale  # so that three steps of 0.1 are 0.3
        rounded = np.where(scale > 0, np.rint(values * scale) / scale.clip(1), values)
        return np.asarray(np.minimum(rounded, self.high) + 0.0)

    def _to_unit(self, indices: Ints) -> Floats:
        if not self.log:
            return (indices + 0.5) / (self.last + 1)
        places: Floats = np.log1p((indices + 0.5) * self.step / self.low) / self._log_span
        return places

    def _indices_at(self, places: Floats) -> Ints:
        if self.log:
            indices = np.expm1(places * self._log_span) * self.low / self.step
        else:
            indices = places * (self.last + 1)
        clipped: Ints = np.minimum(indices.astype(np.int64), self.last)
        return clipped

    @property
    def _is_integer(self) -> bool:
        return self.low.dtype.kind == "i"

    @property
    def _log_span(self) -> Floats:
        span: Floats = np.log1p((self.last + 1.0) * self.step / self.low)
        return span


def _decimals(numbers: Floats) -> Ints:
    """The number of decimal places in each number's shortest repr."""
    distinct, inverse = np.unique(numbers, return_inverse=True)
    digits = [-int(Decimal(repr(number)).as_tuple().exponent) for number in distinct.tolist()]
    return np.array(digits)[inverse]
