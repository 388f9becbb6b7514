"""Some things out of many."""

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

RESIZING = 0.5
"""Where the size may vary, the share of the changes that add or drop a member."""


class Subset(Encoding):
    """Different numbers below `n`, as a sorted array. `size` is a count, or a pair of bounds.

    A genome is the members in order, filled up with `n`. A batch has a row for each candidate, or
    is a list of arrays if `size` is a pair.

    Parameters
    ----------
    n : int
        How many things there are to choose from.
    size : int or pair of int
        How many are chosen, or the fewest and the most.

    Examples
    --------
    >>> ef.maximize(sum, ef.Subset(20, 3), seed=1).best
    array([17, 18, 19])
    """

    n: PositiveInt = Field(lt=2**31, description="How many things there are to choose from")
    size: NonNegativeInt | tuple[NonNegativeInt, NonNegativeInt] = Field(
        description="How many are chosen, or the fewest and the most"
    )

    def __init__(self, n: int, size: int | tuple[int, int], **fields: Any) -> None:
        if isinstance(n, Sized):
            raise UsageError(
                f"Subset takes how many things there are, as in Subset({len(n)}, {size}). "
                "A candidate holds the places of the chosen ones."
            )
        if isinstance(size, Sized) and len(size) != 2:
            raise UsageError(f"A Subset's size is a count or a pair of bounds, not {size!r}.")
        Config.__init__(self, n=n, size=size, **fields)

    @model_validator(mode="after")
    def _size_fits(self) -> Self:
        fewest, most = self.sizes
        if fewest > most:
            raise ValueError(f"The least size {fewest} is above the greatest, {most}. Swap them.")
        if not 0 < most <= self.n:
            raise ValueError(f"A subset of {self.n} things has 1 to {self.n} at most, not {most}.")
        return self

    @property
    def sizes(self) -> tuple[int, int]:
        """The fewest and the most members."""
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
        is_filling = genomes == self.n
        is_member = (genomes >= 0) & (genomes < self.n) & (genomes == np.rint(genomes))
        rises = (genomes[:, 1:] > genomes[:, :-1]) | is_filling[:, 1:]
        has_enough = whole_rows(is_member[:, : self.sizes[0]])
        return whole_rows(is_member | is_filling) & whole_rows(rises) & has_enough

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Exchange the member for an outsider, or where the size may vary, add or drop one."""
        (fewest, most), n = self.sizes, self.n
        draws = rng.random((len(rows), 2)).tolist()
        for row, gene, (move, which) in zip(rows.tolist(), genes.tolist(), draws, strict=True):
            genome = genomes[row]
            size = int(genome.searchsorted(n))
            place, is_resizing = gene % max(size, 1), move < RESIZING or size in (0, n)
            if is_resizing and size > fewest and (move < RESIZING / 2 or size == most):
                genome[place] = n
            elif size < n:
                rank = int(which * (n - size))  # among the outsiders
                outsider = rank + (genome[:size] - np.arange(size)).searchsorted(rank, "right")
                genome[size if is_resizing and size < most else place] = outsider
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
        """The share of the members that the first row lacks, or has alone."""
        is_member = genomes < self.n
        shared = np.count_nonzero(np.isin(genomes, genomes[0]) & is_member)
        members = int(is_member.sum() + len(genomes) * is_member[0].sum())
        return float((members - 2 * shared) / max(members, 1))

    def operators(self) -> Operators:
        return {"mate": _deal_out}

    def _genomes(self, subsets: Sequence[Any]) -> Genomes:
        genomes = np.full((len(subsets), self.length), self.n, np.int32)
        for genome, members in zip(genomes, subsets, strict=True):
            genome[: len(members)] = members
        genomes.sort(axis=1)
        return genomes


def _deal_out(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Subset, rng: Rng
) -> Genomes:
    """Both children get what the parents share. The rest is dealt out, to the parents' sizes."""
    n, crossing = encoding.n, rng.random(len(rates)) < rates
    pooled = np.sort(np.hstack((mothers, fathers)), axis=1)
    is_second = np.diff(pooled, axis=1, prepend=-1) == 0
    is_first = np.roll(is_second, -1, axis=1)
    # The daughter takes from the front: one of each shared member, and then single ones.
    keys = np.where(is_second | (pooled == n), 2, np.where(is_first, -1, rng.random(pooled.shape)))
    pooled = np.take_along_axis(pooled, keys.argsort(axis=1), axis=1)
    is_hers = np.arange(pooled.shape[1]) < np.count_nonzero(mothers < n, axis=1)[:, None]
    children = np.concatenate((np.where(is_hers, pooled, n), np.where(is_hers, n, pooled)))
    children = np.sort(children, axis=1)[:, : encoding.length]
    return np.where(np.tile(crossing, 2)[:, None], children, np.concatenate((mothers, fathers)))
