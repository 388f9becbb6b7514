"""Noisy runs, which rank candidates by the means of repeated scores."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

import numpy as np

from evoframe.arrays import Floats, Genomes
from evoframe.core.population import Population
from evoframe.engine.evaluator import Job
from evoframe.evaluations.front import Archive
from evoframe.evaluations.progress import Progress
from evoframe.operators.pareto import costs_of

CAUTION = 5
"""Noisy candidates rank by mean + 5 standard errors, so that one lucky sample cannot win."""
CERTAINTY = 4
"""The standard errors by which a mean must beat `stop_at`. High, as a run tests many means."""
FIRST_ROUND, LARGEST_ROUND = 8, 1024
LEAST_SCORES, LEAST_ALIKE = 32, 256


@dataclass
class Noise:
    progress: Progress
    size: int

    @property
    def trusts_single_scores(self) -> bool:
        """True only in generation 0. Later, the best single score is just the luckiest."""
        return self.progress.generation < 0

    @staticmethod
    def as_first_samples(scored: Population) -> Population:
        return replace(scored, repeats=np.ones(len(scored)))

    def averaged(self, living: Population, again: Population) -> Population:
        """The population, with one more score in each candidate's mean."""
        before = np.ones(len(living)) if living.repeats is None else living.repeats
        self._gauge(living.cost, again.cost, before)
        violation = living.violation * (before / (before + 1)) + again.violation / (before + 1)
        costs = (costs_of(living) * before[:, None] + costs_of(again)) / (before[:, None] + 1)
        averaged = Population.of(living.genomes, costs, violation)
        return replace(averaged, traits=living.traits, repeats=before + 1)

    @staticmethod
    def reranked(living: Population) -> Population:
        return living.ranked() if living.costs is None else living

    def choose_best(self, living: Population) -> bool:
        """Take the answer from the population, unless none of it is feasible."""
        progress = self.progress
        if progress.best and living.best().key()[0] > progress.best.key()[0]:
            return False
        if progress.front:
            progress.front = Archive(living[:0].carrying(None))
            progress.offer(living, self.size)
            return True
        repeats = np.ones(len(living)) if living.repeats is None else living.repeats
        at_worst = living.cost + CAUTION * progress.noise / np.sqrt(repeats)
        progress.best = living[np.lexsort((at_worst, living.violation))[:1]]
        return True

    def confirm(
        self, target: float, score: Callable[[Genomes], Generator[Job, Population, Population]]
    ) -> Generator[Job, Population, None]:
        """Re-evaluate a best that seems to reach the target, until its mean is significant.

        If it is, the best takes that mean. The scores by which it was selected are not used.
        """
        progress, best = self.progress, self.progress.best
        progress.confirmed_cost = math.inf
        if (
            not best
            or best.key() > (0, target)
            or 3 * progress.confirmations > progress.evaluations
        ):
            return
        excess, most = np.empty(0), max(progress.evaluations, LEAST_SCORES)
        while len(excess) < most:
            count = min(max(len(excess), FIRST_ROUND), LARGEST_ROUND)
            fresh = yield from score(best.genomes.repeat(count, axis=0))
            progress.confirmations += count
            fresh = fresh[fresh.violation < np.inf]
            excess = np.concatenate((excess, fresh.cost - target))
            if not len(fresh) or fresh.violation.any() or not excess.mean() <= 0:
                return
            bound = excess.mean() + CERTAINTY * excess.std() / math.sqrt(len(excess))
            # In a run that has shown noise, identical scores may be a lucky streak.
            least = LEAST_ALIKE if progress.noise and not np.ptp(excess) else LEAST_SCORES
            if len(excess) >= least and bound <= 0:
                progress.confirmed_cost = target + bound
                progress.best = Population(
                    best.genomes, target + excess.mean()[None], best.violation
                )
                return

    def _gauge(self, means: Floats, scores: Floats, repeats: Floats) -> None:
        progress, finite = self.progress, np.isfinite(means) & np.isfinite(scores)
        if finite.any():
            gaps = np.abs(scores[finite] - means[finite]) / np.sqrt(1 + 1 / repeats[finite])
            weight = min(len(gaps) / self.size, 1) / min(max(progress.generation + 1, 1), 5)
            weight = weight if progress.noise else 1
            progress.noise += weight * (float(gaps.mean()) - progress.noise)
