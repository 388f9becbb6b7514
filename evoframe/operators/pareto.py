"""Ranking by several objectives: by Pareto front, and within a front by crowding distance."""

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.core.population import Population
from evoframe.lazy import pareto
from evoframe.operators.outliers import are_penalised, clip_outliers


def tournament(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """Binary tournament selection: each parent is the better of two drawn at random.

    Parameters
    ----------
    ranked : Population
        The candidates, best first.
    pairs : int
        How many pairs of parents to choose.
    rng : numpy.random.Generator

    Returns
    -------
    array of int
        Row numbers: the first parent of every pair, and then the second of every pair.

    Examples
    --------
    >>> import numpy as np
    >>> ranked = ef.Population(np.eye(2), np.array([1.0, 2.0]), np.zeros(2))
    >>> rows = tournament(ranked, 1000, rng=np.random.default_rng(1))
    >>> len(rows), bool(0.7 < np.mean(rows == 0) < 0.8)  # The better wins three times in four.
    (2000, True)
    """
    chosen: Ints = rng.integers(len(ranked), size=(2, 2 * pairs)).min(axis=0)
    return chosen


def by_fronts(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """Survival as in NSGA-II: whole fronts while they fit, then by crowding distance.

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
    >>> costs = np.array([[0.0, 9], [2, 2], [3, 3], [9, 0]])  # The second dominates the third.
    >>> scored, rng = ef.Population.of(np.eye(4), costs, np.zeros(4)), np.random.default_rng(1)
    >>> by_fronts(scored[:2], scored[2:], 3, rng=rng).costs.tolist()
    [[9.0, 0.0], [0.0, 9.0], [2.0, 2.0]]
    """
    combined = children + parents
    return combined[pareto.best_first(finite_costs(combined), fronts_of(combined), count, False)]


def fronts_of(population: Population) -> Ints:
    """Each candidate's front, lower for the better. Failed and infeasible candidates come last."""
    costs = costs_of(population)
    fronts = pareto.fronts(costs, population.violation)
    fronts += len(fronts) * (are_penalised(costs) | (population.violation > 0))
    return fronts


def finite_costs(population: Population) -> Floats:
    """A column of costs for each objective, with infinities and outliers clipped."""
    return clip_outliers(costs_of(population))


def unit_costs(costs: Floats) -> Floats:
    """Finite costs, with each column scaled to run from 0 to 1."""
    excess = costs / 2 - costs.min(axis=0) / 2  # halved, so as not to overflow
    places: Floats = excess / excess.max(axis=0).clip(1e-300)
    return places


def costs_of(population: Population) -> Floats:
    """A column of costs for each objective, or just one column if no candidate has been scored."""
    return np.array(
        population.cost[:, None] if population.costs is None else population.costs, order="C"
    )


def scores_of(population: Population) -> Floats:
    """A row for each candidate: its costs, and then its violation."""
    return np.column_stack((costs_of(population), population.violation))
