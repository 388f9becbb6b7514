"""The options that table problems have in common."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from evoframe.tables import ReadOptions


def _rows_and_columns(shape: Any) -> Any:
    text = shape[0] if isinstance(shape, list) and len(shape) == 1 else shape
    sides = re.split("[xX×,]", text) if isinstance(text, str) else shape
    if sides is not None and not (hasattr(sides, "__len__") and len(sides) == 2):
        raise ValueError("Give the rows and the columns, as in 10x15")
    return sides


ShapeOption: TypeAlias = Annotated[
    tuple[PositiveInt, PositiveInt] | None,
    BeforeValidator(_rows_and_columns),
    Field(description="The map's rows and columns, as in 10x15; else chosen from the data"),
]
"""The type of a config's field `shape`: rows and columns, as a pair or as text like 10x15."""


class TableConfig(ReadOptions):
    """The options of a `TableProblem`. Subclass it to add your own.

    Parameters
    ----------
    data : path, str, data frame or array
        The table, or a scikit-learn data set such as "sklearn:wine".
    target : str or int, optional
        A column of class labels, which is not an input. Positions count from 1.
    features : list of str or int
        If given, the only input columns.
    drop : list of str or int
        Columns to leave out.
    scale : {"standard", "minmax", "none"}
        How numeric columns are scaled.
    sep, decimal, date_order, encoding, header, skip_rows, sheet, categorical, missing
        See `evoframe.tables.ReadOptions`.
    reading_version : int
        Leave this out. Only a resumed run sets it.

    Examples
    --------
    >>> class KMeansConfig(TableConfig):
    ...     clusters: int = 3
    >>> KMeansConfig(data="sklearn:iris", drop="target").drop
    ('target',)
    """

    data: Any = Field(
        None, description="A table's path, or one of scikit-learn's sets, as in sklearn:wine"
    )
    target: str | int | None = Field(
        None, description="The column of class labels, by name or by position from 1"
    )
    features: tuple[str | int, ...] = Field((), description="Learn from these columns only")
    drop: tuple[str | int, ...] = Field((), description="Leave these columns out")
    scale: Literal["standard", "minmax", "none"] = Field(
        "standard", description="How numeric columns are scaled"
    )

    @field_validator("data")
    @classmethod
    def _absolute(cls, data: Any) -> Any:
        """Make a path absolute, so that the run can be resumed from any directory."""
        if isinstance(data, os.PathLike | str) and not str(data).startswith("sklearn:"):
            return str(Path(data).expanduser().absolute())
        return data

    @field_validator("features", "drop", mode="before")
    @classmethod
    def _one_or_many(cls, columns: Any) -> Any:
        return (columns,) if isinstance(columns, str | int) else columns


class SupervisedConfig(TableConfig):
    """The options of a `SupervisedProblem`. Subclass it to add your own.

    Parameters
    ----------
    target : str or int, optional
        The column to predict, by name or by position from 1. By default it is the last.
    task : {"auto", "classification", "regression"}
    test_size : float
        The test rows, as a fraction or a count. The default is 0.2, and 0 holds out none.
    split : {"shuffled", "ordered"}
        Whether the test rows are a stratified random sample, or the last rows.
    split_column : str or int, optional
        A column that marks each row as train, validation or test.
    group : str or int, optional
        A column of groups. No split separates a group's rows, and the column is not an input.
    folds : int, optional
        Score by cross-validation with this many folds, and then refit on all rows.
    balance : bool
        Whether to weight the classes equally, by repeating the rows of rare ones.
    data, features, drop, scale
        See `TableConfig`.
    sep, decimal, date_order, encoding, header, skip_rows, sheet, categorical, missing
        See `evoframe.tables.ReadOptions`.
    reading_version : int
        Leave this out. Only a resumed run sets it.

    Examples
    --------
    >>> SupervisedConfig(data="sklearn:wine", folds=5).task
    'auto'
    """

    target: str | int | None = Field(
        None, description="The column to predict, by name or by position from 1; else the last"
    )
    task: Literal["auto", "classification", "regression"] = Field(
        "auto", description="Whether the target holds classes or numbers"
    )
    test_size: float = Field(
        0.2, ge=0, description="The rows held out for testing, as a fraction or a count; 0 for none"
    )
    split: Literal["shuffled", "ordered"] = Field(
        "shuffled", description="Draw a stratified random test set, or take the last rows"
    )
    split_column: str | int | None = Field(
        None, description="A column that marks each row as train, validation or test"
    )
    group: str | int | None = Field(
        None, description="A column of groups, which no split separates; it is not an input"
    )
    folds: int | None = Field(
        None,
        ge=2,
        le=100,
        description="Score by cross-validation with this many folds, then refit on all rows",
    )
    balance: bool = Field(False, description="Weight the classes equally, however rare some are")

    @field_validator("test_size")
    @classmethod
    def _fraction_or_count(cls, size: float) -> float:
        if size >= 1 and not size.is_integer():
            raise ValueError("It must be a fraction below 1, or a whole number of rows")
        return size
