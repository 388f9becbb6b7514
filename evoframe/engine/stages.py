"""A run: one search, or the several that a problem's plan asks for, under one budget."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from evoframe.core.errors import PluginError, UsageError
from evoframe.encodings.stand_ins import for_saving
from evoframe.engine.checkpoint import Checkpoint, Finished, Paced, reopen
from evoframe.engine.evaluation import Journalling
from evoframe.engine.handover import Handover
from evoframe.engine.journal import Entry
from evoframe.engine.loop import Ending, fitness_of
from evoframe.engine.options import LIMITS, SEARCH, RunOptions
from evoframe.engine.pools import open_pool
from evoframe.engine.rounds import BREEDER
from evoframe.engine.stage import Stage
from evoframe.evaluations.history import as_csv, chain
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.result import Result, Status
from evoframe.storage.folder import CHECKPOINT, HISTORY, Folder


class Stages:
    """What a problem's `plan` is given. On resume the plan runs again, and must ask the same."""

    def __init__(
        self,
        problem: Problem[Any],
        options: RunOptions,
        seed: int,
        folder: Folder | None = None,
        observe: Callable[[Status], bool] | None = None,
        upgraded: bool = False,
    ) -> None:
        """`upgraded` says that an earlier release of the problem has saved the folder."""
        self._upgraded = upgraded
        self._problem, self._options, self._seed = problem, options, seed
        self._folder, self._observe = folder, observe
        self._saved, self._journal = reopen(folder) if folder else (Checkpoint(), {})
        self._began = perf_counter() - self._saved.seconds
        self._finished: list[Finished] = []
        self._results: list[Result] = []
        self._titles: list[str] = []
        self._handover = Handover(options)
        self._open: tuple[Stage, Journalling, int] | None = None
        self._stopped = False
        self._origins: dict[int, tuple[Any, Stage, Ending]] = {}
        self.has_saved = False
        """Whether this process has written a checkpoint."""
        # A resumed run saves at once, lest an earlier result pass for the latest.
        saving = Paced(self.save, at_once=self._saved.bookmark is not None)
        self._chores = [saving, Paced(self._save_history)] if folder else []

    def search(
        self, problem: Problem[Any], *, share: float = 1.0, label: str = "", **options: Any
    ) -> Result:
        """Search `problem`, with `share` of whatever is left of the user's budget.

        `options` are run options for this stage, such as `initial`, `algorithm` or a tighter
        limit. The user's own search options reach the stages of the run's own kind of problem.
        """
        if not 0 < share <= 1:
            raise PluginError(f"A stage's share must be above 0 and at most 1, not {share}.")
        number, own_kind = len(self._results), type(problem) is type(self._problem)
        self._keep_course(f"{problem.name} {label}".strip())
        if problem is not self._problem:
            prepare(problem, self._seed)
        limits = self._share_of_limits(share, final=own_kind and share == 1)
        merged = self._handover.to_stage(options, own_kind, has_target="stop_at" in limits)
        saved = self._saved
        bookmark = saved.bookmark if number == len(saved.finished) else None
        stage = Stage(problem, merged, limits, self._seed, number, bookmark)

        if number < len(saved.finished):
            finished = saved.finished[number]
            finished = replace(finished, outdated=finished.outdated or self._upgraded)
            if self._options.recheck and not finished.outdated:
                self._pool.load(stage.evaluator)
                stage.recheck(self._pool).of_stage(finished.ending.tally, None)
        else:
            if bookmark is None:
                stage.refuse_unused(self._handover.owed())
            known = [*self._journal.pop(number, []), *(bookmark.entries if bookmark else [])]
            began = self._seconds_spent
            ending = self._drive(stage, known, label)
            finished = Finished(ending, self._clock() - began)
        self._finished.append(finished)
        self._results.append(self._result(stage, finished.ending, finished.seconds, label))
        return self._results[-1]

    @property
    def asked(self) -> dict[str, Any]:
        """The search options and limits that the user gave."""
        self._handover.plan_has_asked = True
        return self._options.only((*SEARCH, *LIMITS))

    @property
    def evaluations_left(self) -> float:
        """What is left of the user's `max_evaluations`, or infinity. A stage needs at least 1."""
        spent = sum(result.evaluations for result in self._results)
        return (self._options.max_evaluations or math.inf) - spent

    def run(self) -> Result:
        problem = self._problem
        with closing(open_pool(self._options)) as self._pool:
            answer = problem.plan(self) if overrides(problem, "plan") else self.search(problem)
        if not isinstance(answer, Result):
            raise PluginError(f"{type(problem).__name__}.plan must return a stage's result.")
        answering = [n for n, r in enumerate(self._results) if r.population is answer.population]
        self._handover.refuse_ignored(problem.name, answering)
        return self._whole(answer, self._results)

    def so_far(self, stop_reason: str) -> Result | None:
        """The result of a run that was broken off, if it has one."""
        results = list(self._results)
        if self._open and self._open[2] == len(results):
            stage, journalling, _ = self._open
            while journalling.undelivered:
                stage.loop.referee.count(*journalling.undelivered.pop(0))
            ending = stage.loop.ending(stop_reason)
            if ending.has_scored:
                results.append(self._result(stage, ending, self._clock() - self._seconds_spent))
        if not results:
            return None
        return replace(self._whole(results[-1], results), stop_reason=stop_reason)

    def as_saved(self, result: Result) -> Result:
        """The result as a folder keeps it, with stand-ins for the objects of a `Choice`."""
        result = replace(result, stages=tuple(map(self.as_saved, result.stages)), out=None)
        for population, stage, ending in self._origins.values():
            if population is result.population:
                saved = stage.saved_result(ending)
                front = saved.front
                if front and result.front:
                    front = replace(front, answers=result.front.answers)
                return replace(result, best=saved.best, population=saved.population, front=front)
        return result

    def save(self, latest: Result | None = None) -> bool:
        """Write the checkpoint, with this result or else the one so far."""
        if self._folder and self._open:
            latest = latest or self.so_far("unfinished")
            stage, journalling, number = self._open
            bookmark = stage.bookmark(journalling.since(stage.loop.boundary.tally.evaluations))
            titles = self._titles[: number + 1]
            saved = latest and self.as_saved(latest)
            checkpoint = Checkpoint(self._finished[:number], bookmark, self._clock(), titles, saved)
            if self._folder.write({CHECKPOINT: checkpoint}):
                self.has_saved = True
                return True
        return False

    def _result(self, stage: Stage, ending: Ending, seconds: float, label: str = "") -> Result:
        result = stage.result(ending, seconds, label)
        if for_saving(stage.evaluator.encoding) is not stage.evaluator.encoding:
            self._origins[len(self._results)] = result.population, stage, ending
        return result

    def _keep_course(self, title: str) -> None:
        number, before = len(self._results), self._saved.titles
        if number < len(before) and before[number] != title:
            raise UsageError(
                f"Cannot resume: stage {number + 1} was {before[number]!r}, and under these limits "
                f"would be {title!r}. Keep the old limits, or start a new run."
            )
        self._titles[number:] = [title]

    def _save_history(self) -> None:
        if self._folder and self._open and CHECKPOINT not in self._folder.faults:
            past = [result.history for result in self._results]
            history = chain([*past, self._open[0].loop.history.columns()])
            self._folder.write({HISTORY: as_csv(history)})

    def _drive(self, stage: Stage, known: list[Entry], label: str) -> Ending:
        loop, number = stage.loop, len(self._results)
        tally, deadline = loop.tally, self._seconds_spent + loop.referee.limits.seconds

        def in_time() -> bool:
            # However late it is, a stage scores something, so that a plan can come to its end.
            return self._clock() < deadline or not (tally.evaluations or journalling.has_scored)

        def after_generation(record: dict[str, float]) -> str | None:
            journalling.next_generation(tally.evaluations)
            if record["gen"] == 1:
                stage.check_slots_used()
            for chore in self._chores:
                chore()
            if self._observe and self._observe(self._status(stage, label, record)):
                self._stopped = True
            if self._stopped:
                return "observer"
            return "max_seconds" if self._clock() >= deadline and not journalling.known else None

        self._pool.load(stage.evaluator)
        journalling = Journalling(stage.evaluator, self._pool, self._folder, number, known)
        if self._options.recheck:
            stage.check_saved_scores(journalling, self._upgraded)
        self._open = stage, journalling, number
        jobs = loop.jobs(after_generation)
        try:
            job = next(jobs)
            while True:
                job = jobs.send(journalling.evaluate(job, tally.evaluations, in_time))
        except StopIteration as end:
            ending = loop.ending(end.value)
        if not ending.has_scored:
            cause = journalling.first_error or loop.referee.constraints.first_error
            cause = (cause or "the fitness was NaN or infinitely bad every time").rstrip(".")
            raise UsageError(f"None of {tally.evaluations:,} evaluations gave a score: {cause}.")
        answers = ending.tally.front.members if ending.tally.front else ending.tally.best
        assert answers is not None
        stage.evaluator.encoding.check(answers.genomes, BREEDER)
        return ending

    def _share_of_limits(self, share: float, final: bool) -> dict[str, Any]:
        limits = self._options.only(LIMITS)
        if not final:
            limits.pop("stop_at", None)
        if "max_evaluations" in limits:
            if self.evaluations_left < 1:
                raise UsageError(
                    f"max_evaluations={limits['max_evaluations']} ran out before the last stage "
                    f"of {self._problem.name!r}. Allow more."
                )
            limits["max_evaluations"] = max(int(share * self.evaluations_left), 1)
        if "max_generations" in limits:
            spent = sum(result.generations for result in self._results)
            limits["max_generations"] = max(int(share * (limits["max_generations"] - spent)), 0)
        if "max_seconds" in limits:
            limits["max_seconds"] = share * (limits["max_seconds"] - self._seconds_spent)
        return limits

    def _status(self, stage: Stage, label: str, record: dict[str, float]) -> Status:
        tally, options, seconds = stage.loop.tally, self._options, self._clock()
        evaluations = tally.evaluations + sum(result.evaluations for result in self._results)
        generation = tally.generation + sum(result.generations for result in self._results)
        spent = evaluations, generation, seconds
        budgets = options.max_evaluations, options.max_generations, options.max_seconds
        shares = [min(used / most, 1) for used, most in zip(spent, budgets, strict=True) if most]
        return Status(
            problem=self._problem.name,
            stage=label,
            generation=generation,
            evaluations=evaluations,
            fitness=fitness_of(tally.best, stage.evaluator.signs),
            feasible=tally.best is not None and tally.best.key()[0] == 0,
            seconds=seconds,
            done=max(shares, default=None),
            record=record,
        )

    def _whole(self, answer: Result, results: list[Result]) -> Result:
        return replace(
            answer,
            problem=self._problem.name,
            evaluations=sum(result.evaluations for result in results),
            generations=sum(result.generations for result in results),
            failures=sum(result.failures for result in results),
            seconds=self._clock(),
            history=chain([result.history for result in results]),
            stages=tuple(results) if overrides(self._problem, "plan") else (),
            out=self._folder.as_given if self._folder else None,
        )

    def _clock(self) -> float:
        """Seconds that the run has taken, in earlier processes too."""
        return perf_counter() - self._began

    @property
    def _seconds_spent(self) -> float:
        return sum(finished.seconds for finished in self._finished)


def prepare(problem: Problem[Any], seed: int) -> str | None:
    """Let the problem load its data. Every stage gets the same generator, and so the same split."""
    if not overrides(problem, "prepare"):
        return None
    return problem.prepare(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0,))))
