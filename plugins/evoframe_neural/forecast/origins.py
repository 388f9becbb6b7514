"""Rolling origins: the past points in time from which a backtest forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints, Mask
from evoframe_neural.forecast.windows import observed_positions

TARGET_ERROR_COUNT, MIN_ORIGINS, MAX_ORIGINS = 240, 12, 40
MIN_BACKTEST_WINDOWS = 3
"""The training windows that a network needs at the first origin."""


@dataclass(frozen=True, eq=False)
class Origins:
    values: Floats
    """The series, with its gaps."""
    positions: Ints
    """For each origin, how many values are known."""
    steps: int

    @classmethod
    def within(cls, values: Floats, horizon: int, lags: int, season: int) -> Self:
        """Choose origins in the series' second half. The last cover only part of the horizon."""
        count = len(values)
        wanted = np.clip(TARGET_ERROR_COUNT // horizon, MIN_ORIGINS, MAX_ORIGINS)
        first = max(
            count // 2,
            count - wanted * max(horizon, 2),
            min(2 * season, count - max(horizon, 3)),
            observed_positions(values, lags)[MIN_BACKTEST_WINDOWS - 1] + 1,
        )
        steps = min(horizon, count - first)
        whole = np.linspace(count - steps, first, wanted).round()
        partial = np.linspace(count - steps, count - 1, 4).round()
        return cls(values, np.union1d(whole, partial).astype(np.int64), int(steps))

    @cached_property
    def targets(self) -> Ints:
        """Origins × steps: the position that each forecast is for."""
        return self.positions[:, None] + np.arange(self.steps)

    @cached_property
    def actual(self) -> Floats:
        """The true values at `targets`: NaN in a gap, and past the end."""
        return np.append(self.values, np.full(self.steps, np.nan))[self.targets]

    @property
    def whole(self) -> Mask:
        """The origins from which all steps lie within the series."""
        return self.positions + self.steps <= len(self.values)

    def blocks(self, most: int) -> list[Ints]:
        """The origins in at most `most` consecutive blocks, each of which shares one fit."""
        return np.array_split(self.positions, min(most, len(self.positions)))

    def errors_so_far(self, forecasts: Floats, first: int = 0) -> Iterator[tuple[Floats, int]]:
        """Yield the errors that were known at each origin, and then at the end of the series.

        `forecasts` is methods × origins × steps. Each item holds every method's mean squared error,
        and the number of distinct periods behind it. Origins before number `first` are ignored.
        """
        errors = (forecasts - self.actual) / (np.nanmax(np.abs(self.values)) or 1)
        squares = np.square(np.nan_to_num(errors).clip(-1e100, 1e100))
        for position in (*self.positions, len(self.values)):
            seen = (self.targets < position) & ~np.isnan(self.actual)
            seen[:first] = False
            yield (
                squares[:, seen].sum(axis=1) / max(seen.sum(), 1),
                len(np.unique(self.targets[seen])),
            )
