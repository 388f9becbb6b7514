"""Equal rows, and the identifiers that they disguise as categories or numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from evoframe.arrays import Array, Ints
from evoframe.tables.column import Column

FEWEST_RECORDS = 50
"""Fewer different rows, each of them many times over, are kinds of thing and not records."""


def with_identifiers(columns: Sequence[Column], rows: int) -> list[Column]:
    """The columns, with those marked that are identifiers once each row counts only once."""
    # A copy may have a row number of its own.
    sets = equal_rows((c.comparable for c in columns if c.kind != "identifier"), rows)
    firsts = first_rows(sets)[0]
    if not min(FEWEST_RECORDS, rows / 3) <= len(firsts) < rows:
        return list(columns)
    inputs = [column for column in columns if column.kind in ("number", "category")]
    found = {c for c in inputs if not c.categorical and c.kind_in(firsts) == "identifier"}
    others = [column.comparable[firsts] for column in inputs if column not in found]
    # A category that is all that tells the rows apart, but for a target, is there to be learnt.
    if not found or len(others) < 2 or 2 * equal_rows(others, len(firsts)).max() < len(firsts):
        return list(columns)
    return [replace(c, is_identifier=True) if c in found else c for c in columns]


def equal_rows(columns: Iterable[Array], rows: int) -> Ints:
    """A number for each row, shared by those that agree in all columns. They count up from 0."""
    sets: Ints = np.zeros(rows, np.int64)
    for column in columns:
        sets = numbered(sets * rows + numbered(column))
        if sets.max(initial=0) >= rows - 1:
            break
    return sets


def first_rows(sets: Ints) -> tuple[Ints, Ints]:
    """The first row of each set, in the rows' order, and each row's place among those."""
    places = numbered(sets)
    return np.unique(places, return_index=True)[1], places


def numbered(cells: Array) -> Ints:
    """The cells as 0, 1, 2 and so on, in the order in which their values appear."""
    import pandas as pd

    codes: Ints = pd.factorize(cells, use_na_sentinel=False)[0]
    return codes
