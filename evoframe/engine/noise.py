"""Judging candidates whose scores vary."""

import math

import numpy as np

from evoframe.core.population import Population
from evoframe.engine.rounds import Jobs, Referee

CAUTION = 5
"""Noisy candidates rank by mean + 5 mean errors, so that one lucky sample cannot win."""
CERTAINTY = 4
"""The standard errors by which a mean must pass `stop_at`. So many, as a run tests many means."""
FIRST_ROUND, LARGEST_ROUND = 8, 1024
LEAST_SCORES, LEAST_ALIKE = 32, 256


def most_trusted(population: Population, noise: float) -> Population:
    """The best when each mean is taken at its worst. A newcomer's one score may be mere luck."""
    repeats = np.ones(len(population)) if population.repeats is None else population.repeats
    row = np.lexsort((population.cost + CAUTION * noise / np.sqrt(repeats), population.violation))
    return population[row[:1]]


def confirm_target(best: Population, referee: Referee) -> Jobs[Population]:
    """Score a best that seems to reach `stop_at` anew, until its mean leaves no doubt.

    Returns it with that mean if so, and else as it was. The scores that chose it are not used.
    """
    tally, target = referee.tally, referee.limits.target_cost
    tally.assured_cost = math.inf
    if target is None or best.key() > (0, target) or 3 * tally.confirmations > tally.evaluations:
        return best
    excess, most = np.empty(0), max(tally.evaluations, LEAST_SCORES)
    while len(excess) < most:
        count = min(max(len(excess), FIRST_ROUND), LARGEST_ROUND)
        fresh = yield from referee.answer(best.genomes.repeat(count, axis=0), None)
        tally.confirmations += count
        fresh = fresh[fresh.violation < np.inf]
        excess = np.concatenate((excess, fresh.cost - target))
        if not len(fresh) or fresh.violation.any() or not excess.mean() <= 0:
            break
        bound = excess.mean() + CERTAINTY * excess.std() / math.sqrt(len(excess))
        # Scores that are all alike, in a run that has seen noise, may be a streak of passes.
        least = LEAST_ALIKE if tally.noise and not np.ptp(excess) else LEAST_SCORES
        if len(excess) >= least and bound <= 0:
            tally.assured_cost = target + bound
            return Population(best.genomes, target + excess.mean()[None], best.violation)
    return best
