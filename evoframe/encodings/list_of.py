"""Lists whose length is searched too."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, Operators, power, whole_rows
from evoframe.encodings import nesting

RESHAPING = 0.3
"""The share of the changes to an item that insert, delete or move one instead."""
INSERT, DELETE, MOVE = range(3)


class ListOf(Encoding):
    """A list of `min_size` to `max_size` candidates of another encoding.

    A genome is the length, and then the items' genes, filled up with 0. A batch is a list of lists.

    Parameters
    ----------
    item : Encoding
        What each item is.
    min_size, max_size : int
        The fewest and the most items.

    Examples
    --------
    >>> layers = ef.ListOf(ef.Integers(8, 256, log=True), 1, 4)
    >>> ef.minimize(sum, layers, seed=1).best
    [8]
    """

    item: Encoding = Field(description="What each item is")
    min_size: NonNegativeInt = Field(description="The fewest items")
    max_size: PositiveInt = Field(description="The most items")

    def __init__(self, item: Encoding, min_size: int, max_size: int, **fields: Any) -> None:
        nesting.require_encoding(item, "ListOf's item")
        Config.__init__(self, item=item, min_size=min_size, max_size=max_size, **fields)

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if self.min_size > self.max_size:
            raise ValueError(f"min_size {self.min_size} is above max_size {self.max_size}.")
        return self

    @cached_property
    def length(self) -> int:
        return 1 + self.max_size * self.item.length

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return nesting.common_type([self.item])

    @cached_property
    def free_genes(self) -> Ints:
        starts = 1 + self.item.length * np.arange(self.max_size * (self.item.count > 1))
        return np.append(0, starts[:, None] + self.item.free_genes)

    @cached_property
    def count(self) -> float:
        if (each := self.item.count) == math.inf:
            return math.inf
        return sum(power(float(each), size) for size in range(self.min_size, self.max_size + 1))

    @property
    def discrete(self) -> bool:
        return self.item.discrete

    @property
    def neighbours(self) -> int:
        return self.max_size * (self.item.neighbours + 1)

    def sample(self, count: int, rng: Rng) -> Genomes:
        sizes = rng.integers(self.min_size, self.max_size, size=count, endpoint=True)
        return self._joined(sizes, self.item.sample(max(int(sizes.sum()), 1), rng)[: sizes.sum()])

    def is_valid(self, genomes: Genomes) -> Mask:
        slots, used = self._slots(genomes), self._used(genomes[:, 0])
        fits = (slots == 0).all(axis=2)
        if used.any():
            fits[used] = self.item.is_valid(slots[used])
        return whole_rows(fits) & np.isin(genomes[:, 0], range(self.min_size, self.max_size + 1))

    def canonical(self, genomes: Genomes) -> Genomes:
        if not nesting.has_synonyms(self.item):
            return genomes
        return self._joined(genomes[:, 0], self.item.canonical(self._items(genomes)))

    def complexity(self, genomes: Genomes) -> Ints | None:
        if (sizes := self.item.complexity(self._items(genomes))) is None:
            return None
        owners = self._used(genomes[:, 0]).nonzero()[0]
        return np.bincount(owners, sizes, len(genomes)).astype(np.int64)

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Change an item, or insert, delete or move one. No change is spent on the filling."""
        sizes, width = genomes[:, 0].astype(np.int64), self.item.length
        reshaping = (genes == 0) | (sizes[rows] == 0) | (rng.random(len(rows)) < RESHAPING)
        reshaping &= self.max_size > self.min_size or self.max_size > 1
        places, sites = np.divmod(genes - 1, width)
        if (struck := ~reshaping & (genes > 0)).any():
            owners, items = rows[struck], self._items(genomes)
            chosen = (sizes.cumsum() - sizes)[owners] + places[struck] % sizes[owners]
            self.item.change(items, chosen, sites[struck], rng)
            genomes[:] = self._joined(sizes, items)
        if reshaping.any():
            newcomers = self._newcomers(genomes, int(reshaping.sum()), rng)
            for row, newcomer in zip(rows[reshaping].tolist(), newcomers, strict=True):
                self._write(self._reshaped(self._read(genomes[row]), newcomer, rng), genomes[row])

    def decode(self, genomes: Genomes) -> list[list[Any]]:
        items = self._items(genomes)
        candidates = iter(self.item.candidates(items) if len(items) else ())
        return [[next(candidates) for _ in range(int(size))] for size in genomes[:, 0].tolist()]

    def encode(self, candidates: Sequence[Any]) -> Genomes:
        lists = list(candidates)
        for each in lists:
            is_list = isinstance(each, list | tuple | np.ndarray)
            if not (is_list and self.min_size <= len(each) <= self.max_size):
                raise ValueError(
                    f"each must be a list of {self.min_size} to {self.max_size} items."
                )
        items = [item for each in lists for item in each]
        genomes = (
            nesting.encoded(items, self.item, "An item") if items else np.empty(self.item.length)
        )
        return self._joined(np.array(list(map(len, lists))), genomes)

    def operators(self) -> Operators:
        return {"mate": _cross_lists}

    def _reshaped(self, items: list[Genomes], newcomer: Genomes, rng: Rng) -> list[Genomes]:
        size = len(items)
        possible = {INSERT: size < self.max_size, DELETE: size > self.min_size, MOVE: size > 1}
        moves = [move for move, is_possible in possible.items() if is_possible]
        move = moves[rng.integers(len(moves))]
        if move != INSERT:
            newcomer = items.pop(rng.integers(size))
        if move != DELETE:
            items.insert(rng.integers(len(items) + 1), newcomer)
        return items

    def _newcomers(self, genomes: Genomes, count: int, rng: Rng) -> Genomes:
        """Items to insert: random ones, and changed copies of those in any of the lists."""
        newcomers, items = self.item.sample(count, rng), self._items(genomes)
        if len(items) and len(copies := np.flatnonzero(rng.random(count) < 0.5)):
            newcomers[copies] = items[rng.integers(len(items), size=len(copies))]
            self.item.change(newcomers, copies, rng.choice(self.item.free_genes, len(copies)), rng)
        return newcomers

    def _slots(self, genomes: Genomes) -> Genomes:
        return genomes[:, 1:].reshape(len(genomes), self.max_size, self.item.length)

    def _used(self, sizes: Genomes) -> Mask:
        return np.arange(self.max_size) < sizes[:, None]

    def _items(self, genomes: Genomes) -> Genomes:
        """The items of all the lists, one after another."""
        return nesting.genomes_in(self._slots(genomes)[self._used(genomes[:, 0])], self.item)

    def _joined(self, sizes: Genomes, items: Genomes) -> Genomes:
        slots = np.zeros((len(sizes), self.max_size, self.item.length))
        slots[self._used(sizes)] = items
        return np.column_stack((sizes, slots.reshape(len(sizes), self.length - 1)))

    def _read(self, genome: Genomes) -> list[Genomes]:
        return list(genome[1:].reshape(self.max_size, -1)[: int(genome[0])].copy())

    def _write(self, items: list[Genomes], genome: Genomes) -> None:
        genes = np.ravel(items)
        genome[0], genome[1 : 1 + len(genes)], genome[1 + len(genes) :] = len(items), genes, 0


def _cross_lists(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: ListOf, rng: Rng
) -> Genomes:
    """Half of the pairs cross their items, place by place. The others exchange their tails."""
    crossing, by_items = rng.random(len(rates)) < rates, rng.random(len(rates)) < 0.5
    shorter = np.minimum(mothers[:, 0], fathers[:, 0]).astype(np.int64)
    slots = np.stack((encoding._slots(mothers), encoding._slots(fathers)))
    if (shared := encoding._used(shorter * (crossing & by_items))).any():
        hers, his = slots[:, shared]
        items = nesting.crossed(hers, his, np.ones(len(hers), bool), encoding.item, rng)
        slots[:, shared] = items.reshape(2, *hers.shape)
    cuts = rng.integers(shorter, endpoint=True)
    splicing = crossing & ~by_items
    tails = ~encoding._used(cuts) & splicing[:, None]
    slots[:, tails] = slots[::-1, tails]
    sizes = np.stack((mothers[:, 0], fathers[:, 0]))
    sizes[:, splicing] = sizes[::-1, splicing]
    return np.column_stack((sizes.ravel(), slots.reshape(2 * len(mothers), encoding.length - 1)))
