"""Lists of variable length."""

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

EDIT_PROBABILITY = 0.3
"""The probability that a mutation inserts, deletes or moves an item instead of changing one."""
INSERT, DELETE, MOVE = range(3)


class ListOf(Encoding):
    """A list of `min_size` to `max_size` candidates of another encoding.

    A genome is the list's length followed by the items' genes, padded with zeros. A batch is a
    list of lists.

    Parameters
    ----------
    item : Encoding
        The encoding of each item.
    min_size, max_size : int
        The minimum and maximum number of items, both included.

    Examples
    --------
    >>> layers = ef.ListOf(ef.Integers(8, 256, log=True), 1, 4)
    >>> ef.minimize(sum, layers, seed=1).best
    [8]
    """

    item: Encoding = Field(description="The encoding of each item")
    min_size: NonNegativeInt = Field(description="The minimum number of items")
    max_size: PositiveInt = Field(description="The maximum number of items")

    def __init__(self, item: Encoding, min_size: int, max_size: int, **fields: Any) -> None:
        nesting.require_encoding(item, "ListOf's item")
        Config.__init__(self, item=item, min_size=min_size, max_size=max_size, **fields)

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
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
        if not nesting.overrides_canonical(self.item):
            return genomes
        return self._joined(genomes[:, 0], self.item.canonical(self._items(genomes)))

    def complexity(self, genomes: Genomes) -> Ints | None:
        if (sizes := self.item.complexity(self._items(genomes))) is None:
            return None
        owners = self._used(genomes[:, 0]).nonzero()[0]
        return np.bincount(owners, sizes, len(genomes)).astype(np.int64)

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Change, insert, delete or move an item. A mutation of the padding goes to an item."""
        sizes, width = genomes[:, 0].astype(np.int64), self.item.length
        editing = (genes == 0) | (sizes[rows] == 0) | (rng.random(len(rows)) < EDIT_PROBABILITY)
        editing &= self.max_size > self.min_size or self.max_size > 1
        positions, sites = np.divmod(genes - 1, width)
        if (mutated := ~editing & (genes > 0)).any():
            owners, items = rows[mutated], self._items(genomes)
            chosen = (sizes.cumsum() - sizes)[owners] + positions[mutated] % sizes[owners]
            self.item.change(items, chosen, sites[mutated], rng)
            genomes[:] = self._joined(sizes, items)
        if editing.any():
            new_items = self._new_items(genomes, int(editing.sum()), rng)
            for row, new_item in zip(rows[editing].tolist(), new_items, strict=True):
                self._write(self._edited(self._read(genomes[row]), new_item, rng), genomes[row])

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

    def _edited(self, items: list[Genomes], new_item: Genomes, rng: Rng) -> list[Genomes]:
        size = len(items)
        possible = {INSERT: size < self.max_size, DELETE: size > self.min_size, MOVE: size > 1}
        moves = [move for move, is_possible in possible.items() if is_possible]
        move = moves[rng.integers(len(moves))]
        if move != INSERT:
            new_item = items.pop(rng.integers(size))
        if move != DELETE:
            items.insert(rng.integers(len(items) + 1), new_item)
        return items

    def _new_items(self, genomes: Genomes, count: int, rng: Rng) -> Genomes:
        """Items to insert: half are random, and half are mutated copies from the population."""
        new_items, items = self.item.sample(count, rng), self._items(genomes)
        if len(items) and len(copies := np.flatnonzero(rng.random(count) < 0.5)):
            new_items[copies] = items[rng.integers(len(items), size=len(copies))]
            self.item.change(new_items, copies, rng.choice(self.item.free_genes, len(copies)), rng)
        return new_items

    def _slots(self, genomes: Genomes) -> Genomes:
        """The genes by list, position and gene, including the padding."""
        return genomes[:, 1:].reshape(len(genomes), self.max_size, self.item.length)

    def _used(self, sizes: Genomes) -> Mask:
        """For each list, the positions that hold an item."""
        return np.arange(self.max_size) < sizes[:, None]

    def _items(self, genomes: Genomes) -> Genomes:
        """The genomes of the items of all the lists, concatenated."""
        return nesting.genomes_in(self._slots(genomes)[self._used(genomes[:, 0])], self.item)

    def _joined(self, sizes: Genomes, items: Genomes) -> Genomes:
        """The genomes of lists of these sizes. It is the inverse of `_items`."""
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
    """Half of the pairs cross their items position by position. The others swap their tails."""
    crossing, by_items = rng.random(len(rates)) < rates, rng.random(len(rates)) < 0.5
    shorter = np.minimum(mothers[:, 0], fathers[:, 0]).astype(np.int64)
    slots = np.stack((encoding._slots(mothers), encoding._slots(fathers)))
    if (shared := encoding._used(shorter * (crossing & by_items))).any():
        maternal, paternal = slots[:, shared]
        items = nesting.crossed(
            maternal, paternal, np.ones(len(maternal), bool), encoding.item, rng
        )
        slots[:, shared] = items.reshape(2, *maternal.shape)
    cuts = rng.integers(shorter, endpoint=True)
    splicing = crossing & ~by_items
    tails = ~encoding._used(cuts) & splicing[:, None]
    slots[:, tails] = slots[::-1, tails]
    sizes = np.stack((mothers[:, 0], fathers[:, 0]))
    sizes[:, splicing] = sizes[::-1, splicing]
    return np.column_stack((sizes.ravel(), slots.reshape(2 * len(mothers), encoding.length - 1)))
