"""Checks of an estimator's inputs. Unlike a run, it has no option to declare a code as missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.core.errors import UsageError
from evoframe.tables import limits, outliers

EXTREME = 10 * outliers.EXTREME


def refuse_outliers_and_codes(values: Floats, name: str, codes: bool = True) -> None:
    """Raise UsageError for an extreme outlier, or a value that looks like a missing-value code."""
    if (huge := np.abs(values) > limits.MAGNITUDE).any():
        raise UsageError(f"{_cell(values, huge, name)} is too large. Correct it, or scale it.")
    if (extreme := outliers.extreme_outliers(values, EXTREME)).any():
        raise UsageError(
            f"{_cell(values, extreme, name)} is over {EXTREME:,.0f} times farther out than the "
            "rest. Correct it, or if it is real, give logarithms."
        )
    if codes and (code := outliers.find_code(values[~np.isnan(values)])) is not None:
        raise UsageError(
            f"{_cell(values, values == code, name)} looks like a code for a missing value. "
            "If it is one, impute it or leave its row out. If it is real, standardise the column."
        )


def refuse_out_of_range(rows: Floats, low: Floats, high: Floats, names: Sequence[str]) -> None:
    """Raise UsageError for a value very far outside the training range, `low` to `high`."""
    span = np.where(high > low, high - low, np.fmax(np.abs(high), 1))
    far = (rows < low - EXTREME * span) | (rows > high + EXTREME * span)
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
