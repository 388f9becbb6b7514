"""A search that hands out candidates whenever it is asked, and takes scores in any order."""

from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.algorithms import SteadyState
from evoframe.arrays import Array, Floats, Genomes
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.engine.evaluator import Job
from evoframe.engine.setup import Setup
from evoframe.engine.stage import Stage
from evoframe.engine.stopping import MAX_EMPTY, STALL_TOLERANCE, WASTED_PER_GENERATION
from evoframe.engine.toolbox import offered_by, registered
from evoframe.operators.copies import originals
from evoframe.storage.checkpoint import Snapshot

MAX_REPEATS = 200
"""After this many repeated proposals in a row, random candidates are used."""
KNOWN_POPULATIONS, MIN_KNOWN = 10, 200
MAX_WASTED = MAX_EMPTY * WASTED_PER_GENERATION


def refuse_unsteady(setup: Setup, toolbox: Any, wish: str) -> None:
    """Raise if the search needs generations. `wish` names what the user asked for."""
    algorithm, problem = setup.algorithm, setup.evaluator.problem
    if not isinstance(algorithm, SteadyState):
        raise UsageError(
            f"{algorithm.name} needs each generation scored before the next, so it cannot serve "
            f"{wish}. Leave that out, or use ega, cma or sms."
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
                self._tell_algorithm(
                    self.search.known[: max(KNOWN_POPULATIONS * self.search.size, MIN_KNOWN)]
                )
        if len(rows := self.count_unreplayed()):
            self._pass_on(rows.numbers, rows.scored)
        self.progress.next_number = max([self.progress.next_number, *(n + 1 for n in self.pending)])
        self.mark()
        self.stop_reason = self.reason_to_stop()

    # Handing out

    def ask(self, count: int) -> list[Job]:
        count, jobs = int(min(count, self._room())), []
        wasted = repeats = 0
        while count > 0 and wasted <= MAX_WASTED and self.space.untried > len(self.pending):
            wanted = max(count, min(wasted // 4, self.search.size))  # more, where most are wasted
            violation = self._least_violation()
            # Past the first generation, the queue holds survivors, to be scored as they are.
            improves = self.improves and not (len(self.queued) and self.progress.generation >= 0)
            if len(self.queued):
                brood, self.queued = Brood(self.queued[:count]), self.queued[count:]
            elif repeats > MAX_REPEATS:
                brood, repeats = Brood(self.space.sample_untried(wanted)), 0
            else:
                self.state, brood = self.algorithm.ask(
                    self.state, wanted, len(self.pending), self.search
                )
            new = self._without_repeats(Brood(self.space.checked(brood.genomes), brood.traits))
            repeats += len(brood.genomes) - len(new.genomes)
            job, traits = self._without_infeasible(self._job_for(new.genomes, improves), new)
            if len(job):
                jobs.append(self._hand_out(self.numbered(job[:count]), traits))
                count, wasted, repeats = count - len(jobs[-1]), 0, 0
            elif self._least_violation() >= violation * (1 - STALL_TOLERANCE):
                wasted += wanted
            else:
                wasted = min(wasted, 4 * self.search.size)
        if count > 0 and not self.pending:
            self.stop_reason = "exhausted" if self.space.untried <= 0 else "stalled"
        return jobs

    def ask_again(self) -> list[Job]:
        """The candidates that were being evaluated when the run was interrupted."""
        pending, self.pending = self.pending, {}
        numbers = sorted(pending)[: int(min(self._room(), len(pending)))]
        if not numbers:
            return []
        self.pending = {number: pending[number] for number in numbers}
        job = self._job_for(
            np.array([genome for genome, _ in self.pending.values()]), self.improves
        )
        job.numbers, job.details = np.array(numbers), self.constraints.check(job.genomes)[1]
        return [job]

    def _room(self) -> float:
        """How many more candidates the limits allow to be handed out."""
        allowed = self.limits.evaluations
        if self._is_last_generation():
            allowed = min(allowed, self.closed.evaluations + self._generation_size())
        room = allowed - self.progress.evaluations - len(self.pending)
        return 0 if self.stop_reason else max(room, 0)

    def _without_repeats(self, brood: Brood) -> Brood:
        """Tell the algorithm the logged scores at once, and drop copies of pending candidates."""
        if self.noise:
            return brood
        # A local search has done all that it can for the current population.
        taken = self.state.population.genomes if self.improves else self.none.genomes
        taken = np.array([*taken, *(genome for genome, _ in self.pending.values())], taken.dtype)
        places, new, distinct = self.log.look_up(
            brood.genomes, taken.reshape(-1, brood.genomes.shape[1])
        )
        if len(new) < len(distinct) and not self.improves:
            rows = distinct[places[distinct] < 0]
            old = _rows_of(brood, rows)
            recalled = self.log.scores_at(old.genomes, places[rows], self.none, self.none)
            self._tell_algorithm(recalled.carrying(old.traits))
        return _rows_of(brood, distinct if self.improves else new)

    def _without_infeasible(self, job: Job, brood: Brood) -> tuple[Job, Floats | None]:
        if not (self.constraints and len(job)):
            return job, brood.traits
        feasible, infeasible = self.space.check_constraints(job)
        self.offer(infeasible)
        self._tell_algorithm(infeasible.carrying(_rows_of(brood, ~feasible).traits))
        return job[feasible], _rows_of(brood, feasible).traits

    def _job_for(self, genomes: Genomes, improves: bool) -> Job:
        if not improves:
            return Job(genomes)
        self.slots_used.add("improve")
        return Job(genomes, "improve", self.search.rng.integers(2**32, size=len(genomes)))

    def _hand_out(self, job: Job, traits: Floats | None) -> Job:
        for row, number in enumerate(job.numbers.tolist()):
            self.pending[number] = job.genomes[row], None if traits is None else traits[row]
        return job

    def _least_violation(self) -> float:
        return self.progress.best.key()[0] if self.progress.best else np.inf

    # Taking in

    def _take(self, numbers: Any, scored: Population) -> None:
        self.count(scored)
        self._pass_on(numbers, scored)
        size = self._generation_size()
        is_due = self.progress.evaluations - self.closed.evaluations >= size
        if is_due and not (self.stop_reason or (self.pending and self._is_last_generation())):
            if self.noise and (current := self.state.population):
                self.noise.choose_best(current)
                if self.algorithm.keeps_survivors and not len(self.queued):
                    self.queued = current.genomes
            outside_reason = self.close_generation(self.state, size)
            self.stop_reason = self.reason_to_stop() or outside_reason
        self.stop_reason = self.stop_reason or self._reason_to_ask_no_more()

    def _generation_size(self) -> int:
        """With many workers, a generation lasts as long as a candidate takes to come back."""
        if self.progress.generation < 0:
            return max(self.search.size, len(self.search.initial))
        rescores = self.noise and self.algorithm.keeps_survivors
        in_flight = 0 if self._is_last_generation() else len(self.pending)
        return max(self.search.size * (2 if rescores else 1), in_flight)

    def _is_last_generation(self) -> bool:
        return self.progress.generation + 1 >= self.limits.generations

    def reason_to_stop(self) -> str | None:
        has_begun = self.progress.generation >= 0 and len(self.state.population)
        return super().reason_to_stop() if has_begun else self._reason_to_ask_no_more()

    def _reason_to_ask_no_more(self) -> str | None:
        exhausted = "exhausted" if self.space.untried <= 0 else None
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
        """Under noise, a further score of a current candidate goes into its mean."""
        current = self.state.population
        if not (self.noise and self.algorithm.keeps_survivors and current):
            return scored
        sources = originals(scored.genomes, current.genomes)
        for row in np.flatnonzero(sources < len(current)):
            at = sources[row]
            mean = self.noise.averaged(current[at : at + 1], scored[row : row + 1])
            current = Population.join([current[:at], mean, current[at + 1 :]])
        self.state = replace(self.state, population=self.noise.reranked(current))
        return scored[sources >= len(current)]

    def _tell_algorithm(self, scored: Population) -> None:
        if len(scored):
            scored = self.noise.as_first_samples(scored) if self.noise else scored
            self.state = self.algorithm.tell(self.state, scored, self.search)


def _rows_of(brood: Brood, rows: Array) -> Brood:
    return Brood(brood.genomes[rows], None if brood.traits is None else brood.traits[rows])
