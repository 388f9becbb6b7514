"""Parts of a whole."""

import math
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, Operators, as_rows, whole_rows
from evoframe.lazy import kernels

ROUNDING = 1e-12
"""How far the sum of a genome may be from 1."""
GIVEN_ROUNDING = 1e-5
"""Shares from the user whose sum is this near to 1 are scaled to it."""
NEGLIGIBLE = 1e-9
"""A search takes a smaller share for 0."""
ZERO, LARGEST = 0.003, 0.8
"""In `from_unit`, every place up to the first is a share of 0. `to_unit` goes up to the second."""


class Shares(Encoding):
    """`size` numbers of at least 0 that add up to 1. A share that is not wanted becomes exactly 0.

    A candidate is an array of floats.

    Parameters
    ----------
    size : int
        How many shares.

    Examples
    --------
    >>> ef.maximize(lambda shares: shares @ [0.02, 0.07, 0.04], ef.Shares(3), seed=1).best
    array([0., 1., 0.])
    """

    size: PositiveInt = Field(description="How many shares")

    def __init__(self, size: int, **fields: Any) -> None:
        Config.__init__(self, size=size, **fields)

    @property
    def length(self) -> int:
        return self.size

    @property
    def count(self) -> float:
        return 1 if self.size == 1 else math.inf

    @property
    def real_share(self) -> float:
        return float(type(self) is Shares)  # a subclass may have further rules

    @property
    def neighbours(self) -> int:
        return 10 * self.size

    @property
    def mutation_rates(self) -> tuple[float, float]:
        return 1 / self.size, 1.0

    def sample(self, count: int, rng: Rng) -> Genomes:
        return self.repair(rng.exponential(size=(count, self.size)))

    def is_valid(self, genomes: Genomes) -> Mask:
        return whole_rows((genomes >= 0) & (np.abs(genomes.sum(axis=1) - 1) <= ROUNDING)[:, None])

    def repair(self, genomes: Genomes) -> Genomes:
        """In proportion to what is above 0. If nothing is, the largest gene has it all."""
        amounts = np.where(genomes > NEGLIGIBLE * genomes.max(axis=1, keepdims=True), genomes, 0.0)
        empty = np.flatnonzero(~amounts.any(axis=1))
        amounts[empty, genomes[empty].argmax(axis=1)] = 1
        return _scaled(amounts)

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Step as a real number does, and scale the row back to a sum of 1."""
        low, high = np.zeros(self.size), np.ones(self.size)
        genomes[rows, genes] = kernels.step_numbers(
            genomes, rows, genes, low, high, kernels.seed_from(rng)
        )
        # A lone share has nothing to grow or shrink against.
        lone = rows[np.count_nonzero(genomes[rows], axis=1) <= 1]
        genomes[lone, rng.integers(self.size, size=len(lone))] += 1 - genomes[lone].sum(axis=1)
        genomes[rows] = self.repair(genomes[rows])

    def encode(self, candidates: Any) -> Genomes:
        shares = as_rows(candidates)
        if shares.ndim != 2 or shares.dtype.kind not in "iuf":
            return shares
        shares = shares.astype(np.float64) + 0.0
        sums = shares.sum(axis=1)
        if (is_off := ~(np.abs(sums - 1) <= GIVEN_ROUNDING)).any():
            raise ValueError(f"shares must add up to 1, not to {sums[is_off][0]:.6g}.")
        return _scaled(shares)

    def to_unit(self, genomes: Genomes) -> Floats:
        places: Floats = ZERO + (LARGEST - ZERO) * genomes / genomes.max(axis=1, keepdims=True)
        return places

    def from_unit(self, places: Floats) -> Genomes:
        return self.repair(places - ZERO)

    def diversity(self, genomes: Genomes) -> float:
        return float(np.abs(genomes - genomes[0]).sum()) / (2 * len(genomes))

    def operators(self) -> Operators:
        return {"mate": _blend}


def _scaled(amounts: Floats) -> Floats:
    """Rows that add up to 1 stay as they are, so that a copy is still known for one."""
    sums = amounts.sum(axis=1, keepdims=True)
    return np.where(np.abs(sums - 1) <= 4 * np.finfo(float).eps, amounts, amounts / sums)


def _blend(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Shares, rng: Rng
) -> Genomes:
    """Children on the line through their parents. Beyond those, a share may fall to 0."""
    parents = np.concatenate((mothers, fathers))
    steps = np.tile(rng.random(len(rates)) < rates, 2) * rng.uniform(-1, 0.5, len(parents))
    moves = steps[:, None] * (np.concatenate((fathers, mothers)) - parents)
    return np.where(moves.any(axis=1, keepdims=True), encoding.repair(parents + moves), parents)
