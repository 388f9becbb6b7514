"""Seasonal patterns and gap filling. Both use only earlier values, so nothing leaks from later."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evoframe.arrays import Floats


def seasonal_pattern(values: Floats, season: int, rate: float) -> Floats:
    """The seasonal component at each position, estimated from earlier cycles.

    The result extends one cycle past the end. It starts as the mean of the cycles so far, and later
    becomes an exponential moving average with this `rate`.
    """
    pattern = np.zeros(len(values) + season)
    levels = sliding_window_view(values, season).mean(axis=1)
    seen = values - np.concatenate((np.full(season - 1, levels[0]), levels))
    for cycle, start in enumerate(range(0, len(values), season), 1):
        now = np.arange(start, min(start + season, len(values)))
        pattern[now + season] = pattern[now] + max(1 / cycle, rate) * (seen[now] - pattern[now])
    return pattern


def fill_gaps(values: Floats, season: int) -> Floats:
    """Fill each gap by repeating the change of one season earlier, within the range seen so far."""
    filled = values.copy()
    lowest, highest = np.fmin.accumulate(values), np.fmax.accumulate(values)
    for gap in np.flatnonzero(np.isnan(values)):
        change = filled[gap - season] - filled[gap - season - 1] if 1 < season < gap else 0.0
        filled[gap] = min(max(filled[gap - 1] + change, lowest[gap]), highest[gap])
    return filled
