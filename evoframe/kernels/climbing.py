"""The loops of local search: judging trials, and combining the accepted ones."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Mask
from evoframe.compiled import kernel
from evoframe.kernels.basics import U

ROUNDING = 1e-14
"""The same terms, added up in another order, may differ by this share of their sum."""


@kernel(allocates=False)
def write_rises(violation: Floats, cost: Floats, before: Floats, rises: Floats) -> None:
    """How much worse each score is than the violation and cost in its row of `before`."""
    for row in range(len(rises)):
        old_violation, old_cost = before[row, 0], before[row, 1]
        if violation[row] != old_violation:
            rises[row] = -np.inf if violation[row] < old_violation else np.inf
        elif cost[row] == old_cost or abs(cost[row] - old_cost) < ROUNDING * abs(old_cost):
            rises[row] = 0.0
        else:
            rises[row] = cost[row] - old_cost


@kernel(allocates=False)
def merge_changes(genome: Genomes, origins: Genomes, changed: Genomes, applied: Mask) -> None:
    """Make each row's change from its origin in the one genome too, and mark it as `applied`.

    A row is skipped unless the genes that it changes are still as in its origin.
    """
    for row in range(len(changed)):
        clashes = False
        for i in range(U(genome.shape[1])):
            clashes |= (changed[row, i] != origins[row, i]) & (genome[0, i] != origins[row, i])
        for i in range(U(0 if clashes else genome.shape[1])):
            genome[0, i] = changed[row, i] if changed[row, i] != origins[row, i] else genome[0, i]
        applied[row] = not clashes
