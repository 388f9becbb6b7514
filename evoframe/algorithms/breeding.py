"""Steps that the genetic algorithms share."""

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.arrays import Floats, Genomes, Ints
from evoframe.core.population import Population
from evoframe.core.requests import Rounds


def cross(parents: Population, chosen: Ints, rates: Floats, search: Search) -> Genomes:
    """A child for each chosen parent. A pair crosses at its mother's rate."""
    pairs = len(chosen) // 2
    genomes = parents.genomes.take(chosen, axis=0)
    return search.toolbox.mate(
        genomes[:pairs], genomes[pairs:], rates[:pairs], encoding=search.encoding, rng=search.rng
    )


def breed(parents: Population, pc: float, pm: float, search: Search) -> Genomes:
    """A population's worth of children, at fixed rates."""
    chosen = search.toolbox.select(parents, (search.size + 1) // 2, rng=search.rng)
    children = cross(parents, chosen, np.full(len(chosen), pc), search)[: search.size]
    rates = np.full(len(children), pm)
    return search.toolbox.mutate(children, rates, encoding=search.encoding, rng=search.rng)


def counted(rounds: Rounds[Population]) -> Rounds[tuple[Population, int]]:
    """What the rounds return, and how many candidates they had scored."""
    count = 0
    try:
        request = next(rounds)
        while True:
            scored = yield request
            count += len(scored)
            request = rounds.send(scored)
    except StopIteration as end:
        return end.value, count
