"""A row of numbers for each generation."""

import csv
import io
import math
from array import array
from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats

COUNTS = {"stage", "gen", "nevals", "evaluations", "restarts", "front"}


class History:
    """A table that grows by eight bytes a column and generation."""

    def __init__(self, columns: dict[str, Floats] | None = None) -> None:
        self._hold(columns or {})

    def _hold(self, columns: dict[str, Floats]) -> None:
        self._names, self.rows = [*columns], len(columns.get("gen", ()))
        self._cells = array("d", np.array([*columns.values()], np.float64).T.tobytes())

    def append(self, record: dict[str, float]) -> None:
        if [*record] != self._names:
            if new := [name for name in record if name not in self._names]:
                self._hold(self.columns() | dict.fromkeys(new, np.full(self.rows, np.nan)))
            record = dict.fromkeys(self._names, math.nan) | record
        self._cells.fromlist([*record.values()])
        self.rows += 1

    def last(self, name: str) -> float:
        return self._cells[self._names.index(name) - len(self._names)] if self.rows else 0

    def columns(self, rows: int | None = None) -> dict[str, Floats]:
        """A copy of the first `rows` rows, or of them all."""
        table = np.array(self._cells).reshape(self.rows, len(self._names))[:rows]
        return dict(zip(self._names, table.T.copy(), strict=True))


def chain(stages: Sequence[dict[str, Floats]]) -> dict[str, Floats]:
    """The stages' histories as one, in which `evaluations` runs on."""
    if len(stages) == 1:
        return stages[0]
    parts, spent = [], 0.0
    for number, columns in enumerate(stage for stage in stages if stage):
        evaluations = columns["evaluations"] + spent
        stage = np.full(len(evaluations), number + 1.0)
        parts.append({"stage": stage, **columns, "evaluations": evaluations})
        spent = evaluations[-1]
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate([part.get(name, part["stage"] * np.nan) for part in parts])
        for name in names
    }


def rows_of(history: dict[str, Floats]) -> list[tuple[float, ...]]:
    """The history row by row, with counts as ints."""
    columns = [
        [n if math.isnan(n) else int(n) for n in column.tolist()]
        if name in COUNTS
        else column.tolist()
        for name, column in history.items()
    ]
    return list(zip(*columns, strict=True))


def as_csv(history: dict[str, Floats]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(history)
    writer.writerows(["" if math.isnan(n) else n for n in row] for row in rows_of(history))
    return text.getvalue()
