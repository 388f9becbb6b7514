"""A table's rows as a series: oldest first, with a place for every period."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Floats, Ints
from evoframe.tables import Column, Gaps, Table
from evoframe_neural.forecast.calendar import Calendar
from evoframe_neural.forecast.columns import (
    any_dates,
    counts_down,
    date_columns,
    dates_in,
    value_column,
)
from evoframe_neural.forecast.config import SeriesConfig
from evoframe_neural.forecast.several import refuse_several

FEWEST_VALUES = 7
MOST_MISSING = 1 / 3
MOST_NAMED = 6
OTHER_UNIT, WILD = 100, 1000
"""How many times larger than the series most new values may be, and any one."""
LEEWAY = 0.3
"""How far a date may be off its step, as when a holiday moves a weekly reading."""


class TooFewValuesError(UsageError):
    """The series is too short, or has too many gaps."""


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    values: Floats
    """NaN in a gap. The first and the last are known."""
    calendar: Calendar | None = None
    gaps: Gaps = field(default_factory=Gaps)
    """The codes for a missing value that the user declared."""

    @property
    def index_name(self) -> str:
        return "date" if self.calendar else "period"

    def labels(self, places: Ints) -> list[str]:
        """What these places are called: their dates, or else their numbers from 1."""
        return self.calendar.labels(places) if self.calendar else [str(n + 1) for n in places]

    def judged(self, column: Column) -> Column:
        """A column of new values, read as ours was. Refuses those that cannot be of this series."""
        column = replace(column.with_gaps(self.gaps), is_new=True)
        new, low, high = column.numbers(), np.nanmin(self.values), np.nanmax(self.values)
        column.refuse_codes((float(low), float(high)))
        size, seen = max(abs(low), abs(high)), f"the series learnt, from {low:.4g} to {high:.4g}"
        too_large, too_small = np.abs(new) > OTHER_UNIT * size, new * (low - OTHER_UNIT * new) > 0
        for odd in too_large, too_small & (low > 0):
            if size and odd.sum() > max((~column.missing).sum() / 2, 2):
                column.refuse(odd, f"is out of scale with {seen}", "Write it in the same unit.")
        if size and (wild := np.abs(new) > WILD * size).any():
            column.refuse(wild, f"lies far outside {seen}", "Correct or empty the cell.")
        return column


def roles_in(table: Table, config: SeriesConfig) -> tuple[Column, list[Column], list[str]]:
    """The column of values, those of the dates, and a note if the former was guessed."""
    column = None if config.target is None else table.column(config.target)
    dating = date_columns(table, config.date, column) if config.dated else []
    if column is not None:
        return column, dating, []
    if (column := value_column(table, dating)) is None:
        raise UsageError("No column of numbers to forecast was found. Name one with --target.")
    return column, dating, [f"The target is {column.name!r}, the last column of numbers."]


def read_series(table: Table, config: SeriesConfig) -> tuple[Series, list[str]]:
    """The series in a table, and what the user should know of how it was read."""
    column, dating, notes = roles_in(table, config)
    rows = np.flatnonzero(~np.isnan(column.numbers()))
    _refuse_few(column, len(rows))
    dates = dates_in(dating) if dating else any_dates(table, column)
    refuse_several(table, column, dates, dated=bool(dating), named=config.target is not None)
    advice = ""
    if dating and dates is not None:
        _refuse_undated(column, rows[np.isnat(dates[rows])])
        calendar = _calendar(dates[rows])
        if _evenly_spaced(dates[rows]) and (np.diff(rows) == 1).all():
            advice = " If each row is the period after the row before, give --no-dated."
        places = places_of(dates[rows], rows, calendar, column, column.numbers()[rows], advice)
    else:
        backwards = config.dated and counts_down(table, column)
        calendar, places = None, rows[-1] - rows if backwards else rows - rows[0]
        notes.append(f"With no dates, the {'last' if backwards else 'first'} row is the oldest.")

    known = np.unique(places)
    series = Series(column.name, np.empty(0), calendar)
    if (missing := known[-1] + 1 - len(known)) > MOST_MISSING * (known[-1] + 1):
        raise TooFewValuesError(
            f"{missing:,} of {known[-1] + 1:,} periods have no value, too many to fill in: "
            f"{_gaps(series, known)}. Add them, or keep only a stretch that has few gaps.{advice}"
        )
    if missing:
        notes.append(
            f"Gaps, filled in from earlier values and left out of every error: "
            f"{_gaps(series, known)}."
        )
    if len(known) < len(places):
        twice = series.labels(np.flatnonzero(np.bincount(places) > 1))
        notes.append(f"Dates repeated with the same value, counted once: {_some(twice)}.")
    _refuse_few(column, len(known))
    values = np.full(known[-1] + 1, np.nan)
    values[places] = column.numbers()[rows]
    return Series(column.name, values, calendar, column.gaps), notes


def places_of(
    dates: Array, rows: Ints, calendar: Calendar, column: Column, values: Floats, advice: str = ""
) -> Ints:
    """Where these rows belong in a series. Refuses stray dates, and two values for one date."""
    exact = calendar.places(dates)
    places = exact.round().astype(np.int64)
    if (stray := np.abs(exact - places) > LEEWAY).any():
        date = np.datetime_as_string(dates[stray.argmax()], "auto")
        raise UsageError(
            f"The dates do not come at regular steps: {date} on {column.where(rows[stray][0])} "
            f"falls between two. Correct it.{advice}"
        )
    order = np.argsort(places, kind="stable")
    order = order[~np.isnan(values[order])]
    clashes = np.flatnonzero((np.diff(places[order]) == 0) & (np.diff(values[order]) != 0))
    if len(clashes):
        repeated = _some(calendar.labels(np.unique(places[order[clashes]])))
        one, other = map(column.where, rows[order[clashes[0] : clashes[0] + 2]])
        raise UsageError(
            f"Dates are repeated with different values: {repeated} (first on {one} and {other}). "
            "A forecast is of one series, with one value for each date: keep one, or add them up."
        )
    return places


def _calendar(dates: Array) -> Calendar:
    distinct = np.unique(dates)
    if len(distinct) < 2:
        raise UsageError(
            "One date is repeated in every row, so the rows are not a series in time. "
            "Give each the date of its own period, or name such a column with --date."
        )
    return Calendar.of(distinct)


def _evenly_spaced(dates: Array) -> bool:
    """Whether the rows run forwards at about one step, but for regular breaks such as nights."""
    steps = np.diff(dates).astype(np.int64)
    stretches = np.diff(np.flatnonzero(steps > 2 * np.median(steps)), prepend=-1)
    regular = len(stretches) > 2 and np.mean(stretches == np.median(stretches)) > 0.8
    return bool(steps.min() > 0 and (regular or not len(stretches)))


def _refuse_undated(column: Column, rows: Ints) -> None:
    if len(rows):
        raise UsageError(
            f"The value on {column.where(rows[0])} has no date. Give it one, or remove the row."
        )


def _refuse_few(column: Column, count: int) -> None:
    if count < FEWEST_VALUES:
        raise TooFewValuesError(
            f"The series {column.name!r} is too short: it has {count} values, "
            f"and a forecast needs at least {FEWEST_VALUES}."
        )


def _gaps(series: Series, known: Ints) -> str:
    def spans() -> Iterator[str]:
        for before in np.flatnonzero(np.diff(known) > 1):
            first, last = series.labels(np.array([known[before] + 1, known[before + 1] - 1]))
            yield first if first == last else f"{first} to {last}"

    return ("" if series.calendar else "period ") + _some(list(spans()))


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
