"""The regular steps at which a series is dated."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from evoframe.arrays import Array, Floats, Ints

DAY = 86_400
WEEK = 7 * DAY
YEAR = 365.25 * DAY
EVERY_DAY = "1111111"
ONE_SECOND, ONE_DAY, ONE_MONTH = (np.timedelta64(1, unit) for unit in ("s", "D", "M"))


@dataclass(frozen=True)
class Calendar:
    """Turns dates into places in a series, and back. Place 0 is `first`."""

    first: str
    unit: Literal["month", "day", "second"]
    step: int
    day: int = 1
    """Of the month, where the unit is the month. 31 stands for the last."""
    weekdays: str = EVERY_DAY
    """The days that count, from Monday, where the unit is the day."""

    @classmethod
    def of(cls, dates: Array) -> Self:
        """The calendar with the commonest step of these dates, which are sorted and distinct."""
        first, steps = str(dates[0]), np.diff(dates).astype(np.int64)
        days, months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]")
        usual = _commonest(steps)
        if usual >= 28 * DAY and (usual > 28 * DAY or (steps % WEEK).any()):
            at_ends = ((days + ONE_DAY).astype("datetime64[M]") != months).all()
            day = 31 if at_ends else _commonest((days - months).astype(np.int64)) + 1
            return cls(first, "month", _commonest(np.diff(np.unique(months)).astype(int)), day)
        if usual == DAY:
            seen = np.isin(np.arange(7), (days.astype(np.int64) + 3) % 7)  # day 0 was a Thursday
            seen |= steps.sum() < 2 * WEEK
            return cls(first, "day", 1, weekdays="".join(map(str, seen.astype(int))))
        return cls(first, "second", usual)

    @property
    def season(self) -> int:
        """The periods in a year, in a week of days, or in a day of hours. 1 if there is none."""
        if self.unit == "day":
            return self.weekdays.count("1")
        cycle = 12 if self.unit == "month" else DAY if self.step < DAY else 52 * WEEK
        return 1 if cycle % self.step else cycle // self.step

    @property
    def cycles(self) -> list[float]:
        """The periods in an hour, a day, a week and a year, where those hold several."""
        if self.unit == "month":
            return []
        step = WEEK / self.season if self.unit == "day" else self.step
        spans = (YEAR,) if self.unit == "day" else (3600, DAY, WEEK, YEAR)
        return [span / step for span in spans if span > 2 * step]

    def places(self, dates: Array) -> Floats:
        """Steps since the first date. A date that falls between steps gets a fraction."""
        first = np.datetime64(self.first)
        if self.unit == "day":
            days = dates.astype("datetime64[D]")
            count = np.busday_count(first.astype("datetime64[D]"), days, self.weekdays)
            return np.asarray(count - 0.5 * ~np.is_busday(days, self.weekdays))
        kind = "datetime64[M]" if self.unit == "month" else "datetime64[s]"
        return np.asarray((dates.astype(kind) - first.astype(kind)).astype(np.int64) / self.step)

    def dates(self, places: Ints) -> Array:
        first = np.datetime64(self.first)
        if self.unit == "second":
            return np.asarray(first + places * self.step * ONE_SECOND)
        if self.unit == "day":
            days = np.busday_offset(first.astype("datetime64[D]"), places, weekmask=self.weekdays)
            return np.asarray(days, "datetime64[s]")
        months = first.astype("datetime64[M]") + places * self.step * ONE_MONTH
        last_days = (months + ONE_MONTH).astype("datetime64[D]") - ONE_DAY
        days = np.minimum(months.astype("datetime64[D]") + (self.day - 1) * ONE_DAY, last_days)
        return np.asarray(days, "datetime64[s]")

    def labels(self, places: Ints) -> list[str]:
        """The dates in ISO form, no finer than they need be."""
        dates = self.dates(places)
        if self.unit == "month" and self.day == 1:
            years = self.step % 12 == 0 and self.first[5:7] == "01"
            dates = dates.astype("datetime64[Y]" if years else "datetime64[M]")
        elif self.unit != "second" or self.step % DAY == 0:
            dates = dates.astype("datetime64[D]")
        return [str(date) for date in dates]


def _commonest(numbers: Array) -> int:
    values, counts = np.unique(numbers, return_counts=True)
    return int(values[counts.argmax()])
