"""A stage: one search, which hands out jobs and records their outcomes but evaluates nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from evoframe.algorithms import State
from evoframe.arrays import Genomes
from evoframe.core import frozen
from evoframe.core.population import Population
from evoframe.encodings.description import describe
from evoframe.encodings.nesting import has_complexity
from evoframe.engine.evaluator import Job, Outcome, blaming, in_a_line, unscored
from evoframe.engine.noise import Noise
from evoframe.engine.setup import Setup
from evoframe.engine.space import CHECKED_GENERATIONS, Space
from evoframe.engine.states import check_is_data, restored
from evoframe.engine.statistics import history_row
from evoframe.engine.stopping import note_idleness
from evoframe.evaluations.front import Archive, best_first
from evoframe.evaluations.history import History
from evoframe.evaluations.log import EvaluationLog, slow_seconds
from evoframe.evaluations.progress import Progress
from evoframe.evaluations.rows import KNOWN, Evaluations
from evoframe.evaluations.table import Heading, StageTable, objectives_of
from evoframe.operators import is_new
from evoframe.operators.parsimony import smallest_of_best
from evoframe.storage import migrations
from evoframe.storage.checkpoint import Pending, Snapshot


class Stage(ABC):
    """What the generational and the steady-state search share."""

    is_steady = False

    def __init__(self, setup: Setup, saved: Snapshot | None, capacity: int) -> None:
        """`capacity` is how many evaluations the table has room for."""
        self.setup, self.algorithm, self.search = setup, setup.algorithm, setup.search
        self.evaluator, self.constraints = setup.evaluator, setup.constraints
        self.limits, self.signs = setup.limits, setup.evaluator.signs
        self.none = unscored(self.search.initial[:0])
        self.improves = hasattr(self.search.toolbox, "improve")
        self._prefers_small = len(self.signs) == 1 and has_complexity(self.search.encoding)

        self.state: Any = None
        self.progress = Progress.at_start(Archive(self.none) if len(self.signs) > 1 else None)
        self.history = History(saved.history if saved else None)
        if saved:
            self.progress = copy(saved.progress)
        if saved and saved.state and not saved.stop_reason:
            self.search.rng.bit_generator.state = saved.rng
            state = migrations.state(saved.state, self.algorithm.name, self.search.encoding)
            self.state = restored(state, self.algorithm)
        self.noise = Noise(self.progress, self.search.size) if self.search.noisy else None
        self.no_rows = Evaluations.of(0, self.none, len(self.signs), (0, 0), {})
        self.log = EvaluationLog(
            self.search.encoding,
            self.no_rows,
            capacity,
            self.progress.trusted_from,
            self.limits.evaluations,
        )
        self.space = Space(setup, self.log, self.progress)
        self.search = replace(
            self.search,
            spent=partial(getattr, self.progress, "evaluations"),
            has_constraint_functions=bool(self.constraints),
            constraint_values=self.space.constraint_values,
        )
        self.unreplayed = self.no_rows
        """Journalled evaluations from after the checkpoint, until a resumed search gets there."""
        self.pending = saved.pending.by_number() if saved and saved.pending else {}
        """The genomes and traits that are being evaluated, by their evaluation numbers."""
        self.queued = saved.queued if saved else None
        """Genomes to evaluate before any that the algorithm proposes."""

        self.stop_reason: str | None = None
        self.first_error: str | None = None
        self.slots_used: set[str] = set()
        self.after_generation: Callable[[dict[str, float]], str | None] = lambda row: None
        """Called with each row of the history. It may return a stop reason."""
        self.on_kept: Callable[[Evaluations], None] = lambda rows: None
        self.saved_among: Callable[[Genomes], Evaluations] | None = None
        """For an old run folder: finds the scores that it saved without their genomes."""
        self.closed = replace(self.progress, evaluations=int(self.history.last("evaluations")))
        """The progress when the latest generation ended."""
        self.is_resumable = True
        """Whether anything may resume from its snapshots."""
        self._mark: tuple[Any, ...] = (None,)

    @abstractmethod
    def ask(self, count: int) -> list[Job]:
        """What to evaluate next, if about `count` candidates could start now."""

    def tell(self, job: Job, outcome: Outcome, now: float) -> None:
        """Record the outcome of any part of a job. Raises an error that is not to be skipped."""
        job = job[: len(outcome.scored)] if outcome.errors else job
        if job.slot and self.constraints:  # local search may have led anywhere
            outcome.scored, job.details = self.constraints.applied_to(outcome.scored)
        rows = outcome.as_rows(job, len(self.signs), now)
        if outcome.errors:
            self._raise_unless_skipped(job, rows, outcome.errors)
        self._keep(rows, outcome.is_saved)
        self._take(job.numbers, outcome.scored)

    @abstractmethod
    def _take(self, numbers: Any, scored: Population) -> None:
        """Pass on scores that have just been logged."""

    def save_ahead(self, job: Job, outcome: Outcome, now: float) -> None:
        """Journal slow evaluations from another thread, while the main thread is busy."""
        count, is_final = (
            len(outcome.scored),
            not (outcome.errors or (job.slot and self.constraints)),
        )
        if is_final and outcome.seconds >= count * slow_seconds(self.search.encoding.length):
            self.on_kept(outcome.as_rows(job[:count], len(self.signs), now))
            outcome.is_saved = True

    def _keep(self, rows: Evaluations, is_saved: bool = False) -> None:
        if (kept := self.log.add(rows)) is not None and not is_saved:
            self.on_kept(kept)

    def _raise_unless_skipped(
        self, job: Job, rows: Evaluations, errors: dict[int, BaseException]
    ) -> None:
        """Raise the first error that is not to be skipped, after recording the other scores."""
        self.first_error = self.first_error or in_a_line(next(iter(errors.values())))
        if not (fatal := [row for row in errors if not self.evaluator.skips(errors[row])]):
            return
        lost = np.zeros(len(rows), bool)
        lost[fatal] = rows.scored.violation[fatal] == np.inf
        if kept := rows[~lost]:
            self._keep(kept)
            self._take(kept.numbers, kept.scored)
        if lost.any() and isinstance(errors[fatal[0]], Exception):  # Ctrl-C is no evaluation
            self.on_kept(self.log.add_fatal(rows[lost]))
        raise blaming(errors[fatal[0]], job.genomes[fatal], self.search.encoding)

    # Before the first `ask`

    def recall(self, rows: Evaluations) -> None:
        """Restore the evaluations from the journal."""
        later = (rows.numbers >= self.progress.next_number) | np.isin(rows.numbers, [*self.pending])
        self.log.restore(rows[~later])
        self.unreplayed = rows[later].in_order()

    def learn(self, rows: Evaluations) -> None:
        """Add known scores, which cost no evaluation, unless the log has them."""
        rows = rows[~self.log.has(rows.genomes)]
        if len(rows):
            self.log.restore(rows)
            self.on_kept(rows.in_order())
            self.offer(rows.scored)

    def begin(self) -> None:
        rows = self.log.rows
        rows = rows[(rows.numbers == KNOWN) & (self.progress.trusted_from == 0)]
        if len(rows):
            self.search = replace(self.search, known=best_first(rows.scored, self.search.size))
            if self.progress.best is None:
                self.offer(rows.scored)
        self.mark()

    # What both kinds of search do

    def count(self, scored: Population) -> None:
        self.progress.count(scored)
        self.offer(scored)

    def offer(self, scored: Population, progress: Progress | None = None) -> None:
        if not self.noise or self.noise.trusts_single_scores:
            progress = progress or self.progress
            progress.offer(scored, self.search.size)
            if self._prefers_small and progress.best and len(scored):
                progress.best = smallest_of_best(progress.best, scored, self.search.encoding)

    def count_unreplayed(self) -> Evaluations:
        """Count the remaining journalled evaluations, if a resumed search takes another path."""
        rows, self.unreplayed = self.unreplayed, self.no_rows
        if len(rows):
            self.log.restore(rows)
            self.count(rows.scored)
            self.progress.next_number = max(self.progress.next_number, int(rows.numbers[-1]) + 1)
        return rows

    def numbered(self, job: Job) -> Job:
        first = self.progress.next_number
        self.progress.next_number += len(job)
        job.numbers = np.arange(first, self.progress.next_number)
        return job

    def reason_to_stop(self) -> str | None:
        """Checked between two generations."""
        if reason := self.limits.before_generation(self.progress):
            return reason
        if self.space.untried <= 0:
            return "exhausted"
        return "finished" if self.algorithm.finished(self.state, self.search) else None

    def close_generation(self, state: State, size: int, repeats: int = 0) -> str | None:
        """Add the history's row, and mark the state. Returns the run's stop reason, if any."""
        if not self.history.rows:
            check_is_data(state, self.algorithm)
        self.state, progress, self.saved_among = state, self.progress, None
        progress.generation += 1
        note_idleness(progress, self.closed, size, repeats, self.limits, self.search.encoding)
        row = self._history_row(progress, state.population or progress.best or self.none)
        self.history.append(row)
        self.closed = self.mark()
        return self.after_generation(row)

    # Saving

    def mark(self) -> Progress:
        """Remember the current state as the point from which a resumed search continues."""
        progress = frozen.replace(self.progress)
        # The first generations are always marked, to catch an algorithm that edits its state.
        if not self.is_resumable and progress.generation >= CHECKED_GENERATIONS:
            return progress
        if self.state is not None:  # A checkpoint may yet be written from its arrays.
            frozen.freeze(self.state, self._mark[0])
        rng = self.search.rng.bit_generator.state
        self._mark = self.state, rng, progress, dict(self.pending), self.queued
        return progress

    def snapshot(self) -> Snapshot:
        """The search at the latest `mark`. With the log, it is all that a resume needs."""
        state, rng, progress, pending, queued = self._mark
        history = self.history.columns(progress.generation + 1)
        return Snapshot(
            title=self.title,
            budget=self.search.budget,
            generations=self.search.generations,
            progress=progress,
            history=history,
            state=state,
            rng=dict(rng),
            steady=self.is_steady,
            pending=Pending.of(pending if self.is_steady else self.pending),
            queued=queued,
            stop_reason=None,
            seconds=0.0,
        )

    def ending(self, stop_reason: str, seconds: float) -> Snapshot:
        """The search as it stands. An interrupted generation counts if it evaluated anything."""
        progress, last, history = copy(self.progress), self.closed, self.history
        for scored in self._not_yet_counted():
            progress.count(scored)
            self.offer(scored, progress)
        current = self.state.population if self.state else None
        if progress.best is not None and progress.best is not last.best:
            was_alive = current and not is_new(progress.best.genomes, current.genomes)[0]
            current = current if was_alive else progress.best + (current or self.none)[:-1]
        current = current or progress.best
        if current and (progress.evaluations > last.evaluations or progress.best is not last.best):
            progress.generation = last.generation + 1
            history = History(history.columns(progress.generation))
            history.append(self._history_row(progress, current))
        return replace(
            self.snapshot(),
            progress=progress,
            history=history.columns(),
            state=State(current or self.none),
            pending=None,
            queued=None,
            stop_reason=stop_reason,
            seconds=seconds,
        )

    def _not_yet_counted(self) -> list[Population]:
        return [self.unreplayed.scored] if len(self.unreplayed) else []

    @property
    def title(self) -> str:
        return f"{self.evaluator.problem.name} {self.setup.label}".strip()

    def table_reader(self) -> Callable[[], list[StageTable]]:
        """A function that builds the table as it is now, when it is first needed."""
        later = StageTable(
            self.heading, self.search.encoding, self.unreplayed, self.log.trusted_from, True
        )
        return partial(_with_rows_before, later, self.log.reader())

    def rows(self) -> Evaluations:
        return self.table_reader()()[0].rows

    @cached_property
    def heading(self) -> Heading:
        objectives = objectives_of(self.evaluator.problem.direction)
        return Heading(
            self.setup.label, objectives, describe(self.search.encoding), self.setup.fingerprint
        )

    def _history_row(self, progress: Progress, current: Population) -> dict[str, float]:
        row = history_row(progress, self.closed.evaluations, current, self.search, self.signs)
        if self.state and len(self.state.population.cost):
            row |= self.state.log()
        return row


def _with_rows_before(later: StageTable, read: Callable[[], Evaluations]) -> list[StageTable]:
    return [replace(later, rows=Evaluations.join([read(), later.rows]) if later.rows else read())]
