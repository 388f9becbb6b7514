"""Loops that put climbers' findings together."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask
from evoframe.compiled import kernel
from evoframe.kernels.basics import U


@kernel()
def count_better(
    violations: Floats, costs: Floats, violation: float, cost: float
) -> tuple[int, int]:
    """How many rows are better than this violation and cost, and how many are no worse."""
    better = no_worse = 0
    for row in range(len(costs)):
        better += (violations[row], costs[row]) < (violation, cost)
        no_worse += (violations[row], costs[row]) <= (violation, cost)
    return better, no_worse


@kernel()
def merge_moves(base: Genomes, rows: Genomes, order: Ints, count: int) -> Genomes:
    """The base, a genome, with the changes of the first `count` rows in `order`.

    A row is passed over if it changes a gene that an earlier one has.
    """
    merged: Genomes = base.copy()
    for row in order[:count]:
        clashes = False
        for i in range(U(len(base))):
            clashes |= (rows[row, i] != base[i]) & (merged[i] != base[i])
        for i in range(U(0 if clashes else len(base))):
            merged[i] = rows[row, i] if rows[row, i] != base[i] else merged[i]
    return merged


@kernel()
def merge_changes(base: Genomes, origins: Genomes, changed: Genomes) -> tuple[Genomes, Mask]:
    """The base, a genome, with each row's change from its origin, and which rows those were.

    A row is passed over unless the genes that it changes are still as in its origin.
    """
    merged: Genomes = base.copy()
    applied = np.ones(len(changed), np.bool_)
    for row in range(len(changed)):
        for i in range(U(len(base))):
            applied[row] &= (changed[row, i] == origins[row, i]) | (merged[i] == origins[row, i])
        for i in range(U(len(base) if applied[row] else 0)):
            merged[i] = changed[row, i] if changed[row, i] != origins[row, i] else merged[i]
    return merged, applied


@kernel()
def majority(genomes: Genomes) -> Genomes:
    """Each column's value that most rows have, where there is one: Boyer and Moore's vote."""
    leaders: Genomes = genomes[0].copy()
    leads = np.zeros(len(leaders), np.int16)
    for row in range(len(genomes)):
        for gene in range(U(len(leaders))):
            leaders[gene] = genomes[row, gene] if leads[gene] == 0 else leaders[gene]
            leads[gene] += np.int16(1 if genomes[row, gene] == leaders[gene] else -1)
    return leaders
