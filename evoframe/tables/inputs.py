"""Columns as a matrix of numbers, by rules learnt from the training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.errors import UsageError
from evoframe.tables import limits
from evoframe.tables.cells import loosely
from evoframe.tables.column import Column
from evoframe.tables.labels import codes_of, labels_of
from evoframe.tables.table import Table, listing

BLOCK_CELLS = 2**16
CATEGORY_DISTANCE = 2**0.5
"""How far apart the 0/1 columns of two categories put their rows."""


@dataclass(frozen=True)
class Source:
    """Where a column of the matrix comes from."""

    column: str
    category: str | None = None
    is_date: bool = False
    decimal: str = "."
    unit: str = ""
    is_flag: bool = False
    """Whether the column has two values, be they numbers or categories. Do not scale it again."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """A matrix cell is (value - shift) / spread, where a missing value is `fill`."""

    sources: tuple[Source, ...]
    fill: Floats
    shift: Floats
    spread: Floats

    @classmethod
    def fit(
        cls,
        columns: Sequence[Column],
        rows: Ints,
        scale: Literal["standard", "minmax", "none"],
        *,
        missing: Literal["fill", "keep", "half"] = "fill",
    ) -> Self:
        """Learn categories, fills and scales from those rows.

        The two values of a flag lie equally far apart whether they are numbers or words: √2 under
        "standard", as any two categories do, and otherwise 1. "none" leaves all numbers as given.

        "fill" gives a gap the training mean, which for a category's 0/1 column is its share;
        "keep" leaves NaN; "half" fills numbers likewise, and puts 0.5 for a missing category,
        and so the midpoint for a flag.
        """
        sources: list[Source] = []
        rules: list[tuple[float, float, float]] = []
        for column in columns:
            if column.is_numeric or column.kind in ("date", "time", "empty"):
                source = Source(column.name, None, column.kind == "date", column.mark, column.unit)
                known = _numbers(column, source)[rows]
                known = known[~np.isnan(known)] if column.missing.any() else known
                mean, shift, spread = _number_rule(column, known, scale)
                if _has_two_values(known):
                    source = replace(source, is_flag=True)
                    spread = np.ptp(known) / CATEGORY_DISTANCE if scale == "standard" else spread
                    mean = (known.min() + known.max()) / 2 if missing == "half" else mean
                sources.append(source)
                rules.append((mean, shift, spread))
            else:
                labels = labels_of(column, rows)
                counts = np.bincount(codes_of(column, labels)[rows] + 1)[1:]
                is_flag = len(labels) == 2
                spread = CATEGORY_DISTANCE if is_flag and scale != "standard" else 1
                shares = np.full(len(labels), 0.5) if missing == "half" else counts / counts.sum()
                sources += [Source(column.name, label, is_flag=is_flag) for label in labels]
                rules += [(share, 0, spread) for share in shares]
        if not sources:
            raise UsageError("The training rows hold no input values. Give more rows.")
        fills, shifts, spreads = np.array(rules, dtype=np.float64).T.copy()
        if missing == "keep":
            fills[:] = np.nan
        return cls(tuple(sources), fills, shifts, spreads)

    @property
    def names(self) -> tuple[str, ...]:
        """One for each column of the matrix, such as "age" or "odor=n"."""
        return tuple(
            source.column if source.category is None else f"{source.column}={source.category}"
            for source in self.sources
        )

    def transform(self, table: Table) -> Floats:
        """A float64 matrix with a row for each of the table's. Columns are found by name."""
        width = len(self.sources)
        fix = "Use fewer rows, or leave out columns with many categories."
        limits.check(table.rows * width, limits.MATRIX_CELLS, "input values", fix)
        groups = {name: [*group] for name, group in groupby(self.sources, lambda s: s.column)}
        parts: list[Floats] = []
        for column, group in zip(_by_name(table, [*groups]), groups.values(), strict=True):
            if labels := [source.category for source in group if source.category is not None]:
                codes = codes_of(column, labels)
                absent = np.where(codes < 0, np.nan, 0).astype(np.float16)
                parts += [absent + (codes == code) for code in range(len(labels))]
            else:
                parts.append(_numbers(column, group[0]))

        # A block of rows stays in the cache while it is turned, filled and scaled.
        matrix, step = np.empty((table.rows, width)), max(256, BLOCK_CELLS // width)
        for start in range(0, table.rows, step):
            block = matrix[start : start + step]
            block[:] = np.array([part[start : start + step] for part in parts]).T
            np.copyto(block, self.fill, where=np.isnan(block))
            block -= self.shift
            block /= self.spread
        return matrix

    def unscale(self, matrix: Floats) -> Floats:
        """Rows of the matrix, or points in its space, in the table's own units."""
        return matrix * self.spread + self.shift


def _numbers(column: Column, source: Source) -> Floats:
    if source.is_date:
        days: Floats = (column.dates() - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return days
    numbers = column.numbers()
    column.check_written_like(source.decimal, source.unit)
    return numbers


def _has_two_values(known: Floats) -> bool:
    if len(np.unique(known[:100])) > 2 or not len(known):
        return False
    low, high = known.min(), known.max()
    return bool(high - low > 1e-14 * abs(high) and ((known == low) | (known == high)).all())


def _number_rule(column: Column, known: Floats, scale: str) -> tuple[float, float, float]:
    """The fill, shift and spread for a column's training values."""
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    if max(-low, high) > limits.MAGNITUDE:
        fix = "Empty the cell if it stands for a missing value, or change the column's unit."
        column.refuse(np.abs(column.values) > limits.MAGNITUDE, "is too large", fix)
    if high - low <= 1e-14 * abs(high):  # constant, but for rounding that scaling would blow up
        return low, 0.0 if scale == "none" else low, 1.0
    mean = float(known.mean())
    if scale == "standard":
        return mean, mean, float(known.std()) or 1.0
    return (mean, low, high - low) if scale == "minmax" else (mean, 0.0, 1.0)


def _by_name(table: Table, names: Sequence[str]) -> list[Column]:
    """Never by position, and never one column for two names."""
    exact, wanted = dict(zip(table.names, table.columns, strict=True)), set(names)
    alike = {loosely(name): column for name, column in exact.items() if name not in wanted}
    found = {name: exact.get(name) or alike.pop(loosely(name), None) for name in names}
    if absent := [name for name, column in found.items() if column is None]:
        raise UsageError(
            f"The model needs the column{'s' * (len(absent) > 1)} {listing(absent)}, "
            f"but the table has only {listing(table.names)}."
        )
    return [column for column in found.values() if column]
