"""Finding duplicate rows ("copies"), which must stay on one side of every split.

Equal rows are not always duplicates. If the inputs are a few categorical columns, new rows will
repeat old ones too, and a split that kept all equal rows together would hide whole categories from
training.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.tables import Column
from evoframe.tables.duplicates import MIN_RECORDS, equal_rows, first_rows, numbered

MAX_LEVELS = 12
"""A numeric column with more distinct values than this is continuous."""
MIN_COUNTS = 12
"""With fewer distinct rows, their counts may have a common factor by chance."""
MIN_COMBINATIONS = 100
"""Fewer combinations of categories, all equally frequent, are an experiment with replicates."""
CROWDED = 10
"""Above this many rows per combination, duplicates must exceed chance by this factor too."""
MAX_REPLICATION = 100


class Values(NamedTuple):
    cells: Array
    are_numbers: bool


def copies_in_columns(columns: Sequence[Column], rows: Ints, y: Array) -> Ints:
    """Number these rows so that duplicates share a number, counting up by first appearance."""
    return _copies([Values(column.comparable[rows], column.is_numeric) for column in columns], y)


def copies_in_matrix(X: Floats, y: Array) -> Ints:
    """Like `copies_in_columns`, for a matrix in which categories may be one-hot encoded."""
    return _copies(list(_undo_one_hot(X)), y if len(y) else np.zeros(len(X)))


def _copies(inputs: list[Values], y: Array) -> Ints:
    """Group rows that repeat more than chance explains, or that come from a replicated table."""
    rows = np.arange(len(y))
    same_inputs = equal_rows((values.cells for values in inputs), len(y))
    same_rows = equal_rows((same_inputs, y), len(y))
    if same_rows.max(initial=-1) == len(y) - 1:
        return rows
    has_continuous, columns = any(map(_is_continuous, inputs)), _non_redundant_columns(inputs)
    is_regression = _is_continuous(Values(y, y.dtype.kind == "f"))
    # A duplicate has its original's target. Rows that are equal by chance often do not.
    targets_conflict = (
        np.mean(np.bincount(same_inputs[first_rows(same_rows)[0]])[same_inputs] > 1) >= 0.5
    )
    if is_regression and (has_continuous or targets_conflict):
        columns.append(y)
    sets = same_rows if targets_conflict else same_inputs

    times = _replication_factor(same_rows)
    if (is_regression or not targets_conflict) and (has_continuous or sets.max() >= MIN_RECORDS):
        copied = _beyond_chance(sets, _expected_counts(columns, y, sets))
        if times == 1 or copied.mean() > 0.5:
            return numbered(np.where(copied | (times > 1), sets, len(y) + rows))
    if not (has_continuous or (len(columns) > 1 and len(y) / times >= MIN_COMBINATIONS)):
        return rows
    # The table was replicated but also has chance repeats, so equal rows are split into sets of
    # `times`.
    order = np.argsort(same_rows, kind="stable")
    ranks = np.empty_like(rows)
    ranks[order] = rows - np.searchsorted(same_rows[order], same_rows[order])
    return equal_rows((same_rows, ranks // times), len(y))


def _beyond_chance(sets: Ints, expected: Floats) -> Mask:
    """The largest set of least probable rows that repeat well over twice as often as expected."""
    means = np.maximum(expected[first_rows(sets)[0]], 1e-9)
    # Correlated columns also beat chance, when a few combinations each fill many rows.
    if CROWDED < len(sets) / len(means) < CROWDED * expected.mean():
        return np.zeros(len(sets), bool)
    order = np.argsort(means, kind="stable")
    repeats = np.cumsum(np.bincount(sets)[order] - 1)
    # The expected repeats are those of a zero-truncated Poisson distribution.
    chance = np.cumsum(means[order] / -np.expm1(-means[order]) - 1)
    enough = np.flatnonzero(repeats > 2 * (chance + np.sqrt(chance)))
    return np.isin(sets, order[: enough.max(initial=-1) + 1])


def _expected_counts(columns: list[Array], y: Array, sets: Ints) -> Floats:
    """How often each row would occur if the columns were independent, overall or in its class."""
    classes = numbered(y)
    is_varied = np.bincount(classes[first_rows(sets)[0]], minlength=len(y)) >= MIN_RECORDS
    sizes = np.bincount(classes)[classes]
    overall, in_class = np.full(len(y), float(len(y))), sizes * is_varied[classes].astype(float)
    for codes in map(numbered, columns):
        alike = numbered(codes * len(y) + classes)
        overall *= np.bincount(codes)[codes] / len(y)
        in_class *= np.bincount(alike)[alike] / sizes
    expected: Floats = np.maximum(overall, in_class)
    return expected


def _replication_factor(same_rows: Ints) -> int:
    """The factor that divides nearly all the rows' counts, as in a table joined to itself."""
    counts = np.bincount(same_rows)
    factors = range(min(int(np.median(counts)), MAX_REPLICATION), 1, -1)
    exceptions = max(len(counts) // 50, 1)
    shared = (factor for factor in factors if np.count_nonzero(counts % factor) <= exceptions)
    return next(shared, 1) if len(counts) >= MIN_COUNTS else 1


def _non_redundant_columns(inputs: list[Values]) -> list[Array]:
    """The inputs, without categorical columns that the others determine."""
    free = []
    sets: Ints = np.zeros(len(inputs[0].cells), np.int64)
    for values in sorted(inputs, key=lambda values: -numbered(values.cells).max()):
        finer = equal_rows((sets, values.cells), len(sets))
        if finer.max() > sets.max() or _is_continuous(values):
            free.append(values.cells)
        sets = finer
    return free


def _is_continuous(values: Values) -> bool:
    return values.are_numbers and numbered(values.cells).max() >= MAX_LEVELS


def _undo_one_hot(X: Floats) -> Iterator[Values]:
    """The columns, with each run of mutually exclusive binary ones merged into one."""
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
