"""ega's variation: each candidate passes on its rates, and its kinds of crossover and move.

Where the toolbox holds the stock operators, they work in place on one array of children. Any
other operator is called through its slot, and gets the inherited kinds along with its rates. Both
ways draw the same random numbers, so a copy of a stock operator gives the same run.
"""

from typing import Any

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import cross
from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.population import Population
from evoframe.lazy import kernels
from evoframe.operators.adaptation import InheritedRates, inherit_in_place, inherit_rates
from evoframe.operators.crossover import annular_or_uniform, cross_in_place
from evoframe.operators.mutation import mutate_genes, mutate_in_place

PC, PM, CROSSOVER, MOVE = range(4)
"""The traits. The last two lie between 0 and 1, where each kind owns an equal interval."""
RATES, KINDS = slice(CROSSOVER), slice(CROSSOVER, None)
SWITCH = 0.25
"""The probability that a child draws its kind of crossover, or of move, anew."""


def vary_traits(traits: Floats, bounds: Floats, search: Search) -> None:
    """In place, turn parents' traits into their children's."""
    if _is_stock(search.toolbox.adapt, inherit_rates):
        inherit_in_place(traits, bounds, search.rng)
    else:
        low, high = bounds.copy()
        traits[:, RATES] = search.toolbox.adapt(traits[:, RATES].copy(), low, high, rng=search.rng)
    switch_kinds(traits, search.rng)


def switch_kinds(traits: Floats, rng: Rng) -> None:
    """Most children keep the parent's. A kind that makes good children spreads with them."""
    kernels.redraw(traits, CROSSOVER, SWITCH, kernels.seed_from(rng))


def crossed(parents: Population, chosen: Ints, traits: Floats, search: Search) -> Genomes:
    """New genomes. A pair takes its mother's kind of crossover, and both children inherit it."""
    pairs = len(chosen) // 2
    rates, kinds = traits[:pairs, PC], traits[:pairs, CROSSOVER]
    traits[pairs:, CROSSOVER] = kinds
    if not _is_stock(search.toolbox.mate, annular_or_uniform):
        return np.array(cross(parents, chosen, InheritedRates.of(rates, kinds), search), order="C")
    children = parents.genomes.take(chosen, 0)
    cross_in_place(children, rates, kinds, search.encoding, search.rng)
    return children


def mutated(genomes: Genomes, traits: Floats, search: Search) -> Genomes:
    """The genomes that `crossed` gave, after mutation. It may overwrite them."""
    mutate, encoding, rng = search.toolbox.mutate, search.encoding, search.rng
    rates, kinds = traits[:, PM], traits[:, MOVE]
    if not _is_stock(mutate, mutate_genes):
        return mutate(genomes, InheritedRates.of(rates, kinds), encoding=encoding, rng=rng)
    mutate_in_place(genomes, rates, kinds, encoding, rng)
    return genomes


def _is_stock(registered: Any, operator: Any) -> bool:
    """DEAP registers an operator as a `partial` of it."""
    return getattr(registered, "func", None) is operator
