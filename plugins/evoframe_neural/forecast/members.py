"""The classical forecasting methods that are combined with the network."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.adjustment import Adjustment, Scale, likelihood_weights
from evoframe_neural.forecast.cycles import Cycles

LEVEL_RATES = 0.01, 0.03, 0.1, 0.2, 0.35, 0.55, 0.75, 0.95
LEVEL_ALONE = np.array([(alpha, 0, 0) for alpha in (*LEVEL_RATES, 1)])
WITH_TREND = np.array(
    [(a, a * b, phi) for a, b, phi in product(LEVEL_RATES, (0.01, 0.1, 0.3), (0.85, 0.97))]
)
"""Grids of the exponential smoothing parameters α, β and φ."""
FIRST_VALUES = 10
"""How many values give the initial level and slope."""
SPIKE_LIMIT, MIN_FOR_SPIKES = 2.5, 12
"""`SPIKE_LIMIT` is a multiple of the 90th percentile of the deviations from a running median."""
MAX_LAGS, PENALTY, DAMPING = 12, 20, 0.97
MIN_HISTORY, HISTORY_SEASONS, HISTORY_WAVES = 600, 12, 4
VALUES_PER_STEP = 10
"""In a series of n values, smoothing parameters are scored up to n / 10 steps ahead."""

Member = Callable[[Floats, int, Ints, int, int], Floats]
"""Takes seasonally adjusted values, how many to fit on, the origins, the steps and the horizon."""


def theta(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """Theta (Assimakopoulos and Nikolopoulos): a smoothed level, plus half the trend's slope."""
    rise = _slope(values[:known]) / 2 * np.arange(1, steps + 1)
    return _smoothed(values, known, origins, steps, horizon, LEVEL_ALONE) + rise


def drift(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """Simple exponential smoothing with drift, which is the series' mean change per period."""
    change = (values[known - 1] - values[0]) / max(known - 1, 1)
    level = values - change * np.arange(len(values))
    line = change * (origins[:, None] + np.arange(steps))
    return np.asarray(_smoothed(level, known, origins, steps, horizon, LEVEL_ALONE) + line)


def damped(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """Exponential smoothing with a damped trend (Gardner and McKenzie)."""
    return _smoothed(values, known, origins, steps, horizon, WITH_TREND)


def ridge(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """A ridge autoregression on the differences, with a higher penalty on older lags."""
    changes, lags = np.diff(values), min(MAX_LAGS, (known - 1) // 3)
    mean = changes[: known - 1].mean() if known > 1 else 0.0
    changes = (changes - mean) / (unit := np.abs(changes[: known - 1] - mean).max(initial=0) or 1)
    future = np.zeros((len(origins), lags + steps))
    if lags and (variance := changes[: known - 1].var()):
        windows = sliding_window_view(changes[: known - 1], lags + 1)
        X, penalties = windows[:, :-1], PENALTY * variance * np.arange(lags, 0, -1)
        slopes = np.linalg.solve(X.T @ X + np.diag(penalties), X.T @ windows[:, -1])
        future[:, :lags] = changes[origins[:, None] - 1 + np.arange(-lags, 0)]
        for step in range(steps):
            future[:, lags + step] = future[:, step : lags + step] @ slopes
    rises = unit * future[:, lags:] + mean * DAMPING ** np.arange(steps)
    return np.asarray(values[origins - 1, None] + rises.cumsum(axis=1))


ON_ADJUSTED: dict[str, tuple[Member, Scale]] = {
    "theta": (theta, "logarithms"),
    "drift": (drift, "logarithms"),
    "damped": (damped, "roots"),
    "ridge": (ridge, "roots"),
}
SIMPLE_MEMBERS = *ON_ADJUSTED, "naive"


def simple_forecasts(
    values: Floats, blocks: list[Ints], steps: int, cycles: Cycles, season: int, horizon: int
) -> Floats:
    """Members × origins × steps, for a series without gaps. An origin is a count of known values.

    The parameters are fitted at the first origin of each block. Later origins in the block use them
    with the newer values.
    """
    history = max(MIN_HISTORY, HISTORY_SEASONS * season, HISTORY_WAVES * max(cycles.waves or [0]))
    scales, parts = {scale for _, scale in ON_ADJUSTED.values()}, []
    for block in blocks:
        start = max(block[0] - int(history), 0)
        recent, origins = values[start : block[-1]], block - start
        known, positions = int(origins[0]), origins[:, None] + np.arange(steps)
        # If most values repeat, as zeros do, the spikes are the signal and must not be clipped.
        is_varied = np.count_nonzero(np.diff(recent[:known])) > known / 2
        adjustments = {scale: Adjustment.fit(recent[:known], cycles, scale) for scale in scales}
        adjusted = {scale: each.without_cycles(recent) for scale, each in adjustments.items()}
        if is_varied:
            adjusted = {scale: _clip_spikes(each, known) for scale, each in adjusted.items()}
        forecasts = []
        for member, scale in ON_ADJUSTED.values():
            future = member(adjusted[scale], known, origins, steps, horizon)
            forecasts.append(adjustments[scale].with_cycles(future, positions))
        lags = np.where(origins >= season, season, 1)[:, None]
        parts.append([*forecasts, recent[origins[:, None] - lags + np.arange(steps) % lags]])
    return np.concatenate(parts, axis=1)


def _clip_spikes(values: Floats, known: int) -> Floats:
    """Clip each value to near the median of the three before it. A lasting level shift remains."""
    if known < MIN_FOR_SPIKES:
        return values
    medians = np.r_[values[:3], np.median(sliding_window_view(values[:-1], 3), axis=1)]
    limit = SPIKE_LIMIT * np.quantile(np.abs(values - medians)[:known], 0.9)
    return values.clip(medians - limit, medians + limit)


def _smoothed(
    values: Floats, known: int, origins: Ints, steps: int, horizon: int, grid: Floats
) -> Floats:
    """Smooth with the mean of the grid's parameters, weighted by their multi-step errors."""
    past, lead = values[:known], max(min(horizon, known // VALUES_PER_STEP), 1)
    if known < 3:
        return np.repeat(values[origins - 1, None], steps, axis=1)
    levels, slopes = np.swapaxes([_filtered(past, known, *rates) for rates in grid], 0, 1)
    gains = np.cumsum(grid[:, 2:] ** np.arange(1, lead + 1), axis=1)
    unit = np.ptp(past) or 1
    logs = []
    for n in np.unique(np.geomspace(1, lead, 4).round().astype(np.int64)):
        errors = past[n:] - levels[:, :-n] - slopes[:, :-n] * gains[:, [n - 1]]
        logs.append(np.log(np.square(errors / unit).mean(axis=1) + 1e-100))
    alpha, beta, phi = likelihood_weights(np.exp(np.mean(logs, axis=0)), known / lead**0.5) @ grid
    level, slope = _filtered(values, known, alpha, beta, phi)
    ahead = np.cumsum(phi ** np.arange(1, steps + 1))
    return np.asarray(level[origins - 1, None] + slope[origins - 1, None] * ahead)


def _filtered(values: Floats, known: int, alpha: float, beta: float, phi: float) -> list[Floats]:
    """The level and the slope after each value. Smoothing is a linear filter of the values."""
    from scipy.signal import lfilter

    first = min(known, FIRST_VALUES)
    fading = _slope(values[:first]) * phi ** np.arange(1, len(values) + 1) if phi else 0 * values
    rest = values - fading.cumsum()
    weights = (1 - alpha) ** np.arange(min(known, max(first, 1 / alpha)))
    rest -= weights @ rest[: len(weights)] / weights.sum()
    errors = lfilter([1, -1 - phi, phi], [1, alpha + phi * beta - 1 - phi, phi * (1 - alpha)], rest)
    slopes = lfilter([beta], [1, -phi], errors) + fading if phi else fading
    return [values - (1 - alpha) * errors, slopes]


def _slope(values: Floats) -> float:
    times = np.arange(len(values)) - (len(values) - 1) / 2
    return float(times @ (values - values[0]) / (times @ times or 1))
