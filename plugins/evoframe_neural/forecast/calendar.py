"""The calendar of a series: its frequency, and the mapping between dates and positions."""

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
MIN_DAYS = 3
MAX_OPEN_FRACTION, MIN_FILLED = 0.9, 2 / 3
"""Times follow opening hours if those cover under 90% of all steps, and are 2/3 filled."""


@dataclass(frozen=True)
class Calendar:
    """Converts between dates and positions in a series. Position 0 is the date `first`."""

    first: str
    unit: Literal["month", "day", "second", "slot"]
    step: int
    day: int = 1
    """The day of the month, if the unit is "month". 31 stands for the last day."""
    weekdays: str = EVERY_DAY
    """If the unit is "day": a 1 for each weekday that occurs, from Monday."""
    slots: tuple[int, ...] = ()
    """If the unit is "slot" (opening hours): each time that occurs, in seconds from Monday 0:00."""

    @classmethod
    def of(cls, dates: Array) -> Self:
        """Infer the calendar from the most common step between sorted, distinct dates."""
        first, steps = str(dates[0]), np.diff(dates).astype(np.int64)
        days, months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]")
        step = _mode(steps)
        if step >= 28 * DAY and (step > 28 * DAY or (steps % WEEK).any()):
            at_ends = ((days + ONE_DAY).astype("datetime64[M]") != months).all()
            day = 31 if at_ends else _mode((days - months).astype(np.int64)) + 1
            return cls(first, "month", _mode(np.diff(np.unique(months)).astype(int)), day)
        seen = np.isin(np.arange(7), _since_monday(dates) // DAY)
        seen |= steps.sum() < 2 * WEEK
        if step == DAY or (step % DAY == 0 and step < WEEK and 1 < seen.sum() < 7):
            return cls(first, "day", 1, weekdays="".join(map(str, seen.astype(int))))
        uniform = cls(first, "second", step)
        if step % DAY and step < DAY and len(np.unique(days)) >= MIN_DAYS:
            scheduled = cls(first, "slot", step, slots=_slots(dates))
            needed, allowed = (each.positions(dates[-1:])[0] + 1 for each in (scheduled, uniform))
            is_uneven = (steps % step).mean() > step / 20
            has_breaks = needed < MAX_OPEN_FRACTION * allowed
            if needed * MIN_FILLED <= len(dates) and (has_breaks or is_uneven):
                return scheduled
        return uniform

    @property
    def season(self) -> int:
        """The default season: a year of months or weeks, a week of days, a day of hours, or 1."""
        if self.unit == "day":
            return self.weekdays.count("1")
        if self.unit == "slot":
            counts = set(np.bincount(np.array(self.slots) // DAY).tolist()) - {0}
            return counts.pop() if len(counts) == 1 else len(self.slots)
        cycle = 12 if self.unit == "month" else DAY if self.step < DAY else 52 * WEEK
        return 1 if cycle % self.step else cycle // self.step

    @property
    def cycles(self) -> list[float]:
        """The lengths in periods of an hour, a day, a week and a year, if over two periods."""
        if self.unit == "month":
            return []
        if self.unit == "slot":
            return [self.season, len(self.slots), len(self.slots) * YEAR / WEEK]
        step = WEEK / self.season if self.unit == "day" else self.step
        spans = (YEAR,) if self.unit == "day" else (3600, DAY, WEEK, YEAR)
        return [span / step for span in spans if span > 2 * step]

    def positions(self, dates: Array) -> Floats:
        """The number of steps since the first date. A date between two steps gets a fraction."""
        first = np.datetime64(self.first)
        if self.unit == "slot":
            return np.asarray(self._slot_numbers(dates) - self._slot_numbers(first))
        if self.unit == "day":
            days = dates.astype("datetime64[D]")
            count = np.busday_count(first.astype("datetime64[D]"), days, self.weekdays)
            return np.asarray(count - 0.5 * ~np.is_busday(days, self.weekdays))
        kind = "datetime64[M]" if self.unit == "month" else "datetime64[s]"
        return np.asarray((dates.astype(kind) - first.astype(kind)).astype(np.int64) / self.step)

    def dates(self, positions: Ints) -> Array:
        first = np.datetime64(self.first)
        if self.unit == "slot":
            weeks, slots = np.divmod(positions + int(self._slot_numbers(first)), len(self.slots))
            return np.asarray(A_MONDAY + (weeks * WEEK + np.array(self.slots)[slots]) * ONE_SECOND)
        if self.unit == "second":
            return np.asarray(first + positions * self.step * ONE_SECOND)
        if self.unit == "day":
            days = np.busday_offset(
                first.astype("datetime64[D]"), positions, weekmask=self.weekdays
            )
            return np.asarray(days, "datetime64[s]")
        months = first.astype("datetime64[M]") + positions * self.step * ONE_MONTH
        last_days = (months + ONE_MONTH).astype("datetime64[D]") - ONE_DAY
        days = np.minimum(months.astype("datetime64[D]") + (self.day - 1) * ONE_DAY, last_days)
        return np.asarray(days, "datetime64[s]")

    def labels(self, positions: Ints) -> list[str]:
        """The dates in ISO format, with no more precision than the step needs."""
        dates = self.dates(positions)
        if self.unit == "month" and self.day == 1:
            years = self.step % 12 == 0 and self.first[5:7] == "01"
            dates = dates.astype("datetime64[Y]" if years else "datetime64[M]")
        elif self.unit in ("month", "day") or self.step % DAY == 0:
            dates = dates.astype("datetime64[D]")
        return [str(date) for date in dates]

    def _slot_numbers(self, dates: Any) -> Floats:
        """Slots counted from `A_MONDAY`. A date between two slots gets a number that ends in .5."""
        weeks, seconds = np.divmod((dates - A_MONDAY) // ONE_SECOND, WEEK)
        slots = np.searchsorted(self.slots, seconds) - 0.5 * ~np.isin(seconds, self.slots)
        return np.asarray(weeks * len(self.slots) + slots)


def _since_monday(dates: Array) -> Ints:
    return np.asarray((dates - A_MONDAY) // ONE_SECOND % WEEK)


def _slots(dates: Array) -> tuple[int, ...]:
    """The times that occur on each weekday. A rarely seen weekday gets the times of all days."""
    weekdays, times = np.divmod(_since_monday(dates), DAY)
    days = dates.astype("datetime64[D]")
    span = np.arange(days[0], days[-1] + ONE_DAY, ONE_DAY)
    slots: list[int] = []
    for weekday in range(7):
        on_weekday = weekdays == weekday
        if on_weekday.any() or weekday not in _since_monday(span) // DAY:
            is_known = len(np.unique(days[on_weekday])) >= MIN_DAYS
            slots += (weekday * DAY + np.unique(times[on_weekday] if is_known else times)).tolist()
    return tuple(slots)


def _mode(numbers: Array) -> int:
    values, counts = np.unique(numbers, return_counts=True)
    return int(values[counts.argmax()])
