"""Refuse rows whose cells may have slid into the wrong columns."""

from typing import NoReturn

import numpy as np

from evoframe.core.errors import UsageError
from evoframe.tables.body import Body
from evoframe.tables.column import Column


def check_rows(body: Body, columns: list[Column], width: int) -> None:
    """`columns` runs past the table's `width`, to hold the cells of rows that are too long."""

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
    gaps = np.flatnonzero(columns[last].missing)
    if last == 0 or not len(gaps):
        return
    # Some programs trim or pad the empty cells at the end of a row, so only a few are a slip.
    few, aligned = max(2, body.rows / 20), body.dialect.sep == " "
    if len(gaps) <= few or aligned:
        for row, found in zip(gaps, body.cells(gaps), strict=True):
            if len(found) <= last:
                refuse(int(row), "Complete the line, with ? for a missing value, or remove it.")
    # A cell too many can hide by pushing an empty last cell off the end.
    pushed = np.flatnonzero(body.ends_in_separator() & ~columns[width - 1].missing)
    if not aligned and 0 < len(pushed) <= min(few, (body.rows - len(gaps)) / 2):
        refuse(int(pushed[0]), too_long)


def _check_quotes(body: Body, width: int) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    sep = body.dialect.sep
    for row, cell in body.broken_cells():
        separators = cell.count(sep) - cell.count(sep + " ") - cell.count(sep + "\n")  # not prose
        if separators == cell.count("\n") * (width - 1) > 1:
            raise UsageError(
                f"A quote on line {body.line(row)} runs on into the next rows. "
                "Close it or remove it."
            )
