"""Proportions that add up to 1: the points of a simplex."""

import math
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, Operators, as_rows, whole_rows
from evoframe.lazy import kernels

SUM_TOLERANCE = 1e-12
"""How far the sum of a genome may be from 1."""
INPUT_TOLERANCE = 1e-5
"""Shares from the user are rescaled if their sum is this close to 1, and rejected otherwise."""
NEGLIGIBLE = 1e-9
"""A share below this fraction of the largest one is set to 0."""
UNIT_LOW, UNIT_HIGH = 0.003, 0.8
"""`from_unit` maps coordinates up to the first to 0. `to_unit` gives coordinates up to the
second."""


class Shares(Encoding):
    """`size` non-negative numbers that add up to 1, such as the weights of a portfolio.

    A candidate is an array of floats. A share whose optimum is 0 becomes exactly 0.

    Parameters
    ----------
    size : int
        The number of shares.

    Examples
    --------
    >>> ef.maximize(lambda shares: shares @ [0.02, 0.07, 0.04], ef.Shares(3), seed=1).best
    array([0., 1., 0.])
    """

    size: PositiveInt = Field(description="The number of shares")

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
        return float(type(self) is Shares)  # a subclass may have further constraints

    @property
    def neighbours(self) -> int:
        return 10 * self.size

    @property
    def mutation_rates(self) -> tuple[float, float]:
        return 1 / self.size, 1.0

    def sample(self, count: int, rng: Rng) -> Genomes:
        return self.repair(rng.exponential(size=(count, self.size)))

    def is_valid(self, genomes: Genomes) -> Mask:
        adds_up = np.abs(genomes.sum(axis=1) - 1) <= SUM_TOLERANCE
        return whole_rows((genomes >= 0) & adds_up[:, None])

    def repair(self, genomes: Genomes) -> Genomes:
        """Set negative genes to 0 and normalise. If none is positive, the largest becomes 1."""
        amounts = np.where(genomes > NEGLIGIBLE * genomes.max(axis=1, keepdims=True), genomes, 0.0)
        empty = np.flatnonzero(~amounts.any(axis=1))
        amounts[empty, genomes[empty].argmax(axis=1)] = 1
        return _normalised(amounts)

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Mutate each gene as `Reals` does, and rescale its row to add up to 1."""
        low, high = np.zeros(self.size), np.ones(self.size)
        genomes[rows, genes] = kernels.step_numbers(
            genomes, rows, genes, low, high, kernels.seed_from(rng)
        )
        # Rescaling would undo the change of a single non-zero share, so give the rest to another.
        lone = rows[np.count_nonzero(genomes[rows], axis=1) <= 1]
        genomes[lone, rng.integers(self.size, size=len(lone))] += 1 - genomes[lone].sum(axis=1)
        genomes[rows] = self.repair(genomes[rows])

    def encode(self, candidates: Any) -> Genomes:
        shares = as_rows(candidates)
        if shares.ndim != 2 or shares.dtype.kind not in "iuf":
            return shares
        shares = shares.astype(np.float64) + 0.0
        sums = shares.sum(axis=1)
        if (is_off := ~(np.abs(sums - 1) <= INPUT_TOLERANCE)).any():
            raise ValueError(f"shares must add up to 1, not to {sums[is_off][0]:.6g}.")
        return _normalised(shares)

    def to_unit(self, genomes: Genomes) -> Floats:
        largest = genomes.max(axis=1, keepdims=True)
        places: Floats = UNIT_LOW + (UNIT_HIGH - UNIT_LOW) * genomes / largest
        return places

    def from_unit(self, places: Floats) -> Genomes:
        return self.repair(places - UNIT_LOW)

    def diversity(self, genomes: Genomes) -> float:
        return float(np.abs(genomes - genomes[0]).sum()) / (2 * len(genomes))

    def operators(self) -> Operators:
        return {"mate": _line_crossover}


def _normalised(amounts: Floats) -> Floats:
    """Normalise the rows. Those that add up to 1 stay bit-identical, so duplicates are detected."""
    sums = amounts.sum(axis=1, keepdims=True)
    return np.where(np.abs(sums - 1) <= 4 * np.finfo(float).eps, amounts, amounts / sums)


def _line_crossover(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Shares, rng: Rng
) -> Genomes:
    """Line crossover. Offspring may lie beyond the parents, where a share can fall to 0."""
    parents = np.concatenate((mothers, fathers))
    steps = np.tile(rng.random(len(rates)) < rates, 2) * rng.uniform(-1, 0.5, len(parents))
    moves = steps[:, None] * (np.concatenate((fathers, mothers)) - parents)
    return np.where(moves.any(axis=1, keepdims=True), encoding.repair(parents + moves), parents)
