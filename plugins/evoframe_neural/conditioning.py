"""Unscaled inputs, brought to where a network's weights and single precision can follow them."""

from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.learn import Samples, Scaler, TableProblem

LARGEST, LEAST_RANGE = 30.0, 0.01
"""Of a column's root mean square, and of its range. Scaled columns lie well within both."""
FARTHEST = 10
"""How many times its range a column may lie from 0."""


def standardise_if_needed(problem: TableProblem[Any]) -> tuple[Samples, Scaler | None]:
    """The samples as a network learns them, and the scaler for new rows if a column needs one."""
    samples, X = problem.samples, problem.samples.X
    scaler, ranges = Scaler.fit(X), np.ptp(X, axis=0)
    narrow = ranges < np.maximum(LEAST_RANGE, np.abs(scaler.mean) / FARTHEST)
    unfit = (np.hypot(scaler.mean, X.std(axis=0)) > LARGEST) | (narrow & (ranges > 0))
    if problem.from_format_1 or not unfit.any():
        return samples, None
    scaler = Scaler(np.where(unfit, scaler.mean, 0.0), np.where(unfit, scaler.deviation, 1.0))
    return replace(samples, X=scaler.scale(X)), scaler


def scaling_notes(scaler: Scaler | None, names: tuple[str, ...]) -> list[str]:
    if scaler is None:
        return []
    scaled = [names[n] for n in np.flatnonzero((scaler.mean != 0) | (scaler.deviation != 1))]
    listed = ", ".join(map(repr, scaled[:8])) + ", …" * (len(scaled) > 8)
    return [f"Standardised, since a network cannot learn from them as they are: {listed}."]
