"""Delimited text as a table."""

import io
from collections.abc import Sequence
from functools import partial
from itertools import islice, zip_longest
from typing import NoReturn

import numpy as np

from evoframe.errors import UsageError
from evoframe.tables import cells, limits
from evoframe.tables.body import Body
from evoframe.tables.column import Column
from evoframe.tables.dialect import Dialect, single_tabs, sniff
from evoframe.tables.layout import Layout, Row, is_value
from evoframe.tables.options import SEPARATOR_NAMES, ReadOptions
from evoframe.tables.table import Table

HEAD_ROWS = 200
HEAD_CELLS = 20_000
TAIL_ROWS = 12


def read_delimited(
    data: bytes, options: ReadOptions, like: Sequence[str], *, is_sheet: bool = False
) -> Table:
    """Read UTF-8 whose lines end in a line feed. Columns with no header are named ""."""
    skipped = options.skip_rows or 0
    lines = [line.decode() for line in islice(io.BytesIO(data), skipped, skipped + HEAD_ROWS)]
    dialect = Dialect() if is_sheet else sniff(lines, options.sep)
    if dialect.sep == "\t":
        data = single_tabs(data)
    rows, starts = _head(data, dialect, skipped)
    layout = Layout(rows)
    header, first = layout.top(options.header, like, search=options.skip_rows is None)
    begin = sum(map(len, islice(io.BytesIO(data), starts[first])))
    end, footer = _end(data, begin, dialect, layout)
    sample = [row for row in rows[first:] if any(row)]
    if end <= begin or not sample:
        raise UsageError("The table has no rows of data.")

    names = [""] * layout.fields if header is None else _names(rows[header], sample)
    width = max(map(len, [names, *sample])) + 1  # the spare column catches rows that are too long
    mark: str = options.decimal or "."
    doubtful: set[int] = set()
    if options.decimal is None and not is_sheet:
        mark, doubtful = _decimal_marks(sample, dialect.sep)
    words = doubtful | {index for index, cell in enumerate(sample[0]) if not _may_be_number(cell)}
    body = Body(data, begin, end, starts[first] + 1, dialect, width, mark, words)
    # In a single column, a blank line is a missing value.
    body.drop_filler([] if header is None else rows[header], keep_blank=len(names) == 1)

    unit = "row" if is_sheet else "line"

    def where(row: int) -> str:
        return f"{unit} {body.line(row)}"

    columns = [
        Column(
            name,
            partial(body.spelling, index),
            where,
            body.numbers(index),
            options.decimal,
            cells.OTHER_MARK[mark] if index in doubtful else mark,
        )
        for index, name in enumerate(names + [""] * (width - len(names)))
    ]
    if not is_sheet:
        _check_lengths(body, columns, len(names), dialect)
    decided = ["no header" if header is None else "a header"]
    if not is_sheet and len(names) > 1:
        name = {sep: name for name, sep in SEPARATOR_NAMES.items()}.get(dialect.sep)
        decided.append(f"separated by {f'{name}s' if name else repr(dialect.sep)}")
    if mark == ",":
        decided.append("decimal commas")
    above = sum(map(any, rows[:first])) - (header is not None)
    for count, place in ((above, "above"), (footer, "below")):
        if count:
            decided.append(f"{count} {unit}{'s' * (count > 1)} {place} the data left out")
    return Table(columns, body.rows, decided)


def _head(data: bytes, dialect: Dialect, skipped: int) -> tuple[list[Row], list[int]]:
    """The first rows, and the line at which each starts, with that after the last."""
    lines = (line.decode() for line in islice(io.BytesIO(data), skipped, None))
    rows, starts, count, size = [], [skipped], 0, 0
    for row, read in dialect.rows(lines):
        limits.check(len(row), limits.COLUMNS, "columns", "Is the table on its side?")
        rows.append(row)
        starts.append(skipped + read)
        count, size = count + any(row), size + len(row)
        if count >= HEAD_ROWS or (count >= 12 and size >= HEAD_CELLS):
            break
    if not count:
        raise UsageError("The table is empty." + " Give a smaller --skip-rows." * bool(skipped))
    return rows, starts


def _end(data: bytes, begin: int, dialect: Dialect, layout: Layout) -> tuple[int, int]:
    """The offset at which the data ends, and how many lines of footer follow it."""
    rows: list[Row] = []
    ends: list[int] = []
    end, count = len(data), 0
    while end > begin and count < TAIL_ROWS:
        start = max(begin, data.rfind(b"\n", begin, end) + 1)
        line = data[start:end].decode()
        if line.count(dialect.quote) % 2:  # the end of a cell that spans lines
            break
        rows.append(dialect.split(line))
        ends.append(end)
        end, count = start - 1, count + any(rows[-1])
    footer = layout.footer(rows[::-1])
    return [*ends, end][footer], sum(map(any, rows[:footer]))


def _names(header: Row, sample: list[Row]) -> Row:
    """The header, without the cells that a separator at the end of each line makes."""
    names = header.copy()
    while names and not names[-1] and _is_rarely_filled(len(names) - 1, sample):
        names.pop()
    # R leaves out the name of its column of row names.
    has_row_names = len(names) > 1 and all(len(row) == len(header) + 1 for row in sample)
    if has_row_names and all(row[-1] for row in sample):
        firsts = [row[0] for row in sample]
        if len({*firsts}) == len(firsts) and (firsts[0] == "1" or not is_value(firsts[0])):
            return ["", *names]
    return names


def _is_rarely_filled(index: int, sample: list[Row]) -> bool:
    return 2 * sum(any(row[index : index + 1]) for row in sample) < len(sample)


def _may_be_number(cell: str) -> bool:
    return cell in cells.MISSING or cells.looks_numeric(cell)


def _decimal_marks(sample: list[Row], sep: str) -> tuple[str, set[int]]:
    """The table's decimal mark, and the columns in which it may well mark thousands instead."""
    proven = cells.decimal_mark({cell for row in sample for cell in row})
    mark = proven or "."
    if mark == "." and (proven or sep != ";"):
        return mark, set()
    return mark, {
        index
        for index, column in enumerate(zip_longest(*sample, fillvalue=""))
        if any(len(cell) == 3 and cell.isdecimal() for cell in column)  # 987 beside 1.234
        and any(mark in cell for cell in column)
        and cells.decimal_mark(column) is None
    }


def _check_lengths(body: Body, columns: list[Column], width: int, dialect: Dialect) -> None:
    """Refuse a row whose cells may have slid into the wrong columns."""

    def refuse(row: int, fix: str) -> NoReturn:
        count = len(body.cells(np.array([row]))[0])
        raise UsageError(
            f"Line {body.line(row)} has {count} cell{'s' * (count != 1)}, "
            f"but the table has {width} column{'s' * (width != 1)}. {fix}"
        )

    for row in np.flatnonzero(np.any([~column.missing for column in columns[width:]], axis=0)):
        refuse(int(row), "Quote a cell that holds the separator, or give --sep or --skip-rows.")
    last = next((i for i in reversed(range(width)) if not columns[i].missing.all()), 0)
    gaps = np.flatnonzero(columns[last].missing)
    # Some programs trim the empty cells at the end of a row, so many short rows are no slip.
    if last > 0 and (len(gaps) <= max(2, body.rows / 20) or dialect.sep == " "):
        for row, found in zip(gaps, body.cells(gaps), strict=True):
            if len(found) <= last:
                refuse(int(row), "Complete the line, with ? for a missing value, or remove it.")
