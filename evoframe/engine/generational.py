"""A search that waits for all scores of a request, so that timing cannot affect its path.

A resumed one starts again at its last generation, and finds the later scores in the log.
"""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from evoframe.algorithms import State
from evoframe.arrays import Floats, Genomes, Ints
from evoframe.core.errors import PluginError, UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Improve, Request
from evoframe.engine.evaluator import Job
from evoframe.engine.stage import Stage
from evoframe.operators.copies import is_new

T = TypeVar("T")
Jobs: TypeAlias = Generator[Job, Population, T]
"""Yields jobs, and is sent their scores."""

MAX_REPEATS = 10
"""A generation with this many repeats for each new candidate is topped up with random ones."""


class BudgetSpent(Exception):
    """A limit was reached in the middle of a generation."""


class GenerationalStage(Stage):
    def begin(self) -> None:
        super().begin()
        self._jobs = self._generations()
        self._parts: list[tuple[Ints, Population]] = []
        """The scores that the current job has so far, with their evaluation numbers."""
        self._awaited = self._repeats = 0

    def ask(self, count: int) -> list[Job]:
        while not (self._awaited or self.stop_reason):
            try:
                job = self._jobs.send(self._all_scores()) if self._parts else next(self._jobs)
            except StopIteration as end:
                if end.value is None:
                    raise UsageError("An earlier error has ended this search.") from None
                self.stop_reason = end.value
                break
            job = self._without_replayed(self.numbered(job))
            if awaited := len(job.genomes):
                self._awaited = awaited
                return [job]
        return []

    def _take(self, numbers: Any, scored: Population) -> None:
        self._parts.append((numbers, scored))
        self._awaited -= len(numbers)
        for number in numbers.tolist() if self.pending else ():
            self.pending.pop(number, None)

    def _all_scores(self) -> Population:
        scored, self._parts = _in_order(self._parts), []
        self.count(scored)
        return scored

    def _not_yet_counted(self) -> list[Population]:
        return [*([_in_order(self._parts)] if self._parts else []), *super()._not_yet_counted()]

    def _without_replayed(self, job: Job) -> Job:
        """The job without the candidates that were already evaluated before a resume."""
        if not len(self.unreplayed.figures):
            return job
        replayed = self.unreplayed[: self.unreplayed.numbers.searchsorted(job.numbers[-1] + 1)]
        self.unreplayed = self.unreplayed[len(replayed) :]
        if len(replayed):
            self.log.restore(replayed)
            self._parts.append((replayed.numbers, replayed.scored))
        return job[~np.isin(job.numbers, replayed.numbers)]

    def _has_diverged(self, job: Job) -> bool:
        """Whether the journal has other candidates under this job's evaluation numbers."""
        rows = self.unreplayed.numbers - self.progress.next_number
        here = rows < len(job)
        return not (
            job.slot or np.array_equal(job.genomes[rows[here]], self.unreplayed.genomes[here])
        )

    # From the algorithm's requests to jobs

    def _generations(self) -> Jobs[str]:
        """Search until there is a reason to stop, and return it."""
        outside_reason = None
        while not (reason := (self.state and self.reason_to_stop()) or outside_reason):
            try:
                state = yield from self._generation()
            except BudgetSpent as limit:
                return str(limit)
            outside_reason = self.close_generation(state, self.search.size, self._repeats)
        return reason

    def _generation(self) -> Jobs[State]:
        state, noise, self._repeats = self.state, self.noise, 0
        if state is None:
            current, requests = self.none, self.algorithm.start(self.search)
        else:
            if noise and self.algorithm.keeps_survivors:
                again = yield from self._score_all(state.population.genomes)
                state = replace(
                    state, population=noise.reranked(noise.averaged(state.population, again))
                )
            current, requests = state.population, self.algorithm.step(state, self.search)
        try:
            request = next(requests)
            while True:
                request = requests.send((yield from self._answer(request, current)))
        except StopIteration as end:
            following: State = end.value
        if self.space.size < math.inf and self._is_stuck():
            yield from self._score_all(self.space.sample_untried(self.search.size))
        if (
            noise
            and noise.choose_best(following.population)
            and self.limits.target_cost is not None
        ):
            yield from noise.confirm(self.limits.target_cost, self._score_all)
        return following

    def _is_stuck(self) -> bool:
        """Whether this generation found so few new candidates that random ones are needed."""
        evaluated = self.progress.evaluations - self.closed.evaluations
        has_budget_to_spend = math.isinf(self.limits.patience)
        return self.space.untried > 0 and (
            (self.space.is_tiny and not evaluated)
            or (has_budget_to_spend and self._repeats > MAX_REPEATS * evaluated)
        )

    def _answer(self, request: Request, current: Population) -> Jobs[Population]:
        if isinstance(request, Brood):
            return self._score_brood(request, current)
        if isinstance(request, Improve):
            return self._improve(request)
        genomes = self.space.checked(request)
        return (
            self._score_all(genomes) if self.noise else self._score(genomes, None, current, False)
        )

    def _score_brood(self, brood: Brood, current: Population) -> Jobs[Population]:
        genomes = self.space.checked(brood.genomes)
        if not (self.improves or self.noise):
            return (yield from self._score(genomes, brood.traits, current, True))
        new = is_new(genomes, current.genomes).nonzero()[0]
        traits = None if brood.traits is None else brood.traits[new]
        if not self.improves:
            return (yield from self._score_all(genomes[new])).carrying(traits)
        improved = (yield from self._improve(Improve(genomes[new]))).carrying(traits)
        return improved[is_new(improved.genomes, current.genomes)]

    def _improve(self, request: Improve) -> Jobs[Population]:
        if not hasattr(self.search.toolbox, request.slot):
            raise PluginError(f"The toolbox has no local search in the slot {request.slot!r}.")
        genomes = self.space.checked(request.genomes)
        self.slots_used.add(request.slot)
        seeds = self.search.rng.integers(2**32, size=len(genomes))
        return self._score_feasible(Job(genomes, request.slot, seeds, request.settings))

    def _score(
        self, genomes: Genomes, traits: Floats | None, current: Population, drops_copies: bool
    ) -> Jobs[Population]:
        """Evaluate only what is not in the population, in the log, or in an earlier row."""
        if self.saved_among:
            self.learn(self.saved_among(genomes))
        places, new, distinct = self.log.look_up(genomes, current.genomes)
        self._repeats += len(distinct) - len(new)
        is_all_new = len(new) == len(genomes)
        scored = yield from self._score_feasible(
            Job(genomes if is_all_new else genomes.take(new, 0))
        )
        if drops_copies and len(distinct) < len(genomes):
            traits = None if traits is None else traits.take(distinct, 0)
            is_all_new = len(new) == len(distinct)
            genomes, places = (
                (genomes, places) if is_all_new else (genomes.take(distinct, 0), places[distinct])
            )
        if not is_all_new:
            scored = self.log.scores_at(genomes, places, current, scored)
        return scored if traits is None else scored.carrying(traits)

    def _score_all(self, genomes: Genomes) -> Jobs[Population]:
        return self._score_feasible(Job(genomes))

    def _score_feasible(self, job: Job) -> Jobs[Population]:
        if self.constraints and len(job):
            feasible, infeasible = self.space.check_constraints(job)
            self.offer(infeasible)
            scored = yield from self._evaluate(job[feasible])
            scored = (infeasible + scored)[feasible.argsort(kind="stable").argsort()]
        else:
            scored = yield from self._evaluate(job)
        return self.noise.as_first_samples(scored) if self.noise else scored

    def _evaluate(self, job: Job) -> Jobs[Population]:
        if not (wanted := len(job.genomes)):
            return self.none
        if len(self.unreplayed.figures) and self._has_diverged(job):
            self.count_unreplayed()
            if not self.noise:
                places, new, _ = self.log.look_up(job.genomes, self.none.genomes)
                scored = yield from self._evaluate(job[new])
                return self.log.scores_at(job.genomes, places, self.none, scored)
        if reason := self.limits.before_evaluating(self.progress):
            raise BudgetSpent(reason)
        if (allowed := self._evaluations_left(wanted)) == wanted:
            return (yield job)
        yield job[:allowed]
        raise BudgetSpent(self.limits.before_evaluating(self.progress))

    def _evaluations_left(self, wanted: int) -> int:
        return int(min(self.limits.evaluations - self.progress.evaluations, wanted))


def _in_order(parts: list[tuple[Ints, Population]]) -> Population:
    if len(parts) == 1:
        return parts[0][1]
    numbers, scored = zip(*parts, strict=True)
    return Population.join(scored)[np.concatenate(numbers).argsort()]
