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
    """A factorised column: its distinct values, and each row's index among them (-1: missing)."""

    words: list[str]
    codes: Ints

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def without(self, gaps: set[str]) -> "Levels":
        """The same column, with these values treated as missing."""
        if not gaps:
            return self
        kept = np.array([word not in gaps for word in self.words], bool)
        codes = self.spread(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return Levels([word for word in self.words if word not in gaps], codes)

    def text(self) -> Array:
        return self.spread(np.array(self.words, dtype=object), "")

    def spread(self, per_word: Array | Sequence[object], missing: object) -> Array:
        """Map one value per level to one value per row, with `missing` for missing cells."""
        return np.append(np.asarray(per_word), np.asarray([missing]))[self.codes]


@dataclass(eq=False, repr=False)
class Column:
    """One column of a `Table`, which can return its cells as numbers, dates or text.

    Get one from `Table.column`. Cells are parsed on demand by `numbers()`, `dates()` and `text()`,
    so a bad cell is an error only in a run that uses its column.

    Attributes
    ----------
    name : str
    kind : {"number", "category", "date", "time", "identifier", "empty"}
    missing : ndarray of bool
        Which cells are missing.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> column = read_table("sklearn:iris").column(1)
    >>> column.kind, column.numbers()[:3]
    ('number', array([5.1, 4.9, 4.7]))
    """

    name: str
    spelling: Callable[[], Array]
    """Returns the cells as text. It is lazy, since a large numeric column seldom needs them."""
    where: Callable[[int], str]
    """Turns a row index into its location for a message, such as "line 7"."""
    parsed: Floats | None = None
    """The numbers, if the reader found every cell to be a number or missing."""
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    likely_decimal: str | None = None
    """The decimal mark that the table's other cells suggest."""
    date_order: str | None = None
    categorical: bool = False
    holds_bools: bool = False
    """Whether the source holds real booleans, rather than the text True and False."""
    moments: Array | None = None
    """The dates, if the source holds them already parsed."""

    gaps: Gaps = field(default_factory=Gaps)
    is_new: bool = False
    """Whether these are rows to predict, which are checked against the training rows."""
    reading_version: int = 3
    is_identifier: bool = False
    """Whether the values repeat only in duplicate rows, which makes them identifiers."""
    _outliers_checked: bool = field(default=False, init=False)

    def with_gaps(self, gaps: Gaps) -> "Column":
        """A copy of the column in which these codes are missing values too."""
        parsed = None if self.parsed is None else gaps.blank(self.parsed)
        return replace(self, parsed=parsed, gaps=self.gaps | gaps)

    def on_rows(self, rows: Ints) -> "Column":
        """The column restricted to these rows, parsed in the same way as the whole column."""
        return replace(
            self,
            spelling=lambda: self.levels._replace(codes=self.levels.codes[rows]).text(),
            where=lambda row: self.where(int(rows[row])),
            parsed=self.values[rows] if self.is_all_numbers else None,
            moments=self.dates()[rows] if self._has_valid_dates else None,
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
        return "identifier" if self.is_identifier else self.kind_of_rows(slice(None))

    def kind_of_rows(self, rows: Ints | slice) -> str:
        """The kind that the column would have if it held only these rows."""
        if not self.is_numeric:
            words, codes = self.levels
            return kinds.of_text(words, Levels(words, codes[rows]).counts)
        kind = kinds.of_numbers(self.name, self.values[rows])
        if kind == "number" and self.reading_version > 1:
            return kinds.date_or_identifier(self.name, self.values[rows]) or kind
        return kind

    @property
    def comparable(self) -> Array:
        """A number for each row, such that equal cells get equal numbers."""
        return self.values if self.is_numeric else self.levels.codes

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the cells are numbers, apart from a few bad ones. Row numbers count too."""
        if self.categorical or self.missing.all():
            return False
        if self.parsed is not None:
            return True
        return kinds.mostly_numbers(self.levels.words, self.levels.counts)

    @property
    def is_all_numbers(self) -> bool:
        """Whether every cell that is not missing is a finite number."""
        return self.is_numeric and bool((np.isfinite(self.values) | self.missing).all())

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
            numbers[cells.ambiguous_thousands(words, self.mark)] = np.nan
        return self.levels.spread(numbers, np.nan)

    @cached_property
    def mark(self) -> str:
        """The decimal mark by which the numbers are read."""
        implied = cells.decimal_mark(self.levels.words) if self.parsed is None else None
        return implied or self.decimal or self.likely_decimal or "."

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
            fix = f"Correct the cell, or if it is a missing value, give {self._missing_flag(cell)}."
            if len(self.levels.words) <= kinds.FEW and not self.is_new:
                fix += " If the column holds labels, name it in --categorical."
            self.refuse(bad, "is not a number", fix)
        if self.kind != "time":
            self.refuse_outliers()
        numbers.flags.writeable = False
        return numbers

    def refuse_outliers(self) -> None:
        """Raise UsageError for an undeclared missing-value code or an extreme outlier."""
        if self._outliers_checked:
            return
        values, fix = self.values, "Correct or empty the cell, or change the column's unit."
        if (huge := np.abs(values) > limits.MAGNITUDE).any():
            self.refuse(huge, "is too large", fix)
        if not self.is_new and self.reading_version > 1:
            self.refuse_codes()
            self.refuse_extreme(outliers.EXTREME)
        self._outliers_checked = True

    def refuse_extreme(self, factor: float) -> None:
        """Raise UsageError for cells over `factor` times farther from the median than the rest."""
        factor = outliers.EXTREME_IF_NO_CODES if self.gaps.is_complete else factor
        if (extreme := outliers.extreme_outliers(self.values, factor)).any():
            code = self._missing_flag(cells.spell(self.values[extreme][0]))
            fix = (
                f"Correct the cell, or if it is a missing value, give {code}. "
                "If it is real, give the column's logarithms"
            )
            fix += "." if factor >= outliers.EXTREME else f", or {self._missing_flag(NONE)}."
            self.refuse(extreme, f"is over {factor:,.0f} times farther out than the rest", fix)

    def refuse_codes(self, trusted: tuple[float, float] | None = None) -> None:
        """Raise UsageError for a value that looks like an undeclared missing-value code.

        `trusted` is a range that is known to hold real values.
        """
        if self.gaps.is_complete:
            return
        code = outliers.find_code(self.values[np.isfinite(self.values)], trusted)
        if code is not None:
            spelt = outliers.format_code(code)
            fix = (
                f"If it is one, give {self._missing_flag(spelt)}, or --missing={spelt} if it is "
                f"one in every column. If it is a real value, give {self._missing_flag(NONE)}."
            )
            self.refuse(self.values == code, "looks like a code for a missing value", fix)

    def _missing_flag(self, code: str) -> str:
        """The command-line option that declares this code as missing in this column."""
        entry = f"{self.name}={code}"
        if "," in entry or '"' in entry or entry.startswith(("-", "[", "{")):
            entry = json.dumps([entry], ensure_ascii=False)
        return command_line(["--missing", entry])

    def check_written_like(self, mark: str, unit: str) -> None:
        """Raise UsageError if the unit or decimal mark conflicts with the training table's."""
        if self.unit not in ("", unit):
            fault = f"is not in {unit!r}" if unit else "has a unit"
            fix = "Write the numbers as the training table has them."
            self.refuse(np.isfinite(self.values), fault, fix)
        if mark == "," and not (self.decimal or self.likely_decimal):
            words = self.levels.words
            if ambiguous := cells.ambiguous_thousands(words, mark):
                self._refuse_ambiguous(np.isin(self.levels.codes, ambiguous))

    def text(self) -> Array:
        """The cells as written, in an array of str objects, with "" where missing."""
        return self.levels.text()

    def dates(self) -> Array:
        """The cells as datetime64[s], with NaT where missing. A month or year gives its start."""
        return self._read_dates if self.moments is None else self.moments

    @cached_property
    def _has_valid_dates(self) -> bool:
        return self.kind == "date" and not self.fault()

    @cached_property
    def _read_dates(self) -> Array:
        words, nat = self.levels.words, np.datetime64("NaT", "s")
        if self.is_numeric:
            numbers = cells.parse_numbers(words, self.mark).tolist()
            readings = [np.array([*map(dates.date_of_number, numbers)], dtype=nat.dtype)]
        else:
            readings = dates.readings(words, self.date_order)
        best, *others = (self.levels.spread(reading, nat) for reading in readings)
        if (bad := np.isnat(best) & ~self.missing).any():
            self.refuse(bad, "is not a date", "Write the dates year first, as in 2024-01-31.")
        for other in others:
            if (differ := (best != other) & ~self.missing).any():
                fix = "Give the order of day, month and year: --date-order dmy, mdy or ymd."
                self.refuse(differ, "could be more than one date", fix)
        return best

    def order_of_dates(self) -> str | None:
        """The order in which dates like 01/02/03 were read, or None if there are none."""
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
        """The first few distinct values. Numbers are shown as they were parsed."""
        if self.is_numeric:
            numbers = self.values[np.isfinite(self.values)][: kinds.SAMPLE]
            return [*map(cells.spell, dict.fromkeys(numbers))][:count]
        return self.levels.words[:count]

    def fault(self) -> str | None:
        """The message of the error that parsing the column would raise, if any."""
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
