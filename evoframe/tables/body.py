"""The rows of data in delimited text, parsed by pandas."""

import io
import re
import warnings
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.errors import UsageError
from evoframe.tables.cells import MISSING
from evoframe.tables.dialect import Dialect
from evoframe.tables.layout import Row


class Body:
    """A column of nothing but numbers is parsed as such, and every other is kept as text.

    Text objects for every cell would take ten times as long, so the spelling of numbers is
    read again from the bytes when someone asks for it.
    """

    def __init__(
        self,
        data: memoryview,
        first_line: int,
        dialect: Dialect,
        width: int,
        decimal: str | None,
        text_columns: Collection[int],
    ) -> None:
        # A header of positions makes pandas pad short rows, however the first one looks.
        self._data = dialect.sep.join(map(str, range(width))).encode() + b"\n" + data
        self._first_line, self._dialect = first_line, dialect
        mark = decimal if decimal and decimal != dialect.sep else "."
        frame = self._parse(range(width), dict.fromkeys(text_columns, object), mark)
        self._numbers: dict[int, Floats] = {
            index: cells.to_numpy(np.float64)
            for index, cells in frame.items()
            if cells.dtype.kind in "iuf"
        }
        self._text = {index: frame[index].to_numpy() for index in text_columns}
        if unexpected := frame.keys() - self._numbers.keys() - self._text.keys():
            self._text |= self._spell(unexpected)
        self._starts = self._line_starts(len(frame[0]))
        self._kept: Mask | slice = slice(None)

    @property
    def rows(self) -> int:
        return len(self._starts[:-1][self._kept])

    def line(self, row: int) -> int:
        return self._first_line + int(self._starts[:-1][self._kept][row])

    def numbers(self, index: int) -> Floats | None:
        return self._numbers[index][self._kept] if index in self._numbers else None

    def spelling(self, index: int) -> Array:
        return (self._text if index in self._text else self._spell([index]))[index][self._kept]

    def cells(self, rows: Ints) -> list[Row]:
        """Those rows as the file has them: not padded, and with `?` apart from empty."""
        if not len(rows):
            return []
        begins, ends = (
            starts[self._kept][rows] for starts in (self._starts[:-1], self._starts[1:])
        )
        spans = zip(self._offsets[begins], self._offsets[ends], strict=True)
        return [self._dialect.split(self._data[begin:end].decode()) for begin, end in spans]

    def drop_filler(self, header: Row, *, keep_blank: bool) -> None:
        """Leave out blank rows, and the repeated headers of files that were joined."""
        suspects = np.arange(self.rows)
        for numbers in self._numbers.values():
            suspects = suspects[np.isnan(numbers[suspects])]
        for index, text in self._text.items():
            stripped = pd.Series(text[suspects], dtype=object).fillna("").str.strip()
            suspects = suspects[stripped.isin(["", *header[index : index + 1]]).to_numpy()]
        filler = [
            row
            for row, cells in zip(suspects, self.cells(suspects), strict=True)
            if (cells == header if any(cells) else not keep_blank)
        ]
        if filler:
            self._kept = ~np.isin(np.arange(self.rows), filler)

    @cached_property
    def _offsets(self) -> Ints:
        """Where each line of the body begins, and where the last one ends."""
        breaks = np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord("\n"))
        return np.append(breaks + 1, len(self._data))

    def _line_starts(self, rows: int) -> Ints:
        """The line on which each row starts, and the one after the last. Cells may span lines."""
        starts = np.arange(rows + 1)
        if self._dialect.quote.encode() in self._data and self._data.count(b"\n") > rows:
            for text in self._text.values():
                starts[1:] += np.cumsum([str(cell).count("\n") for cell in text])
        return starts

    def _spell(self, columns: Collection[int]) -> dict[int, Array]:
        frame = self._parse(columns, dict.fromkeys(columns, object), ".")
        return {index: cells.to_numpy() for index, cells in frame.items()}

    def _parse(
        self, columns: Collection[int], types: dict[int, type], decimal: str
    ) -> dict[int, "pd.Series[Any]"]:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    io.BytesIO(self._data),
                    sep=r"\s+" if self._dialect.sep == " " else self._dialect.sep,
                    quotechar=self._dialect.quote,
                    escapechar=self._dialect.escape,
                    decimal=decimal,
                    usecols=sorted(columns),
                    dtype={str(index): kind for index, kind in types.items()},
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    na_values=list(MISSING),
                    keep_default_na=False,
                )
        except pd.errors.ParserError as error:
            if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                line = self._first_line + int(found[1]) - 1
                raise UsageError(f"A quote near line {line} is never closed. Close it.") from None
            raise UsageError(f"The file is not a table that can be read: {error}") from None
        return {int(name): frame[name] for name in frame.columns}
