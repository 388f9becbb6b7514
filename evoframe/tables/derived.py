"""Derived features: missing-value indicators, and cyclical encodings of dates and times."""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.tables.column import Column

MISSING, WEEKEND = "missing", "weekend"
DAYS_IN = {"year": 365.2425, "week": 7, "day": 1}
WAVES = {"sine": np.sin, "cosine": np.cos}
MIN_CELLS = 5
"""A missing-value indicator needs this many missing cells, and this many filled ones."""
MIN_CYCLES, MIN_PHASES = 2, 3


def derived_parts(column: Column, rows: Ints) -> list[str]:
    """The names of the derived features that these training rows have enough data for."""
    parts, missing_count = [], int(column.missing[rows].sum())
    if column.kind in ("date", "time") and missing_count < len(rows):
        days = np.unique(days_of(column)[rows[~column.missing[rows]]])
        step = np.median(np.diff(days)) if len(days) > 1 else np.inf
        for cycle, length in DAYS_IN.items():
            repeats = np.ptp(days) >= MIN_CYCLES * length - step
            is_seen = repeats if column.kind == "date" else cycle == "day"
            if is_seen and _is_fine_enough(days, length):
                parts += [f"{cycle} {wave}" for wave in WAVES] + [WEEKEND] * (cycle == "week")
    return parts + [MISSING] * (min(missing_count, len(rows) - missing_count) >= MIN_CELLS)


def derived_values(column: Column, part: str, is_date: bool) -> Floats:
    if part == MISSING:
        return column.missing.astype(np.float64)
    days = days_of(column) if is_date else column.numbers() / 24
    if part == WEEKEND:  # day 0 was a Thursday
        return np.where(np.isnan(days), np.nan, (days - 2) % 7 < 2)
    cycle, wave = part.split()
    values: Floats = WAVES[wave](2 * np.pi * days / DAYS_IN[cycle])
    return values


def days_of(column: Column) -> Floats:
    """Dates as days since 1970, and times as days since midnight."""
    if column.kind == "time":
        return column.numbers() / 24
    days: Floats = (column.dates() - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return days


def _is_fine_enough(days: Floats, length: float) -> bool:
    """Whether the dates sample enough phases of a cycle of this length in days.

    Monthly dates fall on various weekdays, but say nothing about a weekly cycle.
    """
    if length == DAYS_IN["week"]:
        dates = days.astype("datetime64[D]")
        in_month = dates - dates.astype("datetime64[M]")
        is_last = (dates + np.timedelta64(1, "D")).astype("datetime64[M]") > dates
        if len(np.unique(in_month)) == 1 or is_last.all():
            return False
    twelfths = np.round(12 * (days % length) / length) % 12
    return len(np.unique(twelfths)) >= MIN_PHASES
