"""Finding equal rows, and identifier columns whose values repeat only because rows do."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from evoframe.arrays import Array, Ints
from evoframe.tables.column import Column

MIN_RECORDS = 50
"""With fewer distinct rows, each repeated many times, the rows are categories, not records."""


def mark_hidden_identifiers(columns: Sequence[Column], rows: int) -> list[Column]:
    """Mark the columns that turn out to be identifiers when duplicate rows count only once."""
    # A duplicate may have a row number of its own.
    sets = equal_rows((c.comparable for c in columns if c.kind != "identifier"), rows)
    firsts = first_rows(sets)[0]
    if not min(MIN_RECORDS, rows / 3) <= len(firsts) < rows:
        return list(columns)
    inputs = [column for column in columns if column.kind in ("number", "category")]
    found = {c for c in inputs if not c.categorical and c.kind_of_rows(firsts) == "identifier"}
    others = [column.comparable[firsts] for column in inputs if column not in found]
    # If only this category and a target tell the rows apart, the category is a real feature.
    if not found or len(others) < 2 or 2 * equal_rows(others, len(firsts)).max() < len(firsts):
        return list(columns)
    return [replace(c, is_identifier=True) if c in found else c for c in columns]


def equal_rows(columns: Iterable[Array], rows: int) -> Ints:
    """A set number for each row, from 0. Rows that are equal in all columns share one."""
    sets: Ints = np.zeros(rows, np.int64)
    for column in columns:
        sets = numbered(sets * rows + numbered(column))
        if sets.max(initial=0) >= rows - 1:
            break
    return sets


def first_rows(sets: Ints) -> tuple[Ints, Ints]:
    """The first row of each set, in row order, and each row's index into those."""
    places = numbered(sets)
    return np.unique(places, return_index=True)[1], places


def numbered(cells: Array) -> Ints:
    """Factorise: number the distinct values from 0, in order of first appearance."""
    import pandas as pd

    codes: Ints = pd.factorize(cells, use_na_sentinel=False)[0]
    return codes
