"""The regular steps at which a series is dated."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from evoframe.arrays import Array, Floats, Ints

DAY = 86_400
WEEK = 7 * DAY
YEAR = 365.25 * DAY
EVERY_DAY = "1111111"
ONE_SECOND, ONE_DAY, ONE_MONTH = (np.timedelta64(1, unit) for unit in ("s", "D", "M"))
A_MONDAY = np.datetime64("1970-01-05", "s")
FEWEST_DAYS = 3
OPEN, LEAST_FILLED = 0.9, 2 / 3
"""Times have a schedule if it leaves out a tenth of the clock, and they fill most of its slots."""


@dataclass(frozen=True)
class Calendar:
    """Turns dates into places in a series, and back. Place 0 is `first`."""

    first: str
    unit: Literal["month", "day", "second", "slot"]
    step: int
    day: int = 1
    """Of the month, where the unit is the month. 31 stands for the last."""
    weekdays: str = EVERY_DAY
    """The days that count, from Monday, where the unit is the day."""
    slots: tuple[int, ...] = ()
    """Where the unit is the slot, as of opening hours: each one's seconds since Monday began."""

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
        seen = np.isin(np.arange(7), _since_monday(dates) // DAY)
        seen |= steps.sum() < 2 * WEEK
        if usual == DAY or (usual % DAY == 0 and usual < WEEK and 1 < seen.sum() < 7):
            return cls(first, "day", 1, weekdays="".join(map(str, seen.astype(int))))
        steady = cls(first, "second", usual)
        if usual % DAY and usual < DAY and len(np.unique(days)) >= FEWEST_DAYS:
            scheduled = cls(first, "slot", usual, slots=_slots(dates))
            needed, allowed = (each.places(dates[-1:])[0] + 1 for each in (scheduled, steady))
            is_uneven = (steps % usual).mean() > usual / 20
            if needed * LEAST_FILLED <= len(dates) and (needed < OPEN * allowed or is_uneven):
                return scheduled
        return steady

    @property
    def season(self) -> int:
        """The periods in a year, in a week of days, or in a day of hours. 1 if there is none."""
        if self.unit == "day":
            return self.weekdays.count("1")
        if self.unit == "slot":
            counts = set(np.bincount(np.array(self.slots) // DAY).tolist()) - {0}
            return counts.pop() if len(counts) == 1 else len(self.slots)
        cycle = 12 if self.unit == "month" else DAY if self.step < DAY else 52 * WEEK
        return 1 if cycle % self.step else cycle // self.step

    @property
    def cycles(self) -> list[float]:
        """The periods in an hour, a day, a week and a year, where those hold several."""
        if self.unit == "month":
            return []
        if self.unit == "slot":
            return [self.season, len(self.slots), len(self.slots) * YEAR / WEEK]
        step = WEEK / self.season if self.unit == "day" else self.step
        spans = (YEAR,) if self.unit == "day" else (3600, DAY, WEEK, YEAR)
        return [span / step for span in spans if span > 2 * step]

    def places(self, dates: Array) -> Floats:
        """Steps since the first date. A date that falls between steps gets a fraction."""
        first = np.datetime64(self.first)
        if self.unit == "slot":
            return np.asarray(self._slot_numbers(dates) - self._slot_numbers(first))
        if self.unit == "day":
            days = dates.astype("datetime64[D]")
            count = np.busday_count(first.astype("datetime64[D]"), days, self.weekdays)
            return np.asarray(count - 0.5 * ~np.is_busday(days, self.weekdays))
        kind = "datetime64[M]" if self.unit == "month" else "datetime64[s]"
        return np.asarray((dates.astype(kind) - first.astype(kind)).astype(np.int64) / self.step)

    def dates(self, places: Ints) -> Array:
        first = np.datetime64(self.first)
        if self.unit == "slot":
            weeks, slots = np.divmod(places + int(self._slot_numbers(first)), len(self.slots))
            return np.asarray(A_MONDAY + (weeks * WEEK + np.array(self.slots)[slots]) * ONE_SECOND)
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
        elif self.unit in ("month", "day") or self.step % DAY == 0:
            dates = dates.astype("datetime64[D]")
        return [str(date) for date in dates]

    def _slot_numbers(self, dates: Any) -> Floats:
        """Counted from `A_MONDAY`. A date in a break gets a half."""
        weeks, seconds = np.divmod((dates - A_MONDAY) // ONE_SECOND, WEEK)
        slots = np.searchsorted(self.slots, seconds) - 0.5 * ~np.isin(seconds, self.slots)
        return np.asarray(weeks * len(self.slots) + slots)


def _since_monday(dates: Array) -> Ints:
    return np.asarray((dates - A_MONDAY) // ONE_SECOND % WEEK)


def _slots(dates: Array) -> tuple[int, ...]:
    """Each weekday's own times. One that was hardly seen is taken to have those of all days."""
    weekdays, times = np.divmod(_since_monday(dates), DAY)
    days = dates.astype("datetime64[D]")
    span = np.arange(days[0], days[-1] + ONE_DAY, ONE_DAY)
    slots: list[int] = []
    for weekday in range(7):
        own = weekdays == weekday
        if own.any() or weekday not in _since_monday(span) // DAY:
            is_known = len(np.unique(days[own])) >= FEWEST_DAYS
            slots += (weekday * DAY + np.unique(times[own] if is_known else times)).tolist()
    return tuple(slots)


def _commonest(numbers: Array) -> int:
    values, counts = np.unique(numbers, return_counts=True)
    return int(values[counts.argmax()])
