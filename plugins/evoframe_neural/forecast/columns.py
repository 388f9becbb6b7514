"""Which columns of a table hold a series' dates and values."""

import re
from typing import Any

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array
from evoframe.tables import Column, ReadOptions, Table, as_words, read_table
from evoframe_neural.forecast.calendar import ONE_MONTH, ONE_SECOND

DATE_NAME = re.compile(r"(.*[ _])?(year|yr|month|period|day|week|time|yyyymm(dd)?)", re.I)
SERIES_NAME = re.compile(
    r"(.* )?(id|key|code|name|series|group|entity|city|town|country|state|region|county|site|"
    r"location|station|store|shop|branch|dept|department|product|item|sku|category|brand|sensor|"
    r"device|meter|machine|host|server|ticker|symbol|company|firm|customer|client|account|"
    r"subject|patient|variable|indicator)( (no|nr|nbr|num|number))?"
)
MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
PARTS_OF_A_YEAR = {
    "month": {str(n + 1): n for n in range(12)} | {name: n for n, name in enumerate(MONTHS)},
    "quarter": {f"{q}{n + 1}": 3 * n for n in range(4) for q in ("", "q")},
}


def read_columns(data: Any, options: ReadOptions) -> Table:
    """The table. A frame's index is part of it where it may say which series a row belongs to."""
    index = getattr(data, "index", None)
    if getattr(index, "nlevels", 1) > 1 or (getattr(index, "name", None) and _labels(index)):
        data = data.to_frame() if data.ndim == 1 else data
        data = data.reset_index(allow_duplicates=True)
    return read_table(data, options)


def date_columns(table: Table, name: str | int | None, target: Column | None) -> list[Column]:
    """The column of dates, if any, and then those that refine it: a month, a day, an hour."""
    others = [column for column in table.columns if column is not target]
    written = (column for column in others if column.kind == "date")
    numeric = (column for column in others if _numbers_are_dates(column))
    main = table.column(name) if name is not None else next(written, None) or next(numeric, None)
    if main is None:
        return []
    if main is target:
        raise UsageError(f"{main.name!r} cannot be both the target and the dates.")
    others.remove(main)
    named = {column.name.lower(): column for column in others}
    clocks = [column for column in others if column.kind == "time" or _holds_hours(column)]
    if main.is_numeric and np.nanmax(main.values) < 10_000:  # years
        parts = ("month", "day") if "month" in named else ("quarter",)
        found = [named[part] for part in parts if part in named]
        return [main, *found, *(clocks[:1] if len(found) == 2 else ())]
    repeats = len(main.levels.words) < (~main.missing).sum()
    return [main, *clocks[:1]] if repeats else [main]


def dates_in(columns: list[Column]) -> Array:
    """A date for each row, or NaT."""
    dates = columns[0].dates()
    for column in columns[1:]:
        if (lacking := column.missing & ~np.isnat(dates)).any():
            column.refuse(lacking, "leaves the date incomplete", "Fill it in.")
        if column.name.lower() in PARTS_OF_A_YEAR:
            months = dates.astype("datetime64[M]") + _months(column) * ONE_MONTH
            dates = months.astype("datetime64[s]")
        else:
            seconds = _day(column) if column.name.lower() == "day" else 3600 * column.numbers()
            dates = dates + np.nan_to_num(seconds).round().astype(np.int64) * ONE_SECOND
    return dates


def any_dates(table: Table, target: Column) -> Array | None:
    """The dates of a table that is not read by them, and so is not refused for their faults."""
    try:
        dating = date_columns(table, None, target)
        return dates_in(dating) if dating else None
    except UsageError:
        return None


def value_column(table: Table, dating: list[Column]) -> Column | None:
    """The last column of measurements, or failing that of any numbers."""
    numeric = [c for c in reversed(table.columns) if c.is_numeric and c not in dating]
    return min(numeric, key=lambda c: c.kind != "number" or _numbers_series(c), default=None)


def names_a_series(column: Column) -> bool:
    return bool(SERIES_NAME.fullmatch(as_words(column.name)))


def counts_down(table: Table, target: Column | None) -> bool:
    """Whether a column numbers the rows from the newest to the oldest."""
    counters = (c.values for c in table.columns if c.is_numeric and c is not target)
    return table.rows > 2 and any((np.diff(counter) == -1).all() for counter in counters)


def _labels(index: Any) -> bool:
    return not (index.is_unique or hasattr(index, "to_period") or hasattr(index, "to_timestamp"))


def _numbers_series(column: Column) -> bool:
    return names_a_series(column) and 3 * len(column.levels.words) <= len(column.values)


def _holds_hours(column: Column) -> bool:
    if not (column.is_numeric and column.name.lower() in ("hour", "hr")):
        return False
    return bool(np.nanmin(column.values) >= 0 and np.nanmax(column.values) <= 24)


def _numbers_are_dates(column: Column) -> bool:
    if not (column.is_numeric and DATE_NAME.fullmatch(column.name)):
        return False
    try:
        column.dates()
    except UsageError:
        return False
    return True


def _day(column: Column) -> Array:
    return 86_400 * (column.numbers() - 1)


def _months(column: Column) -> Array:
    part = column.name.lower()
    months = [PARTS_OF_A_YEAR[part].get(w.lower().lstrip("0")[:3], -1) for w in column.levels.words]
    offsets = column.levels.spread(months, 0)
    if (offsets < 0).any():
        column.refuse(offsets < 0, f"is not a {part}", "Write it as a number.")
    return offsets
