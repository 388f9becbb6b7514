"""Preprocessing: one-hot encoding, imputation and scaling, fitted on the training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.core.errors import UsageError
from evoframe.tables import limits
from evoframe.tables.cells import name_key
from evoframe.tables.column import Column
from evoframe.tables.derived import MISSING, WEEKEND, days_of, derived_parts, derived_values
from evoframe.tables.gaps import Gaps
from evoframe.tables.labels import codes_of, labels_of
from evoframe.tables.table import Table, listing

BLOCK_CELLS = 2**16
CATEGORY_DISTANCE = 2**0.5
"""The Euclidean distance between two different one-hot vectors."""


Scaling = tuple[float, float, float]
"""An input's `fill`, `shift` and `spread`."""


@dataclass(frozen=True)
class Extent:
    """Summary statistics of a numeric column in the training rows."""

    low: float
    high: float
    small: float
    """The second percentile of the non-zero absolute values."""
    usual: float
    """The median of the non-zero absolute values."""
    median: float = 0.0

    @classmethod
    def of(cls, known: Floats) -> Self:
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        # Constant up to rounding error, which scaling would amplify.
        if high - low <= 1e-14 * abs(high):
            return cls(low, low, 0, 0, low)
        sizes = np.abs(known[known != 0])
        small, usual = np.quantile(sizes[:: len(sizes) // 2000 + 1], [0.02, 0.5]).tolist()
        return cls(low, high, small, usual, float(np.median(known[:: len(known) // 2000 + 1])))

    @property
    def is_clear_of_zero(self) -> bool:
        """Whether the values have one sign, and the non-zero ones are hardly ever near 0."""
        return self.low * self.high >= 0 and self.small > self.usual / 10


@dataclass(frozen=True)
class Source:
    """Where one column of the feature matrix comes from.

    Parameters
    ----------
    column : str
        The name of the table's column.
    category : str, optional
        For a one-hot input, its category.
    is_date : bool
        Whether the input is a date, in days since 1970.
    decimal, unit : str
        The decimal mark and the unit with which the training numbers were written.
    is_flag : bool
        Whether the column is binary, with two numbers or two categories. Do not rescale it.
    gaps : Gaps
        The column's missing-value codes.
    share : float
        The fraction of training rows that have this category, or that have any number.
    extent : Extent, optional
        The range of the training values, against which new rows are checked.
    part : str
        Empty for the column's own value. Otherwise the derived feature: "missing", "weekend",
        "year sine" and so on.
    date_order : str, optional
        The order of the training table's dates, if they were written like 01/02/03.

    Examples
    --------
    >>> Source("colour", category="red").name, Source("price", part="missing").name
    ('colour=red', 'price (missing)')
    """

    column: str
    category: str | None = None
    is_date: bool = False
    decimal: str = "."
    unit: str = ""
    is_flag: bool = False
    gaps: Gaps = field(default_factory=Gaps)
    share: float = 0.0
    extent: Extent | None = None
    part: str = ""
    date_order: str | None = None

    @property
    def name(self) -> str:
        if self.part:
            return f"{self.column} ({self.part})"
        return self.column if self.category is None else f"{self.column}={self.category}"


@dataclass(frozen=True, eq=False)
class Inputs:
    """A fitted preprocessor that one-hot encodes, imputes and scales a table's columns.

    Make one with `Inputs.fit`.

    Attributes
    ----------
    sources : tuple of Source
        Where each column of the feature matrix comes from.
    fill, shift, spread : ndarray of shape (n_features,)
        A missing value is replaced by `fill`. Then each value becomes (value − shift) / spread.
    rows : int
        The number of training rows. It is 0 in a model of 0.1.0, whose sources have no `share`.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe.tables import read_table
    >>> table = read_table("sklearn:iris")
    >>> inputs = Inputs.fit(table.columns[:4], np.arange(100), "standard")
    >>> inputs.transform(table).shape
    (150, 4)
    """

    sources: tuple[Source, ...]
    fill: Floats
    shift: Floats
    spread: Floats
    rows: int = 0

    @classmethod
    def fit(
        cls,
        columns: Sequence[Column],
        rows: Ints,
        scale: Literal["standard", "minmax", "none"],
        *,
        missing: Literal["fill", "keep", "half"] = "fill",
        derive: bool = False,
    ) -> Self:
        """Learn the categories, the imputed values and the scaling from the training rows.

        Parameters
        ----------
        columns : list of Column
        rows : ndarray of int
            The indices of the training rows.
        scale : {"standard", "minmax", "none"}
            The two values of a binary column end up equally far apart whether they are numbers or
            text: √2 under "standard", like any two categories, and otherwise 1. The exception is
            that "none" leaves all numbers as they are.
        missing : {"fill", "keep", "half"}
            "fill" imputes the training mean, which for a one-hot input is the category's frequency.
            "keep" leaves NaN. "half" imputes the mean for numbers, 0.5 in each one-hot input, and
            the midpoint in a binary column.
        derive : bool
            Whether to add missing-value indicators and cyclical date features after each column.

        Returns
        -------
        Inputs
        """
        sources: list[Source] = []
        scalings: list[Scaling] = []
        for column in columns:
            is_number = column.is_numeric or column.kind in ("date", "time", "empty")
            fit = _fit_number if is_number else _fit_labels
            own = fit(column, rows, scale, missing == "half")
            parts = derived_parts(column, rows) if derive and own else []
            for source, scaling in own + [_fit_part(column, part, rows, scale) for part in parts]:
                sources.append(source)
                scalings.append(scaling)
        if not sources:
            raise UsageError("The training rows hold no input values. Give more rows.")
        fills, shifts, spreads = np.array(scalings, dtype=np.float64).T.copy()
        if missing == "keep":
            fills[:] = np.nan
        return cls(tuple(sources), fills, shifts, spreads, len(rows))

    @property
    def names(self) -> tuple[str, ...]:
        """One for each column of the matrix, such as "age" or "odor=n"."""
        return tuple(source.name for source in self.sources)

    def find(self, table: Table) -> dict[Column, list[int]]:
        """The table's columns, found by name, each with the indices of the inputs made from it."""
        indices = groupby(range(len(self.sources)), lambda index: self.sources[index].column)
        groups = {name: [*group] for name, group in indices}
        return dict(zip(_by_name(table, [*groups]), groups.values(), strict=True))

    def as_trained(self, table: Table) -> Table:
        """The columns that are needed, with the training table's types and missing-value codes."""
        columns = []
        for column, (first, *_) in self.find(table).items():
            source = self.sources[first]
            is_label, order = source.category is not None, column.date_order or source.date_order
            typed = replace(column.with_gaps(source.gaps), categorical=is_label, date_order=order)
            columns.append(typed)
        return Table(columns, table.rows, table.notes)

    @limits.within_memory()
    def transform(self, table: Table) -> Floats:
        """A float64 matrix with a row for each of the table's. Columns are found by name."""
        width = len(self.sources)
        fix = "Use fewer rows, or leave out columns with many categories."
        limits.check(table.rows * width, limits.MATRIX_CELLS, "input values", fix)
        parts: list[Floats] = []
        for column, indices in self.find(table).items():
            group = [self.sources[index] for index in indices]
            if labels := [source.category for source in group if source.category is not None]:
                codes = codes_of(column, labels)
                absent = np.where(codes < 0, np.nan, 0).astype(np.float16)
                parts += [absent + (codes == code) for code in range(len(labels))]
            else:
                parts.append(_numbers(column, group[0]))
            parts += [derived_values(column, s.part, group[0].is_date) for s in group if s.part]

        # A block of rows stays in the CPU cache while it is transposed, imputed and scaled.
        matrix, step = np.empty((table.rows, width)), max(256, BLOCK_CELLS // width)
        for start in range(0, table.rows, step):
            block = matrix[start : start + step]
            block[:] = np.array([part[start : start + step] for part in parts]).T
            np.copyto(block, self.fill, where=np.isnan(block))
            block -= self.shift
            block /= self.spread
        return matrix

    def unscale(self, matrix: Floats) -> Floats:
        """Convert rows of the matrix, or points in its space, back to the table's units."""
        return matrix * self.spread + self.shift


def _numbers(column: Column, source: Source) -> Floats:
    if source.is_date:
        return days_of(column)
    numbers = column.numbers()
    column.check_written_like(source.decimal, source.unit)
    if source.extent and source.extent.low == source.extent.high:
        return numbers * 0 + source.extent.low  # constant in training, so ignored
    return numbers


def _fit_labels(column: Column, rows: Ints, scale: str, half: bool) -> list[tuple[Source, Scaling]]:
    labels = labels_of(column, rows)
    counts = np.bincount(codes_of(column, labels)[rows] + 1)[1:].tolist()
    is_flag, filled = len(labels) == 2 and column.reading_version > 1, sum(counts)
    spread = CATEGORY_DISTANCE if is_flag and scale != "standard" else 1
    return [
        (
            Source(column.name, label, is_flag=is_flag, gaps=column.gaps, share=count / len(rows)),
            (0.5 if half else count / filled, 0, spread),
        )
        for label, count in zip(labels, counts, strict=True)
    ]


def _fit_number(column: Column, rows: Ints, scale: str, half: bool) -> list[tuple[Source, Scaling]]:
    source = Source(column.name, None, column.kind == "date", column.mark, column.unit)
    source = replace(source, date_order=column.order_of_dates() if source.is_date else None)
    known = _numbers(column, source)[rows]
    known = known[~np.isnan(known)] if column.missing.any() else known
    extent = Extent.of(known)
    low, high = extent.low, extent.high
    source = replace(source, gaps=column.gaps, share=len(known) / len(rows), extent=extent)
    if low == high:
        return [(source, (low, 0.0 if scale == "none" else low, 1.0))]
    fill = mean = float(known.mean())
    deviation = float(known.std()) or 1.0
    if column.reading_version > 1 and ((known == low) | (known == high)).all():
        source, deviation = replace(source, is_flag=True), (high - low) / CATEGORY_DISTANCE
        fill = (low + high) / 2 if half else mean
    scaling = {"standard": (mean, deviation), "minmax": (low, high - low), "none": (0.0, 1.0)}
    return [(source, (fill, *scaling[scale]))]


def _fit_part(column: Column, part: str, rows: Ints, scale: str) -> tuple[Source, Scaling]:
    """Derived features already have about unit scale. Indicators are scaled like other flags."""
    mean = float(np.nanmean(derived_values(column, part, column.kind == "date")[rows]))
    source = Source(column.name, is_flag=part in (MISSING, WEEKEND), part=part)
    if scale == "standard":
        return source, (mean, mean, 1 / CATEGORY_DISTANCE if source.is_flag else 1.0)
    is_wave = scale == "minmax" and not source.is_flag
    return source, (mean, -1.0, 2.0) if is_wave else (mean, 0.0, 1.0)


def _by_name(table: Table, names: Sequence[str]) -> list[Column]:
    """Find columns by exact or similar name: never by position, and never one for two names."""
    exact, wanted = dict(zip(table.names, table.columns, strict=True)), set(names)
    alike = {name_key(name): column for name, column in exact.items() if name not in wanted}
    found = {name: exact.get(name) or alike.pop(name_key(name), None) for name in names}
    if absent := [name for name, column in found.items() if column is None]:
        raise UsageError(
            f"The model needs the column{'s' * (len(absent) > 1)} {listing(absent)}, "
            f"but the table has only {listing(table.names)}."
        )
    return [column for column in found.values() if column]
