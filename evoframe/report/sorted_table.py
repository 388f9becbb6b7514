"""A stage's evaluations for the report. Only the candidates that are shown get decoded."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.encodings.description import rebuild
from evoframe.encodings.placeholders import for_saving
from evoframe.evaluations.rows import COSTS, FATAL, KNOWN, VIOLATION, Evaluations
from evoframe.evaluations.table import StageTable


class SortedTable:
    """A table sorted by evaluation number, so that a saved and a live run give the same page."""

    def __init__(self, table: StageTable) -> None:
        # Use the saved form of a Choice's objects, so that the page reveals no more than that.
        saved = table.encoding and (rebuild(table.heading.encoding) or for_saving(table.encoding))
        self.table, self.heading = replace(table, encoding=saved), table.heading
        numbers = table.rows.numbers
        self._order = np.where(numbers == FATAL, np.inf, numbers).argsort(kind="stable")
        self.numbers: Ints = numbers[self._order]

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def costs(self) -> Floats:
        return self.column(self.table.rows.figures[:, COSTS:])

    @cached_property
    def violation(self) -> Floats:
        return self.column(self.table.rows.figures[:, VIOLATION])

    @cached_property
    def failed(self) -> Mask:
        failed: Mask = self.violation == np.inf
        return failed

    def column(self, values: Array) -> Array:
        """A column of the unsorted table, in sorted order."""
        return values[self._order]

    def rows(self, indices: Ints) -> Evaluations:
        return self.table.rows[self._order[indices]]

    def candidates(self, indices: Ints) -> Sequence[Any]:
        return self.table.candidates(self.rows(indices))

    def best(self, count: int, objective: int = 0) -> Ints:
        """The indices of the best evaluations that did not fail, feasible ones first."""
        costs, indices = self.costs[:, objective], np.flatnonzero(~self.failed)
        feasible = np.flatnonzero(self.violation == 0)
        if len(feasible) >= count:  # avoids sorting a million rows
            threshold = np.partition(costs[feasible], count - 1)[count - 1]
            indices = feasible[costs[feasible] <= threshold]
        return indices[np.lexsort((costs[indices], self.violation[indices]))[:count]]

    def number(self, index: int) -> str:
        number = self.numbers[index]
        return {KNOWN: "known", FATAL: "last"}.get(number, f"{number + 1:,}")
