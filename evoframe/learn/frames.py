"""Preprocessing an estimator's data frame with text, dates or missing values, as a run does."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn.model import TableModel
from evoframe.tables import Inputs, ReadOptions, choose_inputs, read_table
from evoframe.tables.frames import as_pandas, column_names


def is_frame(X: Any) -> bool:
    return (hasattr(X, "iloc") and X.ndim == 2) or column_names(X) is not None


def needs_reading(X: Any, allows_nan: bool) -> bool:
    """Whether X is a data frame that cannot be used directly as a numeric matrix."""
    return is_frame(X) and (
        not _is_numeric(X) or (not allows_nan and bool(as_pandas(X).isna().any().any()))
    )


def _is_numeric(X: Any) -> bool:
    frame = as_pandas(X)
    if any(kind.kind in "Mm" for kind in frame.dtypes):
        return False
    try:
        frame.select_dtypes(exclude=["number", "bool"]).astype(np.float64)
    except (TypeError, ValueError):
        return False
    return True


@dataclass(frozen=True)
class FrameReader:
    inputs: Inputs
    columns: tuple[str, ...]
    is_standard: bool
    """False for an all-numeric frame, whose columns are all used, without scaling."""
    notes: list[str]

    @classmethod
    def fit(cls, X: Any, missing: Any, supervised: bool) -> tuple[Self, Floats]:
        """Return the fitted reader and the frame's feature matrix."""
        # The estimator checks for codes and outliers itself, since it has no option to declare
        # them.
        table = read_table(_without_index(X), ReadOptions(missing=("none",)))
        is_standard = not _is_numeric(X)
        features = () if is_standard else table.names
        columns, notes = choose_inputs(table, features=features, dates=supervised)
        scale: Literal["standard", "none"] = "standard" if is_standard else "none"
        rows = np.arange(table.rows)
        inputs = Inputs.fit(columns, rows, scale, missing=missing, derive=supervised)
        return cls(inputs, tuple(table.names), is_standard, notes), inputs.transform(table)

    def matrix(self, X: Any) -> Floats:
        return TableModel(None, self.inputs, self.columns).matrix(_without_index(X))


def _without_index(X: Any) -> Any:
    """In scikit-learn an index is never an input, even if it holds dates."""
    return X.reset_index(drop=True) if hasattr(X, "reset_index") else X
