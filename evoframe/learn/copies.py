"""Which rows are copies of one another, and so must not be parted by a split.

Equal rows are not always copies. Where the inputs are a handful of categories, new rows repeat old
ones too, and a split that parted none of them would hide whole categories from training.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.tables import Column

CROWDED = 0.1
"""The share of the possible inputs from which a table's rows often meet by chance."""
MOST_LEVELS = 12
"""Numbers that take more values than this are measurements."""
FEWEST_COUNTS = 12
"""Fewer counts than this may share a factor by chance."""
FEWEST_IN_CLASS = 50
"""Fewer different rows say little of what is usual in a class."""
FEWEST_COMBINATIONS = 100
"""Fewer combinations of categories, each as often, are an experiment with replicates."""


class Values(NamedTuple):
    cells: Array
    are_numbers: bool


def copies_in_columns(columns: Sequence[Column], rows: Ints, y: Array) -> Ints:
    """For each of these rows, the number of its set of copies. Sets count up as they appear."""
    inputs = [
        Values(
            (column.values if column.is_numeric else column.levels.codes)[rows], column.is_numeric
        )
        for column in columns
    ]
    return _copies(inputs, y)


def copies_in_matrix(X: Floats, y: Array) -> Ints:
    """The same for a matrix, in which a category may be spread over 0/1 columns."""
    return _copies(list(_attributes(X)), y if len(y) else np.zeros(len(X)))


def first_rows(copies: Ints) -> tuple[Ints, Ints]:
    """The first row of each set, in the rows' order, and each row's place among those."""
    places = _codes(copies)
    return np.unique(places, return_index=True)[1], places


def _copies(inputs: list[Values], y: Array) -> Ints:
    unique = np.arange(len(y))
    if len(y) < 2:
        return unique
    same_inputs = _equal_rows(values.cells for values in inputs)
    same_rows = _equal_rows((same_inputs, y))
    if same_rows.max() == len(y) - 1:
        return unique

    firsts = first_rows(same_inputs)[0]
    distinct = [Values(_codes(cells[firsts]), are_numbers) for cells, are_numbers in inputs]
    measured = any(map(_is_measurement, distinct))
    chances = _chances_of_agreeing(distinct)
    if measured:
        chances.append(_chance(_codes(y[firsts])))
    # A copy has its original's target. Rows that merely look alike often have another.
    disputed = np.bincount(same_inputs[first_rows(same_rows)[0]])[same_inputs] > 1
    # In a table that was copied whole, every row's count has the same factor.
    counts = np.bincount(same_rows)
    factor = int(np.gcd.reduce(counts))
    if len(firsts) * np.prod(chances) < CROWDED and disputed.mean() < 0.5:
        if measured or factor > 1:
            return same_inputs
        return _codes(np.where(_are_typical(inputs, y, same_rows), len(y) + unique, same_inputs))

    is_large = len(chances) > 1 and len(y) / factor >= FEWEST_COMBINATIONS
    if factor == 1 or len(counts) < FEWEST_COUNTS or not (measured or is_large):
        return unique
    bundles = np.empty(len(y), np.int64)
    bundles[np.argsort(same_rows, kind="stable")] = unique // factor
    return _codes(bundles)


def _are_typical(inputs: list[Values], y: Array, same_rows: Ints) -> Mask:
    """Which rows hold values so usual in their class that chance explains their repeats."""
    classes = _codes(y)
    sizes = np.bincount(classes)[classes]
    expected = sizes.astype(np.float64)
    for values in inputs:
        alike = _equal_rows((classes, values.cells))
        expected *= np.bincount(alike)[alike] / sizes
    is_varied = np.bincount(classes[first_rows(same_rows)[0]])[classes] >= FEWEST_IN_CLASS
    typical: Mask = is_varied & (expected >= CROWDED * np.bincount(same_rows)[same_rows])
    return typical


def _chances_of_agreeing(columns: list[Values]) -> list[float]:
    """For each column, that two rows agree in it. A category that others imply is left out."""
    chances = []
    sets: Ints = np.zeros(len(columns[0].cells), np.int64)
    for values in sorted(columns, key=lambda values: -values.cells.max()):
        finer = _equal_rows((sets, values.cells))
        if finer.max() > sets.max() or _is_measurement(values):
            chances.append(_chance(values.cells))
        sets = finer
    return chances


def _chance(codes: Ints) -> float:
    return float(np.square(np.bincount(codes) / len(codes)).sum())


def _is_measurement(coded: Values) -> bool:
    return coded.are_numbers and coded.cells.max() >= MOST_LEVELS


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


def _equal_rows(columns: Iterable[Array]) -> Ints:
    codes = map(_codes, columns)
    sets = next(codes)
    while sets.max() < len(sets) - 1 and (column := next(codes, None)) is not None:
        sets = _codes(sets * len(sets) + column)
    return sets


def _codes(cells: Array) -> Ints:
    import pandas as pd

    codes: Ints = pd.factorize(cells, use_na_sentinel=False)[0]
    return codes
