"""What an estimator refuses. It has no option, as a run has, to declare a code or a wild value."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.core.errors import UsageError
from evoframe.tables import limits, outliers

WILD = 10 * outliers.WILD


def refuse_odd_cells(values: Floats, name: str, codes: bool = True) -> None:
    """Refuse a cell that would swamp its column, or that looks like a code."""
    if (huge := np.abs(values) > limits.MAGNITUDE).any():
        raise UsageError(f"{_cell(values, huge, name)} is too large. Correct it, or scale it.")
    if (wild := outliers.wild_cells(values, WILD)).any():
        raise UsageError(
            f"{_cell(values, wild, name)} is over {WILD:,.0f} times farther out than the rest. "
            "Correct it, or if it is real, give logarithms."
        )
    if codes and (code := outliers.find_code(values[~np.isnan(values)])) is not None:
        raise UsageError(
            f"{_cell(values, values == code, name)} looks like a code for a missing value. "
            "If it is one, impute it or leave its row out. If it is real, standardise the column."
        )


def refuse_far_cells(rows: Floats, low: Floats, high: Floats, names: Sequence[str]) -> None:
    """`low` and `high` are the training rows' bounds."""
    span = np.where(high > low, high - low, np.fmax(np.abs(high), 1))
    far = (rows < low - WILD * span) | (rows > high + WILD * span)
    for column in np.flatnonzero(far.any(axis=0)):
        cell = _cell(rows[:, column], far[:, column], names[int(column)])
        seen = f"{low[column]:.4g} to {high[column]:.4g}"
        raise UsageError(f"{cell} lies far outside the training rows' {seen}. Correct it.")


def checked_weights(given: Any, rows: int) -> Floats:
    from sklearn.utils import check_array

    given = np.full(rows, given) if np.isscalar(given) else given
    weights: Floats = check_array(given, ensure_2d=False, dtype=np.float64, input_name="weights")
    if weights.shape != (rows,):
        raise UsageError(f"sample_weight needs one number for each of the {rows:,} rows.")
    if weights.min() < 0 or not weights.any():
        raise UsageError("No weight may be negative, and they may not all be zero.")
    return weights


def _cell(values: Floats, marked: Mask, name: str) -> str:
    return f"In {name}, {values[marked.argmax()]:g} at index {marked.argmax()}"
