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
"""The type of a config's field `shape`."""


class TableConfig(ReadOptions):
    data: Any = Field(
        None, description="A table's path, or one of scikit-learn's sets, as in sklearn:wine"
    )
    target: str | int | None = Field(
        None, description="The column of known answers, by name or by position from 1"
    )
    features: tuple[str | int, ...] = Field((), description="Learn from these columns only")
    drop: tuple[str | int, ...] = Field((), description="Leave these columns out")
    scale: Literal["standard", "minmax", "none"] = Field(
        "standard", description="How numeric columns are scaled"
    )

    @field_validator("data")
    @classmethod
    def _absolute(cls, data: Any) -> Any:
        """So that the run can be resumed from any directory."""
        if isinstance(data, os.PathLike | str) and not str(data).startswith("sklearn:"):
            return str(Path(data).expanduser().absolute())
        return data

    @field_validator("features", "drop", mode="before")
    @classmethod
    def _one_or_many(cls, columns: Any) -> Any:
        return (columns,) if isinstance(columns, str | int) else columns


class SupervisedConfig(TableConfig):
    target: str | int | None = Field(
        None, description="The column to predict, by name or by position from 1; else the last"
    )
    task: Literal["auto", "classification", "regression"] = Field(
        "auto", description="Whether the target holds classes or quantities"
    )
    test_size: float = Field(
        0.2, ge=0, description="The rows held out for testing, as a share or a count; 0 for none"
    )
    split: Literal["shuffled", "ordered"] = Field(
        "shuffled", description="Draw the test rows at random, class by class, or take the last"
    )
    split_column: str | int | None = Field(
        None, description="A column that marks each row as train, validation or test"
    )
    group: str | int | None = Field(
        None, description="A column whose like rows stay together in every split; it is no input"
    )
    folds: int | None = Field(
        None,
        ge=2,
        le=100,
        description="Score by cross-validation in this many folds, then learn from all rows",
    )
    balance: bool = Field(False, description="Weigh the classes equally, however rare some are")

    @field_validator("test_size")
    @classmethod
    def _share_or_count(cls, size: float) -> float:
        if size >= 1 and not size.is_integer():
            raise ValueError("It must be a share below 1, or a whole number of rows")
        return size
