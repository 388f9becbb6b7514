"""Ranking by several objectives: fronts first, and within a front the less crowded."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.lazy import pareto
from evoframe.population import Population

OUTLIER_GAP = 100
"""A cost this many times all lesser ones has no say in the scale of its objective."""
FAILURE_GAP = 1000
"""A cost this many times all lesser ones marks a failed design."""


def tournament(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """Each parent is the better of two drawn at random."""
    chosen: Ints = rng.integers(len(ranked), size=(2, 2 * pairs)).min(axis=0)
    return chosen


def by_fronts(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """Whole fronts while they fit, and of the next one those that are left when it is thinned."""
    everyone = children + parents
    costs = costs_of(everyone)
    fronts = pareto.fronts(costs, everyone.violation)
    fronts += len(fronts) * (outliers(costs, FAILURE_GAP).any(axis=1) | (everyone.violation > 0))
    return everyone[pareto.best_first(finite_costs(everyone), fronts, count)]


def thinned(front: Population, count: int) -> Population:
    """At most `count` of a front, as evenly spread as may be."""
    return front[pareto.best_first(finite_costs(front), np.zeros(len(front), np.int64), count)]


def finite_costs(population: Population) -> Floats:
    """The costs, with infinities and outliers just past their column's other values."""
    costs = costs_of(population)
    usual = np.isfinite(costs) & ~outliers(costs, OUTLIER_GAP)
    for column, kept in zip(costs.T, usual.T, strict=True) if not usual.all() else ():
        values = column[kept] if kept.any() else np.zeros(1)
        margin = np.ptp(values) / len(values) or abs(values[0]) + 1
        column.clip(values.min() - margin, values.max() + margin, out=column)
    return costs


def outliers(costs: Floats, gap: float) -> Mask:
    """The costs that are infinite, or that lie together at `gap` times their column's others."""
    far: Mask = costs == np.inf
    for number in np.flatnonzero(costs.max(axis=0, initial=0) > gap):
        column = costs[:, number]
        values = np.unique(column[np.isfinite(column)])
        leaps = values[1:] / np.maximum.accumulate(np.abs(values[:-1])).clip(1)
        # Prices such as 0, 1 and 2000 leap too, but from few values, or on to others.
        needed = gap * np.maximum(20 / np.arange(1, len(values)), 1)
        is_mark = (leaps > needed) & (values[1:] >= 0.99 * values[-1:]) | (leaps > 1e8)
        is_mark[:1] &= values[1:2] >= 1e15
        if is_mark.any():
            far[:, number] = column >= values[1 + is_mark.argmax()]
    return far


def costs_of(population: Population) -> Floats:
    """A column of costs for each objective. A population in which none was scored has just one."""
    return np.array(
        population.cost[:, None] if population.costs is None else population.costs, order="C"
    )
