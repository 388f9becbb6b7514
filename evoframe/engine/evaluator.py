"""Calling the user's fitness function or local search, in whichever process evaluates."""

import reprlib
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.core.errors import name_of
from evoframe.core.population import Population
from evoframe.encodings import Encoding
from evoframe.engine.answers import FaultyFunction, read_batch, read_one
from evoframe.plugin.problem import Problem, fitness_function

BLAS_ROWS = 4
"""Cut at multiples of this, a batch's matrix products round as they do in one piece."""

_short = reprlib.Repr()
_short.maxlist = _short.maxdict = 100
_short.maxother = _short.maxstring = 2000


@dataclass(frozen=True)
class Job:
    """Genomes to score, or to improve by the local search in a toolbox slot."""

    genomes: Genomes
    slot: str | None = None
    seeds: Ints | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    numbers: Ints | None = None
    """Each row's place among the stage's evaluations, once the job is being evaluated."""

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, rows: slice | Array) -> "Job":
        seeds = None if self.seeds is None else self.seeds[rows]
        numbers = None if self.numbers is None else self.numbers[rows]
        return Job(self.genomes[rows], self.slot, seeds, self.settings, numbers)


@dataclass(frozen=True)
class Outcome:
    """A job's scores. They end at the first error that is not skipped."""

    scored: Population
    errors: dict[int, BaseException]
    seconds: float

    @classmethod
    def failed(cls, job: Job, error: BaseException, seconds: float) -> "Outcome":
        """That of a job of one candidate, which hung or killed its worker."""
        return cls(unscored(job.genomes), {0: error}, seconds)


def unscored(genomes: Genomes) -> Population:
    return Population(genomes, np.full(len(genomes), np.inf), np.full(len(genomes), np.inf))


def is_skippable(error: BaseException) -> bool:
    """Whether `on_error="skip"` blames the candidate for this error, and goes on."""
    return isinstance(error, Exception) and not isinstance(error, FaultyFunction)


def blaming(error: BaseException, genomes: Genomes, encoding: Encoding) -> BaseException:
    """The error, with the candidate or the batch that caused it."""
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
    """All that a worker needs."""

    problem: Problem[Any]
    encoding: Encoding
    local_searches: Mapping[str, Callable[..., Any]]
    skip_errors: bool = False
    entropy: tuple[int, ...] = ()
    """The run's seed and the stage's number."""

    @cached_property
    def signs(self) -> Floats:
        """For each objective, what turns a fitness into a cost, and back."""
        return np.array([1.0 if way == "minimize" else -1.0 for way in self.problem.directions])

    def __call__(self, job: Job) -> Outcome:
        began = perf_counter()
        errors: dict[int, BaseException] = {}
        if not (job.slot or self.problem.batched):
            candidates = self.encoding.candidates(job.genomes)
            scored = self._each(job.genomes, self.problem.evaluate_one, candidates, errors)
        elif job.numbers is not None and job.numbers[0] == 0 and len(job) > 1:
            # Batches of two sizes, since in a square one rows and columns can be confused unseen.
            scored = self._in_two(job, BLAS_ROWS if len(job) > BLAS_ROWS else 1, errors, 0)
        else:
            scored = self._together(job, errors, 0)
        return Outcome(scored, errors, perf_counter() - began)

    def skips(self, error: BaseException) -> bool:
        return self.skip_errors and is_skippable(error)

    def read_each(self, genomes: Genomes, answers: Iterable[Any], source: str) -> Population:
        """The population that one answer per candidate describes."""
        read = [read_one(answer, len(self.signs), source) for answer in answers]
        return self._from_answers(genomes, read)

    def _each(
        self,
        genomes: Genomes,
        function: Callable[[Any], Any],
        arguments: Iterable[Any],
        errors: dict[int, BaseException],
        first: int = 0,
    ) -> Population:
        read: list[tuple[Any, float]] = []
        objectives, source = len(self.signs), self._source
        for argument in arguments:
            try:
                read.append(read_one(function(argument), objectives, source))
            except (Exception, KeyboardInterrupt) as error:
                errors[first + len(read)] = error
                read.append((np.nan, 0.0))
                if not self.skips(error):
                    break
        return self._from_answers(genomes, read)

    def _together(self, job: Job, errors: dict[int, BaseException], first: int) -> Population:
        batch = self.encoding.decode(job.genomes)
        try:
            if job.slot is None:
                return self._read_batch(job.genomes, self.problem.evaluate(batch), errors, first)
            answer = self.local_searches[job.slot](batch, job.seeds, **job.settings)
            return self._read_batch(self._improved(job, answer), answer[1], errors, first)
        except (Exception, KeyboardInterrupt) as error:
            if len(job) == 1 or not self.skips(error):
                errors.update(dict.fromkeys(range(first, first + len(job)), error))
                return unscored(job.genomes)
        return self._in_two(job, len(job) // 2, errors, first)

    def _in_two(
        self, job: Job, cut: int, errors: dict[int, BaseException], first: int
    ) -> Population:
        scored = self._together(job[:cut], errors, first)
        if not all(map(self.skips, errors.values())):
            return scored
        return scored + self._together(job[cut:], errors, first + cut)

    def _improved(self, job: Job, answer: Any) -> Genomes:
        source = f"The local search {job.slot!r}"
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise FaultyFunction(
                f"{source} must return the candidates and their fitness, as a pair."
            )
        genomes = self.encoding.check(self.encoding.encode(answer[0]), source)
        if len(genomes) != len(job):
            raise FaultyFunction(f"{source} gave {len(genomes)} candidates for {len(job)}.")
        return genomes.astype(job.genomes.dtype)

    def _read_batch(
        self, genomes: Genomes, answer: Any, errors: dict[int, BaseException], first: int
    ) -> Population:
        if isinstance(answer, list) and len(answer) == len(genomes):  # any one may be no score
            return self._each(genomes, lambda item: item, answer, errors, first)
        read = read_batch(answer, len(genomes), len(self.signs), self._source)
        return self._population(genomes, *read)

    def _from_answers(self, genomes: Genomes, read: list[tuple[Any, float]]) -> Population:
        values, violation = np.empty((len(read), len(self.signs))), np.empty(len(read))
        for row, answer in enumerate(read):
            values[row], violation[row] = answer
        return self._population(genomes[: len(read)], values, violation)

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
