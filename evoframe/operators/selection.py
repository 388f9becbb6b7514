"""Parent selection."""

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.core.population import Population


def deterministic(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """ega's stock `select`: the best mates with the worst, the second with the second worst…

    Examples
    --------
    >>> toolbox = {"select": ef.operators.deterministic}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    mothers = np.arange(pairs) % len(ranked)
    return np.concatenate((mothers, len(ranked) - 1 - mothers))


def uniform(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """A `select` that picks parents uniformly at random.

    Examples
    --------
    >>> toolbox = {"select": ef.operators.uniform}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    return rng.integers(len(ranked), size=2 * pairs)


def proportional(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """Roulette-wheel `select`. Infeasible candidates take part only while none is feasible.

    Examples
    --------
    >>> toolbox = {"select": ef.operators.proportional}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    feasible = ranked.violation == 0
    cost = np.where(feasible, ranked.cost, np.inf) if feasible.any() else ranked.violation
    return rng.choice(len(ranked), size=2 * pairs, p=_shares(cost))


def _shares(cost: Floats) -> Floats:
    scored = np.isfinite(cost)
    scores = -cost[scored]
    if scores.size and scores.min() < 0:
        # Negative scores have no proportions, so measure from a little below the worst.
        scores = scores - scores.min() + np.ptp(scores) / len(scores)
    weights = np.zeros(len(cost))
    weights[scored] = scores / scores.max() if scores.any() else 1
    return weights / weights.sum() if scored.any() else np.full(len(cost), 1 / len(cost))
