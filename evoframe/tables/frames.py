"""Tables that are in memory already: DataFrames, arrays and scikit-learn's bundled sets."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evoframe.arrays import Array
from evoframe.errors import UsageError, unknown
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
    """Columns with no name, as an array's are, are named ""."""
    refusal = UsageError("The data must be a path, a DataFrame or a dense 2-D array.")
    if any(hasattr(type(source), name) for name in ("read", "toarray")):
        raise refusal  # pandas would make one column of an open file or a sparse matrix
    try:
        frame = pd.DataFrame(source)
    except (TypeError, ValueError):
        raise refusal from None
    if frame.empty:
        raise UsageError("The table is empty.")
    limits.check(frame.shape[1], limits.COLUMNS, "columns", "Is the table on its side?")
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    columns = [
        _column("" if unnamed else str(name), series, decimal) for name, series in frame.items()
    ]
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        columns.insert(0, _column(str(frame.index.name or "date"), frame.index.to_series(), None))
    return Table(columns, len(frame), [])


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
    )


def _spelling(series: "pd.Series[Any]") -> Array:
    if series.dtype.kind == "f":
        return np.array([*map(cells.spell, series.to_numpy(float, na_value=np.nan))], dtype=object)
    return series.astype(str).to_numpy(object, na_value="")
