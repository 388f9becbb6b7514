"""Reading in-memory tables: data frames, arrays and scikit-learn's bundled data sets."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evoframe.arrays import Array
from evoframe.core.errors import UsageError, unknown
from evoframe.tables import cells, limits
from evoframe.tables.column import Column
from evoframe.tables.table import Table

BUNDLED = ("breast_cancer", "diabetes", "digits", "iris", "wine")


def bundled(name: str) -> pd.DataFrame:
    if name not in BUNDLED:
        raise UsageError(unknown("scikit-learn data set", name, BUNDLED))
    from sklearn import datasets

    frame: pd.DataFrame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    return frame


def read_frame(source: Any, decimal: str | None) -> Table:
    """Read a data frame or an array. Columns with no name, as in an array, are named ""."""
    error = UsageError("The data must be a path, a DataFrame or a dense 2-D array.")
    if any(hasattr(type(source), name) for name in ("read", "toarray")):
        raise error  # pandas would make one column of an open file or a sparse matrix
    try:
        frame = as_pandas(source)
    except (TypeError, ValueError):
        raise error from None
    if frame.empty:
        raise UsageError("The table is empty.")
    limits.check_columns(frame.shape[1])
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    columns = [
        _column("" if unnamed else str(name), series, decimal) for name, series in frame.items()
    ]
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        columns.insert(0, _column(str(frame.index.name or "date"), frame.index.to_series(), None))
    return Table(columns, len(frame), [])


def column_names(source: Any) -> list[str] | None:
    """The column names of a data frame from any library, such as polars. Otherwise None."""
    for attribute in ("column_names", "columns"):
        if (names := getattr(source, attribute, None)) is not None:
            return list(names) if all(isinstance(name, str) for name in names) else None
    return None


def as_pandas(source: Any) -> pd.DataFrame:
    """Convert column by column: pandas treats a foreign frame as an array, and loses its names."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return pd.DataFrame(source)
    if hasattr(source, "collect_schema") and hasattr(source, "collect"):  # a lazy frame
        source = source.collect()
    if hasattr(source, "to_frame"):
        source = source.to_frame()
    if names := column_names(source):
        return pd.DataFrame({name: np.asarray(source[name]) for name in names})
    return pd.DataFrame(source)


def _column(name: str, series: "pd.Series[Any]", decimal: str | None) -> Column:
    series = series.copy()
    is_numeric = series.dtype.kind in "iuf"
    return Column(
        cells.clean(name),
        partial(_spelling, series),
        lambda row: f"row {row + 1}",
        series.to_numpy(np.float64, na_value=np.nan) if is_numeric else None,
        "." if is_numeric else decimal,
        categorical=isinstance(series.dtype, pd.CategoricalDtype),
        holds_bools=series.dtype.kind == "b",
        moments=_starts(series) if isinstance(series.dtype, pd.PeriodDtype) else None,
    )


def _starts(periods: "pd.Series[Any]") -> Array:
    starts: Array = periods.dt.start_time.to_numpy("datetime64[s]")
    return starts


def _spelling(series: "pd.Series[Any]") -> Array:
    if series.dtype.kind == "f":
        return np.array([*map(cells.spell, series.to_numpy(float, na_value=np.nan))], dtype=object)
    return np.where(series.isna(), "", series.astype(str).to_numpy(object))
