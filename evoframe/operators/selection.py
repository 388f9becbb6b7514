"""Who mates with whom."""

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.core.population import Population


def deterministic(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """The best mates with the worst, the second best with the second worst, and so on."""
    mothers = np.arange(pairs) % len(ranked)
    return np.concatenate((mothers, len(ranked) - 1 - mothers))


def uniform(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """Everyone has the same chance."""
    return rng.integers(len(ranked), size=2 * pairs)


def proportional(ranked: Population, pairs: int, *, rng: Rng) -> Ints:
    """Holland's roulette wheel. The infeasible take part only while no one is feasible."""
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
