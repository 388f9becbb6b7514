"""Parsing dates and times of day in the usual written formats."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from evoframe.arrays import Array

ORDERS = ("dmy", "mdy", "ymd")
LAST_SHORT_YEAR = 2040
MIN_STEPS = 5
SERIAL_DAYS = (10_000, 80_000)
_SERIAL_ZERO = datetime(1899, 12, 30)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_PARTS = {
    "Y": r"(?P<year>[12]\d{3})",
    "y": r"(?P<year>[12]\d{3}|\d\d)",
    "m": r"(?P<month>\d\d?)",
    "d": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "b": rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|t?ember|ober)?",
    "q": r"q(?P<quarter>[1-4])",
    "?": r"(?P<either>\d\d?)[-/](?P<other>\d\d?)[-/]",
    "~": r"[-/ ]?",
    "-": r"[-/]",
    "_": r"[-/., ]{1,2}",
    ".": r"\.",
    "M": "m",
}
_CLOCK = (
    r"(?P<hour>\d\d?)(?::|\.(?=\d\d\.\d\d$))(?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
)
_ZONE = r" ?(?:z|utc|(?P<zone>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?"
_LAYOUTS = ("Y-m-d", "Y.m.d", "Y-m", "YMm", "m-Y", "?y", "d.m.y")
_WORDY_LAYOUTS = ("d_b_y", "b_d_y", "b_y", "Y_b", "Y_b_d", "Y~q", "q~Y")
_PATTERNS = [
    re.compile("".join(map(_PARTS.__getitem__, layout)) + f"(?:(?:t|,? ){_CLOCK}{_ZONE})?", re.I)
    for layout in _LAYOUTS + _WORDY_LAYOUTS
]
_WEEK = re.compile(r"(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d")  # as pandas saves a weekly period
_TIME = re.compile(_CLOCK, re.I)

Fields = dict[str, str]


def looks_like_date(cell: str) -> bool:
    fields = _fields(cell)
    return bool(fields) and any(_datetime(_in_order(fields, order), 2000) for order in ORDERS)


def hours(cell: str) -> float:
    """A time of day in hours since midnight, or NaN."""
    found = _TIME.fullmatch(cell)
    return _clock(found.groupdict("")) / timedelta(hours=1) if found else np.nan


def readings(cells: Sequence[str], order: str | None) -> list[Array]:
    """Every equally plausible parsing of the cells as dates, with NaT for an invalid cell.

    Only dates like 01/02/03 can be parsed in several ways. `order` selects one.
    """
    parsed = [_fields(cell) for cell in cells]
    if order or not any("either" in fields for fields in parsed):
        return [_parse(parsed, order or "dmy")]
    *found, year_first = (_parse(parsed, order) for order in ORDERS)
    invalid = min(np.isnat(dates).sum() for dates in found)
    found = [dates for dates in found if np.isnat(dates).sum() == invalid]
    # Year-first is rare, so it counts only if the other orders spread the dates more widely.
    known = found[0][~np.isnat(found[0])]
    if not np.isnat(year_first).any() and (
        invalid > len(known) or np.ptp(year_first) < np.ptp(known)
    ):
        found = [year_first] if invalid else [*found, year_first]
    return [dates for dates in found if _is_regular(dates)] or found


def _is_regular(dates: Array) -> bool:
    """Whether the dates are evenly spaced, apart from a few breaks such as weekends."""
    steps = np.diff(np.unique(dates[~np.isnat(dates)].astype("datetime64[D]"))).astype(float)
    if len(steps) < MIN_STEPS:
        return False
    usual = np.median(steps)
    return bool(np.mean(abs(steps - usual) <= usual / 8) >= 0.75 and steps.max() <= 7 * usual)


def _parse(parsed: list[Fields], order: str) -> Array:
    parsed = [_in_order(fields, order) for fields in parsed]
    last_year = _last_year({int(f["year"]) for f in parsed if len(f.get("year", "")) == 2})
    datetimes = [_datetime(fields, last_year) if fields else None for fields in parsed]
    dates: Array = np.array(datetimes, dtype="datetime64[s]")
    offsets = np.array([_offset(fields) for fields in parsed], dtype="timedelta64[m]")
    # Times stay local, unless daylight saving would make them skip or repeat an hour.
    if len(set(offsets)) > 1 and any(map(_clock, parsed)):
        dates -= offsets
    return dates


def date_of_number(number: float) -> datetime | None:
    """The date meant by 1949, 194901, 19490131 or a spreadsheet's serial day number."""
    if SERIAL_DAYS[0] <= number <= SERIAL_DAYS[1]:
        return _SERIAL_ZERO + timedelta(seconds=round(number * 86_400))
    found = re.fullmatch(r"([12]\d{3})(\d\d)?(\d\d)?\.0", str(number))
    try:
        return datetime(int(found[1]), int(found[2] or 1), int(found[3] or 1)) if found else None
    except ValueError:
        return None


def _fields(cell: str) -> Fields:
    if week := _WEEK.fullmatch(cell):
        cell = week[1]
    matches = (pattern.fullmatch(cell) for pattern in _PATTERNS)
    return next((found.groupdict("") for found in matches if found), {})


def _in_order(fields: Fields, order: str) -> Fields:
    if "either" not in fields:
        return fields
    parts = dict(zip(order, (fields["either"], fields["other"], fields["year"]), strict=True))
    return fields | {"day": parts["d"], "month": parts["m"], "year": parts["y"].zfill(2)}


def _datetime(fields: Fields, last_year: int) -> datetime | None:
    year, month, day = int(fields["year"]), fields.get("month", "1"), fields.get("day", "1")
    if year < 100:
        year = last_year - (last_year - year) % 100
    if "quarter" in fields:
        month = str(3 * int(fields["quarter"]) - 2)
    try:
        number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
        return datetime(year, number, int(day)) + _clock(fields)
    except ValueError:
        return None


def _clock(fields: Fields) -> timedelta:
    if not fields.get("hour"):
        return timedelta()
    hour = int(fields["hour"])
    if half := fields["half"].lower():
        hour = hour % 12 + 12 * (half == "pm")
    return timedelta(
        hours=hour, minutes=int(fields["minute"]), seconds=float(fields["second"] or 0)
    )


def _offset(fields: Fields) -> int:
    zone = fields.get("zone")
    return 60 * int(zone) + int(zone[0] + (fields["zone_minutes"] or "0")) if zone else 0


def _last_year(short_years: set[int]) -> int:
    """The last year of the century in which two-digit years are placed.

    The century ends at their widest gap, so that 68 and 69 stay consecutive.
    """
    years = sorted(short_years) or [0]
    last = years[int(np.diff(years, append=years[0] + 100).argmax())]
    return LAST_SHORT_YEAR - (LAST_SHORT_YEAR - last) % 100
