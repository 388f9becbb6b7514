"""Ranking by several objectives: fronts first, and within a front the less crowded."""

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.lazy import pareto
from evoframe.population import Population


def tournament(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """Each parent is the better of two drawn at random."""
    chosen: Ints = rng.integers(len(ranked), size=(2, 2 * pairs)).min(axis=0)
    return chosen


def by_fronts(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """Whole fronts while they fit, and of the next one those that are left when it is thinned."""
    everyone = children + parents
    costs = costs_of(everyone)
    return everyone[pareto.best_first(costs, pareto.fronts(costs, everyone.violation), count)]


def first_front(population: Population, count: int) -> Population:
    """Those that no other dominates, one for each set of scores, thinned to at most `count`."""
    costs = costs_of(population)
    fronts = pareto.fronts(costs, population.violation.copy())
    count = min(count, int(np.count_nonzero(fronts == 0)))
    return population[pareto.best_first(costs, fronts, count)]


def costs_of(population: Population) -> Floats:
    """A column of costs for each objective. A population in which none was scored has just one."""
    return np.array(population.cost[:, None] if population.costs is None else population.costs)
