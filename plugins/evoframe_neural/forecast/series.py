"""Read a table's rows as a series: oldest first, with a position for every period."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Floats, Ints
from evoframe.tables import Column, Gaps, Table
from evoframe_neural.forecast.calendar import Calendar
from evoframe_neural.forecast.columns import (
    counts_down,
    date_columns,
    dates_if_valid,
    dates_in,
    value_column,
)
from evoframe_neural.forecast.config import SeriesConfig
from evoframe_neural.forecast.several import check_single_series

MIN_VALUES = 7
MAX_MISSING = 1 / 3
MAX_NAMED = 6
UNIT_FACTOR, OUTLIER_FACTOR = 100, 1000
"""New data is an error if most values are 100 times off the series' scale, or one is 1000."""
DATE_TOLERANCE = 0.3
"""The fraction of a step that a date may be off, as when a holiday moves a weekly reading."""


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

    def labels(self, positions: Ints) -> list[str]:
        """The labels of these positions: their dates, or else period numbers from 1."""
        return self.calendar.labels(positions) if self.calendar else [str(n + 1) for n in positions]

    def check_new_values(self, column: Column) -> Column:
        """Apply the saved missing-value codes to new values. Raises if they are out of scale."""
        column = replace(column.with_gaps(self.gaps), is_new=True)
        new, low, high = column.numbers(), np.nanmin(self.values), np.nanmax(self.values)
        column.refuse_codes((float(low), float(high)))
        size, seen = max(abs(low), abs(high)), f"the series learnt, from {low:.4g} to {high:.4g}"
        too_large, too_small = np.abs(new) > UNIT_FACTOR * size, new * (low - UNIT_FACTOR * new) > 0
        for suspect in too_large, too_small & (low > 0):
            if size and suspect.sum() > max((~column.missing).sum() / 2, 2):
                column.refuse(suspect, f"is out of scale with {seen}", "Write it in the same unit.")
        if size and (outliers := np.abs(new) > OUTLIER_FACTOR * size).any():
            column.refuse(outliers, f"lies far outside {seen}", "Correct or empty the cell.")
        return column


def find_columns(table: Table, config: SeriesConfig) -> tuple[Column, list[Column], list[str]]:
    """The value column, the date columns, and a note if the value column was guessed."""
    column = None if config.target is None else table.column(config.target)
    date_parts = date_columns(table, config.date, column) if config.dated else []
    if column is not None:
        return column, date_parts, []
    if (column := value_column(table, date_parts)) is None:
        raise UsageError("No column of numbers to forecast was found. Name one with --target.")
    return column, date_parts, [f"The target is {column.name!r}, the last column of numbers."]


def read_series(table: Table, config: SeriesConfig) -> tuple[Series, list[str]]:
    """The series in a table, and notes for the user on how it was read."""
    column, date_parts, notes = find_columns(table, config)
    rows = np.flatnonzero(~np.isnan(column.numbers()))
    _check_length(column, len(rows))
    dates = dates_in(date_parts) if date_parts else dates_if_valid(table, column)
    check_single_series(
        table, column, dates, dated=bool(date_parts), named=config.target is not None
    )
    advice = ""
    if date_parts and dates is not None:
        _check_all_dated(column, rows[np.isnat(dates[rows])])
        calendar = _calendar(dates[rows])
        if _evenly_spaced(dates[rows]) and (np.diff(rows) == 1).all():
            advice = " If each row is the period after the row before, give --no-dated."
        positions = positions_of(
            dates[rows], rows, calendar, column, column.numbers()[rows], advice
        )
    else:
        backwards = config.dated and counts_down(table, column)
        calendar, positions = None, rows[-1] - rows if backwards else rows - rows[0]
        notes.append(f"With no dates, the {'last' if backwards else 'first'} row is the oldest.")

    known = np.unique(positions)
    series = Series(column.name, np.empty(0), calendar)
    if (missing := known[-1] + 1 - len(known)) > MAX_MISSING * (known[-1] + 1):
        raise TooFewValuesError(
            f"{missing:,} of {known[-1] + 1:,} periods have no value, too many to fill in: "
            f"{_describe_gaps(series, known)}. "
            f"Add them, or keep only a stretch that has few gaps.{advice}"
        )
    if missing:
        notes.append(
            f"Gaps, filled in from earlier values and left out of every error: "
            f"{_describe_gaps(series, known)}."
        )
    if len(known) < len(positions):
        twice = series.labels(np.flatnonzero(np.bincount(positions) > 1))
        notes.append(f"Dates repeated with the same value, counted once: {short_list(twice)}.")
    _check_length(column, len(known))
    values = np.full(known[-1] + 1, np.nan)
    values[positions] = column.numbers()[rows]
    return Series(column.name, values, calendar, column.gaps), notes


def positions_of(
    dates: Array, rows: Ints, calendar: Calendar, column: Column, values: Floats, advice: str = ""
) -> Ints:
    """The rows' positions. Raises for a date between steps, or two values for one date."""
    exact = calendar.positions(dates)
    positions = exact.round().astype(np.int64)
    if (off_step := np.abs(exact - positions) > DATE_TOLERANCE).any():
        date = np.datetime_as_string(dates[off_step.argmax()], "auto")
        raise UsageError(
            f"The dates do not come at regular steps: {date} on {column.where(rows[off_step][0])} "
            f"falls between two. Correct it.{advice}"
        )
    order = np.argsort(positions, kind="stable")
    order = order[~np.isnan(values[order])]
    clashes = np.flatnonzero((np.diff(positions[order]) == 0) & (np.diff(values[order]) != 0))
    if len(clashes):
        repeated = short_list(calendar.labels(np.unique(positions[order[clashes]])))
        one, other = map(column.where, rows[order[clashes[0] : clashes[0] + 2]])
        raise UsageError(
            f"Dates are repeated with different values: {repeated} (first on {one} and {other}). "
            "A forecast is of one series, with one value for each date: keep one, or add them up."
        )
    return positions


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


def _check_all_dated(column: Column, rows: Ints) -> None:
    if len(rows):
        raise UsageError(
            f"The value on {column.where(rows[0])} has no date. Give it one, or remove the row."
        )


def _check_length(column: Column, count: int) -> None:
    if count < MIN_VALUES:
        raise TooFewValuesError(
            f"The series {column.name!r} is too short: it has {count} values, "
            f"and a forecast needs at least {MIN_VALUES}."
        )


def _describe_gaps(series: Series, known: Ints) -> str:
    def spans() -> Iterator[str]:
        for before in np.flatnonzero(np.diff(known) > 1):
            first, last = series.labels(np.array([known[before] + 1, known[before + 1] - 1]))
            yield first if first == last else f"{first} to {last}"

    return ("" if series.calendar else "period ") + short_list(list(spans()))


def short_list(names: list[str], limit: int = MAX_NAMED) -> str:
    """The first names, and how many more there are."""
    more = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {more:,} more" if more > 0 else "")
