"""Calling the user's constraints, which happens in the main process and costs no evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Genomes, Rng
from evoframe.core.errors import name_of
from evoframe.core.population import Population
from evoframe.encodings import Encoding
from evoframe.engine.answers import (
    MAX_VIOLATION,
    as_matrix,
    by_candidate,
    excess,
    read_amount_list,
    read_amounts,
    total_violation,
    violation_of,
)
from evoframe.engine.evaluator import blaming, in_a_line, is_skippable
from evoframe.evaluations.rows import Details
from evoframe.operators.pareto import costs_of

Constraint: TypeAlias = Callable[[Any], Any]

PROBE_GENES = 4_000_000
PROBED_ALONE = 10
"""Enough probes that not all are one-item lists, which would look like batches of one."""


@dataclass
class Constraints:
    """A run's constraint functions. With a batch fitness, each may take a batch or a candidate."""

    inequalities: Sequence[Constraint]
    equalities: Sequence[Constraint]
    tolerance: float
    encoding: Encoding
    beside_batches: bool
    skip_errors: bool
    rng: Rng
    first_error: str | None = None

    def __bool__(self) -> bool:
        return bool(self.inequalities or self.equalities)

    def check(self, genomes: Genomes) -> tuple[Floats, Details]:
        """Each genome's total violation, infinite after a skipped error, and each one's values."""
        if not (self and len(genomes)):
            return np.zeros(len(genomes)), {}
        each, details = [], {}
        for name, function, tolerance, batched in self._rules:
            totals, details[name] = (self._together if batched else self._one_by_one)(
                function, tolerance, genomes
            )
            each.append(totals)
        amounts = np.column_stack(each)
        totals = np.nan_to_num(total_violation(amounts), nan=MAX_VIOLATION)
        return np.where(np.isinf(amounts).any(axis=1), np.inf, totals), details

    def violations(self, genomes: Genomes) -> Floats:
        return self.check(genomes)[0]

    def applied_to(self, scored: Population) -> tuple[Population, Details]:
        """Add the constraints' violations to candidates that were scored without a check."""
        violation, details = self.check(scored.genomes)
        failed = (violation == np.inf) | (scored.violation == np.inf)
        violation = total_violation(np.column_stack((violation, scored.violation)))
        costs = np.where(failed[:, None], np.inf, costs_of(scored))
        return Population.of(scored.genomes, costs, np.where(failed, np.inf, violation)), details

    def _one_by_one(
        self, function: Constraint, tolerance: float | None, genomes: Genomes
    ) -> tuple[Floats, Floats]:
        totals, source = np.empty(len(genomes)), _source(function)
        amounts: list[list[float]] = [[]] * len(genomes)
        for row, candidate in enumerate(self.encoding.candidates(genomes)):
            try:
                amounts[row] = read_amount_list(function(candidate), source)
                totals[row] = violation_of(amounts[row], tolerance)
            except Exception as error:
                totals[row] = self._skipped(error, genomes[row : row + 1])
        return totals, as_matrix(amounts)

    def _together(
        self, function: Constraint, tolerance: float | None, genomes: Genomes
    ) -> tuple[Floats, Floats]:
        try:
            amounts = self._rows(function, genomes)
        except Exception as error:
            if len(genomes) == 1 or not (self.skip_errors and is_skippable(error)):
                return np.array([self._skipped(error, genomes)]), np.empty((1, 0))
        else:
            return total_violation(excess(amounts, tolerance)), amounts
        halves = [self._together(function, tolerance, half) for half in np.array_split(genomes, 2)]
        rows = [row for _, amounts in halves for row in amounts.tolist()]
        return np.concatenate([totals for totals, _ in halves]), as_matrix(rows)

    def _rows(self, function: Constraint, genomes: Genomes) -> Floats:
        amounts = read_amounts(function(self.encoding.decode(genomes)), _source(function))
        return by_candidate(amounts, len(genomes), _source(function))

    def _skipped(self, error: Exception, genomes: Genomes) -> float:
        if not (self.skip_errors and is_skippable(error)):
            raise blaming(error, genomes, self.encoding)
        self.first_error = self.first_error or in_a_line(error)
        return np.inf

    @cached_property
    def _rules(self) -> list[tuple[str, Constraint, float | None, bool]]:
        """For each function: its column's name, itself, its tolerance, and if it takes batches."""
        kinds = {
            "constraint": (self.inequalities, None),
            "equality_constraint": (self.equalities, self.tolerance),
        }
        # With more rows than genes, x[0] or x[:5] cannot pass for a row per candidate.
        rows = min(self.encoding.length, PROBE_GENES // self.encoding.length) + PROBED_ALONE
        probe = self.encoding.sample(rows, self.rng) if self.beside_batches else None
        with np.errstate(all="ignore"):
            return [
                (f"{kind}_{n}", rule, room, probe is not None and self._takes_batches(rule, probe))
                for kind, (rules, room) in kinds.items()
                for n, rule in enumerate(rules, 1)
            ]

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
