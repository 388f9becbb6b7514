"""The simple, stable forecasters that stand beside the network."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.adjustment import Adjustment, Scale, likelihoods
from evoframe_neural.forecast.cycles import Cycles

LEVEL_RATES = 0.01, 0.03, 0.1, 0.2, 0.35, 0.55, 0.75, 0.95
LEVEL_ALONE = np.array([(alpha, 0, 0) for alpha in (*LEVEL_RATES, 1)])
WITH_TREND = np.array(
    [(a, a * b, phi) for a, b, phi in product(LEVEL_RATES, (0.01, 0.1, 0.3), (0.85, 0.97))]
)
"""α, β and φ of exponential smoothing."""
FIRST_VALUES = 10
"""Those from which the first level and slope are taken."""
SPIKE, FEWEST_FOR_SPIKES = 2.5, 12
"""The former is in ninth deciles of the moves."""
MOST_LAGS, PENALTY, DAMPING = 12, 20, 0.97
MEMORY, SEASONS_REMEMBERED, WAVES_REMEMBERED = 600, 12, 4
VALUES_PER_STEP = 10
"""A series of n values can judge smoothing rates up to n / 10 steps ahead."""

Member = Callable[[Floats, int, Ints, int, int], Floats]
"""Given adjusted values, how many of them it may learn from, origins, steps and the horizon."""


def theta(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """Assimakopoulos and Nikolopoulos's method: a smoothed level, and half the trend's slope."""
    rise = _slope(values[:known]) / 2 * np.arange(1, steps + 1)
    return _smoothed(values, known, origins, steps, horizon, LEVEL_ALONE) + rise


def drift(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """A smoothed level, which goes on changing as the series has on average."""
    change = (values[known - 1] - values[0]) / max(known - 1, 1)
    level = values - change * np.arange(len(values))
    line = change * (origins[:, None] + np.arange(steps))
    return np.asarray(_smoothed(level, known, origins, steps, horizon, LEVEL_ALONE) + line)


def damped(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """Gardner and McKenzie's smoothing of a level and of a trend that dies away."""
    return _smoothed(values, known, origins, steps, horizon, WITH_TREND)


def ridge(values: Floats, known: int, origins: Ints, steps: int, horizon: int) -> Floats:
    """Ridge regression of each change on those before it. Older ones are penalised more."""
    changes, lags = np.diff(values), min(MOST_LAGS, (known - 1) // 3)
    mean = changes[: known - 1].mean() if known > 1 else 0.0
    changes = (changes - mean) / (unit := np.abs(changes[: known - 1] - mean).max(initial=0) or 1)
    coming = np.zeros((len(origins), lags + steps))
    if lags and (variance := changes[: known - 1].var()):
        windows = sliding_window_view(changes[: known - 1], lags + 1)
        X, penalties = windows[:, :-1], PENALTY * variance * np.arange(lags, 0, -1)
        slopes = np.linalg.solve(X.T @ X + np.diag(penalties), X.T @ windows[:, -1])
        coming[:, :lags] = changes[origins[:, None] - 1 + np.arange(-lags, 0)]
        for step in range(steps):
            coming[:, lags + step] = coming[:, step : lags + step] @ slopes
    rises = unit * coming[:, lags:] + mean * DAMPING ** np.arange(steps)
    return np.asarray(values[origins - 1, None] + rises.cumsum(axis=1))


ON_ADJUSTED: dict[str, tuple[Member, Scale]] = {
    "theta": (theta, "logarithms"),
    "drift": (drift, "logarithms"),
    "damped": (damped, "roots"),
    "ridge": (ridge, "roots"),
}
SIMPLE = *ON_ADJUSTED, "naive"


def simple_forecasts(
    values: Floats, blocks: list[Ints], steps: int, cycles: Cycles, season: int, horizon: int
) -> Floats:
    """Members × origins × steps, for a series without gaps. An origin counts the values known.

    The members are fitted at the first origin of each block, and see later values as they come.
    """
    memory = max(MEMORY, SEASONS_REMEMBERED * season, WAVES_REMEMBERED * max(cycles.waves or [0]))
    scales, parts = {scale for _, scale in ON_ADJUSTED.values()}, []
    for block in blocks:
        start = max(block[0] - int(memory), 0)
        recent, origins = values[start : block[-1]], block - start
        known, places = int(origins[0]), origins[:, None] + np.arange(steps)
        # Where most values repeat, as zeros do, the few others are all that there is to forecast.
        is_varied = np.count_nonzero(np.diff(recent[:known])) > known / 2
        adjustments = {scale: Adjustment.fit(recent[:known], cycles, scale) for scale in scales}
        adjusted = {scale: own.without_cycles(recent) for scale, own in adjustments.items()}
        if is_varied:
            adjusted = {scale: _without_spikes(own, known) for scale, own in adjusted.items()}
        own = []
        for member, scale in ON_ADJUSTED.values():
            coming = member(adjusted[scale], known, origins, steps, horizon)
            own.append(adjustments[scale].with_cycles(coming, places))
        lags = np.where(origins >= season, season, 1)[:, None]
        parts.append([*own, recent[origins[:, None] - lags + np.arange(steps) % lags]])
    return np.concatenate(parts, axis=1)


def _without_spikes(values: Floats, known: int) -> Floats:
    """Each within reach of the median of the three before it. A shift that lasts gets through."""
    if known < FEWEST_FOR_SPIKES:
        return values
    usual = np.r_[values[:3], np.median(sliding_window_view(values[:-1], 3), axis=1)]
    reach = SPIKE * np.quantile(np.abs(values - usual)[:known], 0.9)
    return values.clip(usual - reach, usual + reach)


def _smoothed(
    values: Floats, known: int, origins: Ints, steps: int, horizon: int, grid: Floats
) -> Floats:
    """The rates are the grid's mean, weighted by their errors from all origins over the horizon."""
    past, reach = values[:known], max(min(horizon, known // VALUES_PER_STEP), 1)
    if known < 3:
        return np.repeat(values[origins - 1, None], steps, axis=1)
    levels, slopes = np.swapaxes([_filtered(past, known, *rates) for rates in grid], 0, 1)
    gains = np.cumsum(grid[:, 2:] ** np.arange(1, reach + 1), axis=1)
    unit = np.ptp(past) or 1
    logs = []
    for n in np.unique(np.geomspace(1, reach, 4).round().astype(np.int64)):
        errors = past[n:] - levels[:, :-n] - slopes[:, :-n] * gains[:, [n - 1]]
        logs.append(np.log(np.square(errors / unit).mean(axis=1) + 1e-100))
    alpha, beta, phi = likelihoods(np.exp(np.mean(logs, axis=0)), known / reach**0.5) @ grid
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
