"""Orderings."""

import math
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from evoframe.arrays import Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, whole_rows
from evoframe.lazy import kernels
from evoframe.operators import Crossovers, Operators, ring_order, ring_positions

MOVES = 12
"""Four kinds of mutation, each with three ways to choose its second position."""


class Permutation(Encoding):
    """The numbers 0 to `n` − 1 in some order. A candidate is an array of them.

    Parameters
    ----------
    n : int
        The number of items to order.

    Examples
    --------
    >>> ef.maximize(lambda order: order @ [1, 3, 2], ef.Permutation(3), seed=1).best
    array([0, 2, 1])
    """

    n: PositiveInt = Field(description="The number of items to order")

    def __init__(self, n: int, **fields: Any) -> None:
        Config.__init__(self, n=n, **fields)

    @property
    def length(self) -> int:
        return self.n

    @property
    def count(self) -> float:
        return math.factorial(self.n) if self.n < 20 else math.inf

    @property
    def neighbours(self) -> int:
        return self.n**2 // 2

    @property
    def mutation_rates(self) -> tuple[float, float]:
        return 0.5 / self.n, min(3 / self.n, 1)

    def sample(self, count: int, rng: Rng) -> Genomes:
        return rng.permuted(np.tile(np.arange(self.n, dtype=np.int32), (count, 1)), axis=1)

    def is_valid(self, genomes: Genomes) -> Mask:
        return whole_rows(np.sort(genomes, axis=1) == np.arange(self.n))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        # Not through `move`: in a subclass with its own `is_valid`, that calls `change`.
        moves = (rng.random(len(rows)) * MOVES).astype(np.int64)
        kernels.rearrange(genomes, rows, genes, moves, kernels.seed_from(rng))

    @property
    def moves(self) -> int:
        return MOVES

    def move(self, genomes: Genomes, rows: Ints, genes: Ints, moves: Ints, rng: Rng) -> None:
        """Reverse, insert, swap or move a block. `kernels.rearrange` explains the numbering."""
        kernels.rearrange(genomes, rows, genes, moves, kernels.seed_from(rng))

    def operators(self) -> Operators:
        return {"mate": Crossovers((ring_order, ring_positions))}
