"""Which rows are copies of one another, and so must not be parted by a split.

Equal rows are not always copies. Where the inputs are a handful of categories, new rows repeat old
ones too, and a split that parted none of them would hide whole categories from training.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.tables import Column
from evoframe.tables.repeats import FEWEST_RECORDS, equal_rows, first_rows, numbered

MOST_LEVELS = 12
"""Numbers that take more values than this are measurements."""
FEWEST_COUNTS = 12
"""Fewer counts than this may share a factor by chance."""
FEWEST_COMBINATIONS = 100
"""Fewer combinations of categories, each as often, are an experiment with replicates."""
CROWD = 10
"""Over this many rows to a combination are copies only if they are this many times too many."""
MOST_TIMES = 100


class Values(NamedTuple):
    cells: Array
    are_numbers: bool


def copies_in_columns(columns: Sequence[Column], rows: Ints, y: Array) -> Ints:
    """For each of these rows, the number of its set of copies. Sets count up as they appear."""
    return _copies([Values(column.comparable[rows], column.is_numeric) for column in columns], y)


def copies_in_matrix(X: Floats, y: Array) -> Ints:
    """The same for a matrix, in which a category may be spread over 0/1 columns."""
    return _copies(list(_attributes(X)), y if len(y) else np.zeros(len(X)))


def _copies(inputs: list[Values], y: Array) -> Ints:
    """Rows that repeat beyond chance, or else each row's share of a table that was copied whole."""
    rows = np.arange(len(y))
    same_inputs = equal_rows((values.cells for values in inputs), len(y))
    same_rows = equal_rows((same_inputs, y), len(y))
    if same_rows.max(initial=-1) == len(y) - 1:
        return rows
    measured, columns = any(map(_is_measurement, inputs)), _free_columns(inputs)
    is_quantity = _is_measurement(Values(y, y.dtype.kind == "f"))
    # A copy has its original's target. Rows that merely look alike often have another.
    disputed = np.mean(np.bincount(same_inputs[first_rows(same_rows)[0]])[same_inputs] > 1) >= 0.5
    if is_quantity and (measured or disputed):
        columns.append(y)
    sets = same_rows if disputed else same_inputs

    times = _times_copied(same_rows)
    if (is_quantity or not disputed) and (measured or sets.max() >= FEWEST_RECORDS):
        copied = _beyond_chance(sets, _expected_counts(columns, y, sets))
        if times == 1 or copied.mean() > 0.5:
            return numbered(np.where(copied | (times > 1), sets, len(y) + rows))
    if not (measured or (len(columns) > 1 and len(y) / times >= FEWEST_COMBINATIONS)):
        return rows
    # Chance repeats as well as copies: equal rows are dealt into bundles of one row's copies.
    order = np.argsort(same_rows, kind="stable")
    ranks = np.empty_like(rows)
    ranks[order] = rows - np.searchsorted(same_rows[order], same_rows[order])
    return equal_rows((same_rows, ranks // times), len(y))


def _beyond_chance(sets: Ints, expected: Floats) -> Mask:
    """The least likely rows, as many as together repeat well over twice as often as by chance."""
    means = np.maximum(expected[first_rows(sets)[0]], 1e-9)
    # Columns that go together beat chance too, where a few combinations each fill many rows.
    if CROWD < len(sets) / len(means) < CROWD * expected.mean():
        return np.zeros(len(sets), bool)
    order = np.argsort(means, kind="stable")
    repeats = np.cumsum(np.bincount(sets)[order] - 1)
    chance = np.cumsum(means[order] / -np.expm1(-means[order]) - 1)  # Poisson, given one row
    enough = np.flatnonzero(repeats > 2 * (chance + np.sqrt(chance)))
    return np.isin(sets, order[: enough.max(initial=-1) + 1])


def _expected_counts(columns: list[Array], y: Array, sets: Ints) -> Floats:
    """How often each row would occur if the columns were independent, overall or in its class."""
    classes = numbered(y)
    is_varied = np.bincount(classes[first_rows(sets)[0]], minlength=len(y)) >= FEWEST_RECORDS
    sizes = np.bincount(classes)[classes]
    overall, in_class = np.full(len(y), float(len(y))), sizes * is_varied[classes].astype(float)
    for codes in map(numbered, columns):
        alike = numbered(codes * len(y) + classes)
        overall *= np.bincount(codes)[codes] / len(y)
        in_class *= np.bincount(alike)[alike] / sizes
    expected: Floats = np.maximum(overall, in_class)
    return expected


def _times_copied(same_rows: Ints) -> int:
    """The factor that nearly all the rows' counts share, as in a table that was copied whole."""
    counts = np.bincount(same_rows)
    factors = range(min(int(np.median(counts)), MOST_TIMES), 1, -1)
    strays = max(len(counts) // 50, 1)
    shared = (factor for factor in factors if np.count_nonzero(counts % factor) <= strays)
    return next(shared, 1) if len(counts) >= FEWEST_COUNTS else 1


def _free_columns(inputs: list[Values]) -> list[Array]:
    """The inputs, but for categories that others imply."""
    free = []
    sets: Ints = np.zeros(len(inputs[0].cells), np.int64)
    for values in sorted(inputs, key=lambda values: -numbered(values.cells).max()):
        finer = equal_rows((sets, values.cells), len(sets))
        if finer.max() > sets.max() or _is_measurement(values):
            free.append(values.cells)
        sets = finer
    return free


def _is_measurement(values: Values) -> bool:
    return values.are_numbers and numbered(values.cells).max() >= MOST_LEVELS


def _attributes(X: Floats) -> Iterator[Values]:
    """The columns, with each run of two-valued ones that exclude each other joined into one."""
    category = np.zeros(len(X), np.int32)
    for number, column in enumerate(X.T, 1):
        is_high = column == column.max(initial=-np.inf)
        if not (is_high | (column == column.min(initial=np.inf))).all():
            yield Values(column, True)
            continue
        if category[is_high].any():
            yield Values(category, False)
            category = np.zeros_like(category)
        category[is_high] = number
    yield Values(category, False)
