"""Mutation: this chooses the genes, and the encoding knows how to change one."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Rng
from evoframe.core.encoding import Encoding
from evoframe.lazy import kernels
from evoframe.operators.adaptation import kinds_of


def mutate_genes(genomes: Genomes, rates: Floats, *, encoding: Encoding, rng: Rng) -> Genomes:
    """The stock `mutate`: change each free gene with its row's probability.

    Under `ega`, a row with discrete genes makes the kind of move that it has inherited.

    Examples
    --------
    >>> import numpy as np
    >>> zeros, rng = np.zeros((2, 4), np.uint8), np.random.default_rng(1)
    >>> ef.operators.mutate_genes(zeros, np.array([0.0, 1.0]), encoding=ef.Bits(4), rng=rng)
    array([[0, 0, 0, 0],
           [1, 1, 1, 1]], dtype=uint8)
    """
    mutants = genomes.copy()
    mutate_in_place(mutants, rates, kinds_of(rates), encoding, rng)
    return mutants


def mutate_in_place(
    genomes: Genomes, rates: Floats, kinds: Floats | None, encoding: Encoding, rng: Rng
) -> None:
    rows, genes = kernels.mutation_sites(
        np.array(rates, np.float64), encoding.dimension, kernels.seed_from(rng)
    )
    if encoding.dimension < encoding.length:
        genes = encoding.free_genes[genes]
    # The steps of real numbers follow the population's spread, so they need no choice of move.
    if kinds is None or (moves := encoding.moves) == 1 or encoding.real_share:
        encoding.change(genomes, rows, genes, rng)
    else:
        encoding.move(genomes, rows, genes, (kinds * moves).astype(np.int64).take(rows), rng)
