"""Choosing among trade-offs by the volume that they dominate."""

from functools import lru_cache

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.core.population import Population
from evoframe.lazy import hypervolume, pareto
from evoframe.operators.pareto import finite_costs, fronts_of, unit_costs

RAYS = 10
"""For each candidate that is kept. The volume of three objectives or more is measured on them."""
MOST_RAYS = 10_000
MARGIN = 0.1
"""How far the reference point lies beyond the front, as a share of its extent."""
TRADE = 0.01
"""A candidate that gains less than this for each unit that it loses does not stretch the front."""


def by_hypervolume(
    parents: Population, children: Population, count: int, *, rng: Rng
) -> Population:
    """Whole fronts while they fit, and of the next one those that add most to its hypervolume."""
    everyone = children + parents
    costs, fronts = finite_costs(everyone), fronts_of(everyone)
    if len(everyone) <= count or costs.shape[1] < 3:
        return everyone[pareto.best_first(costs, fronts, count, True)]
    last = np.sort(fronts)[count - 1]
    whole = pareto.best_first(costs, fronts, int((fronts < last).sum()), False)
    rest = np.flatnonzero(fronts == last)
    rest = rest[greatest_subset(costs[rest], count - len(whole), RAYS)]
    return everyone[np.concatenate((whole, rest))]


def greatest_subset(costs: Floats, count: int, rays_each: int) -> Ints:
    """The rows left of a front when the one that adds the least volume is dropped until `count`.

    The best in each objective come first, and then those that add most.
    """
    rows, objectives = costs.shape
    one_front = np.zeros(rows, np.int64)
    if objectives < 3:
        return pareto.best_first(costs, one_front, count, True)
    order = pareto.best_first(costs, one_front, rows, False)  # of equals, the crowded go first
    if rows <= count:
        return order
    places = _normalised(costs[order])
    is_extreme = np.zeros(rows, bool)
    by_sum = places.sum(axis=1).argsort(kind="stable")
    is_extreme[by_sum[places[by_sum].argmin(axis=0)]] = True
    depths = (1 - places / (1 + MARGIN)).clip(0)
    rays = _rays(objectives)[: rays_each * count]
    volumes = hypervolume.contributions(depths, rays, is_extreme, count)
    return order[np.argsort(-volumes, kind="stable")[:count]]


def _normalised(costs: Floats) -> Floats:
    """0 is the best of each objective, and 1 its worst among the trade-offs that are worth it.

    Others can be far out: nothing dominates a poor candidate that is a hair ahead in one objective.
    """
    places = unit_costs(costs)
    blended = places + TRADE * places.sum(axis=1, keepdims=True)
    worst = places[pareto.non_dominated(blended, np.zeros(len(costs)), 0)].max(axis=0)
    normalised: Floats = places / np.where(worst > 1e-12, worst, 1)
    return normalised


@lru_cache(4)
def _rays(objectives: int) -> Floats:
    """Points spread over the far faces of the unit cube, evenly from the first few on."""
    ratio = 2.0
    for _ in range(50):  # the golden ratio, generalised to the dimension of a face
        ratio = (1 + ratio) ** (1 / objectives)
    turns, faces = np.divmod(np.arange(MOST_RAYS), objectives)
    points = (0.5 + np.outer(turns, ratio ** -np.arange(objectives))) % 1
    points[:, 0] = 1
    columns = (np.arange(objectives) - faces[:, None]) % objectives
    return np.take_along_axis(points, columns, axis=1).clip(1e-9)
