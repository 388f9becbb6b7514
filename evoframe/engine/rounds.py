"""Answering an algorithm's requests with as few evaluations as will do."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from evoframe.algorithms import Search
from evoframe.arrays import Floats, Genomes
from evoframe.core.errors import PluginError
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Improve, Request
from evoframe.engine.answers import total_violation
from evoframe.engine.constraints import Constraints
from evoframe.engine.evaluator import Job, unscored
from evoframe.engine.stopping import WITNESSES, Limits, Tally
from evoframe.evaluations.front import Archive
from evoframe.operators.copies import is_new, originals
from evoframe.operators.pareto import costs_of

T = TypeVar("T")
Jobs: TypeAlias = Generator[Job, Population, T]
"""Yields jobs and is sent their scores: all of them, or the first few if time has run out."""

TINY = 4096
"""In a space of at most this many genomes, none is ever scored twice."""
CHECKED_GENERATIONS, CHECKED_ROWS = 2, 16
"""Checking is slow, and unfit operators show early. The answer is checked too."""
BREEDER = "The algorithm, or an operator that does not suit the encoding,"


class Cut(Exception):
    """A limit was reached in the middle of a generation."""


@dataclass
class Referee:
    """Stands between the algorithm and the fitness function, and keeps the tally."""

    search: Search
    constraints: Constraints
    limits: Limits
    tally: Tally

    def __post_init__(self) -> None:
        self.none = unscored(self.search.initial[:0])
        self.space = self.search.encoding.count
        if len(self.search.problem.directions) > 1 and self.tally.front is None:
            self.tally.front = Archive(self.none)
        self.slots_used: set[str] = set()
        self.improves = hasattr(self.search.toolbox, "improve")
        if (
            self.space <= TINY
            and not (self.search.noisy or self.improves)
            and self.tally.seen is None
        ):
            self.tally.seen = self.none

    @property
    def exhausted(self) -> bool:
        return self.tally.seen is not None and len(self.tally.seen) >= self.space

    def answer(self, request: Request, living: Population | None) -> Jobs[Population]:
        living = living or self.none
        if isinstance(request, Brood):
            return self._rear(request, living)
        if isinstance(request, Improve):
            return self._improve(request)
        return self._recall(self._as_genomes(request), living)

    def rescore(self, living: Population) -> Jobs[Population]:
        """The survivors of a noisy run, each with one more score in its mean."""
        again = yield from self._screen(Job(living.genomes))
        before = np.ones(len(living)) if living.repeats is None else living.repeats
        cost = (living.cost * before + again.cost) / (before + 1)
        violation = living.violation * (before / (before + 1)) + again.violation / (before + 1)
        self._gauge_noise(living.cost, again.cost, before)
        averaged = Population(living.genomes, cost, violation, living.traits, before + 1)
        if living.costs is None:
            return averaged.ranked()
        costs = (living.costs * before[:, None] + costs_of(again)) / (before[:, None] + 1)
        return replace(averaged, costs=costs)

    def explore(self) -> Jobs[None]:
        """Score some of a tiny space's unseen genomes, when the algorithm no longer finds any."""
        if self.tally.seen is not None and not self.exhausted:
            genomes = self.search.encoding.sample(2 * int(self.space), self.search.rng)
            unseen = genomes[is_new(genomes, self.tally.seen.genomes)]
            yield from self.answer(unseen[: self.search.size], None)

    def count(self, job: Job, scored: Population) -> Population:
        """Take in a job's scores. Returns them with what its local search has made infeasible."""
        if job.slot and self.constraints:
            scored = self._constrained(scored)
        tally = self.tally
        tally.evaluations += len(scored)
        tally.failures += int(np.count_nonzero(scored.violation == np.inf))
        if len(tally.witnesses or ()) < WITNESSES:
            witnesses = (tally.witnesses or self.none) + scored[scored.cost < np.inf][:WITNESSES]
            tally.witnesses = witnesses[:WITNESSES]
        self._offer(scored)
        return scored

    def _constrained(self, scored: Population) -> Population:
        violation = self.constraints.violations(scored.genomes)
        failed = (violation == np.inf) | (scored.violation == np.inf)
        violation = total_violation(np.column_stack((violation, scored.violation)))
        costs = np.where(failed[:, None], np.inf, costs_of(scored))
        return Population.of(scored.genomes, costs, np.where(failed, np.inf, violation))

    def _gauge_noise(self, means: Floats, scores: Floats, repeats: Floats) -> None:
        known = np.isfinite(means) & np.isfinite(scores)
        if known.any():
            gaps = np.abs(scores[known] - means[known]) / np.sqrt(1 + 1 / repeats[known])
            self.tally.noise += (float(gaps.mean()) - self.tally.noise) / min(
                self.tally.generation + 1, 5
            )

    def _offer(self, scored: Population) -> None:
        # Under noise the best single score is just the luckiest: the loop judges by the means.
        if not self.search.noisy or self.tally.generation < 0:
            self.tally.offer(scored, self.search.size)

    def _as_genomes(self, request: Any) -> Genomes:
        genomes, like = np.asarray(request), self.none.genomes
        if genomes.dtype != like.dtype or genomes.shape[1:] != like.shape[1:]:
            return self.search.encoding.check(genomes, BREEDER).astype(like.dtype)
        if self.tally.generation < CHECKED_GENERATIONS and len(genomes):
            self.search.encoding.check(genomes[:CHECKED_ROWS], BREEDER)
        return genomes

    def _rear(self, brood: Brood, living: Population) -> Jobs[Population]:
        genomes = self._as_genomes(brood.genomes)
        new = is_new(genomes, living.genomes).nonzero()[0]
        genomes = genomes if len(new) == len(genomes) else genomes.take(new, axis=0)
        traits = None if brood.traits is None else brood.traits.take(new, axis=0)
        if self.improves:
            improved = (yield from self._improve(Improve(genomes))).carrying(traits)
            return improved[is_new(improved.genomes, living.genomes)]
        if self.tally.seen is not None:
            return (yield from self._recall(genomes, living)).carrying(traits)
        return (yield from self._screen(Job(genomes))).carrying(traits)

    def _improve(self, request: Improve) -> Jobs[Population]:
        if not hasattr(self.search.toolbox, request.slot):
            raise PluginError(f"The toolbox has no local search in the slot {request.slot!r}.")
        genomes = self._as_genomes(request.genomes)
        self.slots_used.add(request.slot)
        seeds = self.search.rng.integers(2**32, size=len(genomes))
        return self._screen(Job(genomes, request.slot, seeds, request.settings))

    def _recall(self, genomes: Genomes, living: Population) -> Jobs[Population]:
        """Evaluate only what is neither known nor repeated."""
        if self.search.noisy:
            return (yield from self._screen(Job(genomes)))
        known = living if self.tally.seen is None else self.tally.seen
        sources = originals(genomes, known.genomes)
        new = sources == np.arange(len(known), len(known) + len(genomes))
        all_new = np.count_nonzero(new) == len(new)
        scored = yield from self._screen(Job(genomes if all_new else genomes[new]))
        if self.tally.seen is not None:
            self.tally.seen += scored
        if all_new:
            return scored
        rows = np.concatenate((np.arange(len(known)), len(known) + np.cumsum(new) - 1))[sources]
        return (known + scored)[rows].carrying(None)

    def _screen(self, job: Job) -> Jobs[Population]:
        """Evaluate only what meets the constraints."""
        if not self.constraints or not len(job):
            return self._once((yield from self._evaluate(job)))
        violation = self.constraints.violations(job.genomes)
        met = violation == 0
        barred = Population(job.genomes, np.full(len(job), np.inf), violation)[~met]
        if len(barred):
            tally = self.tally
            tally.barred += len(barred)
            tally.failures += int(np.count_nonzero(violation == np.inf))
            earlier = (tally.barred_witnesses or self.none)[:WITNESSES]
            tally.barred_witnesses = earlier + barred[:WITNESSES]
        self._offer(barred)
        scored = yield from self._evaluate(job[met])
        return self._once((barred + scored)[met.argsort(kind="stable").argsort()])

    def _once(self, scored: Population) -> Population:
        return replace(scored, repeats=np.ones(len(scored))) if self.search.noisy else scored

    def _evaluate(self, job: Job) -> Jobs[Population]:
        if not len(job):
            return self.none
        if reason := self.limits.before_round(self.tally):
            raise Cut(reason)
        allowed = self.limits.evaluations - self.tally.evaluations
        scored = yield job if len(job) <= allowed else job[: int(allowed)]
        scored = self.count(job, scored)
        if len(scored) < len(job):
            raise Cut(self.limits.before_round(self.tally) or "max_seconds")
        return scored
