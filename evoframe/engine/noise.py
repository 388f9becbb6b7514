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

RANKING_MARGIN = 5
"""Noisy candidates rank by mean + 5 standard errors, so that one lucky sample cannot win."""
TARGET_MARGIN = 4
"""The standard errors by which a mean must beat `stop_at`. High, as a run tests many means."""
FIRST_ROUND, LARGEST_ROUND = 8, 1024
MIN_SCORES, MIN_ALIKE = 32, 256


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

    def averaged(self, current: Population, again: Population) -> Population:
        """The population, with one more score in each candidate's mean."""
        before = np.ones(len(current)) if current.repeats is None else current.repeats
        self._estimate_noise(current.cost, again.cost, before)
        violation = current.violation * (before / (before + 1)) + again.violation / (before + 1)
        costs = (costs_of(current) * before[:, None] + costs_of(again)) / (before[:, None] + 1)
        averaged = Population.of(current.genomes, costs, violation)
        return replace(averaged, traits=current.traits, repeats=before + 1)

    @staticmethod
    def reranked(current: Population) -> Population:
        return current.ranked() if current.costs is None else current

    def choose_best(self, current: Population) -> bool:
        """Take the answer from the population, unless none of it is feasible."""
        progress = self.progress
        if progress.best and current.best().key()[0] > progress.best.key()[0]:
            return False
        if progress.front:
            progress.front = Archive(current[:0].carrying(None))
            progress.offer(current, self.size)
            return True
        repeats = np.ones(len(current)) if current.repeats is None else current.repeats
        at_worst = current.cost + RANKING_MARGIN * progress.noise / np.sqrt(repeats)
        progress.best = current[np.lexsort((at_worst, current.violation))[:1]]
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
        excess, most = np.empty(0), max(progress.evaluations, MIN_SCORES)
        while len(excess) < most:
            count = min(max(len(excess), FIRST_ROUND), LARGEST_ROUND)
            fresh = yield from score(best.genomes.repeat(count, axis=0))
            progress.confirmations += count
            fresh = fresh[fresh.violation < np.inf]
            excess = np.concatenate((excess, fresh.cost - target))
            if not len(fresh) or fresh.violation.any() or not excess.mean() <= 0:
                return
            bound = excess.mean() + TARGET_MARGIN * excess.std() / math.sqrt(len(excess))
            # In a run that has shown noise, identical scores may be a lucky streak.
            least = MIN_ALIKE if progress.noise and not np.ptp(excess) else MIN_SCORES
            if len(excess) >= least and bound <= 0:
                progress.confirmed_cost = target + bound
                progress.best = Population(
                    best.genomes, target + excess.mean()[None], best.violation
                )
                return

    def _estimate_noise(self, means: Floats, scores: Floats, repeats: Floats) -> None:
        progress, finite = self.progress, np.isfinite(means) & np.isfinite(scores)
        if finite.any():
            gaps = np.abs(scores[finite] - means[finite]) / np.sqrt(1 + 1 / repeats[finite])
            weight = min(len(gaps) / self.size, 1) / min(max(progress.generation + 1, 1), 5)
            weight = weight if progress.noise else 1
            progress.noise += weight * (float(gaps.mean()) - progress.noise)
