"""Finding the header and the data rows among titles, rows of units and footers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from math import isnan
from statistics import median_high

import numpy as np

from evoframe.tables import cells, dates

Row = list[str]

MAX_PREAMBLE = 60
MANY_ROWS = 50
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|sum|summe|gesamt)\b.{0,20}|合计|合計", re.I)
_YEAR = re.compile(r"19[5-9]\d|20[0-4]\d")
_AVERAGE = re.compile(r"average|mean", re.I)
_BAD_VALUE = re.compile(r"#[A-Z/0]+[!?]|-?inf|none|null|unknown|n\.a\.?|-|\.", re.I)


def is_value(cell: str) -> bool:
    """Whether the cell is a number, a date or a time, as opposed to a word."""
    return cells.looks_numeric(cell) or dates.looks_like_date(cell) or not isnan(dates.hours(cell))


def filled(row: Row) -> int:
    return sum(map(bool, row))


class Layout:
    """Classifies rows by comparing them with a sample from the top of the file.

    When the rows are to be predicted, `like` holds the training table's column names. There may
    then be very few rows, and each needs a prediction, so it takes more evidence to drop one as a
    comment.
    """

    def __init__(self, rows: Sequence[Row], like: Sequence[str]) -> None:
        self.rows, self.like = rows, like
        body = [row for row in rows if any(row)]
        body = body[min(len(body) // 2, MAX_PREAMBLE) :]
        self.width = median_high(map(filled, body))
        self.fields = median_high(map(len, body))
        self.value_columns = {
            index for index, column in enumerate(_columns(body[:15])) if _mostly_values(column)
        }
        """The columns that hold numbers or dates."""

    def top(self, header: bool | None, search: bool) -> tuple[int | None, int]:
        """The index of the header, if there is one, and that of the first row of data."""
        first = next(index for index, row in enumerate(self.rows) if any(row))
        start = self._best_header(first) if search and header is not False else first
        if header is None:
            header = self._is_header(start)
        if header:
            return start, start + 1 + self._is_units(start + 1)
        while search and first < len(self.rows) - 1 and self._is_title(self.rows[first]):
            first += 1
        return None, first

    def footer(self, last_rows: Sequence[Row]) -> int:
        """How many of the file's last rows are blank, comments or totals."""
        count = 0
        for index in reversed(range(len(last_rows))):
            row = last_rows[index]
            after_blank = index > 0 and not any(last_rows[index - 1])
            if not (
                self._is_comment(row)
                or self._is_total(row)
                or (after_blank and self._is_text_only(row))
            ):
                break
            count += 1
        return count

    def _best_header(self, first: int) -> int:
        """The row above the data with the most names. Ties go to one after a blank line."""
        best, most, values = first, 0.0, 0
        for index, row in enumerate(self.rows[:MAX_PREAMBLE]):
            names = len({*row} - {""})
            after_blank = index > 0 and not any(self.rows[index - 1])
            if filled(row) <= self.width / 2 and not self._labels_value_columns(row):
                continue
            if not self.value_columns or self._labels_value_columns(row):
                if names > most or (names == most and after_blank and self.value_columns):
                    best, most = index, names
                if not self.value_columns and not row[0].startswith("#"):
                    break
            elif most == 0 and not row[0].startswith("#") and filled(row) >= self.width:
                best, most = index, 0.5  # a numeric header, unless one of words follows
            elif (values := values + 1) > 3:
                break
        return best

    def _labels_value_columns(self, row: Row) -> bool:
        """Whether the row has words above most columns of values, and values above none."""
        over = [row[index] for index in self.value_columns if index < len(row)]
        words = sum(map(_is_word, over))
        wide = filled(row) > self.width / 2
        return (
            wide
            and words > len(self.value_columns) / 2 - 0.5
            and words > 0
            and not any(map(is_value, over))
        )

    def _is_header(self, index: int) -> bool:
        row = self.rows[index]
        known = {*map(cells.name_key, self.like)}
        matches = {cell for cell in row if cell and cells.name_key(cell) in known}
        if len(matches) > min(len(known), filled(row)) / 2 and (
            len(matches) > 2 or not all(map(is_value, matches))
        ):
            return True
        if self._labels_value_columns(row):
            return True
        below = _columns([other for other in self.rows[index + 1 :] if other != row])
        votes = [_header_vote(cell, column) for cell, column in zip(row, below, strict=False)]
        if any(below) and _is_numbered_header(row) and (max(votes) > 0 or _has_fractions(below)):
            return True
        if sum(votes) > 0 or _is_header_of_years(row, below):
            return True
        return sum(votes) == 0 and not any(map(is_value, row)) and bool(matches or not self.like)

    def _is_units(self, index: int) -> bool:
        """Whether the row gives units. A lone word outside brackets may be a bad cell instead."""
        row = self.rows[index] if index < len(self.rows) - 1 else []
        over = [row[column] for column in self.value_columns if column < len(row)]
        over = [cell for cell in over if cell == "-" or _is_word(cell)]
        has_category = not all(map(self._is_unique, filter(_is_word, row)))
        if not over or has_category or any(map(is_value, row)):
            return False
        return len(over) > 1 or over[0][0] in "([" or filled(row) == 1 < self.width

    def _is_text_only(self, row: Row) -> bool:
        return (
            bool(self.value_columns)
            and filled(row) <= 2
            and _is_word(row[0])
            and self._is_unique(row[0])
            and not any(map(is_value, row))
        )

    def _is_title(self, row: Row) -> bool:
        lone_word = filled(row) == 1 and self.width > 2 and _is_word(row[0])
        return (lone_word and self._is_out_of_place(row[0])) or self._is_comment(row)

    def _is_comment(self, row: Row) -> bool:
        """Whether the row is blank, or is a line of prose rather than data."""
        if not any(row):
            return True
        text = row[0]
        if not _is_word(text) or text[0].isdigit() or any(map(is_value, row[1:])):
            return False
        is_prose = len(text.split()) > 3 or bool(re.match(r"#|```|[^:]+: |\(\d+ rows", text))
        if self.width == 1:
            return text == "```" or (is_prose and bool(self.value_columns))
        if filled(row) == 1 and len(row) < self.fields and self._is_out_of_place(text):
            return True
        is_unique = all(map(self._is_unique, filter(None, row)))
        return is_prose and is_unique and (filled(row) == 1 or bool(self.value_columns))

    def _is_total(self, row: Row) -> bool:
        words = [cell for cell in row if _is_word(cell)]
        if len(words) != 1 or words[0] != next(filter(None, row)) or not self._is_unique(words[0]):
            return False
        # "Average" is also a rating, which may well occur only once in a short table.
        is_not_label = row.index(words[0]) in self.value_columns or len(self.rows) >= MANY_ROWS
        return bool(_TOTAL.fullmatch(words[0]) or (is_not_label and _AVERAGE.fullmatch(words[0])))

    def _is_out_of_place(self, word: str) -> bool:
        """Whether a word that is alone in its row is unlikely to be a value of the first column."""
        could_be_label = self.like and 0 not in self.value_columns and word.isalnum()
        return self._is_unique(word) and not could_be_label

    def _is_unique(self, word: str) -> bool:
        """Whether the word occurs in at most one row, and so is not a category."""
        return sum(word in row for row in self.rows) <= 1 or word == "```"


def _is_word(cell: str) -> bool:
    return not (cell in cells.MISSING or is_value(cell) or _BAD_VALUE.fullmatch(cell))


def _columns(rows: Sequence[Row]) -> list[Row]:
    """The cells of each column that are not missing."""
    columns = zip_longest(*rows, fillvalue="")
    return [
        [cell for cell in column if cell not in cells.MISSING and cell != "."] for column in columns
    ]


def _mostly_values(column: Row) -> bool:
    return bool(column) and 2 * sum(map(is_value, column)) >= len(column)


def _header_vote(cell: str, below: Row) -> int:
    """Positive if the cell looks like the name of the column below, negative if like its data."""
    if cell in cells.MISSING or not below:
        return -(cell != "" and cell in cells.MISSING)
    if cell in below:
        return -1
    if not _mostly_values(below[:15]):
        repeated = sum(count for count in Counter(below).values() if count > 1)
        return int(len(below) >= 5 and repeated >= 0.9 * len(below))
    if _is_word(cell):
        return 2
    first, *others = cells.parse_numbers([cell, *below], cells.decimal_mark(below[:15]) or ".")
    far = len(others) >= 10 and abs(first - np.median(others)) > 5 * np.ptp(others)
    return 1 if far and first.is_integer() else -1


def _is_numbered_header(row: Row) -> bool:
    """Whether the row's numbers are column names: pandas' 0, 1, 2, years or wavelengths."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 10]
    if len(numbers) != sum(map(is_value, row)):
        return False
    steps = {*np.diff(numbers)}
    has_words = any(map(_is_word, row))
    return (
        len(steps) == 1
        and min(steps) > 0
        and (numbers[:2] == [0, 1] or len(numbers) > 3 - has_words)
    )


def _is_header_of_years(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row is like `country, 2019, 2020`, over values that are not years."""
    values = {index: cell for index, cell in enumerate(row[: len(below)]) if is_value(cell)}
    years = [*values.values()]
    if len(years) < 2 or not all(map(_YEAR.fullmatch, years)) or years != sorted({*years}):
        return False
    under = [cell for index in values for cell in below[index]]
    return any(map(_is_word, row)) and 2 * sum(map(bool, map(_YEAR.fullmatch, under))) < len(under)


def _has_fractions(columns: Sequence[Row]) -> bool:
    """Whether some column has only decimals, so that an integer above it is likely a name."""
    return any(
        len(column) > 2 and all(re.search(r"\d[.,]\d", cell) for cell in column)
        for column in columns
    )
