"""The column to predict."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.tables.column import Column
from evoframe.tables.labels import codes_of, labels_of
from evoframe.tables.outliers import EXTREME_IN_TARGET

FEW_CODES = 20
MAX_CONSECUTIVE_CODES = 100


@dataclass(frozen=True)
class Target:
    """The column to predict, and its classes. Make one with `Target.of(column, task)`.

    Attributes
    ----------
    name : str
    classes : tuple of str
        The labels as written in the table, in natural sort order. Empty for regression.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> table = read_table("sklearn:iris")
    >>> len(Target.of(table.column("target")).classes), Target.of(table.column(1)).classes
    (3, ())
    """

    name: str
    classes: tuple[str, ...]

    @classmethod
    def of(
        cls, column: Column, task: Literal["auto", "classification", "regression"] = "auto"
    ) -> Self:
        """Text, and integers with few values, are classes unless `task` says otherwise."""
        if column.kind == "empty":
            raise UsageError(f"The target {column.name!r} is empty. Name another with --target.")
        is_continuous = (
            task == "auto" and column.is_numeric and not _are_class_codes(column.numbers())
        )
        if is_continuous or task == "regression":
            column.numbers()
            if column.reading_version > 1:
                column.refuse_extreme(EXTREME_IN_TARGET)
            return cls(column.name, ())
        if column.is_numeric and np.isfinite(column.values).any() and column.reading_version > 1:
            column.refuse_codes()
        distinct, filled = len(column.levels.words), int((~column.missing).sum())
        if distinct > max(10, filled / 2) or distinct == filled >= 5:
            other = ", or choose a problem that allows --task regression" * column.is_numeric
            raise UsageError(
                f"The target {column.name!r} has {distinct:,} different values in {filled:,} rows, "
                f"too many to be classes. Name another with --target{other}."
            )
        return cls(column.name, labels_of(column))

    def encode(self, column: Column) -> Floats:
        """Class indices or numbers as float64, with NaN where missing or not a known class."""
        if not self.classes:
            return column.numbers().copy()
        codes = codes_of(column, self.classes)
        return np.where(codes < 0, np.nan, codes)


def _are_class_codes(numbers: Floats) -> bool:
    known = numbers[~np.isnan(numbers)]
    if (known != known.round()).any():
        return False
    values, counts = np.unique(known, return_counts=True)
    if len(values) <= FEW_CODES:
        return len(values) <= max(2, len(known) / (2 if len(values) <= 5 else 4))
    # Many class codes run 1, 2, 3, … and are all common, while counts and ages have a thin tail.
    consecutive = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    common = counts.min() >= max(5, counts.max() / 2)
    return bool(consecutive and common and len(values) <= MAX_CONSECUTIVE_CODES)
