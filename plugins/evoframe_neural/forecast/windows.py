"""A series as the inputs and targets of a network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Scaler
from evoframe_neural.forecast.seasons import seasonal_pattern, without_gaps

FEWEST_WINDOWS = 6
CYCLES_REMEMBERED = 80
"""At the slowest rate, an older cycle has less than a ten-millionth part in the pattern."""
LARGEST_EXPONENT, HUGE = 200, 1e160


@dataclass(frozen=True)
class Transform:
    """How the values before a place become a window, and the network's answer a value."""

    lags: int
    season: int
    floor: float | None = None
    """With it, logarithms are taken. Below it they go on straight, so that any value has one."""
    seasonal_rate: float | None = None
    """With it, the seasonal pattern is taken out. It is how fast that follows the series."""
    relative: bool = True
    """Whether values count from the latest, so that a trend never leaves the range learnt."""

    def __str__(self) -> str:
        steps = ["changes" if self.relative else "levels"]
        steps += ["logarithms"] * (self.floor is not None)
        if self.seasonal_rate is not None:
            steps.append(f"season taken out at rate {self.seasonal_rate:g}")
        return ", ".join(steps)

    @property
    def first(self) -> int:
        """The first place with enough values before it."""
        return self.lags if self.seasonal_rate is None else max(self.lags, self.season)

    @property
    def memory(self) -> int:
        """How many past values bear on a window."""
        return self.lags + (self.seasonal_rate is not None) * CYCLES_REMEMBERED * self.season

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(f"{lag} back" for lag in range(self.lags, 0, -1))

    def windows(self, values: Floats, places: Ints) -> tuple[Floats, Floats]:
        """For each place, the window before it, and the base that its value counts from."""
        lagged, seasonal = self._adjusted(values, places, 1)
        X, latest = self._as_inputs(lagged)
        return X, seasonal[:, 0] + latest

    def continued(
        self,
        values: Floats,
        origins: Ints,
        steps: int,
        following: Callable[[Floats], Floats],
        networks: int = 1,
    ) -> Floats:
        """Networks × origins × steps: forecasts, each from the values and forecasts before it.

        `following` gives the networks' answers, from networks × origins × inputs.
        """
        lagged, seasonal = self._adjusted(values, origins, steps)
        series = np.empty((networks, len(origins), self.lags + steps))
        series[..., : self.lags] = lagged
        for step in range(steps):
            X, latest = self._as_inputs(series[..., step : self.lags + step])
            series[..., self.lags + step] = (latest + following(X)).clip(-HUGE, HUGE)
        return self.expand(series[..., self.lags :] + seasonal)

    def _adjusted(self, values: Floats, places: Ints, steps: int) -> tuple[Floats, Floats]:
        """The lags less the seasonal pattern as known at each place, and its next steps."""
        series, back = self.compress(without_gaps(values, self.season)), np.arange(-self.lags, 0)
        lagged = series[places[:, None] + back]
        if self.seasonal_rate is None:
            return lagged, np.zeros((len(places), steps))
        pattern = seasonal_pattern(series, self.season, self.seasonal_rate)
        before, ahead = (places[:, None] + n % self.season for n in (back, np.arange(steps)))
        return lagged - pattern[before], pattern[ahead]

    def _as_inputs(self, lagged: Floats) -> tuple[Floats, Floats]:
        """The inputs, and what they count from."""
        if not self.relative:
            return lagged, np.zeros(lagged.shape[:-1])
        X = lagged - lagged[..., -1:]
        X[..., -1] = -X.mean(axis=-1)  # rather than 0, the latest's height above the mean
        return X, lagged[..., -1]

    def compress(self, values: Floats) -> Floats:
        if self.floor is None:
            return values
        ratios = values / self.floor
        return np.asarray(np.log(np.maximum(ratios, 1)) + np.minimum(ratios - 1, 0))

    def expand(self, compressed: Floats) -> Floats:
        if self.floor is None:
            return compressed
        ratios = np.exp(np.clip(compressed, 0, LARGEST_EXPONENT)) + np.minimum(compressed, 0)
        return np.asarray(self.floor * ratios)


def known_places(values: Floats, first: int) -> Ints:
    """The places from `first` on that are not gaps."""
    return first + np.flatnonzero(~np.isnan(values[first:]))


def common_scaler(values: Floats) -> Scaler:
    """Centres each column, and gives all one unit, so that decay weighs on them alike.

    The unit of a constant is tiny, so that a network's small errors add nothing to it.
    """
    unit = max(np.sqrt(values.var(axis=0).mean()), 1e-9 * np.abs(values).max(), 1e-100)
    return Scaler(np.atleast_1d(values.mean(axis=0)), np.array([unit]))
