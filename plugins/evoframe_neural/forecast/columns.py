"""Find the columns of a table that hold a series' dates and values."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array
from evoframe.learn import as_spelt, beside
from evoframe.tables import Column, ReadOptions, Table, as_words, read_table
from evoframe_neural.forecast.calendar import DAY, ONE_DAY, ONE_MONTH, ONE_SECOND, WEEK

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
PART_NAMES = {
    "quarter": "quarter|qtr",
    "month": "month( (no|num|number|name))?|mnth|mon|mo",
    "week": "(iso )?week( (no|num|number|of year))?|wk",
    "day of year": "day ?of ?year|doy",
    "day": "day( ?of ?month)?|dy",
    "hour": "hour( ?of ?day)?|hr|hh",
    "minute": "minute|min|mi",
    "second": "second|sec",
}
NUMERIC_PARTS = {
    "week": (1, 53, WEEK),
    "day of year": (1, 366, DAY),
    "day": (1, 31, DAY),
    "time": (0, 24, 3600),
    "hour": (0, 24, 3600),
    "minute": (0, 59, 60),
    "second": (0, 59, 1),
}
"""Each part's minimum and maximum value, and its length in seconds."""
AMBIGUOUS_PARTS = "minute", "second"
WITHIN_A_YEAR: list[tuple[str, ...]] = [
    ("month", "day"),
    ("day of year",),
    ("week",),
    ("month",),
    ("quarter",),
]


def read_columns(data: Any, options: ReadOptions) -> Table:
    """Read the table. A DataFrame's index becomes columns if it may identify several series."""
    index = getattr(data, "index", None)
    is_multi_index = getattr(index, "nlevels", 1) > 1
    if is_multi_index or (getattr(index, "name", None) and _holds_series_keys(index)):
        data = data.to_frame() if data.ndim == 1 else data
        data = data.reset_index(allow_duplicates=True)
    return read_table(data, options)


def date_columns(table: Table, name: str | int | None, target: Column | None) -> list[Column]:
    """The main date column, if any, and then those that refine it, such as month, day and hour."""
    others = [column for column in table.columns if column is not target]
    written = (column for column in others if column.kind == "date")
    numeric = (column for column in others if _numbers_are_dates(column))
    main = table.column(name) if name is not None else next(written, None) or next(numeric, None)
    if main is None:
        return []
    if main is target:
        raise UsageError(f"{main.name!r} cannot be both the target and the dates.")
    others.remove(main)
    parts = {_part_in(column): column for column in reversed(others)}
    repeats = len(main.levels.words) < (~main.missing).sum()
    found: tuple[str, ...]
    if main.is_numeric and np.nanmax(main.values) < 10_000:  # years
        found = next((way for way in WITHIN_A_YEAR if parts.keys() >= {*way}), ())
        if found == ("week",) and "month" in parts and _are_distinct([main, parts["month"]]):
            found = ("month",)
        names_a_day = bool({"day", "day of year"} & {*found})
    elif repeats:
        found, names_a_day = ("day",) * ("day" in parts and _all_month_starts(main)), True
    else:
        return [main]
    columns = [main, *map(parts.__getitem__, found), *(_time_of_day(parts) if names_a_day else ())]
    # A last column that is not needed to make the dates distinct is no date part, despite its name.
    while (
        len(columns) > 2
        and _part_in(columns[-1]) in AMBIGUOUS_PARTS
        and _are_distinct(columns[:-1])
    ):
        columns.pop()
    return columns


def dates_in(columns: list[Column]) -> Array:
    """A date for each row, or NaT."""
    dates = columns[0].dates()
    for column in columns[1:]:
        if (incomplete := column.missing & ~np.isnat(dates)).any():
            column.refuse(incomplete, "leaves the date incomplete", "Fill it in.")
        part = _part_in(column)
        if part in PARTS_OF_A_YEAR:
            months = dates.astype("datetime64[M]") + _months(column, part) * ONE_MONTH
            dates = months.astype("datetime64[s]")
            continue
        if part == "week":  # ISO week 1 is the week that contains 4 January
            fourth = (dates + 3 * ONE_DAY).astype("datetime64[D]")
            dates = np.busday_offset(fourth, 0, "backward", "Mon").astype("datetime64[s]")
        counts = np.nan_to_num(column.numbers() - NUMERIC_PARTS[part][0])
        moved = dates + (counts * NUMERIC_PARTS[part][2]).round().astype(np.int64) * ONE_SECOND
        if part == "day":
            overflows = moved.astype("datetime64[M]") > dates.astype("datetime64[M]")
            if overflows.any():
                column.refuse(overflows, "is not a day of its month", "Correct it.")
        dates = moved
    return dates


def dates_if_valid(table: Table, target: Column) -> Array | None:
    """The dates of a table that is not ordered by them. None if they are absent or invalid."""
    try:
        date_parts = date_columns(table, None, target)
        return dates_in(date_parts) if date_parts else None
    except UsageError:
        return None


def value_column(table: Table, date_parts: list[Column]) -> Column | None:
    """The default target: the last column of measurements, or else the last numeric column."""
    numeric = [c for c in reversed(table.columns) if c.is_numeric and c not in date_parts]
    return min(numeric, key=lambda c: c.kind != "number" or _is_series_id(c), default=None)


def add_kept_columns(
    answers: dict[str, Array], table: Table, keep: Any, keys: Sequence[str] = ()
) -> dict[str, Array]:
    """`answers`, then the columns named in `keys` and in `keep`, which may be a single one."""
    names = [keep] if isinstance(keep, str | int) else keep
    return beside(answers, as_spelt(map(table.column, [*keys, *names])))


def has_series_key_name(column: Column) -> bool:
    """Whether the column is named like an identifier of series, such as "city" or "store id"."""
    return bool(SERIES_NAME.fullmatch(as_words(column.name)))


def counts_down(table: Table, target: Column | None) -> bool:
    """Whether a column numbers the rows from the newest to the oldest."""
    counters = (c.values for c in table.columns if c.is_numeric and c is not target)
    return table.rows > 2 and any((np.diff(counter) == -1).all() for counter in counters)


def _holds_series_keys(index: Any) -> bool:
    return not (index.is_unique or hasattr(index, "to_period") or hasattr(index, "to_timestamp"))


def _is_series_id(column: Column) -> bool:
    return has_series_key_name(column) and 3 * len(column.levels.words) <= len(column.values)


def _part_in(column: Column) -> str:
    """The date part that a column holds, judged by its name and values, or "" if none."""
    if column.kind == "time":
        return "time"
    words = as_words(column.name)
    part = next((part for part, names in PART_NAMES.items() if re.fullmatch(names, words)), "")
    if part not in NUMERIC_PARTS:
        return part
    (least, most, _), known = NUMERIC_PARTS[part], column.values[~column.missing]
    is_whole = part == "hour" or (known == known.round()).all()
    fits = column.is_numeric and is_whole and least <= known.min() <= known.max() <= most
    return part if fits else ""


def _time_of_day(parts: dict[str, Column]) -> list[Column]:
    """A time column, or the hour and any minute and second. A lone `min` may be a minimum."""
    if "time" in parts:
        return [parts["time"]]
    return [*map(parts.__getitem__, takewhile(parts.__contains__, ("hour", "minute", "second")))]


def _are_distinct(columns: list[Column]) -> bool:
    codes = np.column_stack([column.levels.codes for column in columns])
    return len(np.unique(codes, axis=0)) == len(codes)


def _all_month_starts(column: Column) -> bool:
    dates = column.dates()[~column.missing]
    return bool((dates == dates.astype("datetime64[M]")).all())


def _numbers_are_dates(column: Column) -> bool:
    if not (column.is_numeric and DATE_NAME.fullmatch(column.name)):
        return False
    try:
        column.dates()
    except UsageError:
        return False
    return True


def _months(column: Column, part: str) -> Array:
    months = [PARTS_OF_A_YEAR[part].get(w.lower().lstrip("0")[:3], -1) for w in column.levels.words]
    offsets = column.levels.spread(months, 0)
    if (offsets < 0).any():
        column.refuse(offsets < 0, f"is not a {part}", "Write it as a number.")
    return offsets
