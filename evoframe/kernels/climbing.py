"""The loop that puts a local search's findings together."""

import numpy as np

from evoframe.arrays import Genomes, Mask
from evoframe.compiled import kernel
from evoframe.kernels.basics import U


@kernel()
def merge_changes(base: Genomes, origins: Genomes, changed: Genomes) -> tuple[Genomes, Mask]:
    """The one base genome with each row's change from its origin, and which rows those were.

    A row is passed over unless the genes that it changes are still as in its origin.
    """
    merged, applied = base.copy(), np.ones(len(changed), np.bool_)
    genome = merged[0]
    for row in range(len(changed)):
        clashes = False
        for i in range(U(len(genome))):
            clashes |= (changed[row, i] != origins[row, i]) & (genome[i] != origins[row, i])
        for i in range(U(0 if clashes else len(genome))):
            genome[i] = changed[row, i] if changed[row, i] != origins[row, i] else genome[i]
        applied[row] = not clashes
    return merged, applied
