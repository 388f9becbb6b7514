"""Where a series is heading in the long run: its level, its cycles, and any trend that is real.

A network that is fed its own forecasts adds up its small bias, step after step, so far ahead it
hands over to this.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe_neural.forecast.cycles import Cycles, harmonics
from evoframe_neural.forecast.seasons import seasonal_pattern

MOST_VALUES = 40_000
PATTERN_RATES = 0.0, 0.2, 0.5
# The models of a series less its cycles: a line, a random walk, and noise with some memory.
WALK_VARIANCES = 0.0, 1e-5, 1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0
MEMORIES = 0.0, 0.4, 0.7, 0.9
REAL_TREND = 2.0
CHANGED_TREND = 2.0
"""Both in standard errors."""
FEWEST_FOR_TREND = 12


@dataclass(frozen=True)
class LongRunModel:
    cycles: Cycles
    logarithms: bool
    """Whether the cycles and the trend multiply, rather than add."""

    @classmethod
    def fit(cls, values: Floats, cycles: Cycles) -> Self:
        """Takes logarithms if the series is likelier so. Here and below, `values` has no gaps."""
        values = values[-MOST_VALUES:]
        if values.min() <= 0:
            return cls(cycles, False)
        plain, logged = (_Trend.fit(_split(v, cycles, 0)[0]) for v in (values, np.log(values)))
        return cls(cycles, bool(logged.deviation * np.exp(np.log(values).mean()) < plain.deviation))

    def after(self, values: Floats, steps: int) -> Floats:
        values = values[-MOST_VALUES:]
        logarithms = self.logarithms and values.min() > 0
        adjusted, cyclic = _split(np.log(values) if logarithms else values, self.cycles, steps)
        trend, ahead = _Trend.latest(adjusted), np.arange(1.0, steps + 1)
        rest, rise = trend.level + trend.offset * trend.memory**ahead + cyclic, trend.rise(ahead)
        if not logarithms:
            return np.asarray(rest + rise)
        # Growth compounds for half as long as it has been seen, and then goes on straight.
        compound = np.minimum(rise, abs(trend.slope) * trend.periods / 2)
        return np.asarray(np.exp(rest + compound) * (1 + rise - compound))


class _Trend(NamedTuple):
    periods: int
    level: float
    offset: float
    """How far the last value lies from the level. Each period keeps `memory` of that."""
    memory: float
    slope: float
    slope_error: float
    deviation: float
    """Of the errors one step ahead."""

    @classmethod
    def latest(cls, values: Floats) -> Self:
        """The trend of the whole series, or of its end where that has another."""
        whole = cls.fit(values)
        if len(values) < 3 * FEWEST_FOR_TREND:
            return whole
        end = cls.fit(values[-(len(values) // 3) :])
        return end if abs(end.slope - whole.slope) > CHANGED_TREND * end.slope_error else whole

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """The mean of the models, each weighted by its restricted likelihood.

        In a cosine transform all their covariances are diagonal, or nearly.
        """
        from scipy.fft import dct

        count, unit = len(values), float(np.ptp(values))
        if count < 3 or unit == 0:
            return cls(count, values[-1], 0.0, 0.0, 0.0, 0.0, 0.0)
        times = np.arange(count) - (count - 1) / 2
        columns = (values - values.mean()) / unit, times, times == times[-1]
        y, line, last = dct(np.array(columns), norm="ortho")[:, 1:]
        roughness = 2 - 2 * np.cos(np.pi * np.arange(1, count) / count)
        walks, memories = np.array(list(product(WALK_VARIANCES, MEMORIES))).T
        noise = 1 / (np.square(1 - memories)[:, None] + np.outer(memories, roughness))
        precisions = 1 / (np.outer(walks, 1 / roughness) + noise)

        information = precisions @ line**2
        slopes = precisions @ (line * y) / information
        residuals = y - np.outer(slopes, line)
        variances = np.maximum((precisions * residuals**2).sum(axis=1) / (count - 2), 1e-30)
        misfits = (count - 2) * np.log(variances) + np.log(information)
        misfits -= np.log(precisions).sum(axis=1)
        weights = np.exp((misfits.min() - misfits) / 2)
        weights /= weights.sum()

        slope = weights @ slopes
        error = np.sqrt(weights @ (variances / information + (slopes - slope) ** 2))
        offset = unit * weights @ (residuals * noise * precisions) @ last
        deviation = unit * np.exp(misfits.min() / (2 * (count - 2)))
        level, memory = values[-1] - offset, weights @ memories
        return cls(count, level, offset, memory, unit * slope, unit * error, deviation)

    def rise(self, ahead: Floats) -> Floats:
        """A trend is shrunk by the doubt about it, and the surer it is, the later it levels off."""
        if abs(self.slope) <= REAL_TREND * self.slope_error:
            return np.zeros(len(ahead))
        doubt = max(self.slope_error / abs(self.slope), 1e-9)
        span = self.periods / (4 * doubt)
        slope = self.slope * (1 - (REAL_TREND * doubt) ** 2)
        return np.asarray(slope * span * np.tanh(ahead / span))


def _split(values: Floats, cycles: Cycles, steps: int) -> tuple[Floats, Floats]:
    """The series less its cycles, and what they add in the coming periods."""
    count, times = len(values), np.arange(len(values) + steps, dtype=float)
    cyclic = np.zeros(len(times))
    if season := max((season for season in cycles.seasons if season < count), default=0):
        cyclic += _pattern(values, season)[(np.arange(len(times)) - count) % season]
    if waves := [wave for wave in cycles.waves if 1.5 * wave <= count]:
        X = np.column_stack((np.ones(len(times)), times / count, harmonics(times, waves)))
        cyclic += X[:, 2:] @ np.linalg.lstsq(X[:count], values - cyclic[:count])[0][2:]
    return values - cyclic[:count], cyclic[count:]


def _pattern(values: Floats, season: int) -> Floats:
    """What the season adds in the next cycle. It is learnt from changes, which have no trend."""
    changes = np.diff(values)
    patterns = (seasonal_pattern(changes, season, rate) for rate in PATTERN_RATES)
    best = min(patterns, key=lambda pattern: np.var(changes - pattern[:-season]))[-season:]
    pattern = np.cumsum(best - best.mean())
    return np.asarray(pattern - pattern.mean())
