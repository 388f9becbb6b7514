"""Standardise the input columns whose scale would stop a network from learning.

This matters under `--scale none`, because weights are bounded and the kernels use float32.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.learn import Samples, Scaler, TableProblem

MAX_RMS, MIN_RANGE = 30.0, 0.01
"""Limits on a column's root mean square and its range. Scaled columns are well within both."""
MAX_OFFSET = 10
"""The limit on the distance of a column's mean from 0, as a multiple of its range."""


def standardise_if_needed(problem: TableProblem[Any]) -> tuple[Samples, Scaler | None]:
    """The samples to train on, and the scaler for new rows, or None if no column needs one."""
    samples, X = problem.samples, problem.samples.X
    scaler, ranges = Scaler.fit(X), np.ptp(X, axis=0)
    narrow = ranges < np.maximum(MIN_RANGE, np.abs(scaler.mean) / MAX_OFFSET)
    badly_scaled = (np.hypot(scaler.mean, X.std(axis=0)) > MAX_RMS) | (narrow & (ranges > 0))
    if problem.from_format_1 or not badly_scaled.any():
        return samples, None
    scaler = Scaler(
        np.where(badly_scaled, scaler.mean, 0.0), np.where(badly_scaled, scaler.deviation, 1.0)
    )
    return replace(samples, X=scaler.scale(X)), scaler


def scaling_notes(scaler: Scaler | None, names: tuple[str, ...]) -> list[str]:
    if scaler is None:
        return []
    scaled = [names[n] for n in np.flatnonzero((scaler.mean != 0) | (scaler.deviation != 1))]
    listed = ", ".join(map(repr, scaled[:8])) + ", …" * (len(scaled) > 8)
    return [f"Standardised, since a network cannot learn from them as they are: {listed}."]
