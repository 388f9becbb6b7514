"""Which columns of a table hold a series' dates and values."""

import re

import numpy as np

from evoframe.arrays import Array
from evoframe.errors import UsageError
from evoframe.tables import Column, Table

DATE_NAME = re.compile(r"(.*[ _])?(year|yr|month|period|day|week|time|yyyymm(dd)?)", re.I)
MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
PARTS_OF_A_YEAR = {
    "month": {str(n + 1): n for n in range(12)} | {name: n for n, name in enumerate(MONTHS)},
    "quarter": {f"{q}{n + 1}": 3 * n for n in range(4) for q in ("", "q")},
}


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
    if main.is_numeric and np.nanmax(main.values) < 10_000:  # years
        parts = ("month", "day") if "month" in named else ("quarter",)
        return [main, *(named[part] for part in parts if part in named)]
    clocks = [column for column in others if column.kind == "time"]
    repeats = len(main.levels.words) < (~main.missing).sum()
    return [main, *clocks[:1]] if repeats else [main]


def dates_in(columns: list[Column]) -> Array:
    """A date for each row, or NaT."""
    dates = columns[0].dates()
    for column in columns[1:]:
        if (lacking := column.missing & ~np.isnat(dates)).any():
            column.refuse(lacking, "leaves the date incomplete", "Fill it in.")
        if column.name.lower() in PARTS_OF_A_YEAR:
            dates = (dates.astype("datetime64[M]") + _months(column)).astype("datetime64[s]")
        else:
            seconds = 3600 * column.numbers() if column.kind == "time" else _day(column)
            dates = dates + np.nan_to_num(seconds).round().astype(np.int64)
    return dates


def value_column(table: Table, dating: list[Column]) -> Column | None:
    """The last column of measurements, or failing that of any numbers."""
    numeric = [c for c in reversed(table.columns) if c.is_numeric and c not in dating]
    return min(numeric, key=lambda column: column.kind != "number", default=None)


def counts_down(table: Table, target: Column | None) -> bool:
    """Whether a column numbers the rows from the newest to the oldest."""
    counters = (c.values for c in table.columns if c.is_numeric and c is not target)
    return table.rows > 2 and any((np.diff(counter) == -1).all() for counter in counters)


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
