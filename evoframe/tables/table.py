"""A table that has been read."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoframe.core.errors import MAX_LISTED, UsageError, unknown
from evoframe.core.safe import csv_text
from evoframe.tables.cells import clean, name_key, spell
from evoframe.tables.column import Column


@dataclass(eq=False)
class Table:
    """The result of `read_table`: columns that have no role as input or target yet.

    Attributes
    ----------
    columns : list of Column
    rows : int
        The number of data rows.
    notes : list of str
        What the reader detected, such as the separator, in sentences for the user.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> table = read_table("sklearn:iris")
    >>> table.names[-1], table.column(1).is_numeric
    ('target', True)
    """

    columns: list[Column]
    rows: int
    notes: list[str]

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def column(self, name_or_position: str | int) -> Column:
        """The column of that name, or else at that position, counted from 1."""
        return self.columns[find("column", name_or_position, self.names)]

    def select(self, wanted: str | int | Iterable[str | int]) -> list[Column]:
        """The columns for one name or position, or for several."""
        return [*map(self.column, [wanted] if isinstance(wanted, str | int) else wanted)]

    @cached_property
    def digest(self) -> str:
        """A hash of the names and cells, whatever the file's encoding, separator or format."""
        digest = hashlib.sha256()
        for column in self.columns:
            if column.is_all_numbers:
                words, content = [], np.where(column.missing, np.inf, column.values + 0.0)
            else:
                words, content = column.levels.words, column.levels.codes
            digest.update(json.dumps([column.name, words]).encode())
            digest.update(content.astype("<f8", copy=False).data)
        return digest.hexdigest()

    def to_csv(self) -> str:
        """The table with a header, commas, decimal points, ISO dates and empty missing cells."""
        return csv_text(self.names, zip(*map(_csv_cells, self.columns), strict=True))


def find(kind: str, wanted: str | int, names: Sequence[str]) -> int:
    """Find an index by exact name, by position from 1, or by the only similar name."""
    name = clean(str(wanted))
    if isinstance(wanted, str) and name in names:
        return names.index(name)
    if name.removeprefix("-").isdecimal():
        if 1 <= int(name) <= len(names):
            return int(name) - 1
        raise UsageError(f"There is no {kind} {name}: positions run from 1 to {len(names)}.")
    alike = [index for index, known in enumerate(names) if name_key(known) == name_key(name)]
    if len(alike) != 1:
        raise UsageError(unknown(kind, wanted, names))
    return alike[0]


def listing(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:MAX_LISTED])) + ", …" * (len(names) > MAX_LISTED)


def _csv_cells(column: Column) -> Iterable[str]:
    if column.kind == "date":
        try:
            dates = column.dates()
        except UsageError:
            return list(column.text())
        whole_days = (dates.astype("datetime64[D]") == dates)[~column.missing].all()
        written = np.datetime_as_string(dates, "D" if whole_days else "s")
        return list(np.where(column.missing, "", written))
    if column.is_all_numbers and not _would_lose_digits(column):
        return map(spell, column.values)
    return list(column.text())


def _would_lose_digits(column: Column) -> bool:
    """Whether writing the column as numbers would lose digits, as in 01234 or a long id."""
    known = column.values[~column.missing]
    if (known != known.round()).any():
        return False
    digits = [word for word in column.levels.words if word.isdecimal()]
    return len(digits) == len(column.levels.words) and any(
        word[0] == "0" or len(word) > 15 for word in digits
    )
