"""Subsets of n items."""

import math
import reprlib
from collections.abc import Collection, Sequence, Sized
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, Operators, as_rows, whole_rows
from evoframe.core.errors import UsageError

RESIZE_PROBABILITY = 0.5
"""If the size may vary, the probability that a mutation adds or drops a member."""


class Subset(Encoding):
    """A subset of the integers 0 to `n` − 1. A candidate is a sorted array of its members.

    A genome is the sorted members, padded with `n`. A batch has a row for each candidate, or is a
    list of arrays if `size` is a pair.

    Parameters
    ----------
    n : int
        The number of items to choose from.
    size : int or pair of int
        The number of members, or its minimum and maximum.

    Examples
    --------
    >>> ef.maximize(sum, ef.Subset(20, 3), seed=1).best
    array([17, 18, 19])
    """

    n: PositiveInt = Field(lt=2**31, description="The number of items to choose from")
    size: NonNegativeInt | tuple[NonNegativeInt, NonNegativeInt] = Field(
        description="The number of members, or its minimum and maximum"
    )

    def __init__(self, n: int, size: int | tuple[int, int], **fields: Any) -> None:
        if isinstance(n, Sized):
            raise UsageError(
                f"Subset takes the number of items, as in Subset({len(n)}, {size}). "
                "A candidate holds the indices of the chosen ones."
            )
        if isinstance(size, Sized) and len(size) != 2:
            raise UsageError(f"A Subset's size is a count or a pair of bounds, not {size!r}.")
        Config.__init__(self, n=n, size=size, **fields)

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        fewest, most = self.sizes
        if fewest > most:
            raise ValueError(f"The minimum size {fewest} is above the maximum, {most}. Swap them.")
        if not 0 < most <= self.n:
            raise ValueError(f"The (maximum) size must be from 1 to n={self.n}, not {most}.")
        return self

    @property
    def sizes(self) -> tuple[int, int]:
        """The minimum and maximum number of members."""
        return self.size if isinstance(self.size, tuple) else (self.size, self.size)

    @property
    def length(self) -> int:
        return self.sizes[1]

    @cached_property
    def count(self) -> float:
        sizes = range(self.sizes[0], self.length + 1)
        if any(min(size, self.n - size) > 20 for size in sizes):
            return math.inf
        return float(sum(math.comb(self.n, size) for size in sizes))

    @property
    def neighbours(self) -> int:
        fewest, most = self.sizes
        size = min(max(self.n // 2, fewest), most)
        return max(size * (self.n - size), 1) + self.n * (fewest < most)

    @property
    def mutation_rates(self) -> tuple[float, float]:
        return 0.5 / self.length, min(3 / self.length, 1)

    def sample(self, count: int, rng: Rng) -> Genomes:
        sizes = rng.integers(*self.sizes, size=count, endpoint=True).tolist()
        return self._genomes([rng.choice(self.n, size, replace=False) for size in sizes])

    def is_valid(self, genomes: Genomes) -> Mask:
        is_padding = genomes == self.n
        is_member = (genomes >= 0) & (genomes < self.n) & (genomes == np.rint(genomes))
        is_sorted = (genomes[:, 1:] > genomes[:, :-1]) | is_padding[:, 1:]
        has_enough = whole_rows(is_member[:, : self.sizes[0]])
        return whole_rows(is_member | is_padding) & whole_rows(is_sorted) & has_enough

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Replace the member by a non-member, or if the size may vary, add or drop one."""
        (fewest, most), n = self.sizes, self.n
        draws = rng.random((len(rows), 2)).tolist()
        for row, gene, (move, which) in zip(rows.tolist(), genes.tolist(), draws, strict=True):
            genome = genomes[row]
            size = int(genome.searchsorted(n))
            position, is_resizing = gene % max(size, 1), move < RESIZE_PROBABILITY or size in (0, n)
            if is_resizing and size > fewest and (move < RESIZE_PROBABILITY / 2 or size == most):
                genome[position] = n
            elif size < n:
                rank = int(which * (n - size))  # among the non-members
                new_member = rank + (genome[:size] - np.arange(size)).searchsorted(rank, "right")
                genome[size if is_resizing and size < most else position] = new_member
            genome.sort()

    def decode(self, genomes: Genomes) -> Any:
        members = genomes.astype(np.int64)
        return [row[row < self.n] for row in members] if isinstance(self.size, tuple) else members

    def encode(self, candidates: Sequence[Any]) -> Genomes:
        (fewest, most), subsets = self.sizes, list(candidates)
        for each in subsets:
            numbers = as_rows(list(each) if isinstance(each, Collection) else None)
            fits = numbers.ndim == 1 and numbers.dtype.kind in "iuf"
            fits = fits and fewest <= len(set(numbers)) == len(numbers) <= most
            if not (fits and ((numbers >= 0) & (numbers < self.n) & (numbers % 1 == 0)).all()):
                count = most if fewest == most else f"{fewest} to {most}"
                raise ValueError(
                    f"each must hold {count} different numbers from 0 to {self.n - 1}, "
                    f"which {reprlib.repr(each)} does not."
                )
        return self._genomes(list(map(list, subsets)))

    def diversity(self, genomes: Genomes) -> float:
        """The symmetric differences from the first row, as a fraction of the sets' sizes."""
        is_member = genomes < self.n
        shared = np.count_nonzero(np.isin(genomes, genomes[0]) & is_member)
        members = int(is_member.sum() + len(genomes) * is_member[0].sum())
        return float((members - 2 * shared) / max(members, 1))

    def operators(self) -> Operators:
        return {"mate": _cross_subsets}

    def _genomes(self, subsets: Sequence[Any]) -> Genomes:
        genomes = np.full((len(subsets), self.length), self.n, np.int32)
        for genome, members in zip(genomes, subsets, strict=True):
            genome[: len(members)] = members
        genomes.sort(axis=1)
        return genomes


def _cross_subsets(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Subset, rng: Rng
) -> Genomes:
    """Both children get the common members. The rest are split at random, keeping the sizes."""
    n, crossing = encoding.n, rng.random(len(rates)) < rates
    pooled = np.sort(np.hstack((mothers, fathers)), axis=1)
    is_second = np.diff(pooled, axis=1, prepend=-1) == 0
    is_first = np.roll(is_second, -1, axis=1)
    # The first child takes from the front: one copy of each common member, then unique ones.
    keys = np.where(is_second | (pooled == n), 2, np.where(is_first, -1, rng.random(pooled.shape)))
    pooled = np.take_along_axis(pooled, keys.argsort(axis=1), axis=1)
    to_first_child = np.arange(pooled.shape[1]) < np.count_nonzero(mothers < n, axis=1)[:, None]
    children = np.concatenate(
        (np.where(to_first_child, pooled, n), np.where(to_first_child, n, pooled))
    )
    children = np.sort(children, axis=1)[:, : encoding.length]
    return np.where(np.tile(crossing, 2)[:, None], children, np.concatenate((mothers, fathers)))
