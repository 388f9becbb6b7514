"""A stage's view of its search space: which genomes are valid, feasible and still untried."""

import math
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Genomes, Mask
from evoframe.core.encoding import as_rows
from evoframe.core.population import Population
from evoframe.engine.evaluator import Job, unscored
from evoframe.engine.setup import Setup
from evoframe.evaluations.log import EvaluationLog
from evoframe.evaluations.progress import Progress
from evoframe.operators import is_new

TINY = 4096
"""In a space this small, infeasible genomes are remembered too, to tell when it is exhausted."""
INFEASIBLE_SAMPLES = 3
CHECKED_GENERATIONS, CHECKED_ROWS = 2, 16
"""Validation is slow, and an unsuitable operator shows early. The answer is checked too."""
PROPOSER = "The algorithm, or an operator that does not suit the encoding,"


class Space:
    def __init__(self, setup: Setup, log: EvaluationLog, progress: Progress) -> None:
        search = setup.search
        self._encoding, self._rng, self._constraints = (
            search.encoding,
            search.rng,
            setup.constraints,
        )
        self._log, self._progress, self._none = log, progress, unscored(search.initial[:0])
        is_worth_repeating = search.noisy or hasattr(search.toolbox, "improve")
        self.size = math.inf if is_worth_repeating else search.encoding.count
        self.is_tiny = self.size <= TINY

    def checked(self, proposed: Any) -> Genomes:
        """What an algorithm has proposed, as genomes of the encoding."""
        genomes, like = as_rows(proposed), self._none.genomes
        if genomes.dtype != like.dtype or genomes.shape[1:] != like.shape[1:]:
            genomes = self._encoding.check(genomes, PROPOSER).astype(like.dtype)
        elif self._progress.generation < CHECKED_GENERATIONS and len(genomes):
            self._encoding.check(genomes[:CHECKED_ROWS], PROPOSER)
        return self._encoding.canonical(genomes)

    def check_constraints(self, job: Job) -> tuple[Mask, Population]:
        """Which rows are feasible, and the others with their violation. Fills in the details."""
        violation, job.details = self._constraints.check(job.genomes)
        feasible = violation == 0
        infeasible = Population(job.genomes, np.full(len(job), np.inf), violation)[~feasible]
        if len(infeasible):
            self._count(infeasible)
        return feasible, infeasible

    def constraint_values(self, genomes: Genomes) -> Floats:
        """See `Search.constraint_values`."""
        genomes = self._encoding.canonical(genomes.astype(self._none.genomes.dtype))
        details = self._constraints.check(genomes)[1]
        details |= {name: self._log.details_of(genomes, name) for name in ("violation", "equality")}
        room, columns = self._constraints.tolerance, list[Floats]()
        for name, values in details.items():
            columns += [values - room, -values - room] if name.startswith("equality") else [values]
        return np.hstack(columns)

    @property
    def untried(self) -> float:
        """How many genomes have been neither evaluated nor found infeasible, at most."""
        return self.size - self._log.distinct - (len(self._infeasible) if self.is_tiny else 0)

    def sample_untried(self, count: int) -> Genomes:
        """Up to `count` untried genomes, at random."""
        rarity = self.size / max(self.untried, 1) if self.size < math.inf else 1
        genomes = self._encoding.sample(int(min(2 * count * rarity, 2 * TINY)), self._rng)
        genomes = self._encoding.canonical(genomes)
        _, new, _ = self._log.look_up(genomes, self._infeasible.genomes)
        return genomes[new[:count]]

    @property
    def _infeasible(self) -> Population:
        return self._progress.infeasible_samples or self._none

    def _count(self, infeasible: Population) -> None:
        progress, earlier = self._progress, self._infeasible
        if self.is_tiny:
            infeasible = infeasible[is_new(infeasible.genomes, earlier.genomes)]
        kept = slice(None if self.is_tiny else INFEASIBLE_SAMPLES)
        progress.infeasible_samples = earlier[kept] + infeasible[kept]
        progress.infeasible += len(infeasible)
        progress.failures += int(np.count_nonzero(infeasible.violation == np.inf))
