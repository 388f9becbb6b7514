"""A run: its stages in turn, each driven by the one loop of ask, evaluate and tell."""

import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from evoframe.core.errors import UsageError
from evoframe.engine.evaluator import Job
from evoframe.engine.generational import GenerationalStage
from evoframe.engine.known import read_known, refuse_other_scores
from evoframe.engine.options import RunOptions
from evoframe.engine.pools import Piece, Pool, open_pool
from evoframe.engine.recheck import Recheck, going_back
from evoframe.engine.results import Decoder, combined, with_worker_time
from evoframe.engine.saving import Saved, Saver, Throttled
from evoframe.engine.setup import Setup, set_up
from evoframe.engine.space import PROPOSER
from evoframe.engine.stage import Stage
from evoframe.engine.steady_state import SteadyStage, refuse_unsteady
from evoframe.engine.unused import refuse_unused_slots, refuse_unused_starts
from evoframe.evaluations.history import chain
from evoframe.evaluations.log import capacity_for
from evoframe.evaluations.table import fitness_of
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.result import Result, Status
from evoframe.storage.checkpoint import Checkpoint, Snapshot
from evoframe.storage.folder import FORMAT
from evoframe.storage.results import as_fields


class Run:
    def __init__(
        self,
        problem: Problem[Any],
        options: RunOptions,
        seed: int,
        fingerprint: str,
        saver: Saver | None = None,
        saved: Saved | None = None,
        upgraded: bool = False,
    ) -> None:
        """`upgraded` means that an earlier release of the problem wrote the saved run."""
        self.problem, self.options, self.seed, self.saver = problem, options, seed, saver
        self.observe: Callable[[Status], bool] | None = None
        """Called after each generation. It returns True to stop the run."""
        self.fingerprint = fingerprint
        """A hash of the options and data that determine a candidate's score."""
        self.keeps_all = False
        """Whether to keep every evaluation in the table, however many there are."""
        self.results: list[Result] = []
        self.stages: list[Stage] = []
        """The finished stages, and then the one that is running."""
        self._endings: list[Snapshot] = []
        self.decoder = Decoder()
        self._saved = saved or (saver.read() if saver else Saved())
        self.is_upgraded, self._is_stopped = upgraded, False
        self._began = perf_counter() - self._saved.seconds
        self._worker_time = replace(self._saved.checkpoint.worker_time)
        self._pool: Pool | None = None
        self._periodic: list[Throttled] = []
        self._check_slots_used: Callable[[], None] = lambda: None

    def search(
        self,
        problem: Problem[Any],
        options: RunOptions,
        limits: dict[str, Any],
        label: str,
        required: RunOptions,
    ) -> Result:
        """Run one stage, from its start or from its checkpoint."""
        saved = self._saved_stage()
        self._pool = self._pool or open_pool(self.options)
        stage = self.open_stage(problem, options, limits, label, required, self._pool)
        if saved and saved.stop_reason:
            trusted_from = stage.progress.trusted_from
            ending = replace(saved, progress=replace(saved.progress, trusted_from=trusted_from))
        else:
            ending = stage.ending(self._drive(stage, self._pool), self.clock() - self.seconds_spent)
            _check_answer(stage, ending)
        self._endings.append(ending)
        self.results.append(self.decoder.result(stage, ending))
        return self.results[-1]

    def _drive(self, stage: Stage, pool: Pool) -> str:
        """The ask, evaluate and tell loop. Returns the stop reason."""
        finished: deque[Piece] = deque()
        jobs: list[Job] = stage.ask_again() if isinstance(stage, SteadyStage) else []
        is_saved, then, time = self.saver is None, self.clock(), self._worker_time

        def may_start() -> bool:
            # A stage evaluates something even past the deadline, so that the plan can finish.
            is_late = self.is_late(stage) and (stage.progress.evaluations or len(stage.log.numbers))
            return not (is_late or stage.stop_reason)

        if self.saver:
            pool.on_arrival(lambda job, outcome: stage.save_ahead(job, outcome, self.clock()))
        try:
            while True:
                jobs += stage.ask(pool.vacancies if stage.is_steady and may_start() else 0)
                if jobs and not is_saved and may_start():
                    is_saved = self._begin_saving()
                while jobs:
                    pool.submit(jobs.pop(0))
                finished += pool.collect(may_start)
                if not finished:
                    break
                now = self.clock()
                time.workers = max(time.workers, pool.width)
                time.available += pool.width * (now - then)
                then = now
                while finished:
                    time.busy += finished[0][1].seconds
                    stage.tell(*finished.popleft(), now)
        except BaseException as error:
            # Tasks that cannot be cancelled will finish anyway, so wait and save their scores.
            waits = isinstance(error, Exception) and pool.durable and not pool.can_end_tasks
            self._record_finished(stage, pool, [*finished], waits)
            raise
        finally:
            pool.on_arrival(None)
        if len(stage.unreplayed) and stage.stop_reason not in (None, "max_seconds", "observer"):
            spent = sum(result.evaluations for result in self.results) + stage.progress.evaluations
            raise going_back(spent + len(stage.unreplayed), spent)
        if stage.is_steady:
            stage.mark()
        return stage.stop_reason or "max_seconds"

    def _record_finished(
        self, stage: Stage, pool: Pool, finished: list[Piece], waits: bool
    ) -> None:
        stage.stop_reason, pieces = "error", finished + pool.drain()
        with suppress(Exception):  # the first error is the one to raise
            while pieces or (waits and (pieces := pool.collect(lambda: False))):
                with suppress(Exception):
                    stage.tell(*pieces.pop(0), self.clock())

    def open_stage(
        self,
        problem: Problem[Any],
        options: RunOptions,
        limits: dict[str, Any],
        label: str,
        required: RunOptions,
        pool: Pool | None,
        wish: str = "asynchronous=True",
    ) -> Stage:
        """Set up the next stage. It is an error if it would ignore an option in `required`."""
        saved = self._saved_stage()
        setup = set_up(problem, options, limits, self.seed, len(self.results), label, saved)
        setup = replace(setup, fingerprint=self.fingerprint)
        is_over = bool(saved and saved.stop_reason)
        if is_steady := not is_over and (options.asynchronous or bool(saved and saved.steady)):
            refuse_unsteady(setup, options.toolbox, wish)
        stage = (SteadyStage if is_steady else GenerationalStage)(
            setup, saved, self._capacity(setup)
        )
        stage.is_resumable = bool(self.saver) or pool is None  # An `Optimizer` may be pickled.
        self._restore(stage, saved)
        if is_over and self.is_upgraded:  # A finished stage's scores need no update.
            stage.progress.trusted_from = stage.progress.next_number
        elif self.options.recheck or not is_over:
            if pool:
                pool.load(stage.evaluator)
            if self.options.recheck:
                Recheck(stage, pool).check(rescore=self.is_upgraded)
        if not is_over:
            self._begin(stage, options.known, None if saved and saved.state else required)
        self.stages.append(stage)
        return stage

    def _capacity(self, setup: Setup) -> int:
        stages = zip(self.results, self.stages, strict=True)
        used = sum(result.evaluations * stage.search.encoding.length for result, stage in stages)
        capacity = capacity_for(setup.search.encoding.length, used, self.problem.table_genes)
        return sys.maxsize if self.keeps_all else capacity

    def _restore(self, stage: Stage, saved: Snapshot | None) -> None:
        """Restore a stage's saved evaluations, and have it journal its new ones."""
        if saved and saved.title not in (stage.title, ""):
            raise UsageError(
                f"Cannot resume: stage {stage.setup.number + 1} was {saved.title!r}, and under "
                f"these limits would be {stage.title!r}. Keep the old limits, or start a new run."
            )
        if (rows := self._saved.rows.get(stage.setup.number)) is not None:
            stage.recall(rows)
        if self.saver:
            self.saver.attach(stage)

    def _begin(self, stage: Stage, known: Any, required: RunOptions | None) -> None:
        if known is not None and (rows := read_known(known, stage.setup)):
            refuse_other_scores(rows, stage.log)
            stage.learn(rows)
        stage.after_generation = lambda row: self._after_generation(stage, row)
        stage.begin()
        self._check_slots_used = (
            refuse_unused_slots(stage, required.toolbox) if required else lambda: None
        )
        if required and required.initial is not None:
            refuse_unused_starts(stage)

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _saved_stage(self) -> Snapshot | None:
        stages = self._saved.checkpoint.stages
        return stages[len(self.results)] if len(self.results) < len(stages) else None

    def _after_generation(self, stage: Stage, row: dict[str, float]) -> str | None:
        if row["gen"] == 1:
            self._check_slots_used()
        for task in self._periodic:
            task()
        if self.observe:
            self._is_stopped |= self.observe(self._status(stage, row))
            if self._pool:
                self._pool.refresh()
        if self._is_stopped:
            return "observer"
        return "max_seconds" if self.is_late(stage) and not len(stage.unreplayed) else None

    def is_late(self, stage: Stage) -> bool:
        seconds = stage.limits.seconds
        return seconds < float("inf") and self.clock() >= self.seconds_spent + seconds

    def clock(self) -> float:
        """The run's elapsed seconds, including those before a resume."""
        return perf_counter() - self._began

    @property
    def seconds_spent(self) -> float:
        """The seconds that the finished stages took."""
        return sum(ending.seconds for ending in self._endings)

    def _status(self, stage: Stage, row: dict[str, float]) -> Status:
        progress, options, seconds = stage.progress, self.options, self.clock()
        evaluations = progress.evaluations + sum(result.evaluations for result in self.results)
        generation = progress.generation + sum(result.generations for result in self.results)
        spent = evaluations, generation, seconds
        budgets = options.max_evaluations, options.max_generations, options.max_seconds
        shares = [min(used / most, 1) for used, most in zip(spent, budgets, strict=True) if most]
        return Status(
            problem=self.problem.name,
            stage=stage.setup.label,
            generation=generation,
            evaluations=evaluations,
            fitness=fitness_of(progress.best, stage.signs),
            feasible=progress.best is not None and progress.best.key()[0] == 0,
            seconds=seconds,
            done=max(shares, default=None),
            record=row,
        )

    # Results

    def whole(self, answer: Result, results: list[Result]) -> Result:
        whole = replace(
            combined(answer, results),
            problem=self.problem.name,
            seconds=self.clock(),
            stages=tuple(results) if overrides(self.problem, "plan") or results[1:] else (),
            out=self.saver.folder.given_path if self.saver else None,
        )
        return with_worker_time(whole, self._worker_time, self.stages[-1])

    def so_far(self, stop_reason: str) -> Result | None:
        """The result so far of an unfinished run, if anything has been scored."""
        results = self.results[:]
        for stage in self.stages[len(results) :]:
            ending = stage.ending(stop_reason, self.clock() - self.seconds_spent)
            if ending.progress.best:
                results.append(self.decoder.result(stage, ending))
        if not results:
            return None
        return replace(self.whole(results[-1], results), stop_reason=stop_reason)

    # Saving

    def checkpoint(self, stop_reason: str = "unfinished") -> Checkpoint:
        """The last stage is saved as unfinished, so that a larger budget can extend it."""
        last, latest = self.stages[-1], self.so_far(stop_reason)
        return Checkpoint(
            format=FORMAT,
            stages=[*self._endings[: len(self.stages) - 1], last.snapshot()],
            seconds=self.clock(),
            worker_time=self._worker_time,
            latest=latest and as_fields(self.decoder.as_saved(latest)),
            listed=int(np.count_nonzero(last.log.numbers >= 0)) + len(last.unreplayed),
        )

    def save(self, stop_reason: str = "unfinished") -> bool:
        """Write the checkpoint, unless the one on disk is further along."""
        is_behind = len(self.stages) < max(len(self._saved.checkpoint.stages), 1)
        return bool(self.saver and not is_behind and self.saver.save(self.checkpoint(stop_reason)))

    def _begin_saving(self) -> bool:
        saver = self.saver
        assert saver is not None
        saver.begin()
        self.save()
        self._periodic = self._periodic or [
            Throttled(self.save),
            Throttled(lambda: saver.save_history(self._history())),
        ]
        return True

    def _history(self) -> dict[str, Any]:
        return chain(
            [*(result.history for result in self.results), self.stages[-1].history.columns()]
        )


def _check_answer(stage: Stage, ending: Snapshot) -> None:
    progress = ending.progress
    if not progress.has_scored:
        cause = stage.first_error or stage.constraints.first_error
        cause = (cause or "the fitness was NaN or infinitely bad every time").rstrip(".")
        raise UsageError(f"None of {progress.evaluations:,} evaluations gave a score: {cause}.")
    answers = progress.front.members if progress.front else progress.best
    assert answers is not None
    stage.search.encoding.check(answers.genomes, PROPOSER)
