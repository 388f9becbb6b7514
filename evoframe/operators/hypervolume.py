"""Selecting from a Pareto front by hypervolume contribution."""

from functools import lru_cache

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.core.population import Population
from evoframe.lazy import hypervolume, pareto
from evoframe.operators.pareto import finite_costs, fronts_of, unit_costs

RAYS = 10
"""Rays per candidate kept. With three objectives or more, volumes are estimated along them."""
MAX_RAYS = 10_000
REFERENCE_MARGIN = 0.1
"""How far the reference point lies beyond the front, as a fraction of its extent."""
MIN_TRADE_OFF = 0.01
"""A candidate that gains less than this per unit that it loses does not widen the front."""


def by_hypervolume(
    parents: Population, children: Population, count: int, *, rng: Rng
) -> Population:
    """Survival as in SMS-EMOA: whole fronts while they fit, then by hypervolume contribution.

    Parameters
    ----------
    parents, children : Population
        The candidates that compete, with a column of `costs` for each objective.
    count : int
        How many survive.
    rng : numpy.random.Generator
        Not used. Every `survive` operator takes it.

    Returns
    -------
    Population
        The survivors, best first.

    Examples
    --------
    >>> import numpy as np
    >>> costs = np.array([[0.0, 9], [2, 2], [8, 1], [9, 0]])
    >>> front, rng = ef.Population.of(np.eye(4), costs, np.zeros(4)), np.random.default_rng(1)
    >>> by_hypervolume(front[:2], front[2:], 3, rng=rng).costs.tolist()
    [[9.0, 0.0], [0.0, 9.0], [2.0, 2.0]]
    """
    combined = children + parents
    costs, fronts = finite_costs(combined), fronts_of(combined)
    if len(combined) <= count or costs.shape[1] < 3:
        return combined[pareto.best_first(costs, fronts, count, True)]
    last = np.sort(fronts)[count - 1]
    whole = pareto.best_first(costs, fronts, int((fronts < last).sum()), False)
    rest = np.flatnonzero(fronts == last)
    rest = rest[hypervolume_subset(costs[rest], count - len(whole), RAYS)]
    return combined[np.concatenate((whole, rest))]


def hypervolume_subset(costs: Floats, count: int, rays_each: int) -> Ints:
    """The `count` rows that remain when the smallest contributor is dropped again and again.

    The best in each objective come first, and then those with the largest contributions.
    """
    rows, objectives = costs.shape
    one_front = np.zeros(rows, np.int64)
    if objectives < 3:
        return pareto.best_first(costs, one_front, count, True)
    order = pareto.best_first(costs, one_front, rows, False)  # so ties drop the more crowded
    if rows <= count:
        return order
    places = _normalised(costs[order])
    is_extreme = np.zeros(rows, bool)
    by_sum = places.sum(axis=1).argsort(kind="stable")
    is_extreme[by_sum[places[by_sum].argmin(axis=0)]] = True
    depths = (1 - places / (1 + REFERENCE_MARGIN)).clip(0)
    rays = _rays(objectives)[: rays_each * count]
    volumes = hypervolume.contributions(depths, rays, is_extreme, count)
    return order[np.argsort(-volumes, kind="stable")[:count]]


def _normalised(costs: Floats) -> Floats:
    """Scale each objective so that its best is 0, and its worst among proper trade-offs is 1.

    Other candidates can lie far out: a poor one is non-dominated if it is barely ahead in one
    objective.
    """
    places = unit_costs(costs)
    blended = places + MIN_TRADE_OFF * places.sum(axis=1, keepdims=True)
    worst = places[pareto.non_dominated(blended, np.zeros(len(costs)), 0)].max(axis=0)
    normalised: Floats = places / np.where(worst > 1e-12, worst, 1)
    return normalised


@lru_cache(4)
def _rays(objectives: int) -> Floats:
    """A low-discrepancy sequence of points on the far faces of the unit cube."""
    ratio = 2.0
    for _ in range(50):  # the golden ratio, generalised to the dimension of a face
        ratio = (1 + ratio) ** (1 / objectives)
    turns, faces = np.divmod(np.arange(MAX_RAYS), objectives)
    points = (0.5 + np.outer(turns, ratio ** -np.arange(objectives))) % 1
    points[:, 0] = 1
    columns = (np.arange(objectives) - faces[:, None]) % objectives
    return np.take_along_axis(points, columns, axis=1).clip(1e-9)
