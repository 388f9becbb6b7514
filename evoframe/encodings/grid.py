"""Evenly spaced values: those of `Integers`, and of `Reals` with a step."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints, Rng
from evoframe.core.encoding import power

ROUNDING = 1e-6
"""A real number within this share of a step from a value is taken for it."""
MOST_NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Grid:
    """For each gene, `low` and every `step` from there up to `high`. A tick counts the steps."""

    log: bool
    low: Array
    step: Array
    last: Ints
    """The highest tick."""
    high: Array
    scale: Floats
    """The power of ten that makes real values whole, or 0 if there is none."""

    @classmethod
    def between(cls, low: Array, high: Array, step: Array, log: bool) -> "Grid":
        if low.dtype.kind == "i":
            return cls(log, low, step, (high - low) // step, high, np.zeros(len(low)))
        last = np.floor((high - low) / step + ROUNDING).astype(np.int64)
        digits = np.maximum(_decimals(low), _decimals(step))
        scale = 10.0 ** digits.clip(0, 22)  # the largest that is an exact float
        is_exact = (digits <= 22) & (np.maximum(-low, high) < 2**50 / scale)
        return cls(log, low, step, last, high, np.where(is_exact, scale, 0))

    @property
    def count(self) -> float:
        ticks, genes = (each.tolist() for each in np.unique(self.last, return_counts=True))
        return math.prod(power(last + 1.0, n) for last, n in zip(ticks, genes, strict=True))

    @property
    def neighbours(self) -> int:
        return max(int(self.last.clip(max=MOST_NEIGHBOURS).sum()), 1)

    def nearest(self, numbers: Array) -> Genomes:
        return self._values(self._ticks(numbers))

    def sample(self, count: int, rng: Rng) -> Genomes:
        if self.log:
            return self.from_unit(rng.random((count, len(self.low))))
        return self._values(rng.integers(self.last, size=(count, len(self.low)), endpoint=True))

    def to_unit(self, genomes: Genomes) -> Floats:
        """The middle of each value's stretch. With `log`, larger values have shorter ones."""
        return self._places(self._ticks(genomes))

    def from_unit(self, places: Floats) -> Genomes:
        return self._values(self._ticks_at(places))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """A step of any order of magnitude, turned back by a bound that the gene already is at."""
        columns: tuple[Array, ...] = self.low, self.step, self.last, self.high, self.scale
        struck = Grid(self.log, *(column[genes] for column in columns))
        genomes[rows, genes] = struck._values(struck._moved(genomes[rows, genes], rng))

    def _moved(self, values: Array, rng: Rng) -> Ints:
        ticks, last = self._ticks(values), self.last
        sizes = (last + 1.0) ** rng.random(len(ticks))
        down = (ticks == last) | (rng.random(len(ticks)) < 0.5) & (ticks > 0)
        room = np.where(down, ticks, last - ticks)
        if self.log:
            here, shares = self._places(ticks), 1 / np.sqrt(sizes)
            there = here + shares * np.where(down, -here, 1 - here)
            sizes = np.abs(self._ticks_at(there) - ticks).clip(1)
        steps = np.minimum((sizes.astype(np.int64) - 1) % np.maximum(room, 1) + 1, room)
        return np.where(down, ticks - steps, ticks + steps)

    def _ticks(self, numbers: Array) -> Ints:
        within = np.fmin(np.fmax(numbers, self.low), self.high)
        if self._is_whole:  # Floats cannot hold every difference of two bounds.
            within = np.rint(within) if within.dtype.kind == "f" else within
            ticks = (within.astype(np.int64) - self.low + self.step // 2) // self.step
        else:
            ticks = np.rint((within - self.low) / self.step).astype(np.int64)
        highest: Ints = np.minimum(ticks, self.last)
        return highest

    def _values(self, ticks: Ints) -> Genomes:
        values: Genomes = self.low + ticks * self.step
        if self._is_whole:
            return values
        scale = self.scale  # so that three steps of 0.1 are 0.3
        tidy = np.where(scale > 0, np.rint(values * scale) / scale.clip(1), values)
        return np.asarray(np.minimum(tidy, self.high) + 0.0)

    def _places(self, ticks: Ints) -> Floats:
        if not self.log:
            return (ticks + 0.5) / (self.last + 1)
        places: Floats = np.log1p((ticks + 0.5) * self.step / self.low) / self._log_span
        return places

    def _ticks_at(self, places: Floats) -> Ints:
        if self.log:
            ticks = np.expm1(places * self._log_span) * self.low / self.step
        else:
            ticks = places * (self.last + 1)
        highest: Ints = np.minimum(ticks.astype(np.int64), self.last)
        return highest

    @property
    def _is_whole(self) -> bool:
        return self.low.dtype.kind == "i"

    @property
    def _log_span(self) -> Floats:
        span: Floats = np.log1p((self.last + 1.0) * self.step / self.low)
        return span


def _decimals(numbers: Floats) -> Ints:
    distinct, places = np.unique(numbers, return_inverse=True)
    digits = [-int(Decimal(repr(number)).as_tuple().exponent) for number in distinct.tolist()]
    return np.array(digits)[places]
