"""Rejecting rows with too many or too few cells, whose values may be in the wrong columns."""

from typing import NoReturn

import numpy as np

from evoframe.core.errors import UsageError
from evoframe.tables.body import Body
from evoframe.tables.column import Column


def check_rows(body: Body, columns: list[Column], width: int) -> None:
    """Raise UsageError for a ragged row. `columns` past `width` hold the cells of long rows."""

    def refuse(row: int, fix: str) -> NoReturn:
        count = len(body.cells(np.array([row]))[0])
        raise UsageError(
            f"Line {body.line(row)} has {count} cell{'s' * (count != 1)}, "
            f"but the table has {width} column{'s' * (width != 1)}. {fix}"
        )

    too_long = "Quote a cell that holds the separator, or give --sep or --skip-rows."
    for row in np.flatnonzero(np.any([~column.missing for column in columns[width:]], axis=0)):
        refuse(int(row), too_long)
    _check_quotes(body, width)

    last = next((i for i in reversed(range(width)) if not columns[i].missing.all()), 0)
    last_missing = np.flatnonzero(columns[last].missing)
    if last == 0 or not len(last_missing):
        return
    # Some programs trim or pad every row's trailing empty cells, so it is an error only if rare.
    few, aligned = max(2, body.rows / 20), body.dialect.sep == " "
    if len(last_missing) <= few or aligned:
        for row, found in zip(last_missing, body.cells(last_missing), strict=True):
            if len(found) <= last:
                refuse(int(row), "Complete the line, with ? for a missing value, or remove it.")
    # An extra cell can go unnoticed if the cell that it pushes off the end is empty.
    pushed = np.flatnonzero(body.ends_in_separator() & ~columns[width - 1].missing)
    if not aligned and 0 < len(pushed) <= min(few, (body.rows - len(last_missing)) / 2):
        refuse(int(pushed[0]), too_long)


def _check_quotes(body: Body, width: int) -> None:
    """Detect two stray quotes, which merge all the rows between them into one cell."""
    sep = body.dialect.sep
    for row, cell in body.multiline_cells():
        separators = cell.count(sep) - cell.count(sep + " ") - cell.count(sep + "\n")  # not prose
        if separators == cell.count("\n") * (width - 1) > 1:
            raise UsageError(
                f"A quote on line {body.line(row)} runs on into the next rows. "
                "Close it or remove it."
            )
