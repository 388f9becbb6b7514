"""Building the user's result from finished stages."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from evoframe.algorithms import State, SteadyState
from evoframe.core.encoding import Encoding
from evoframe.encodings.placeholders import for_saving
from evoframe.engine.stage import Stage
from evoframe.evaluations.front import compromise
from evoframe.evaluations.history import chain
from evoframe.evaluations.table import StageTable, fitness_columns, fitness_of
from evoframe.evaluations.trade_offs import Front
from evoframe.plugin.result import Result
from evoframe.storage.archive import restore
from evoframe.storage.checkpoint import Snapshot, WorkerTime

MARKED = "Designs with a huge, round cost such as 1e9 were taken as failed, and left off the front."
MOSTLY_IDLE, NOTICEABLE_SECONDS, QUICK_SECONDS = 0.5, 1.0, 0.002


class Decoder:
    """Builds each stage's result, and can decode it again in the form that is saved."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[Result, Stage, Snapshot]] = {}

    def result(self, stage: Stage, ending: Snapshot) -> Result:
        result = _result_of(stage, ending, stage.search.encoding)
        self._latest[stage.setup.number] = result, stage, ending
        return result

    def as_saved(self, result: Result) -> Result:
        """The result with placeholders for the objects of a `Choice`."""
        result = replace(result, stages=tuple(map(self.as_saved, result.stages)))
        for original, stage, ending in self._latest.values():
            encoding = for_saving(stage.search.encoding)
            if original.population is result.population and encoding is not stage.search.encoding:
                saved, front = _result_of(stage, ending, encoding), result.front
                if front and saved.front:
                    front = replace(front, candidates=saved.front.candidates)
                return replace(result, best=saved.best, population=saved.population, front=front)
        return result


def _result_of(stage: Stage, ending: Snapshot, encoding: Encoding) -> Result:
    """The stage's result, with the candidates as `encoding` decodes them."""
    progress, problem, archive = ending.progress, stage.evaluator.problem, ending.progress.front
    members = archive.shown(stage.search.size) if archive else None
    best, front = compromise(members) if members else progress.best, None
    assert best is not None
    if members:
        candidates = list(encoding.candidates(members.genomes))
        front = Front(candidates, fitness_columns(members, stage.signs)).described(
            stage.heading.objectives, stage.heading.encoding, best.key()[0] == 0
        )
    return Result(
        problem=problem.name,
        algorithm=stage.algorithm.what_ran(ending.history),
        direction=problem.directions if archive else problem.directions[0],
        seed=stage.setup.seed,
        best=encoding.candidates(best.genomes)[0],
        fitness=fitness_of(best, stage.signs),
        violation=best.key()[0],
        evaluations=progress.evaluations,
        generations=max(progress.generation, 0),
        failures=progress.failures,
        stop_reason=ending.stop_reason or "",
        seconds=ending.seconds,
        population=encoding.decode(_state_of(ending).population.genomes),
        history=ending.history,
        label=stage.setup.label,
        front=front,
        notes=[MARKED] if archive and archive.trade_offs is not archive.members else [],
        tables=stage.table_reader(),
    )


def _state_of(ending: Snapshot) -> State:
    return ending.state if isinstance(ending.state, State) else restore(State, ending.state)


def combined(answer: Result, stages: Sequence[Result]) -> Result:
    """The answer, with the effort of all stages."""
    return replace(
        answer,
        evaluations=sum(result.evaluations for result in stages),
        generations=sum(result.generations for result in stages),
        failures=sum(result.failures for result in stages),
        history=chain([result.history for result in stages]),
        tables=partial(_all_tables, [result.tables for result in stages]),
    )


def _all_tables(readers: Sequence[Callable[[], Sequence[StageTable]]]) -> list[StageTable]:
    return [table for read in readers for table in read()]


def with_worker_time(result: Result, time: WorkerTime, stage: Stage) -> Result:
    """The result with the workers' utilisation, and advice if they were mostly idle."""
    if time.workers < 2 or not time.available:
        return result
    busy, workers = min(time.busy / time.available, 1), time.workers
    result = replace(result, workers=workers, busy=busy)
    if busy >= MOSTLY_IDLE or time.available / workers < NOTICEABLE_SECONDS:
        return result
    if time.busy / max(result.evaluations, 1) < QUICK_SECONDS:
        advice = (
            "Evaluations this quick gain little from them: try one worker, and a batch function"
        )
    elif stage.is_steady:
        advice = "There are more than this run can keep busy: fewer would do as well"
    elif isinstance(stage.algorithm, SteadyState):
        advice = (
            "Each generation waits for its slowest evaluation. With asynchronous=True "
            f"(--asynchronous) none waits; population={4 * workers} would help too"
        )
    else:
        advice = f"Each generation waits for its slowest evaluation. Try population={4 * workers}"
    note = f"The {workers:,} workers were busy only {busy:.0%} of the time. {advice}."
    return replace(result, notes=[*result.notes, note])
