"""One of several named encodings."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, Operators, whole_rows
from evoframe.core.errors import UsageError, unknown
from evoframe.encodings import nesting

SWITCH_PROBABILITY = 0.1
"""The probability that a mutation switches to another branch instead of changing the active one."""


class OneOf(Encoding):
    """A choice of branches, each with an encoding of its own. A candidate is `(name, value)`.

    Use it for conditional parameters. A genome is the active branch's index followed by the genes
    of all branches. Inactive genes are 0, so that equal candidates have equal genomes. A batch is
    a list of pairs.

    Parameters
    ----------
    **branches : Encoding
        The encoding of each branch, by name.

    Examples
    --------
    >>> model = ef.OneOf(forest=ef.Integers(10, 50), knn=ef.Integers(1, 30))
    >>> ef.minimize(lambda pair: pair[1], model, seed=1).best
    ('knn', 1)
    """

    branches: dict[str, Encoding] = Field(description="The encoding of each branch, by name")

    def __init__(self, /, *unnamed: Any, **named: Any) -> None:
        for name, branch in named.items():
            nesting.require_encoding(branch, f"OneOf's {name!r}")
        if unnamed or not named:
            raise UsageError("A OneOf needs named branches, as in OneOf(knn=ef.Integers(1, 30)).")
        Config.__init__(self, branches=named)

    def replace(self, /, **changes: Any) -> Self:
        """A copy with some branches changed or added."""
        return type(self)(**(self.branches | changes))

    @cached_property
    def _spans(self) -> list[tuple[Encoding, slice]]:
        return nesting.spans_of(self.branches.values(), 1)

    @property
    def length(self) -> int:
        return int(self._spans[-1][1].stop)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return nesting.common_type(self.branches.values())

    @cached_property
    def free_genes(self) -> Ints:
        return np.concatenate([[0], *nesting.free_genes_of(self._spans)])

    @property
    def count(self) -> float:
        return sum(float(branch.count) for branch in self.branches.values())

    @property
    def discrete(self) -> bool:
        return all(branch.discrete or branch.count == 1 for branch in self.branches.values())

    @property
    def neighbours(self) -> int:
        return max(branch.neighbours for branch in self.branches.values()) + len(self.branches) - 1

    def sample(self, count: int, rng: Rng) -> Genomes:
        """Stratified by branch: every branch is drawn once before any is drawn twice."""
        rounds = np.tile(np.arange(len(self.branches)), (count // len(self.branches) + 1, 1))
        return self._sample_of(rng.permuted(rounds, axis=1).ravel()[:count], rng)

    def is_valid(self, genomes: Genomes) -> Mask:
        valid = np.zeros(len(genomes), bool)
        for branch, rows, span in self._active_branches(genomes[:, 0]):
            inactive = np.delete(genomes[rows], np.r_[0, span], axis=1)
            valid[rows] = branch.is_valid(genomes[rows, span]) & whole_rows(inactive == 0)
        return valid

    def canonical(self, genomes: Genomes) -> Genomes:
        genomes = genomes.copy()
        for branch, rows, span in self._active_branches(genomes[:, 0]):
            genomes[rows, span] = branch.canonical(nesting.genomes_in(genomes[rows, span], branch))
        return genomes

    def complexity(self, genomes: Genomes) -> Ints | None:
        if not self._has_complexity:
            return None
        sizes = np.zeros(len(genomes), np.int64)
        for branch, rows, span in self._active_branches(genomes[:, 0]):
            own = branch.complexity(nesting.genomes_in(genomes[rows, span], branch))
            sizes[rows] = 0 if own is None else own
        return sizes

    def niches(self, genomes: Genomes) -> Ints:
        return genomes[:, 0].astype(np.int64)

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Switch branch, or mutate the active one. A mutation of an inactive gene goes to it."""
        switching = (genes == 0) | (rng.random(len(rows)) < SWITCH_PROBABILITY)
        switching &= len(self.branches) > 1
        for branch, active_rows, span in self._active_branches(genomes[:, 0]):
            mutated = np.isin(rows, active_rows)
            switching |= mutated & (branch.count == 1)
            if (mutated := mutated & ~switching).any():
                own, sites = nesting.genomes_in(genomes[active_rows, span], branch), genes[mutated]
                is_inactive = (sites < span.start) | (sites >= span.stop)
                others = rng.choice(branch.free_genes, len(sites))
                sites = np.where(is_inactive, others, sites - span.start)
                branch.change(own, active_rows.searchsorted(rows[mutated]), sites, rng)
                genomes[active_rows, span] = own
        if len(self.branches) > 1 and switching.any():
            switched = np.unique(rows[switching])
            steps = rng.integers(1, len(self.branches), size=len(switched))
            chosen = (genomes[switched, 0] + steps) % len(self.branches)
            genomes[switched] = self._sample_of(chosen, rng)

    def decode(self, genomes: Genomes) -> list[tuple[str, Any]]:
        pairs: list[Any] = [None] * len(genomes)
        names = list(self.branches)
        for branch, rows, span in self._active_branches(genomes[:, 0]):
            name = names[int(genomes[rows[0], 0])]
            values = branch.candidates(nesting.genomes_in(genomes[rows, span], branch))
            for row, value in zip(rows.tolist(), values, strict=True):
                pairs[row] = name, value
        return pairs

    def encode(self, candidates: Sequence[Any]) -> Genomes:
        names, pairs = list(self.branches), list(candidates)
        for pair in pairs:
            if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], str)):
                raise ValueError(f"each must be a pair, such as ({names[0]!r}, its value).")
            if pair[0] not in names:
                raise ValueError(unknown("branch", pair[0], names))
        genomes = self._zeros(np.array([names.index(name) for name, _ in pairs]))
        for branch, rows, span in self._active_branches(genomes[:, 0]):
            values, source = [pairs[row][1] for row in rows], f"The branch {pairs[rows[0]][0]!r}"
            genomes[rows, span] = nesting.encoded(values, branch, source)
        return genomes

    @cached_property
    def levels(self) -> Ints:
        return np.concatenate([[len(self.branches)], *(b.levels for b in self.branches.values())])

    @cached_property
    def categorical(self) -> Mask:
        return np.concatenate([[True], *(b.categorical for b in self.branches.values())])

    def to_unit(self, genomes: Genomes) -> Floats:
        """The genes of inactive branches map to 0.5."""
        for branch, span in self._spans:  # Raise if any branch lacks it, even an inactive one.
            nesting.to_unit(genomes[:0, span], branch)
        places = np.full(genomes.shape, 0.5)
        places[:, 0] = (genomes[:, 0] + 0.5) / len(self.branches)
        for branch, rows, span in self._active_branches(genomes[:, 0]):
            places[rows, span] = nesting.to_unit(genomes[rows, span], branch)
        return places

    def from_unit(self, places: Floats) -> Genomes:
        count = len(self.branches)
        genomes = self._zeros(np.minimum(places[:, 0] * count, count - 1).astype(np.int64))
        for branch, rows, span in self._active_branches(genomes[:, 0]):
            genomes[rows, span] = nesting.from_unit(places[rows, span], branch)
        return genomes

    def diversity(self, genomes: Genomes) -> float:
        """A row on another branch than the first row's is at the maximum distance, 1."""
        branch, span = self._spans[int(genomes[0, 0])]
        same_branch = nesting.genomes_in(genomes[genomes[:, 0] == genomes[0, 0], span], branch)
        return (
            len(genomes) - len(same_branch) + len(same_branch) * branch.diversity(same_branch)
        ) / len(genomes)

    def operators(self) -> Operators:
        return {"mate": _cross_within_branches}

    @cached_property
    def _has_complexity(self) -> bool:
        return any(map(nesting.has_complexity, self.branches.values()))

    def _active_branches(self, chosen: Genomes) -> Iterator[tuple[Encoding, Ints, slice]]:
        """Each branch whose index occurs in `chosen`, with its rows and its columns."""
        for number, (branch, span) in enumerate(self._spans):
            if len(rows := np.flatnonzero(chosen == number)):
                yield branch, rows, span

    def _zeros(self, chosen: Ints) -> Genomes:
        genomes = np.zeros((len(chosen), self.length))
        genomes[:, 0] = chosen
        return genomes

    def _sample_of(self, chosen: Ints, rng: Rng) -> Genomes:
        genomes = self._zeros(chosen)
        for branch, rows, span in self._active_branches(chosen):
            genomes[rows, span] = branch.sample(len(rows), rng)
        return genomes


def _cross_within_branches(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: OneOf, rng: Rng
) -> Genomes:
    """Parents on the same branch use its crossover. Other pairs are left unchanged."""
    children = np.concatenate((mothers, fathers))
    shared = np.where(mothers[:, 0] == fathers[:, 0], mothers[:, 0], -1)
    crossing = rng.random(len(rates)) < rates
    for branch, pairs, span in encoding._active_branches(shared):
        children[np.r_[pairs, len(mothers) + pairs], span] = nesting.crossed(
            mothers[pairs, span], fathers[pairs, span], crossing[pairs], branch, rng
        )
    return children
