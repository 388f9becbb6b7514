"""Detect a long table that holds several series, stacked or interleaved, when `by` is not given."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NoReturn

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Ints, Mask
from evoframe.tables import Column, Table, as_words
from evoframe_neural.forecast.columns import MONTHS, has_series_key_name

MIN_ROWS = 3
"""The rows that the series must have on average."""
MAX_KEYS, MAX_COMBINED = 12, 3
NEARLY_ALL = 0.9
CALENDAR_CYCLES = 7, 12, 24, 48, 52
_TIME_NAME = re.compile(
    r"(.* )?(t|step|time|timestamp|date|period|fy|yr|year|season|quarter|qtr|month|mnth|week|wk|"
    r"day|weekday|dayofweek|dow|wday|hour|hr|minute|shift)( (no|number|num|name|id|index|of .*))?"
)
_TIME_WORD = re.compile(
    rf"({'|'.join(MONTHS)}|sept|january|february|march|april|june|july|august|september|october|"
    r"november|december)\.?|(mon|tues?|wed(nes)?|thur?s?|fri|sat(ur)?|sun)(day)?|q[1-4]|h[12]|"
    r"spring|summer|autumn|fall|winter|[ap]m|morning|noon|afternoon|evening|night|day|"
    r"(fy ?)?(19|20)\d\d([-/]\d+)?"
)
_STATE_NAME = re.compile(r"(.* )?(status|phase|stage|regime|era)")
_STATE_WORD = re.compile(
    r"[01yn]|yes|no|true|false|on|off|before|during|after|pre|post|train(ing)?|valid(ation)?|test|"
    r"final|provisional|preliminary|revised|actual|estimated?|old|new|open|closed|"
    r"(in)?active|normal|promo(tion)?|regular|baseline|(pre|post)[- _]\w+"
)


def check_single_series(
    table: Table, target: Column, dates: Array | None, *, dated: bool, named: bool = True
) -> None:
    """Raise UsageError if some column seems to identify several series.

    `dates` are the table's dates, given even if `dated` is false. If the user has not `named` the
    target, the guessed target may itself be that column.
    """
    rows = ~target.missing if dates is None else ~target.missing & ~np.isnat(dates)
    if rows.sum() < 2 * MIN_ROWS:
        return
    keys = {c: codes for c in table.columns if (codes := _key_codes(c, rows)) is not None}
    others = {column: codes for column, codes in keys.items() if column is not target}
    if dates is None:
        counters = (c for c in table.columns if c is not target and _is_time_column(c))
        parts = [counter.levels.codes[rows] for counter in counters]
        # Combine the parts, because each repeats on its own, as the month does every year.
        time_codes = _group_codes(parts) if parts else None
    else:
        time_codes = _group_codes([dates[rows]])
    if time_codes is not None:
        guessed = not named and sum(column.kind == "number" for column in table.columns) > 1
        for columns, codes in _key_combinations(keys if guessed else others, time_codes):
            if dates is not None or not _is_calendar_cycle(columns[0], codes):
                _raise_several(columns, codes, sure=dates is not None)

    is_timed = time_codes is not None and time_codes.max() + 1 >= NEARLY_ALL * len(time_codes)
    for column, codes in sorted(others.items(), key=lambda key: not has_series_key_name(key[0])):
        if dated and dates is not None:
            several = has_series_key_name(column) and _interleaved(codes)
        elif is_timed:
            several = not _stacked(codes) and _laid_out_as_series(column, codes)
        else:
            several = _laid_out_as_series(column, codes)
        if several:
            _raise_several([column], codes, sure=False)
    if dates is not None and time_codes is not None and not dated and _starts_again(time_codes):
        raise UsageError(
            "The table holds several series: its dates start again, though no column names them. "
            "Add such a column and name it in --by, or keep only the rows of one."
        )


def _key_codes(column: Column, rows: Mask) -> Ints | None:
    """Each row's group number, or None if the column cannot be a key of series."""
    if column.kind in ("date", "time", "empty"):
        return None
    if column.is_numeric and (np.nan_to_num(column.values, posinf=0, neginf=0) % 1).any():
        return None
    codes = _group_codes([column.levels.codes[rows]])
    count = len(set(column.levels.codes[rows].tolist()) - {-1})
    return codes if 2 <= count <= len(codes) / MIN_ROWS and not _is_time_column(column) else None


def _is_time_column(column: Column) -> bool:
    if _TIME_NAME.fullmatch(as_words(column.name)):
        return True
    is_series_id = column.is_numeric and has_series_key_name(column)
    return not is_series_id and _all_match(_TIME_WORD, column)


def _key_combinations(
    keys: dict[Column, Ints], time_codes: Ints
) -> Iterator[tuple[list[Column], Ints]]:
    """Yield the sets of columns within whose groups the times no longer repeat, smallest first."""
    repeats, at_once = len(time_codes) - time_codes.max() - 1, np.bincount(time_codes).max()
    if repeats < MIN_ROWS:
        return
    likeliest = sorted(
        keys, key=lambda c: (not has_series_key_name(c), c.is_numeric, keys[c].max())
    )
    for size in range(1, MAX_COMBINED + 1):
        for columns in combinations(likeliest[:MAX_KEYS], size):
            codes = _group_codes([keys[column] for column in columns])
            # A column with many distinct values would separate the rows by accident.
            if codes.max() < 2 * at_once:
                remaining = len(time_codes) - _group_codes([time_codes, codes]).max() - 1
                if remaining <= (1 - NEARLY_ALL) * repeats:
                    yield list(columns), codes


def _laid_out_as_series(column: Column, codes: Ints) -> bool:
    if has_series_key_name(column):
        return True
    if _interleaved(codes):
        return not _is_calendar_cycle(column, codes)
    is_state = _STATE_NAME.fullmatch(as_words(column.name)) or _all_match(_STATE_WORD, column)
    if is_state or not _stacked(codes):
        return False
    # A number that changes in steps may be a price. Series numbers are consecutive.
    return not column.is_numeric or bool((np.diff(np.unique(column.values)) == 1).all())


def _is_calendar_cycle(column: Column, codes: Ints) -> bool:
    """Whether the column may number weekdays, months or the like, under an unknown name."""
    could_be = column.is_numeric and codes.max() + 1 in CALENDAR_CYCLES
    return bool(could_be and not has_series_key_name(column) and _interleaved(codes))


def _starts_again(time_codes: Ints) -> bool:
    """Whether the times run in one direction, but cover much the same range more than once."""
    steps = np.diff(time_codes)
    one_way = max(np.mean(steps > 0), np.mean(steps < 0)) >= NEARLY_ALL
    return bool(one_way and time_codes.max() + 1 < 0.75 * len(time_codes))


def _stacked(codes: Ints) -> bool:
    """Whether each group's rows are all together."""
    return bool(np.count_nonzero(np.diff(codes)) == codes.max())


def _interleaved(codes: Ints) -> bool:
    """Whether the groups alternate in a fixed order, one row each."""
    pairs = _group_codes([codes[:-1], codes[1:]])[np.diff(codes) != 0]
    commonest = np.sort(np.bincount(pairs))[-(codes.max() + 1) :]
    return bool(commonest.sum() >= NEARLY_ALL * (len(codes) - 1))


def _group_codes(columns: list[Array]) -> Ints:
    """A number from 0 for each distinct row of these columns."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        distinct, inverse = np.unique(column, return_inverse=True)
        codes = np.unique(codes * len(distinct) + inverse, return_inverse=True)[1]
    return codes


def _all_match(pattern: re.Pattern[str], column: Column) -> bool:
    words = column.levels.words
    return bool(words) and all(pattern.fullmatch(word.lower()) for word in words)


def _raise_several(columns: list[Column], codes: Ints, sure: bool) -> NoReturn:
    names, one = " and ".join(repr(column.name) for column in columns), len(columns) == 1
    advice = "" if sure else " If all the rows are one series, in order, remove that column."
    raise UsageError(
        f"The table {'holds' if sure else 'seems to hold'} several series: {codes.max() + 1:,}, "
        f"told apart by the column{'s' * (not one)} {names}. To forecast each, name "
        f"{'it' if one else 'them'} in --by.{advice}"
    )
