"""Mutation: this chooses the genes, and the encoding knows how to change one."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.lazy import kernels


def mutate_genes(
    genomes: Genomes, rates: Floats, *, encoding: Encoding, rng: Rng, moves: Ints | None = None
) -> Genomes:
    """Change each free gene with its row's probability, and its row's move if those are given."""
    rows, genes = kernels.mutation_sites(
        np.array(rates, np.float64), encoding.dimension, kernels.seed_from(rng)
    )
    if encoding.dimension < encoding.length:
        genes = encoding.free_genes[genes]
    mutants = genomes.copy()
    if moves is None:
        encoding.change(mutants, rows, genes, rng)
    else:
        encoding.move(mutants, rows, genes, moves[rows], rng)
    return mutants
