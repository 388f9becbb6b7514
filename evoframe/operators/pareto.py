"""Ranking by several objectives: fronts first, and within a front the less crowded."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.core.population import Population
from evoframe.lazy import pareto

GAP = 100
"""Costs this many times all lesser ones have no say in the scale of their objective."""
HUGE = 1e15


def tournament(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """Each parent is the better of two drawn at random."""
    chosen: Ints = rng.integers(len(ranked), size=(2, 2 * pairs)).min(axis=0)
    return chosen


def by_fronts(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """Whole fronts while they fit, and of the next one those that are left when it is thinned."""
    everyone = children + parents
    return everyone[pareto.best_first(finite_costs(everyone), fronts_of(everyone), count, False)]


def fronts_of(population: Population) -> Ints:
    """Each candidate's front, lower for the better. The failed and the infeasible come last."""
    costs = costs_of(population)
    fronts = pareto.fronts(costs, population.violation)
    fronts += len(fronts) * (are_marked(costs) | (population.violation > 0))
    return fronts


def finite_costs(population: Population) -> Floats:
    return made_finite(costs_of(population))


def made_finite(costs: Floats) -> Floats:
    """The costs, with infinities and outliers just past their column's other values."""
    costs = costs.copy()
    usual = np.isfinite(costs) & ~outliers(costs)
    for column, kept in zip(costs.T, usual.T, strict=True) if not usual.all() else ():
        values = column[kept] if kept.any() else np.zeros(1)
        margin = np.ptp(values) / len(values) or abs(values[0]) + 1
        column.clip(values.min() - margin, values.max() + margin, out=column)
    return costs


def unit_costs(costs: Floats) -> Floats:
    """Finite costs, with each column scaled to run from 0 to 1."""
    excess = costs / 2 - costs.min(axis=0) / 2  # halved, so as not to overflow
    places: Floats = excess / excess.max(axis=0).clip(1e-300)
    return places


def outliers(costs: Floats) -> Mask:
    """The costs that are infinite, or lie far beyond the others of their column."""
    far: Mask = costs == np.inf
    if costs.max(initial=0) <= GAP:
        return far
    ordered = np.sort(costs.T).clip(1)
    for number in np.flatnonzero((ordered[:, 1:] / GAP > ordered[:, :-1]).any(axis=1)):
        column = costs[:, number]
        values = np.unique(column[np.isfinite(column)])
        sizes = np.maximum.accumulate(np.abs(values[:-1]))
        # Prices such as 1, 2 and 2000 jump too, but from few values, or on to others.
        needed = GAP * np.maximum(20 / np.arange(1, len(values)), 1)
        needed *= np.where(values[1:] >= 0.99 * values[-1:], 1, GAP)
        jumps = (values[1:] / needed > sizes) & (values[1:] > GAP) & (sizes > 0)
        if jumps.any():
            far[:, number] = column >= values[1 + jumps.argmax()]
    return far


def are_marked(costs: Floats) -> Mask:
    """The rows of failed designs, which an outlying cost such as 1e9, 9999 or infinity marks."""
    far = outliers(costs)
    if not far.any():
        return far[:, 0]
    for number in np.flatnonzero(far.any(axis=0)):
        column = costs[far[:, number], number].clip(max=HUGE)
        power = 10 ** np.log10(column).round()
        graded = (power >= 1e9) & (np.abs(column / power - 1) < 1e-3)  # as in 1e9 + violation
        # If any of them is not that round, they may all be real.
        far[:, number] &= (graded | (column == power) | (column == power - 1)).all()
        far[:, number] |= costs[:, number] == np.inf
    return np.asarray(far.any(axis=1))


def costs_of(population: Population) -> Floats:
    """A column of costs for each objective. A population in which none was scored has just one."""
    return np.array(
        population.cost[:, None] if population.costs is None else population.costs, order="C"
    )


def scores_of(population: Population) -> Floats:
    """A row for each candidate: its costs, and then its violation."""
    return np.column_stack((costs_of(population), population.violation))
