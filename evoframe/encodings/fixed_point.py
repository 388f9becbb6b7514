"""Numbers of 32 bits: a sign, 3 integer bits and 28 fraction bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, whole_rows
from evoframe.encodings.bits import Bits
from evoframe.lazy import kernels

BITS = 32
STEPS_PER_UNIT = 2.0**28
LARGEST = 8 - 1 / STEPS_PER_UNIT
SIGN = np.uint32(1 << 31)


class FixedPoint(Encoding):
    """Multiples of 2⁻²⁸ between −8 and 8. A candidate is an array of floats.

    A gene is a whole number, so 3.99 can step to 4.01 though nearly all their bits differ. The
    classic algorithms search the same candidates bit by bit, through `as_bits`.

    Parameters
    ----------
    size : int
        How many numbers.
    start : float
        Random candidates lie within ± this. By default, anywhere in the range.

    Examples
    --------
    >>> ef.minimize(lambda x: ((x - 2) ** 2).sum(), ef.FixedPoint(2), seed=1).best.round(1)
    array([2., 2.])
    """

    size: PositiveInt = Field(description="How many numbers")
    start: float = Field(LARGEST, gt=0, le=8, description="Random candidates lie within ± this")

    def __init__(self, size: int, **fields: Any) -> None:
        Config.__init__(self, size=size, **fields)

    @property
    def length(self) -> int:
        return self.size

    @property
    def bits(self) -> int:
        return BITS * self.size

    @property
    def neighbours(self) -> int:
        return 10 * self.size

    @property
    def mutation_rates(self) -> tuple[float, float]:
        return 1 / self.size, 1.0

    def sample(self, count: int, rng: Rng) -> Genomes:
        return self.repair(rng.uniform(-self.start, self.start, (count, self.size)))

    def repair(self, genomes: Floats) -> Genomes:
        """The nearest numbers that 32 bits can hold. Adding 0.0 turns −0.0 into 0.0."""
        steps: Genomes = np.rint(np.multiply(genomes, STEPS_PER_UNIT, dtype=np.float64))
        steps.clip(1 - 2.0**31, 2.0**31 - 1, out=steps)
        steps *= 1 / STEPS_PER_UNIT
        steps += 0.0
        return steps

    def encode(self, candidates: Any) -> Genomes:
        values = np.array(candidates, np.float64)
        return np.where(np.abs(values) <= 8, self.repair(values), values)

    def is_valid(self, genomes: Genomes) -> Mask:
        return whole_rows(genomes == self.repair(genomes))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        high = np.full(self.size, LARGEST)
        values = kernels.step_numbers(genomes, rows, genes, -high, high, kernels.seed_from(rng))
        genomes[rows, genes] = self.repair(values)

    def to_unit(self, genomes: Genomes) -> Floats:
        return (genomes / LARGEST + 1) / 2

    def from_unit(self, places: Floats) -> Genomes:
        return self.repair((2 * places - 1) * LARGEST)

    def diversity(self, genomes: Genomes) -> float:
        return float(np.abs(genomes - genomes[0]).sum()) / (2 * LARGEST * genomes.size)

    def as_bits(self) -> Encoding:
        return FixedPointBits(n=self.bits, numbers=self)


class FixedPointBits(Bits):
    """Fixed-point numbers as bits: the sign first, and then the most significant bit."""

    numbers: FixedPoint = Field(description="What the bits spell")

    @property
    def discrete(self) -> bool:
        return False

    @property
    def mutation_rates(self) -> tuple[float, float]:
        # Most bits change a number too little to matter. Left free, the rate would sink until
        # it made only such harmless changes.
        return 8 / self.n, max(0.05, 8 / self.n)

    def sample(self, count: int, rng: Rng) -> Genomes:
        return _spell(self.numbers.sample(count, rng))

    def canonical(self, genomes: Genomes) -> Genomes:
        """Zero has no sign."""
        words = genomes.reshape(len(genomes), self.numbers.size, BITS).copy()
        words[..., 0] &= words[..., 1:].any(axis=2)
        return words.reshape(genomes.shape)

    def decode(self, genomes: Genomes) -> Any:
        return self.numbers.decode(_read(genomes))

    def candidates(self, genomes: Genomes) -> Sequence[Any]:
        return self.numbers.candidates(_read(genomes))

    def encode(self, candidates: Any) -> Genomes:
        return _spell(self.numbers.check(self.numbers.encode(candidates), "A candidate"))


def _spell(values: Floats) -> Genomes:
    words = (np.abs(values) * STEPS_PER_UNIT).astype(np.uint32) | SIGN * (values < 0)
    return np.unpackbits(words.astype(">u4").view(np.uint8), axis=1)


def _read(bits: Genomes) -> Floats:
    words = np.packbits(bits, axis=1).view(">u4")
    magnitudes = (words & ~SIGN) / STEPS_PER_UNIT
    values: Floats = np.where(words & SIGN, -magnitudes, magnitudes) + 0.0
    return values
