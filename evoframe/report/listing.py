"""A stage's table as the report reads it: whole columns of numbers, and only a few candidates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from deap.gp import PrimitiveTree

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.core.plain import OBJECT, plain
from evoframe.encodings.description import rebuild
from evoframe.encodings.stand_ins import for_saving
from evoframe.evaluations.rows import COSTS, FATAL, KNOWN, VIOLATION, Evaluations
from evoframe.evaluations.table import StageTable
from evoframe.report.cards import cell, named

ROOM = 70
"""The characters of a table's cell."""


class Listing:
    """Its rows are in the order of asking, so a folder gives the same page as its run did."""

    def __init__(self, table: StageTable) -> None:
        # A page shows no more of a Choice's objects than the folder keeps.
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
        """One of the table's own columns, in this order."""
        return values[self._order]

    def rows(self, places: Ints) -> Evaluations:
        return self.table.rows[self._order[places]]

    def candidates(self, places: Ints) -> Sequence[Any]:
        return self.table.candidates(self.rows(places))

    def best(self, count: int, objective: int = 0) -> Ints:
        """The places of the best rows that have a score: feasible ones first."""
        costs, places = self.costs[:, objective], np.flatnonzero(~self.failed)
        feasible = np.flatnonzero(self.violation == 0)
        if len(feasible) >= count:  # this spares sorting a million rows
            bar = np.partition(costs[feasible], count - 1)[count - 1]
            places = feasible[costs[feasible] <= bar]
        return places[np.lexsort((costs[places], self.violation[places]))[:count]]

    def number(self, place: int) -> str:
        number = self.numbers[place]
        return {KNOWN: "known", FATAL: "last"}.get(number, f"{number + 1:,}")


def brief(value: Any, room: int = ROOM) -> str:
    """Any value in about `room` characters. Of a long list, only the start is looked at."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, list | tuple | np.ndarray) and not isinstance(value, PrimitiveTree):
        return f"[{_joined((('', item) for item in value), room)}]"
    if isinstance(value, dict) and OBJECT not in value:
        items = ((f"{brief(str(key), 30)}: ", item) for key, item in value.items())
        return f"{{{_joined(items, room)}}}"
    if not (value is None or isinstance(value, str | int | float)):
        return brief(named(plain(value)), room)
    text = cell(value)
    return text if len(text) <= room else f"{text[: room - room // 3]}…{text[-(room // 3) :]}"


def _joined(items: Any, room: int) -> str:
    words: list[str] = []
    for label, item in items:
        if room <= 0:
            return ", ".join([*words, "…"])
        room -= len(label) + 2
        words.append(label + (brief(item, max(room, 20)) if room > -20 else "…"))
        room -= len(words[-1]) - len(label)
    return ", ".join(words)
