"""The data rows of a delimited text file, parsed by pandas."""

import io
import os
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from evoframe.arrays import Array, Floats, Ints, Mask
from evoframe.core.errors import UsageError
from evoframe.tables.cells import MISSING
from evoframe.tables.dialect import Dialect
from evoframe.tables.layout import Row

BLOCK_BYTES = 4_000_000
BLOCK_BYTES_PER_COLUMN = 20_000
MAX_THREADS = 8


@cache
def _drops_digits() -> bool:
    """Whether pandas counts leading zeros among the 17 digits it reads, as old versions do."""
    return bool(pd.read_csv(io.StringIO("x\n0.00000000000000001234"))["x"].iloc[0] == 0)


@dataclass(eq=False)
class Body:
    """The parsed data rows. A purely numeric column is held as floats, and any other as text.

    Making a str for every cell would take ten times as long, so the original text of a numeric
    column is parsed again from the bytes only when it is needed.
    """

    data: bytes
    begin: int
    end: int
    first_line: int
    dialect: Dialect
    width: int
    decimal: str
    text_columns: Collection[int]

    def __post_init__(self) -> None:
        parsed = self._parse(range(self.width), self.text_columns)
        self._numbers = {index: cells for index, cells in parsed.items() if cells.dtype != object}
        self._text = {index: parsed[index] for index in self.text_columns}
        if mixed := parsed.keys() - self._numbers.keys() - self._text.keys():
            self._text |= self._parse(mixed, mixed)
        self._starts = self._line_starts(len(parsed[0]))
        self._kept: Mask | slice = slice(None)

    @property
    def rows(self) -> int:
        return len(self._starts[:-1][self._kept])

    def line(self, row: int) -> int:
        return self.first_line + int(self._starts[:-1][self._kept][row])

    def numbers(self, index: int) -> Floats | None:
        return self._numbers[index][self._kept] if index in self._numbers else None

    def spelling(self, index: int) -> Array:
        text = self._text if index in self._text else self._parse([index], [index])
        return text[index][self._kept]

    def cells(self, rows: Ints) -> list[Row]:
        """These rows as written in the file: not padded, and with `?` distinct from empty."""
        if not len(rows):
            return []
        begins = self._offsets[self._starts[:-1][self._kept][rows]]
        ends = self._offsets[self._starts[1:][self._kept][rows]]
        spans = zip(begins, ends, strict=True)
        return [self.dialect.split(self.data[begin:end].decode()) for begin, end in spans]

    def ends_in_separator(self) -> Mask:
        ends = self._offsets[self._starts[1:][self._kept]]
        data = np.frombuffer(self.data, np.uint8)
        ending: Mask = data[ends - 1 - (data[ends - 1] == ord("\n"))] == ord(self.dialect.sep)
        return ending

    def multiline_cells(self) -> Iterator[tuple[int, str]]:
        """The cells that contain a line break, each with its row."""
        rows = np.flatnonzero(np.diff(self._starts)[self._kept] > 1)
        for text in self._text.values():
            for row, cell in zip(rows.tolist(), text[self._kept][rows], strict=True):
                if isinstance(cell, str) and "\n" in cell:
                    yield row, cell

    def drop_blank_and_header_rows(self, header: Row, *, keep_blank: bool) -> None:
        """Drop blank rows, and the repeated headers of concatenated files."""
        suspects = np.arange(self.rows)
        for numbers in self._numbers.values():
            suspects = suspects[np.isnan(numbers[suspects])]
        for index, text in self._text.items():
            stripped = pd.Series(text[suspects], dtype=object).fillna("").str.strip()
            suspects = suspects[stripped.isin(["", *header[index : index + 1]]).to_numpy()]
        dropped = [
            row
            for row, cells in zip(suspects, self.cells(suspects), strict=True)
            if (cells == header if any(cells) else not keep_blank)
        ]
        if dropped:
            self._kept = ~np.isin(np.arange(self.rows), dropped)

    @cached_property
    def _offsets(self) -> Ints:
        """The byte offset at which each line begins, and that at which the last one ends."""
        body = np.frombuffer(self.data, np.uint8)[self.begin : self.end]
        offsets: Ints = np.hstack([0, np.flatnonzero(body == ord("\n")) + 1, len(body)])
        return offsets + self.begin

    @cached_property
    def _needs_exact(self) -> bool:
        """Whether a number would lose digits without the round-trip parser, which is slower."""
        long_with_zeros = re.compile(rf"00000[\d{self.decimal}]{{12}}".encode())
        return _drops_digits() and bool(long_with_zeros.search(self.data, self.begin, self.end))

    def _line_starts(self, rows: int) -> Ints:
        """The line on which each row starts, and the line after the last. Cells may span lines."""
        starts = np.arange(rows + 1)
        if self._text and self.data.count(b"\n", self.begin, self.end) >= rows:
            for text in self._text.values():
                starts[1:] += np.cumsum([str(cell).count("\n") for cell in text])
        return starts

    def _parse(self, columns: Collection[int], as_text: Collection[int]) -> dict[int, Array]:
        """Each column as float64 or as objects. Blocks of lines are parsed in parallel."""
        parse = partial(self._parse_block, columns, as_text)
        size, edges = max(BLOCK_BYTES, self.width * BLOCK_BYTES_PER_COLUMN), [self.begin]
        while edges[-1] < self.end:
            edges.append(self.data.find(b"\n", edges[-1] + size, self.end) + 1 or self.end)
        # The round-trip parser takes the GIL for every number, so threads would only slow it.
        threads = 1 if self._needs_exact else min(os.cpu_count() or 1, MAX_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            try:
                blocks = list(pool.map(parse, edges, edges[1:]))
            except UsageError:  # a block boundary may have fallen inside a quoted cell
                blocks = [parse(self.begin, self.end)]
            joined = pool.map(lambda i: np.concatenate([block[i] for block in blocks]), columns)
            return dict(zip(columns, joined, strict=True))

    def _parse_block(
        self, columns: Collection[int], as_text: Collection[int], begin: int, end: int
    ) -> dict[int, Array]:
        sep, names = self.dialect.sep, [str(index) for index in range(self.width)]
        # With a full-width header, pandas pads short rows whatever the first row's length.
        block = sep.join(names).encode() + b"\n" + memoryview(self.data)[begin:end]
        exact: dict[str, Any] = {"float_precision": "round_trip"} if self._needs_exact else {}
        # Text is kept as written, since `NA` may be an identifier.
        na_values = {names[index]: [""] if index in as_text else [*MISSING] for index in columns}
        try:
            frame = pd.read_csv(
                io.BytesIO(block),
                sep=r"\s+" if sep == " " else sep,
                quotechar=self.dialect.quote,
                escapechar=self.dialect.escape,
                decimal=self.decimal,
                usecols=sorted(columns),
                dtype={names[index]: object for index in as_text},
                index_col=False,
                low_memory=False,
                skipinitialspace=b" " in block,
                skip_blank_lines=False,
                na_values=na_values,
                keep_default_na=False,
                **exact,
            )
        except pd.errors.ParserError as error:
            if "out of memory" in str(error):
                raise MemoryError from None
            if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                line = self.first_line + int(found[1]) - 1
                raise UsageError(f"A quote near line {line} is never closed. Close it.") from None
            raise UsageError(f"The file is not a table that can be read: {error}") from None
        return {
            index: cells.to_numpy(np.float64 if cells.dtype.kind in "iuf" else object)
            for index, (_, cells) in zip(sorted(columns), frame.items(), strict=True)
        }
