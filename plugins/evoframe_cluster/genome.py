"""Kuri's genome for clustering: one gene per row, with operators that ignore the data."""

from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

import evoframe as ef
from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng


class Grouping(ef.Assignment):
    """An `Assignment` in which every group has at least `smallest` members.

    Crossover first renumbers one parent's groups to match the other's.

    Parameters
    ----------
    size : int
        The number of rows. A candidate is an array with each row's group.
    groups : int
        The number of groups.
    smallest : int
        The minimum size of a group.

    Examples
    --------
    >>> import numpy as np
    >>> genomes = Grouping(6, 3, smallest=2).sample(1, np.random.default_rng(1))
    >>> np.bincount(genomes[0]).tolist()
    [2, 2, 2]
    """

    smallest: PositiveInt = Field(1, description="The fewest members that a group may have")

    @model_validator(mode="after")
    def _enough_for_all(self) -> Self:
        if self.groups * self.smallest > self.size:
            raise ValueError(
                f"{self.size:,} rows cannot fill {self.groups:,} groups of {self.smallest:,}."
            )
        return self

    def sample(self, count: int, rng: Rng) -> Genomes:
        genomes = super().sample(count, rng)
        required = np.arange(self.groups).repeat(self.smallest)
        genomes[:, : len(required)] = required
        return rng.permuted(genomes, axis=1)

    def is_valid(self, genomes: Genomes) -> Mask:
        valid = super().is_valid(genomes)
        valid[valid] = self.sizes(genomes[valid]).min(axis=1) >= self.smallest
        return valid

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        super().change(genomes, rows, genes, rng)
        genomes[:] = self.repair(genomes)

    def repair(self, genomes: Genomes) -> Genomes:
        """A copy in which groups below the minimum size have taken rows from larger groups."""
        repaired = np.clip(genomes, 0, self.groups - 1)
        all_sizes = self.sizes(repaired)
        for number, group in np.argwhere(all_sizes < self.smallest).tolist():
            genome, sizes = repaired[number], all_sizes[number]
            for row in self.rows_to_move(genome, group):
                if sizes[donor := int(genome[row])] > self.smallest:
                    genome[row] = group
                    sizes[donor] -= 1
                    sizes[group] += 1
                    if sizes[group] == self.smallest:
                        break
        return repaired

    def rows_to_move(self, genome: Genomes, group: int) -> Ints:
        """The order in which rows are tried for a group that is too small."""
        # The start depends on the genome, so that no row is always the first to be moved.
        return np.roll(np.arange(self.size), int(genome.sum()))

    def operators(self) -> dict[str, Any]:
        return {"mate": aligned_annular}

    def sizes(self, genomes: Genomes) -> Ints:
        """The size of each group, with a row for each genome."""
        places = genomes.astype(np.int64) + self.groups * np.arange(len(genomes))[:, None]
        counts = np.bincount(places.ravel(), minlength=len(genomes) * self.groups)
        return counts.reshape(-1, self.groups)


def aligned_annular(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Grouping, rng: Rng
) -> Genomes:
    """Annular crossover, after renumbering each father's groups to agree best with the mother's."""
    groups, aligned = encoding.groups, np.empty_like(fathers)
    for pair, (mother, father) in enumerate(zip(mothers, fathers, strict=True)):
        shared = np.bincount(father.astype(np.int64) * groups + mother, minlength=groups**2)
        aligned[pair] = best_matching(-shared.reshape(groups, groups))[father]
    return encoding.repair(ef.operators.annular(mothers, aligned, rates, rng=rng))


def best_matching(costs: Floats | Ints) -> Ints:
    """Solve the linear assignment problem: a different column for each row, at least cost."""
    from scipy.optimize import linear_sum_assignment

    columns: Ints = linear_sum_assignment(costs)[1]
    return columns
