"""The long-run forecast: a series' level, its cycles, and its trend if that is significant.

A network that is fed its own forecasts accumulates its small bias, so this model replaces it far
ahead.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe_neural.forecast.cycles import Cycles, harmonics
from evoframe_neural.forecast.seasons import seasonal_pattern

MAX_VALUES = 40_000
PATTERN_RATES = 0.0, 0.2, 0.5
# Without its cycles, a series is modelled as a line + a random walk + AR(1) noise, on this grid.
WALK_VARIANCES = 0.0, 1e-5, 1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0
AR_COEFFICIENTS = 0.0, 0.4, 0.7, 0.9
TREND_THRESHOLD = 2.0
CHANGE_THRESHOLD = 2.0
"""The standard errors by which a slope must differ from 0, and a recent slope from the overall."""
MIN_FOR_TREND = 12


@dataclass(frozen=True)
class LongRunModel:
    cycles: Cycles
    logarithms: bool
    """Whether the cycles and the trend are multiplicative, rather than additive."""

    @classmethod
    def fit(cls, values: Floats, cycles: Cycles) -> Self:
        """Use logarithms if that is more likely. In this module, `values` has no gaps."""
        values = values[-MAX_VALUES:]
        if values.min() <= 0:
            return cls(cycles, False)
        plain, logged = (_Trend.fit(_decompose(v, cycles, 0)[0]) for v in (values, np.log(values)))
        return cls(cycles, bool(logged.deviation * np.exp(np.log(values).mean()) < plain.deviation))

    def after(self, values: Floats, steps: int) -> Floats:
        values = values[-MAX_VALUES:]
        logarithms = self.logarithms and values.min() > 0
        adjusted, cyclic = _decompose(np.log(values) if logarithms else values, self.cycles, steps)
        trend, ahead = _Trend.latest(adjusted), np.arange(1.0, steps + 1)
        rest = trend.level + trend.offset * trend.persistence**ahead + cyclic
        rise = trend.rise(ahead)
        if not logarithms:
            return np.asarray(rest + rise)
        # Growth is exponential for half as long as it has been observed, and linear after that.
        compound = np.minimum(rise, abs(trend.slope) * trend.periods / 2)
        return np.asarray(np.exp(rest + compound) * (1 + rise - compound))


class _Trend(NamedTuple):
    periods: int
    level: float
    offset: float
    """The last value minus the level. It decays by the factor `persistence` each period."""
    persistence: float
    slope: float
    slope_error: float
    deviation: float
    """The standard deviation of the one-step errors."""

    @classmethod
    def latest(cls, values: Floats) -> Self:
        """The trend of the whole series, or of its last third if that differs significantly."""
        whole = cls.fit(values)
        if len(values) < 3 * MIN_FOR_TREND:
            return whole
        end = cls.fit(values[-(len(values) // 3) :])
        return end if abs(end.slope - whole.slope) > CHANGE_THRESHOLD * end.slope_error else whole

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Average the models on the grid, each weighted by its restricted likelihood (REML).

        A discrete cosine transform makes all their covariance matrices diagonal, or nearly so.
        """
        from scipy.fft import dct

        count, unit = len(values), float(np.ptp(values))
        if count < 3 or unit == 0:
            return cls(count, values[-1], 0.0, 0.0, 0.0, 0.0, 0.0)
        times = np.arange(count) - (count - 1) / 2
        columns = (values - values.mean()) / unit, times, times == times[-1]
        y, line, last = dct(np.array(columns), norm="ortho")[:, 1:]
        roughness = 2 - 2 * np.cos(np.pi * np.arange(1, count) / count)
        walks, coefficients = np.array(list(product(WALK_VARIANCES, AR_COEFFICIENTS))).T
        noise = 1 / (np.square(1 - coefficients)[:, None] + np.outer(coefficients, roughness))
        precisions = 1 / (np.outer(walks, 1 / roughness) + noise)

        information = precisions @ line**2
        slopes = precisions @ (line * y) / information
        residuals = y - np.outer(slopes, line)
        variances = np.maximum((precisions * residuals**2).sum(axis=1) / (count - 2), 1e-30)
        deviances = (count - 2) * np.log(variances) + np.log(information)
        deviances -= np.log(precisions).sum(axis=1)
        weights = np.exp((deviances.min() - deviances) / 2)
        weights /= weights.sum()

        slope = weights @ slopes
        error = np.sqrt(weights @ (variances / information + (slopes - slope) ** 2))
        offset = unit * weights @ (residuals * noise * precisions) @ last
        deviation = unit * np.exp(deviances.min() / (2 * (count - 2)))
        level, persistence = values[-1] - offset, weights @ coefficients
        return cls(count, level, offset, persistence, unit * slope, unit * error, deviation)

    def rise(self, ahead: Floats) -> Floats:
        """The trend's contribution. An uncertain slope is shrunk more, and levels off sooner."""
        if abs(self.slope) <= TREND_THRESHOLD * self.slope_error:
            return np.zeros(len(ahead))
        relative_error = max(self.slope_error / abs(self.slope), 1e-9)
        span = self.periods / (4 * relative_error)
        slope = self.slope * (1 - (TREND_THRESHOLD * relative_error) ** 2)
        return np.asarray(slope * span * np.tanh(ahead / span))


def _decompose(values: Floats, cycles: Cycles, steps: int) -> tuple[Floats, Floats]:
    """The series without its cycles, and the cycles' values in the next `steps` periods."""
    count, times = len(values), np.arange(len(values) + steps, dtype=float)
    cyclic = np.zeros(len(times))
    if season := max((season for season in cycles.seasons if season < count), default=0):
        cyclic += _next_season(values, season)[(np.arange(len(times)) - count) % season]
    if waves := [wave for wave in cycles.waves if 1.5 * wave <= count]:
        X = np.column_stack((np.ones(len(times)), times / count, harmonics(times, waves)))
        cyclic += X[:, 2:] @ np.linalg.lstsq(X[:count], values - cyclic[:count])[0][2:]
    return values - cyclic[:count], cyclic[count:]


def _next_season(values: Floats, season: int) -> Floats:
    """The seasonal component of the next cycle, estimated from differences to remove the trend."""
    changes = np.diff(values)
    patterns = (seasonal_pattern(changes, season, rate) for rate in PATTERN_RATES)
    best = min(patterns, key=lambda pattern: np.var(changes - pattern[:-season]))[-season:]
    pattern = np.cumsum(best - best.mean())
    return np.asarray(pattern - pattern.mean())
