"""Calling the user's constraints, which happens in the main process and costs no evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Genomes, Rng
from evoframe.core.errors import name_of
from evoframe.encodings import Encoding
from evoframe.engine.answers import (
    MAX_VIOLATION,
    by_candidate,
    read_amounts,
    read_violation,
    total_violation,
)
from evoframe.engine.evaluator import blaming, in_a_line, is_skippable

Constraint: TypeAlias = Callable[[Any], Any]

PROBE_GENES = 4_000_000
PROBED_ALONE = 3


@dataclass
class Constraints:
    """Each is a function of one candidate. Beside a batch fitness, it may be one of a batch."""

    functions: Sequence[Constraint]
    encoding: Encoding
    beside_batches: bool
    skip_errors: bool
    rng: Rng
    first_error: str | None = None

    def __bool__(self) -> bool:
        return bool(self.functions)

    def violations(self, genomes: Genomes) -> Floats:
        """By how much each genome breaks them, all told. Infinite where an error was skipped."""
        if not (self.functions and len(genomes)):
            return np.zeros(len(genomes))
        amounts = np.column_stack(
            [
                (self._together if batched else self._one_by_one)(function, genomes)
                for function, batched in zip(self.functions, self._batched, strict=True)
            ]
        )
        totals = np.nan_to_num(total_violation(amounts), nan=MAX_VIOLATION)
        return np.where(np.isinf(amounts).any(axis=1), np.inf, totals)

    def _one_by_one(self, function: Constraint, genomes: Genomes) -> Floats:
        totals, source = np.empty(len(genomes)), _source(function)
        for row, candidate in enumerate(self.encoding.candidates(genomes)):
            try:
                totals[row] = read_violation(function(candidate), source)
            except Exception as error:
                totals[row] = self._skipped(error, genomes[row : row + 1])
        return totals

    def _together(self, function: Constraint, genomes: Genomes) -> Floats:
        try:
            totals: Floats = total_violation(self._rows(function, genomes))
        except Exception as error:
            if len(genomes) == 1 or not (self.skip_errors and is_skippable(error)):
                return np.array([self._skipped(error, genomes)])
        else:
            return totals
        return np.concatenate([self._together(function, h) for h in np.array_split(genomes, 2)])

    def _rows(self, function: Constraint, genomes: Genomes) -> Floats:
        amounts = read_amounts(function(self.encoding.decode(genomes)), _source(function))
        return by_candidate(amounts, len(genomes), _source(function))

    def _skipped(self, error: Exception, genomes: Genomes) -> float:
        if not (self.skip_errors and is_skippable(error)):
            raise blaming(error, genomes, self.encoding)
        self.first_error = self.first_error or in_a_line(error)
        return np.inf

    @cached_property
    def _batched(self) -> list[bool]:
        if not self.beside_batches:
            return [False] * len(self.functions)
        # With more rows than genes, x[0] or x[:5] cannot pass for a row per candidate.
        length = self.encoding.length
        probe = self.encoding.sample(min(length, PROBE_GENES // length) + PROBED_ALONE, self.rng)
        with np.errstate(all="ignore"):
            return [self._takes_batches(function, probe) for function in self.functions]

    def _takes_batches(self, function: Constraint, probe: Genomes) -> bool:
        """Try both forms on random candidates. One that takes either gets batches, for speed."""

        def of_one(candidate: Any) -> Floats:
            return read_amounts(function(candidate), "").ravel()

        few = probe[:PROBED_ALONE]
        singly = [_attempt(of_one, candidate) for candidate in self.encoding.candidates(few)]
        alone = [_attempt(self._rows, function, genome[None]) for genome in few]
        rows = _attempt(self._rows, function, probe)
        if all(answer is None for answer in singly):
            return rows is not None or any(answer is not None for answer in alone)
        if rows is None or any(row is None or row.size != rows.shape[1] for row in alone):
            return False
        if any(answer is None or answer.size != rows.shape[1] for answer in singly):
            return True  # such as a loop over the rows, which took one candidate's genes for rows
        return bool(np.ptp(singly) > 0 and np.allclose(singly, rows[: len(few)], 1e-9, 0))


def _attempt(call: Callable[..., Floats], *arguments: Any) -> Any:
    try:
        return call(*arguments)
    except Exception:
        return None


def _source(function: Constraint) -> str:
    return f"The constraint {name_of(function)}"
