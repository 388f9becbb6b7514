"""Strings of bits."""

from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from evoframe.arrays import Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, power, whole_rows
from evoframe.core.frozen import read_only
from evoframe.lazy import kernels

LARGE_BATCH = 50_000
"""For fewer bits than this, a worker need not load the kernels."""


class Bits(Encoding):
    """`n` bits. A candidate is an array of 0s and 1s.

    Parameters
    ----------
    n : int
        How many bits.

    Examples
    --------
    >>> ef.maximize(lambda bits: bits @ [3, -1, 2], ef.Bits(3), seed=1).best
    array([1, 0, 1])
    """

    n: PositiveInt = Field(description="How many bits")

    def __init__(self, n: int, **fields: Any) -> None:
        Config.__init__(self, n=n, **fields)

    @property
    def length(self) -> int:
        return self.n

    @property
    def discrete(self) -> bool:
        return True

    @property
    def count(self) -> float:
        return power(2, self.n)

    def sample(self, count: int, rng: Rng) -> Genomes:
        packed = rng.integers(256, size=(count, (self.n + 7) // 8), dtype=np.uint8)
        return np.unpackbits(packed, axis=1, count=self.n)

    def decode(self, genomes: Genomes) -> Any:
        if genomes.size < LARGE_BATCH or genomes.dtype != np.uint8:
            return super().decode(genomes)
        wide = np.empty(genomes.shape, np.int64)
        kernels.widen(read_only(genomes.reshape(-1)), wide.ravel())
        return wide

    def is_valid(self, genomes: Genomes) -> Mask:
        return whole_rows((genomes == 0) | (genomes == 1))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        kernels.flip(genomes, rows, genes)

    @property
    def moves(self) -> int:
        return 3

    def move(self, genomes: Genomes, rows: Ints, genes: Ints, moves: Ints, rng: Rng) -> None:
        """A flip, a swap of a 0 and a 1, or a flip of a run of adjacent bits."""
        kernels.relabel(genomes, rows, genes, moves, 2, kernels.seed_from(rng))
