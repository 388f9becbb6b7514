"""A search that hands out candidates whenever it is asked, and takes scores in any order."""

from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.algorithms import SteadyState
from evoframe.arrays import Floats, Genomes, Ints
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.engine.evaluator import Job
from evoframe.engine.setup import Setup
from evoframe.engine.stage import Stage
from evoframe.engine.stopping import INFEASIBLE_PER_GENERATION, MOST_EMPTY, STALL_TOLERANCE
from evoframe.engine.toolbox import offered_by, registered
from evoframe.operators.copies import originals
from evoframe.storage.checkpoint import Snapshot

MOST_REPEATS = 200
"""After so many proposals in a row that were tried before, random ones are taken."""
MOST_WASTED = MOST_EMPTY * INFEASIBLE_PER_GENERATION


def refuse_unsteady(setup: Setup, toolbox: Any, wish: str) -> None:
    """Raise if the search cannot do without generations. `wish` is what the user asked for."""
    algorithm, problem = setup.algorithm, setup.evaluator.problem
    if not isinstance(algorithm, SteadyState):
        raise UsageError(
            f"{algorithm.name} needs each generation scored before the next, so it cannot serve "
            f"{wish}. Leave that out, or use ega, cma or nsga2."
        )
    own = {**offered_by(problem, algorithm), **registered(toolbox, problem)}
    if unused := [slot for slot in algorithm.generational_slots if own.get(slot)]:
        raise UsageError(
            f"With {wish}, {algorithm.name} would not call this search's own {unused[0]!r}, which "
            "needs whole rounds of scores. Leave one of them out."
        )
    if setup.search.noisy and setup.limits.target_cost is not None:
        raise UsageError(
            f"In a noisy run, stop_at needs whole rounds of scores, which {wish} does not wait "
            "for. Give a budget instead."
        )


class SteadyStage(Stage):
    is_steady = True
    algorithm: SteadyState[Any]
    queued: Genomes

    def __init__(self, setup: Setup, saved: Snapshot | None, capacity: int) -> None:
        super().__init__(setup, saved, capacity)
        if self.queued is None:
            self.queued = self.search.initial if self.state is None else self.none.genomes

    def begin(self) -> None:
        super().begin()
        if self.state is None:
            self.state = self.algorithm.begin(self.search)
            if self.search.known:
                self._tell_algorithm(self.search.known)
        if len(rows := self.count_the_uncounted()):
            self._pass_on(rows.numbers, rows.scored)
        self.progress.next_number = max([self.progress.next_number, *(n + 1 for n in self.pending)])
        self.mark()
        self.stop_reason = self.reason_to_stop()

    def ask(self, count: int) -> list[Job]:
        left = self.limits.evaluations - self.progress.evaluations - len(self.pending)
        count, jobs = int(min(count, left)), []
        wasted = repeats = 0
        while count > 0 and not self.stop_reason and self.untried > len(self.pending):
            violation = self._least_violation()
            # Where most proposals are wasted, ask for more at a time.
            job, traits, repeated = self._next_job(
                count, min(wasted // 4, self.search.size), repeats
            )
            if len(job):
                jobs.append(self._hand_out(job[:count], traits))
                count, wasted, repeats = count - len(jobs[-1]), 0, 0
                continue
            wasted += max(count, min(wasted // 4, self.search.size))
            repeats = repeats + repeated if repeated else 0
            if self._least_violation() < violation * (1 - STALL_TOLERANCE):
                wasted = min(wasted, 4 * self.search.size)
            if wasted > MOST_WASTED:
                break
        if count > 0 and not (self.pending or self.stop_reason):
            self.stop_reason = "exhausted" if self.untried <= 0 else "stalled"
        return jobs

    def ask_again(self) -> list[Job]:
        """The candidates that were being evaluated when an earlier process ended."""
        pending, self.pending = self.pending, {}
        left = int(min(self.limits.evaluations - self.progress.evaluations, len(pending)))
        if self.stop_reason or not pending:
            return []
        genomes, traits = zip(*list(pending.values())[:left], strict=True)
        job = self._job_for(np.array(genomes))
        job.details = self.constraints.check(job.genomes)[1]
        return [self._hand_out(job, traits)]

    def _next_job(self, count: int, more: int, repeats: int) -> tuple[Job, Any, int]:
        """What is worth evaluating of the next proposals, its traits, and how many were repeats."""
        traits: Floats | None = None
        if len(self.queued):
            genomes, self.queued = self.queued[:count], self.queued[count:]
        elif repeats > MOST_REPEATS and not self.improves:
            genomes = self.sample_untried(max(count, more))
        else:
            pending = len(self.pending)
            self.state, brood = self.algorithm.ask(
                self.state, max(count, more), pending, self.search
            )
            genomes, traits = self.as_genomes(brood.genomes), brood.traits

        def traits_of(rows: Any) -> Floats | None:
            return None if traits is None else traits[rows]

        rows: Ints = np.arange(len(genomes))
        if not self.noise:
            places, new, distinct = self.log.look_up(genomes, self._taken())
            rows = distinct if self.improves else new
            if len(rows) < len(distinct):
                old = distinct[places[distinct] < 0]
                recalled = self.log.scores_at(genomes[old], places[old], self.none)
                self._tell_algorithm(recalled.carrying(traits_of(old)))
        repeated = len(genomes) - len(rows) if len(genomes) else 1
        job = self._job_for(genomes[rows])
        if self.constraints and len(job):
            feasible, infeasible = self.check_constraints(job)
            self._tell_algorithm(infeasible.carrying(traits_of(rows[~feasible])))
            job, rows, repeated = (
                job[feasible],
                rows[feasible],
                repeated + len(infeasible) * bool(repeated),
            )
        return job, traits_of(rows), repeated

    def _taken(self) -> Genomes:
        """The genomes that need not go out. A local search has done all it can for the living."""
        living = self.state.population.genomes if self.improves else self.none.genomes
        return np.vstack([living, *(genome for genome, _ in self.pending.values())])

    def _job_for(self, genomes: Genomes) -> Job:
        if not self.improves:
            return Job(genomes)
        self.slots_used.add("improve")
        return Job(genomes, "improve", self.search.rng.integers(2**32, size=len(genomes)))

    def _hand_out(self, job: Job, traits: Any) -> Job:
        job = self.numbered(job)
        for row, number in enumerate(job.numbers.tolist()):
            self.pending[number] = job.genomes[row], None if traits is None else traits[row]
        return job

    def _least_violation(self) -> float:
        return self.progress.best.key()[0] if self.progress.best else np.inf

    def _take(self, numbers: Any, scored: Population) -> None:
        self.count(scored)
        self._pass_on(numbers, scored)
        # With many workers a generation is as long as a candidate takes to come back.
        size = max(self.search.size, len(self.pending))
        if not self.stop_reason and self.progress.evaluations - self.closed.evaluations >= size:
            if self.noise and (living := self.state.population):
                self.noise.choose_best(living)
                if self.algorithm.keeps_survivors and not len(self.queued):
                    self.queued = living.genomes
            outside_reason = self.close_generation(self.state, size)
            self.stop_reason = self.reason_to_stop() or outside_reason
        self.stop_reason = self.stop_reason or self._reason_to_ask_no_more()

    def reason_to_stop(self) -> str | None:
        has_begun = self.progress.generation >= 0 and len(self.state.population)
        return super().reason_to_stop() if has_begun else self._reason_to_ask_no_more()

    def _reason_to_ask_no_more(self) -> str | None:
        exhausted = "exhausted" if self.untried <= 0 else None
        return self.limits.before_evaluating(self.progress) or exhausted

    def _pass_on(self, numbers: Any, scored: Population) -> None:
        traits = [self.pending.pop(number, (None, None))[1] for number in numbers.tolist()]
        asked = np.array([each is not None for each in traits])
        if asked.any():
            own = np.array([each for each in traits if each is not None])
            self._tell_algorithm(scored[asked].carrying(own))
        if not asked.all():
            self._tell_algorithm(self._without_survivors(scored[~asked]))

    def _without_survivors(self, scored: Population) -> Population:
        """Under noise, a further score of a living candidate goes into its mean."""
        living = self.state.population
        if not (self.noise and self.algorithm.keeps_survivors and living):
            return scored
        sources = originals(scored.genomes, living.genomes)
        for row in np.flatnonzero(sources < len(living)):
            at = sources[row]
            mean = self.noise.averaged(living[at : at + 1], scored[row : row + 1])
            living = Population.join([living[:at], mean, living[at + 1 :]])
        self.state = replace(self.state, population=self.noise.reranked(living))
        return scored[sources >= len(living)]

    def _tell_algorithm(self, scored: Population) -> None:
        if len(scored):
            scored = self.noise.as_first_samples(scored) if self.noise else scored
            self.state = self.algorithm.tell(self.state, scored, self.search)
