"""Turn a series into sliding windows of lagged values, and a network's outputs into forecasts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Scaler
from evoframe_neural.forecast.seasons import fill_gaps, seasonal_pattern

HISTORY_CYCLES = 80
"""Even at the slowest rate, an older cycle has a weight under 1e-7 in the seasonal pattern."""
MAX_EXPONENT, HUGE = 200, 1e160


@dataclass(frozen=True)
class Transform:
    """How past values become the network's inputs, and how its output becomes a forecast."""

    lags: int
    season: int
    floor: float | None = None
    """If set, take logarithms. Below `floor` the function is linear, so any value is allowed."""
    seasonal_rate: float | None = None
    """If set, remove the seasonal pattern, which adapts to the series at this rate."""
    relative: bool = True
    """Whether to subtract the latest value, so that a trend stays within the trained range."""

    def __str__(self) -> str:
        steps = ["changes" if self.relative else "levels"]
        steps += ["logarithms"] * (self.floor is not None)
        if self.seasonal_rate is not None:
            steps.append(f"season taken out at rate {self.seasonal_rate:g}")
        return ", ".join(steps)

    @property
    def first(self) -> int:
        """The first position with enough values before it."""
        return self.lags if self.seasonal_rate is None else max(self.lags, self.season)

    @property
    def memory(self) -> int:
        """How many past values affect a window."""
        return self.lags + (self.seasonal_rate is not None) * HISTORY_CYCLES * self.season

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(f"{lag} back" for lag in range(self.lags, 0, -1))

    def windows(self, values: Floats, positions: Ints) -> tuple[Floats, Floats]:
        """For each position, the network's inputs, and the baseline that its output is added to."""
        lagged, seasonal = self._adjusted(values, positions, 1)
        X, latest = self._as_inputs(lagged)
        return X, seasonal[:, 0] + latest

    def forecast_recursively(
        self,
        values: Floats,
        origins: Ints,
        steps: int,
        predict: Callable[[Floats], Floats],
        networks: int = 1,
    ) -> Floats:
        """Networks × origins × steps: forecasts that feed each step's output back as an input.

        `predict` maps networks × origins × inputs to the networks' outputs.
        """
        lagged, seasonal = self._adjusted(values, origins, steps)
        series = np.empty((networks, len(origins), self.lags + steps))
        series[..., : self.lags] = lagged
        for step in range(steps):
            X, latest = self._as_inputs(series[..., step : self.lags + step])
            series[..., self.lags + step] = (latest + predict(X)).clip(-HUGE, HUGE)
        return self.expand(series[..., self.lags :] + seasonal)

    def _adjusted(self, values: Floats, positions: Ints, steps: int) -> tuple[Floats, Floats]:
        """The seasonally adjusted lags at each position, and the pattern for the next `steps`."""
        series, back = self.compress(fill_gaps(values, self.season)), np.arange(-self.lags, 0)
        lagged = series[positions[:, None] + back]
        if self.seasonal_rate is None:
            return lagged, np.zeros((len(positions), steps))
        pattern = seasonal_pattern(series, self.season, self.seasonal_rate)
        before, ahead = (positions[:, None] + n % self.season for n in (back, np.arange(steps)))
        return lagged - pattern[before], pattern[ahead]

    def _as_inputs(self, lagged: Floats) -> tuple[Floats, Floats]:
        """The inputs, and the value that was subtracted from them."""
        if not self.relative:
            return lagged, np.zeros(lagged.shape[:-1])
        X = lagged - lagged[..., -1:]
        X[..., -1] = -X.mean(axis=-1)  # this would always be 0, so use the latest minus the mean
        return X, lagged[..., -1]

    def compress(self, values: Floats) -> Floats:
        if self.floor is None:
            return values
        ratios = values / self.floor
        return np.asarray(np.log(np.maximum(ratios, 1)) + np.minimum(ratios - 1, 0))

    def expand(self, compressed: Floats) -> Floats:
        if self.floor is None:
            return compressed
        ratios = np.exp(np.clip(compressed, 0, MAX_EXPONENT)) + np.minimum(compressed, 0)
        return np.asarray(self.floor * ratios)


def observed_positions(values: Floats, first: int) -> Ints:
    """The positions from `first` on that are not gaps."""
    return first + np.flatnonzero(~np.isnan(values[first:]))


def common_scaler(values: Floats) -> Scaler:
    """Centre each column, but divide all by one scale, so that weight decay treats them alike.

    Constant data gets a tiny scale, so that a network's small errors do not show in the forecast.
    """
    unit = max(np.sqrt(values.var(axis=0).mean()), 1e-9 * np.abs(values).max(), 1e-100)
    return Scaler(np.atleast_1d(values.mean(axis=0)), np.array([unit]))
