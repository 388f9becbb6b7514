"""Refuse a long table, which holds several series under or between one another."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NoReturn

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Ints, Mask
from evoframe.tables import Column, Table, as_words
from evoframe_neural.forecast.columns import MONTHS, names_a_series

FEWEST_ROWS = 3
"""In a series, on average."""
MOST_KEYS, MOST_COMBINED = 12, 3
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


def refuse_several(
    table: Table, target: Column, dates: Array | None, *, dated: bool, named: bool = True
) -> None:
    """Raise if a column tells several series apart.

    `dates` are the table's, even if the series is not `dated` by them. A target that was not
    `named` by the user may itself be that column.
    """
    rows = ~target.missing if dates is None else ~target.missing & ~np.isnat(dates)
    if rows.sum() < 2 * FEWEST_ROWS:
        return
    keys = {c: codes for c in table.columns if (codes := _key_codes(c, rows)) is not None}
    others = {column: codes for column, codes in keys.items() if column is not target}
    if dates is None:
        counters = (c for c in table.columns if c is not target and _tells_time(c))
        clocks = [counter.levels.codes[rows] for counter in counters]
        # Alone, any part of a time repeats, as the month does every year.
        clock = _joined(clocks) if clocks else None
    else:
        clock = _joined([dates[rows]])
    if clock is not None:
        guessed = not named and sum(column.kind == "number" for column in table.columns) > 1
        for columns, codes in _separating(keys if guessed else others, clock):
            if dates is not None or not _numbers_a_cycle(columns[0], codes):
                _refuse(columns, codes, sure=dates is not None)

    is_timed = clock is not None and clock.max() + 1 >= NEARLY_ALL * len(clock)
    for column, codes in sorted(others.items(), key=lambda key: not names_a_series(key[0])):
        if dated and dates is not None:
            several = names_a_series(column) and _in_turns(codes)
        elif is_timed:
            several = not _stacked(codes) and _laid_out_as_series(column, codes)
        else:
            several = _laid_out_as_series(column, codes)
        if several:
            _refuse([column], codes, sure=False)
    if dates is not None and clock is not None and not dated and _starts_again(clock):
        raise UsageError(
            "The table holds several series: its dates start again, though no column names them. "
            "Add such a column and name it in --by, or keep only the rows of one."
        )


def _key_codes(column: Column, rows: Mask) -> Ints | None:
    """Each row's group, if the column could name series."""
    if column.kind in ("date", "time", "empty"):
        return None
    if column.is_numeric and (np.nan_to_num(column.values, posinf=0, neginf=0) % 1).any():
        return None
    codes = _joined([column.levels.codes[rows]])
    count = len(set(column.levels.codes[rows].tolist()) - {-1})
    return codes if 2 <= count <= len(codes) / FEWEST_ROWS and not _tells_time(column) else None


def _tells_time(column: Column) -> bool:
    if _TIME_NAME.fullmatch(as_words(column.name)):
        return True
    return not (column.is_numeric and names_a_series(column)) and _all_match(_TIME_WORD, column)


def _separating(keys: dict[Column, Ints], clock: Ints) -> Iterator[tuple[list[Column], Ints]]:
    """The fewest columns within whose groups the times no longer repeat."""
    repeats, at_once = len(clock) - clock.max() - 1, np.bincount(clock).max()
    if repeats < FEWEST_ROWS:
        return
    likeliest = sorted(keys, key=lambda c: (not names_a_series(c), c.is_numeric, keys[c].max()))
    for size in range(1, MOST_COMBINED + 1):
        for columns in combinations(likeliest[:MOST_KEYS], size):
            codes = _joined([keys[column] for column in columns])
            # A column of many values would part the rows by chance.
            if codes.max() < 2 * at_once:
                left = len(clock) - _joined([clock, codes]).max() - 1
                if left <= (1 - NEARLY_ALL) * repeats:
                    yield list(columns), codes


def _laid_out_as_series(column: Column, codes: Ints) -> bool:
    if names_a_series(column):
        return True
    if _in_turns(codes):
        return not _numbers_a_cycle(column, codes)
    is_state = _STATE_NAME.fullmatch(as_words(column.name)) or _all_match(_STATE_WORD, column)
    if is_state or not _stacked(codes):
        return False
    # Numbers that change in steps may be a price. Those of series count up.
    return not column.is_numeric or bool((np.diff(np.unique(column.values)) == 1).all())


def _numbers_a_cycle(column: Column, codes: Ints) -> bool:
    """Whether these may be the days of the week, say, under a name that we do not know."""
    could_be = column.is_numeric and codes.max() + 1 in CALENDAR_CYCLES
    return bool(could_be and not names_a_series(column) and _in_turns(codes))


def _starts_again(clock: Ints) -> bool:
    """Whether the times run one way, and over much the same stretch more than once."""
    steps = np.diff(clock)
    one_way = max(np.mean(steps > 0), np.mean(steps < 0)) >= NEARLY_ALL
    return bool(one_way and clock.max() + 1 < 0.75 * len(clock))


def _stacked(codes: Ints) -> bool:
    """Whether each group's rows are all together."""
    return bool(np.count_nonzero(np.diff(codes)) == codes.max())


def _in_turns(codes: Ints) -> bool:
    """Whether the groups follow one another in a fixed order, a row each."""
    pairs = _joined([codes[:-1], codes[1:]])[np.diff(codes) != 0]
    commonest = np.sort(np.bincount(pairs))[-(codes.max() + 1) :]
    return bool(commonest.sum() >= NEARLY_ALL * (len(codes) - 1))


def _joined(columns: list[Array]) -> Ints:
    """A number from 0 for each distinct row of these columns."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        distinct, inverse = np.unique(column, return_inverse=True)
        codes = np.unique(codes * len(distinct) + inverse, return_inverse=True)[1]
    return codes


def _all_match(pattern: re.Pattern[str], column: Column) -> bool:
    words = column.levels.words
    return bool(words) and all(pattern.fullmatch(word.lower()) for word in words)


def _refuse(columns: list[Column], codes: Ints, sure: bool) -> NoReturn:
    names, one = " and ".join(repr(column.name) for column in columns), len(columns) == 1
    doubt = "" if sure else " If all the rows are one series, in order, remove that column."
    raise UsageError(
        f"The table {'holds' if sure else 'seems to hold'} several series: {codes.max() + 1:,}, "
        f"told apart by the column{'s' * (not one)} {names}. To forecast each, name "
        f"{'it' if one else 'them'} in --by.{doubt}"
    )
