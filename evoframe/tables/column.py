"""One column of a table."""

import json
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.core.errors import UsageError
from evoframe.core.shell import command_line
from evoframe.tables import cells, dates, kinds, limits, outliers
from evoframe.tables.gaps import NONE, Gaps


class Levels(NamedTuple):
    """A column's distinct values, and for each row the index of its value (-1 if missing)."""

    words: list[str]
    codes: Ints

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def without(self, gaps: set[str]) -> "Levels":
        """With those words as missing."""
        if not gaps:
            return self
        kept = np.array([word not in gaps for word in self.words], bool)
        codes = self.spread(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return Levels([word for word in self.words if word not in gaps], codes)

    def text(self) -> Array:
        return self.spread(np.array(self.words, dtype=object), "")

    def spread(self, per_word: Array | Sequence[object], missing: object) -> Array:
        """A value for each row, from a value for each word."""
        return np.append(np.asarray(per_word), np.asarray([missing]))[self.codes]


@dataclass(eq=False, repr=False)
class Column:
    """One column of a `Table`, which can give its cells as numbers, dates or labels.

    Cells are parsed when asked for, so a bad one stops only a run that uses its column.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> table = read_table("sklearn:iris")
    >>> table.column(1).numbers()[:3]
    array([5.1, 4.9, 4.7])
    """

    name: str
    spelling: Callable[[], Array]
    """Fetches the cells as text, which a large column of numbers seldom needs."""
    where: Callable[[int], str]
    """Names a row, counted from 0, in a message: "line 7"."""
    parsed: Floats | None = None
    """The numbers, if the source has found every cell to be a number or missing."""
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    likely_decimal: str | None = None
    """The mark that the table's other cells point to."""
    date_order: str | None = None
    categorical: bool = False
    holds_bools: bool = False
    """Whether the source holds True and False as such, and not as text."""
    moments: Array | None = None
    """The dates, if the source holds them as such."""

    gaps: Gaps = field(default_factory=Gaps)
    is_new: bool = False
    """Whether the rows are to be predicted, and so judged by the training rows."""
    reading_version: int = 3
    is_identifier: bool = False
    """Whether the table has shown that the values recur only in copies of a row."""
    _is_screened: bool = field(default=False, init=False)

    def with_gaps(self, gaps: Gaps) -> "Column":
        """The column in which these codes are missing values too."""
        parsed = None if self.parsed is None else gaps.blank(self.parsed)
        return replace(self, parsed=parsed, gaps=self.gaps | gaps)

    def on_rows(self, rows: Ints) -> "Column":
        """The column of only these rows, read as the whole is."""
        is_read = self.is_numeric and bool((np.isfinite(self.values) | self.missing).all())
        return replace(
            self,
            spelling=lambda: self.levels._replace(codes=self.levels.codes[rows]).text(),
            where=lambda row: self.where(int(rows[row])),
            parsed=self.values[rows] if is_read else None,
            moments=self.dates()[rows] if self._has_sound_dates else None,
        )

    def __repr__(self) -> str:
        return f"Column({self.name!r}, {self.kind})"

    @cached_property
    def kind(self) -> str:
        """One of number, category, date, time, identifier and empty."""
        if self.missing.all():
            return "empty"
        if self.categorical:
            return "category"
        if self.moments is not None:
            return "date"
        return "identifier" if self.is_identifier else self.kind_in(slice(None))

    def kind_in(self, rows: Ints | slice) -> str:
        """The kind that the cells of these rows point to."""
        if not self.is_numeric:
            words, codes = self.levels
            return kinds.of_text(words, Levels(words, codes[rows]).counts)
        kind = kinds.of_numbers(self.name, self.values[rows])
        if kind == "number" and self.reading_version > 1:
            return kinds.in_disguise(self.name, self.values[rows]) or kind
        return kind

    @property
    def comparable(self) -> Array:
        """A number for each row, equal where the cells are."""
        return self.values if self.is_numeric else self.levels.codes

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the cells are numbers, but for a few bad ones. Row numbers are too."""
        if self.categorical or self.missing.all():
            return False
        if self.parsed is not None:
            return True
        return kinds.mostly_numbers(self.levels.words, self.levels.counts)

    @cached_property
    def missing(self) -> Mask:
        return self.levels.codes < 0 if self.parsed is None else np.isnan(self.parsed)

    @cached_property
    def levels(self) -> Levels:
        import pandas as pd

        codes, spellings = pd.factorize(self.spelling())
        index: dict[str, int] = {}
        merged = [
            -1 if word in cells.MISSING else index.setdefault(word, len(index))
            for word in map(cells.clean, spellings)
        ]
        levels = Levels(list(index), np.array([*merged, -1], dtype=np.int32)[codes])
        levels = levels.without(self.gaps.among(levels.words, levels.counts))
        if "." in index and not self.categorical and self.reading_version > 1:
            rest = levels.without({"."})  # how SAS and Stata write a missing number
            if not rest.words or kinds.mostly_numbers(rest.words, rest.counts):
                return rest
        return levels

    @cached_property
    def values(self) -> Floats:
        """The numbers, unchecked: a bad cell is NaN or infinite."""
        if self.parsed is not None:
            return self.parsed
        words = self.levels.words
        numbers = cells.parse_numbers(words, self.mark)
        if self.mark != self.decimal:
            numbers[cells.unproven_thousands(words, self.mark)] = np.nan
        return self.levels.spread(numbers, np.nan)

    @cached_property
    def mark(self) -> str:
        """The decimal mark by which the numbers are read."""
        proven = cells.decimal_mark(self.levels.words) if self.parsed is None else None
        return proven or self.decimal or self.likely_decimal or "."

    @cached_property
    def unit(self) -> str:
        """The unit or currency that the numbers were written with, if any."""
        if self.parsed is not None or not np.isfinite(self.values).any():
            return ""
        return cells.unit_of(self.levels.words[self.levels.codes[np.isfinite(self.values)][0]])

    def numbers(self) -> Floats:
        """The cells as float64, read-only, with NaN where missing. A time of day gives hours."""
        numbers = self.values.view()
        if self.kind == "time":
            numbers = self.levels.spread([*map(dates.hours, self.levels.words)], np.nan)
        if (bad := ~(np.isfinite(numbers) | self.missing)).any():
            cell = self.text()[bad.argmax()]
            if cells.is_ambiguous(cell) and not cells.unit_of(cell).isalpha():
                self._refuse_ambiguous(bad)
            fix = f"Correct the cell, or if it marks a gap, give {self._declaring(cell)}."
            if len(self.levels.words) <= kinds.FEW and not self.is_new:
                fix += " If the column holds labels, name it in --categorical."
            self.refuse(bad, "is not a number", fix)
        if self.kind != "time":
            self.refuse_outliers()
        numbers.flags.writeable = False
        return numbers

    def refuse_outliers(self) -> None:
        """Refuse codes that were not declared, and cells that would swamp all others."""
        if self._is_screened:
            return
        values, fix = self.values, "Correct or empty the cell, or change the column's unit."
        if (huge := np.abs(values) > limits.MAGNITUDE).any():
            self.refuse(huge, "is too large", fix)
        if not self.is_new and self.reading_version > 1:
            self.refuse_codes()
            self.refuse_wild(outliers.WILD)
        self._is_screened = True

    def refuse_wild(self, leap: float) -> None:
        leap = outliers.WILD_IF_VOUCHED if self.gaps.is_complete else leap
        if (wild := outliers.wild_cells(self.values, leap)).any():
            code = self._declaring(cells.spell(self.values[wild][0]))
            fix = (
                f"Correct the cell, or if it marks a gap, give {code}. "
                "If it is real, give the column's logarithms"
            )
            fix += "." if leap >= outliers.WILD else f", or {self._declaring(NONE)}."
            self.refuse(wild, f"is over {leap:,.0f} times farther out than the rest", fix)

    def refuse_codes(self, trusted: tuple[float, float] | None = None) -> None:
        """`trusted` is a range that is known to hold real values."""
        if self.gaps.is_complete:
            return
        code = outliers.find_code(self.values[np.isfinite(self.values)], trusted)
        if code is not None:
            spelt = outliers.spell_code(code)
            fix = (
                f"If it is one, give {self._declaring(spelt)}, or --missing={spelt} if it is one "
                f"in every column. If it is a real value, give {self._declaring(NONE)}."
            )
            self.refuse(self.values == code, "looks like a code for a missing value", fix)

    def _declaring(self, code: str) -> str:
        entry = f"{self.name}={code}"
        if "," in entry or '"' in entry or entry.startswith(("-", "[", "{")):
            entry = json.dumps([entry], ensure_ascii=False)
        return command_line(["--missing", entry])

    def check_written_like(self, mark: str, unit: str) -> None:
        """Refuse numbers that would mean something else in the table that a model learnt from."""
        if self.unit not in ("", unit):
            fault = f"is not in {unit!r}" if unit else "has a unit"
            fix = "Write the numbers as the training table has them."
            self.refuse(np.isfinite(self.values), fault, fix)
        if mark == "," and not (self.decimal or self.likely_decimal):
            words = self.levels.words
            if doubtful := cells.unproven_thousands(words, mark):
                self._refuse_ambiguous(np.isin(self.levels.codes, doubtful))

    def text(self) -> Array:
        """The cells as they were spelt, in an array of str objects; "" where missing."""
        return self.levels.text()

    def dates(self) -> Array:
        """The cells as datetime64[s], with NaT where missing. A month or year gives its start."""
        return self._read_dates if self.moments is None else self.moments

    @cached_property
    def _has_sound_dates(self) -> bool:
        return self.kind == "date" and not self.fault()

    @cached_property
    def _read_dates(self) -> Array:
        words, never = self.levels.words, np.datetime64("NaT", "s")
        if self.is_numeric:
            numbers = cells.parse_numbers(words, self.mark).tolist()
            readings = [np.array([*map(dates.date_of_number, numbers)], dtype=never.dtype)]
        else:
            readings = dates.readings(words, self.date_order)
        best, *others = (self.levels.spread(reading, never) for reading in readings)
        if (bad := np.isnat(best) & ~self.missing).any():
            self.refuse(bad, "is not a date", "Write the dates year first, as in 2024-01-31.")
        for other in others:
            if (differ := (best != other) & ~self.missing).any():
                fix = "Give the order of day, month and year: --date-order dmy, mdy or ymd."
                self.refuse(differ, "could be more than one date", fix)
        return best

    def order_of_dates(self) -> str | None:
        """The order in which the likes of 01/02/03 were read. None if there are none."""
        if self.moments is not None or self.is_numeric:
            return None
        words, codes = self.levels
        some = np.unique(codes, return_index=True)[1][int(self.missing.any()) :][: kinds.SAMPLE]
        fitting = [
            order
            for order in dates.ORDERS
            if np.array_equal(dates.readings(words[: len(some)], order)[0], self.dates()[some])
        ]
        return fitting[0] if len(fitting) == 1 else None

    def examples(self, count: int) -> list[str]:
        """The first few different values, with numbers as they were understood."""
        if self.is_numeric:
            numbers = self.values[np.isfinite(self.values)][: kinds.SAMPLE]
            return [*map(cells.spell, dict.fromkeys(numbers))][:count]
        return self.levels.words[:count]

    def fault(self) -> str | None:
        """The message that would stop a run which needs this column's numbers or dates."""
        try:
            if self.kind == "date":
                self.dates()
            elif self.is_numeric:
                self.numbers()
        except UsageError as error:
            return str(error)
        return None

    def refuse(self, bad: Mask, fault: str, fix: str) -> NoReturn:
        """Raise a UsageError that names the first of the bad cells."""
        raise UsageError(f"{self.describe(bad, fault)} {fix}")

    def describe(self, bad: Mask, fault: str) -> str:
        """A sentence that names the first of the bad cells, and counts the others."""
        row, others = int(bad.argmax()), int(bad.sum()) - 1
        more = f" (and {others:,} more)" if others else ""
        cell = "the cell" if self.missing[row] else reprlib.repr(self.text()[row])
        return f"In column {self.name!r}, {cell} on {self.where(row)}{more} {fault}."

    def _refuse_ambiguous(self, bad: Mask) -> NoReturn:
        fix = "Give the file's decimal mark: --decimal . or --decimal ,"
        self.refuse(bad, "could be read in two ways", fix)
