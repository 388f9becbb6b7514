"""Rolling origins: the past moments from which a way of forecasting is tried."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints, Mask
from evoframe_neural.forecast.windows import known_places

WANTED_ERRORS, FEWEST_ORIGINS, MOST_ORIGINS = 240, 12, 40
FEWEST_WINDOWS = 3
"""That a network must have to learn from at the first origin."""


@dataclass(frozen=True, eq=False)
class Origins:
    values: Floats
    """The series, with its gaps."""
    places: Ints
    """For each origin, how many values are known."""
    steps: int

    @classmethod
    def within(cls, values: Floats, horizon: int, lags: int, season: int) -> Self:
        """Spread over the later half of the series at most. The last ones see only a part ahead."""
        count, wanted = len(values), np.clip(WANTED_ERRORS // horizon, FEWEST_ORIGINS, MOST_ORIGINS)
        first = max(
            count // 2,
            count - wanted * max(horizon, 2),
            min(2 * season, count - max(horizon, 3)),
            known_places(values, lags)[FEWEST_WINDOWS - 1] + 1,
        )
        steps = min(horizon, count - first)
        whole = np.linspace(count - steps, first, wanted).round()
        partial = np.linspace(count - steps, count - 1, 4).round()
        return cls(values, np.union1d(whole, partial).astype(np.int64), int(steps))

    @cached_property
    def targets(self) -> Ints:
        """Origins × steps: the place that each forecast is for."""
        return self.places[:, None] + np.arange(self.steps)

    @cached_property
    def actual(self) -> Floats:
        """The values there. NaN in a gap, and past the end."""
        return np.append(self.values, np.full(self.steps, np.nan))[self.targets]

    @property
    def whole(self) -> Mask:
        """The origins from which all steps lie within the series."""
        return self.places + self.steps <= len(self.values)

    def blocks(self, most: int) -> list[Ints]:
        """The origins in runs, each of which shares one fit."""
        return np.array_split(self.places, min(most, len(self.places)))

    def in_turn(self, forecasts: Floats, first: int = 0) -> Iterator[tuple[Floats, int]]:
        """For each origin and then for the end, what was known there of some rivals' forecasts.

        That is each one's mean squared error, and over how many periods the errors were spread.
        Origins before the `first` do not count.
        """
        errors = (forecasts - self.actual) / (np.nanmax(np.abs(self.values)) or 1)
        squares = np.square(np.nan_to_num(errors).clip(-1e100, 1e100))
        for place in (*self.places, len(self.values)):
            seen = (self.targets < place) & ~np.isnan(self.actual)
            seen[:first] = False
            yield (
                squares[:, seen].sum(axis=1) / max(seen.sum(), 1),
                len(np.unique(self.targets[seen])),
            )
