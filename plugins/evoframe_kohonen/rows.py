"""Checks of the input rows, which may have missing values (NaN)."""

from typing import Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Mask

MAX_VALUE = 1e150


def extent(X: Floats) -> tuple[Floats, Floats]:
    """Each column's minimum and maximum, ignoring NaN. Raises UsageError for an unusable column."""
    low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
    if np.isnan(low).any():
        raise ef.UsageError(f"Input column {np.isnan(low).argmax() + 1} is empty. Leave it out.")
    if max(-low.min(), high.max()) > MAX_VALUE:
        raise ef.UsageError(f"Values beyond ±{MAX_VALUE:g} are too large to square. Scale them.")
    return low, high


def as_rows(X: Any, features: int) -> Floats:
    """X as a C-ordered float64 matrix. Its width is checked, since the kernels check no bounds."""
    rows = np.ascontiguousarray(X, np.float64)
    if rows.shape[1:] != (features,):
        raise ef.UsageError(f"Rows of {features} inputs are needed, not the shape {rows.shape}.")
    return rows


def blank_rows(X: Floats) -> Mask:
    """Which rows have only missing values."""
    blank: Mask = np.isnan(X[:, 0])
    blank[blank] = np.isnan(X[blank]).all(axis=1)
    return blank
