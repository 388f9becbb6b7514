"""Calling the user's fitness function or local search, in whichever process evaluates."""

import math
import reprlib
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.core.encoding import Encoding
from evoframe.core.errors import name_of
from evoframe.core.population import Population
from evoframe.core.score import Score
from evoframe.engine.answers import (
    FaultyFunction,
    as_matrix,
    read_batch,
    read_fitness,
    read_plain_batch,
    read_score,
)
from evoframe.engine.extras import as_column, read_extra_columns, read_extras
from evoframe.engine.options import EQUALITY_TOLERANCE
from evoframe.evaluations.rows import ERROR, EXTRA, Details, Evaluations, as_objects, put, take
from evoframe.evaluations.table import signs_of
from evoframe.plugin.problem import Problem, fitness_function

BLAS_ROWS = 4
"""If a batch is split at a multiple of this, its matrix products round as if it were whole."""

_short = reprlib.Repr()
_short.maxlist = _short.maxdict = 100
_short.maxother = _short.maxstring = 2000


@dataclass(slots=True)
class Job:
    """Genomes to score, or to improve by the local search in a toolbox slot."""

    genomes: Genomes
    slot: str | None = None
    seeds: Ints | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    numbers: Any = None
    """Each row's evaluation number, which matches its score to it again."""
    details: Details = field(default_factory=dict)
    """Each row's constraint values."""
    seconds: float = math.inf
    """After this long the job returns the scores so far, so that they get saved."""

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, rows: slice | Array) -> "Job":
        seeds = None if self.seeds is None else self.seeds[rows]
        numbers = None if self.numbers is None else self.numbers[rows]
        details = take(self.details, rows)
        return Job(self.genomes[rows], self.slot, seeds, self.settings, numbers, details)


@dataclass(slots=True)
class Outcome:
    """A job's scores. They end at the first error that is not skipped, or when its time is up."""

    scored: Population
    errors: dict[int, BaseException]
    seconds: float
    details: Details = field(default_factory=dict)
    row_seconds: Floats | None = None
    """The seconds for each row, unless all were evaluated in one call."""
    is_saved: bool = False

    @classmethod
    def failed(cls, job: Job, error: BaseException, seconds: float) -> "Outcome":
        """The outcome of a job in which every row failed."""
        return cls(unscored(job.genomes), dict.fromkeys(range(len(job)), error), seconds)

    def as_rows(self, job: Job, objectives: int, now: float) -> Evaluations:
        """The table's rows. `now` is the run's clock."""
        count, details = len(job.genomes), job.details | self.details
        if errors := self.errors:
            messages = (in_a_line(errors[row]) if row in errors else np.nan for row in range(count))
            details[ERROR] = as_objects(messages)
        times: tuple[Any, Any] = self.seconds / count, now
        if (each := self.row_seconds) is not None:
            times = each, now if count == 1 else now - each.sum() + each.cumsum()
        return Evaluations.of(job.numbers, self.scored, objectives, times, details)

    def __getitem__(self, rows: Ints) -> "Outcome":
        """Some rows of an outcome that has no errors."""
        return Outcome(self.scored[rows], {}, self.seconds, take(self.details, rows))

    def __add__(self, later: "Outcome") -> "Outcome":
        scored, first, details = self.scored + later.scored, len(self.scored), Details()
        put(details, len(scored), 0, self.details)
        put(details, len(scored), first, later.details)
        errors = self.errors | {first + row: error for row, error in later.errors.items()}
        return Outcome(scored, errors, self.seconds + later.seconds, details)


def unscored(genomes: Genomes) -> Population:
    return Population(genomes, np.full(len(genomes), np.inf), np.full(len(genomes), np.inf))


def is_skippable(error: BaseException) -> bool:
    """Whether `on_error="skip"` treats this error as a failed candidate, and continues."""
    return isinstance(error, Exception) and not isinstance(error, FaultyFunction)


def blaming(error: BaseException, genomes: Genomes, encoding: Encoding) -> BaseException:
    """The error, annotated with the candidate or the batch that caused it."""
    one = len(genomes) == 1
    candidate = encoding.candidates(genomes)[0] if one else encoding.decode(genomes)
    what = "candidate" if one else f"batch of {len(genomes)} candidates"
    error.add_note(f"This came from the {what}: {_short.repr(candidate)}")
    vars(error)["candidate"] = candidate
    return error


def in_a_line(error: BaseException) -> str:
    return traceback.format_exception_only(error)[0].strip()


@dataclass(frozen=True)
class Evaluator:
    """Evaluates jobs. It holds everything that a worker needs."""

    problem: Problem[Any]
    encoding: Encoding
    local_searches: Mapping[str, Callable[..., Any]]
    skip_errors: bool = False
    entropy: tuple[int, ...] = ()
    """The run's seed and the stage's number."""
    equality_tolerance: float = EQUALITY_TOLERANCE

    @cached_property
    def signs(self) -> Floats:
        return signs_of(self.problem.directions)

    def __call__(self, job: Job) -> Outcome:
        began = perf_counter()
        if not (job.slot or self.problem.batched):
            candidates = self.encoding.candidates(job.genomes)
            outcome = self._each(
                job.genomes, self.problem.evaluate_one, candidates, self._source, job.seconds
            )
        elif job.numbers is not None and job.numbers[0] == 0 and len(job) > 1:
            # Use two batch sizes: in a square batch, a mix-up of rows and columns goes unnoticed.
            outcome = self._in_two(job, BLAS_ROWS if len(job) > BLAS_ROWS else 1)
        else:
            outcome = self._together(job)
        outcome.seconds = perf_counter() - began
        return outcome

    def skips(self, error: BaseException) -> bool:
        return self.skip_errors and is_skippable(error)

    def read_each(self, genomes: Genomes, answers: Sequence[Any], source: str) -> Outcome:
        """Read scores that the user supplies, one per candidate. Raises if any is invalid."""
        outcome = self._each(genomes, lambda answer: answer, answers, source)
        for error in outcome.errors.values():
            raise error
        outcome.seconds, outcome.row_seconds = np.nan, None
        return outcome

    def _each(
        self,
        genomes: Genomes,
        function: Callable[[Any], Any],
        arguments: Iterable[Any],
        source: str,
        seconds: float = math.inf,
    ) -> Outcome:
        objectives, tolerance = len(self.signs), self.equality_tolerance
        values, violation = np.full((len(genomes), objectives), np.nan), np.zeros(len(genomes))
        errors: dict[int, BaseException] = {}
        details: dict[int, dict[str, Any]] = {}
        moments = [perf_counter()]
        column = values[:, 0] if objectives == 1 else values
        for row, argument in enumerate(arguments):
            if moments[-1] - moments[0] > seconds:
                break
            try:
                answer = function(argument)
                if not isinstance(answer, Score):
                    column[row] = read_fitness(answer, objectives, source)
                    continue
                column[row], violation[row], details[row] = read_score(
                    answer, objectives, tolerance, source
                )
                if answer.extras is not None:  # last, so that faulty ones do not cost the score
                    details[row] |= read_extras(answer.extras, source)
            except (Exception, KeyboardInterrupt) as error:
                errors[row] = error
                if not self.skips(error):
                    break
            finally:
                moments.append(perf_counter())
        clock, count = np.array(moments), len(moments) - 1
        scored = self._population(genomes[:count], values[:count], violation[:count])
        return Outcome(
            scored,
            errors,
            0.0,
            _as_columns(details, count) if details else {},
            clock[1:] - clock[:-1],
        )

    def _together(self, job: Job) -> Outcome:
        batch = self.encoding.decode(job.genomes)
        try:
            if job.slot is None:
                return self._read_batch(job.genomes, self.problem.evaluate(batch))
            answer = self.local_searches[job.slot](batch, job.seeds, **job.settings)
            return self._read_batch(self._improved(job, answer), answer[1])
        except (Exception, KeyboardInterrupt) as error:
            if len(job) == 1 or not self.skips(error):
                return Outcome.failed(job, error, 0.0)
        return self._in_two(job, len(job) // 2)

    def _in_two(self, job: Job, cut: int) -> Outcome:
        outcome = self._together(job[:cut])
        if not all(map(self.skips, outcome.errors.values())):
            return outcome
        return outcome + self._together(job[cut:])

    def _improved(self, job: Job, answer: Any) -> Genomes:
        source = f"The local search {job.slot!r}"
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise FaultyFunction(
                f"{source} must return the candidates and their fitness, as a pair."
            )
        genomes = self.encoding.check(self.encoding.encode(answer[0]), source)
        if len(genomes) != len(job):
            raise FaultyFunction(f"{source} gave {len(genomes)} candidates for {len(job)}.")
        return self.encoding.canonical(genomes.astype(job.genomes.dtype))

    def _read_batch(self, genomes: Genomes, answer: Any) -> Outcome:
        count, source = len(genomes), self._source
        if len(self.signs) == 1 and (cost := read_plain_batch(answer, count)) is not None:
            cost = cost if self.signs.item() > 0 else -cost
            return Outcome(Population(genomes, cost, np.zeros(count)), {}, 0.0)
        if isinstance(answer, list) and len(answer) == count:  # any item may be invalid
            outcome = self._each(genomes, lambda item: item, answer, source)
            outcome.row_seconds = None
            return outcome
        values, violation, details = read_batch(
            answer, count, len(self.signs), self.equality_tolerance, source
        )
        outcome = Outcome(self._population(genomes, values, violation), {}, 0.0, details)
        if isinstance(answer, Score) and answer.extras is not None:
            try:
                details |= read_extra_columns(answer.extras, count, source)
            except FaultyFunction as error:
                outcome.errors = dict.fromkeys(range(count), error)
        return outcome

    def _population(self, genomes: Genomes, values: Floats, violation: Floats) -> Population:
        costs = self.signs * values
        if np.count_nonzero(np.isfinite(costs)) < costs.size or np.count_nonzero(
            np.isnan(violation)
        ):
            failed = np.isnan(costs).any(axis=1) | np.isnan(violation)
            if len(self.signs) > 1:  # or else its other objectives would put it on the front
                failed |= (costs == np.inf).any(axis=1) & (violation == 0)
            costs[failed] = violation[failed] = np.inf
        return Population.of(genomes, costs, violation)

    @cached_property
    def _source(self) -> str:
        return f"The fitness function {name_of(fitness_function(self.problem))}"


def _as_columns(by_row: dict[int, dict[str, Any]], count: int) -> Details:
    columns = {}
    for name in dict.fromkeys(name for own in by_row.values() for name in own):
        is_extra = name.startswith(EXTRA)
        values = [by_row.get(row, {}).get(name, np.nan if is_extra else ()) for row in range(count)]
        columns[name] = as_column(values) if is_extra else as_matrix(values)
    return columns
