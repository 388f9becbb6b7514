"""Calling the user's code and making sense of its answers, in whichever process evaluates."""

import reprlib
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.encodings import Encoding
from evoframe.errors import UsageError, name_of
from evoframe.population import Population
from evoframe.problem import Problem, Score

GRAVEST = sys.float_info.max
"""The greatest violation. Infinity is kept for candidates that could not be scored."""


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
    """A job's scores. They end at the first error, unless errors are skipped."""

    scored: Population
    errors: dict[int, BaseException]
    seconds: float


def unscored(genomes: Genomes) -> Population:
    return Population(genomes, np.full(len(genomes), np.inf), np.full(len(genomes), np.inf))


@dataclass(frozen=True)
class Scorer:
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
        together = job.slot or self.problem.batched
        scored = self._together(job, errors) if together else self._one_by_one(job, errors)
        return Outcome(scored, errors, perf_counter() - began)

    def read(self, genomes: Genomes, answer: Any, source: str) -> Population:
        """The population that a batch's fitness values, or a `Score` of them, describe."""
        value, violations = _parts(answer)
        violation = _total(violations, len(genomes), source)
        costs = self.signs * _columns(value, len(genomes), len(self.signs), source)
        if np.count_nonzero(np.isnan(costs)) or (
            violations is not None and np.isnan(violation).any()
        ):
            failed = np.isnan(costs).any(axis=1) | np.isnan(violation)
            costs[failed] = violation[failed] = np.inf
        return Population.of(genomes, costs, violation)

    def read_each(self, genomes: Genomes, answers: Sequence[Any], source: str) -> Population:
        """The same from one answer per candidate."""
        values, violations = [], []
        for answer in answers:
            value, broken = _parts(answer)
            values.append(
                _number(value, source)
                if len(self.signs) == 1
                else _row(value, len(self.signs), source)
            )
            violations.append(0.0 if broken is None else _total([broken], 1, source)[0])
        return self.read(genomes, Score(values, violations), source)

    def _together(self, job: Job, errors: dict[int, BaseException], first: int = 0) -> Population:
        batch = self.encoding.decode(job.genomes)
        try:
            if job.slot is None:
                answer = self.problem.evaluate(batch)
            else:
                answer = self.local_searches[job.slot](batch, job.seeds, **job.settings)
        except UsageError:
            raise
        except Exception as error:
            if len(job) > 1 and self.skip_errors:
                half = len(job) // 2
                scored = self._together(job[:half], errors, first)
                return scored + self._together(job[half:], errors, first + half)
            errors.update(dict.fromkeys(range(first, first + len(job)), error))
            return unscored(job.genomes)
        if job.slot is None:
            return self.read(job.genomes, answer, self._source)
        return self._read_improved(job, answer)

    def _read_improved(self, job: Job, answer: Any) -> Population:
        source = f"The local search {job.slot!r}"
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise UsageError(f"{source} must return the candidates and their fitness, as a pair.")
        genomes = self.encoding.check(self.encoding.encode(answer[0]), source)
        if len(genomes) != len(job):
            raise UsageError(f"{source} gave {len(genomes)} candidates for {len(job)}.")
        return self.read(genomes.astype(job.genomes.dtype), answer[1], source)

    def _one_by_one(self, job: Job, errors: dict[int, BaseException]) -> Population:
        answers: list[Any] = []
        for candidate in self.encoding.candidates(job.genomes):
            try:
                answers.append(self.problem.evaluate_one(candidate))
            except UsageError:
                raise
            except Exception as error:
                errors[len(answers)] = error
                answers.append(np.nan)
                if not self.skip_errors:
                    break
        return self.read_each(job.genomes[: len(answers)], answers, self._source)

    @cached_property
    def _source(self) -> str:
        function = self.problem.evaluate if self.problem.batched else self.problem.evaluate_one
        return f"The fitness function {name_of(function)}"


def violations_of(
    genomes: Genomes, constraints: Sequence[Callable[..., Any]], encoding: Encoding, batched: bool
) -> Floats:
    """By how much each genome breaks the constraints, all told."""
    total = np.zeros(len(genomes))
    for constraint in constraints:
        source = f"The constraint {name_of(constraint)}"
        if batched:
            amounts = _numbers(constraint(encoding.decode(genomes)), source)
        else:
            amounts = _numbers([constraint(x) for x in encoding.candidates(genomes)], source)
        if amounts.dtype == bool:
            raise UsageError(f"{source} returned True or False. Return a number, 0 or less if met.")
        total += _total(amounts, len(genomes), source, shared=False)
    return np.nan_to_num(total, nan=GRAVEST)


def _parts(answer: Any) -> tuple[Any, Any]:
    return (answer.value, answer.violations) if isinstance(answer, Score) else (answer, None)


def _numbers(values: Any, source: str) -> Array:
    try:
        array = np.asarray(values)
        if array.dtype.hasobject:  # such as Fractions, or ints past 64 bits
            array = np.reshape([float(item) for item in array.flat], array.shape)
        if array.dtype.kind in "biuf":
            return array
    except (TypeError, ValueError, OverflowError):
        pass
    raise UsageError(f"{source} returned {reprlib.repr(values)} where numbers are needed.")


def _number(value: Any, source: str) -> float:
    if isinstance(value, float | np.integer):
        return float(value)
    array = _numbers(value, source)
    if array.size != 1:
        raise UsageError(
            f"{source} must return one number for a candidate, but gave the shape {array.shape}."
        )
    return float(array.item())


def _row(value: Any, objectives: int, source: str) -> Floats:
    array = _numbers(value, source).astype(np.float64)
    if array.size != objectives and not (array.size == 1 and np.isnan(array).all()):
        raise UsageError(
            f"{source} must return {objectives} numbers for a candidate, one for each direction, "
            f"but gave {reprlib.repr(value)}."
        )
    return np.resize(array, objectives)


def _columns(values: Any, count: int, objectives: int, source: str) -> Array:
    """A row for each candidate. Several objectives may also come as a tuple of columns."""
    array = _numbers(values, source)
    if objectives > 1 and isinstance(values, tuple):
        array = array.T
    if objectives > 1 and array.shape != (count, objectives):
        raise UsageError(
            f"{source} must return a column for each of {objectives} directions and a row for "
            f"each of the batch's {count} candidates, but returned the shape {array.shape}."
        )
    if objectives == 1 and array.shape not in ((count,), (count, 1)):
        raise UsageError(
            f"{source} must return a value for each of the batch's {count} rows, "
            f"but returned the shape {array.shape}."
        )
    return array.reshape(count, objectives)


def _total(amounts: Any, count: int, source: str, shared: bool = True) -> Floats:
    """Each candidate's violations added up. With `shared`, one number may stand for all."""
    if amounts is None:
        return np.zeros(count)
    array = _numbers(amounts, source).astype(np.float64)
    if array.ndim == 0 and shared:
        array = np.full(count, array)
    if array.shape[:1] != (count,):
        raise UsageError(
            f"{source} must give violations with a row for each of {count} candidates, "
            f"but gave the shape {array.shape}."
        )
    total: Floats = np.maximum(array, 0).reshape(count, -1).sum(axis=1)
    return np.minimum(total, GRAVEST)
