"""Steps that the genetic algorithms share."""

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.arrays import Floats, Genomes, Ints
from evoframe.operators import is_new
from evoframe.population import Population

RETRIES = 2


def cross(parents: Population, chosen: Ints, rates: Floats, search: Search) -> Genomes:
    """A child for each chosen parent. A pair crosses at its mother's rate."""
    pairs = len(chosen) // 2
    genomes = parents.genomes.take(chosen, axis=0)
    return search.toolbox.mate(
        genomes[:pairs], genomes[pairs:], rates[:pairs], encoding=search.encoding, rng=search.rng
    )


def mutate_apart(
    children: Genomes, rates: Floats, living: Population, search: Search
) -> tuple[Genomes, Ints]:
    """Mutate the children, and again those that equal another. Copies that remain are dropped.

    Returns the mutants, and their rows among the children.
    """
    mutate, encoding, rng = search.toolbox.mutate, search.encoding, search.rng
    mutants = mutate(children, rates, encoding=encoding, rng=rng)
    new = is_new(mutants, living.genomes)
    for _ in range(RETRIES):
        copies = np.flatnonzero(~new)
        if not len(copies):
            return mutants, np.arange(len(mutants))
        mutants[copies] = mutate(mutants[copies], rates[copies], encoding=encoding, rng=rng)
        new = is_new(mutants, living.genomes)
    return mutants[new], np.flatnonzero(new)


def breed(parents: Population, pc: float, pm: float, search: Search) -> Genomes:
    """A population's worth of children, at fixed rates."""
    chosen = search.toolbox.select(parents, (search.size + 1) // 2, rng=search.rng)
    children = cross(parents, chosen, np.full(len(chosen), pc), search)[: search.size]
    rates = np.full(len(children), pm)
    return search.toolbox.mutate(children, rates, encoding=search.encoding, rng=search.rng)
