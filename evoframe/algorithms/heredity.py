"""What each of ega's candidates passes on beside its genes: its rates, crossover and move."""

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import cross
from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.population import Population
from evoframe.operators.crossover import Crossovers
from evoframe.operators.mutation import mutate_genes

PC, PM, CROSSOVER, MOVE = range(4)
"""The traits. The last two lie between 0 and 1, where each kind owns an equal stretch."""
RATES, KINDS = slice(CROSSOVER), slice(CROSSOVER, None)
SWITCH = 0.25
"""The chance that a child draws its crossover, or its move, anew."""


def inherit_kinds(kinds: Floats, rng: Rng) -> Floats:
    """Mostly the parent's. A kind that makes good children spreads with them."""
    lots = rng.random(kinds.shape) / SWITCH
    return np.where(lots < 1, lots, kinds)


def crossed(parents: Population, chosen: Ints, traits: Floats, search: Search) -> Genomes:
    """A pair crosses in its mother's way, so both children are given that in their `traits`."""
    pairs, mate = len(chosen) // 2, getattr(search.toolbox.mate, "func", None)
    if not isinstance(mate, Crossovers):
        return cross(parents, chosen, traits[:, PC], search)
    traits[pairs:, CROSSOVER] = traits[:pairs, CROSSOVER]
    kinds = (traits[:pairs, CROSSOVER] * len(mate.kinds)).astype(np.int64)
    return cross(parents, chosen, traits[:, PC], search, kinds=kinds)


def mutated(genomes: Genomes, traits: Floats, search: Search) -> Genomes:
    """The steps of real numbers follow the population's spread, so they need no choice."""
    toolbox, encoding, rng = search.toolbox, search.encoding, search.rng
    is_stock = getattr(toolbox.mutate, "func", None) is mutate_genes
    if not is_stock or encoding.moves == 1 or encoding.real_share:
        return toolbox.mutate(genomes, traits[:, PM], encoding=encoding, rng=rng)
    moves = (traits[:, MOVE] * encoding.moves).astype(np.int64)
    return mutate_genes(genomes, traits[:, PM], encoding=encoding, rng=rng, moves=moves)
