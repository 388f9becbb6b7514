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
    costs = finite_costs(everyone)
    return everyone[pareto.best_first(costs, pareto.fronts(costs, everyone.violation), count)]


def thinned(front: Population, count: int) -> Population:
    """At most `count` of a front, as evenly spread as may be."""
    return front[pareto.best_first(finite_costs(front), np.zeros(len(front), np.int64), count)]


def finite_costs(population: Population) -> Floats:
    """The costs, with each infinity just past its column's other values, so gaps are finite."""
    costs = costs_of(population)
    for column in costs.T if np.isinf(costs).any() else ():
        finite = column[np.isfinite(column)] if np.isfinite(column).any() else np.zeros(1)
        margin = np.ptp(finite) / len(finite) or abs(finite[0]) + 1
        column.clip(finite.min() - margin, finite.max() + margin, out=column)
    return costs


def costs_of(population: Population) -> Floats:
    """A column of costs for each objective. A population in which none was scored has just one."""
    return np.array(
        population.cost[:, None] if population.costs is None else population.costs, order="C"
    )
