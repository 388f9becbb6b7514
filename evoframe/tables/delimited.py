"""Reading delimited text into a table."""

import io
from collections.abc import Sequence
from functools import partial
from itertools import islice, zip_longest

from evoframe.core.errors import UsageError
from evoframe.tables import cells, limits
from evoframe.tables.body import Body
from evoframe.tables.column import Column
from evoframe.tables.dialect import Dialect, merge_aligning_tabs, sniff
from evoframe.tables.layout import Layout, Row, is_value
from evoframe.tables.options import SEPARATOR_NAMES, ReadOptions
from evoframe.tables.ragged import check_rows
from evoframe.tables.table import Table

HEAD_ROWS = 200
HEAD_CELLS = 20_000
TAIL_ROWS = 12


def read_delimited(
    data: bytes, options: ReadOptions, like: Sequence[str], *, is_sheet: bool = False
) -> Table:
    """Read UTF-8 text whose lines end in a line feed. Columns with no header are named ""."""
    skipped = options.skip_rows or 0
    lines = [line.decode() for line in islice(io.BytesIO(data), skipped, skipped + HEAD_ROWS)]
    dialect = Dialect() if is_sheet else sniff(lines, options.sep)
    if dialect.sep == "\t":
        data = merge_aligning_tabs(data)
    data = _without_padding(data, dialect.sep)
    rows, starts = _head(data, dialect, skipped)
    layout = Layout(rows, like)
    header, first = layout.top(options.header, search=options.skip_rows is None)
    begin = sum(map(len, islice(io.BytesIO(data), starts[first])))
    end, footer = _end(data, begin, dialect, layout)
    sample = [row for row in rows[first:] if any(row)]
    if end <= begin or not sample:
        raise UsageError("The table has no rows of data.")

    names = [""] * layout.fields if header is None else _names(rows[header], sample)
    width = max(map(len, [names, *sample])) + 1  # the spare column catches rows that are too long
    mark: str | None = options.decimal or ("." if is_sheet else None)
    ambiguous: set[int] = set()
    if mark is None:
        mark, ambiguous = _decimal_marks(sample, dialect.sep)
    text_columns = ambiguous | {
        index for index, cell in enumerate(sample[0]) if not _may_be_number(cell)
    }
    body = Body(data, begin, end, starts[first] + 1, dialect, width, mark or ".", text_columns)
    # In a single column, a blank line is a missing value.
    body.drop_blank_and_header_rows(
        [] if header is None else rows[header], keep_blank=len(names) == 1
    )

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
            cells.OTHER_MARK[mark or "."] if index in ambiguous else mark,
        )
        for index, name in enumerate(names + [""] * (width - len(names)))
    ]
    if not is_sheet:
        check_rows(body, columns, len(names))
    notes = ["no header" if header is None else "a header"]
    if not is_sheet and len(names) > 1:
        name = {sep: name for name, sep in SEPARATOR_NAMES.items()}.get(dialect.sep)
        notes.append(f"separated by {f'{name}s' if name else repr(dialect.sep)}")
    if mark == ",":
        notes.append("decimal commas")
    above = sum(map(any, rows[:first])) - (header is not None)
    for count, place in ((above, "above"), (footer, "below")):
        if count:
            notes.append(f"{count} {unit}{'s' * (count > 1)} {place} the data left out")
    return Table(columns[:-1], body.rows, notes)


def _without_padding(data: bytes, sep: str) -> bytes:
    """Cut off trailing rows of bare separators. An export can have too many to parse."""
    blank = f"{sep}\n".encode()
    if data[-1000:].strip(blank):
        return data
    return data[: data.find(b"\n", len(data.rstrip(blank))) + 1] or data


def _head(data: bytes, dialect: Dialect, skipped: int) -> tuple[list[Row], list[int]]:
    """The first rows, and the line at which each starts, followed by the line after the last."""
    lines = (line.decode() for line in islice(io.BytesIO(data), skipped, None))
    rows, starts, count, size = [], [skipped], 0, 0
    for row, read in dialect.rows(lines):
        limits.check_columns(len(row))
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
    """The column names, without the empty cells that trailing separators create."""
    names = header.copy()
    if names[0] == "#" and all(len(row) == len(names) - 1 for row in sample):  # NumPy's "# x y"
        return names[1:]
    while names and not names[-1] and _is_rarely_filled(len(names) - 1, sample):
        names.pop()
    # R leaves out the name of its column of row names.
    has_row_names = len(names) > 1 and all(len(row) == len(header) + 1 for row in sample)
    if has_row_names and all(row[-1] for row in sample):
        firsts = [row[0] for row in sample]
        numbered = firsts == [str(row) for row in range(1, len(firsts) + 1)]
        if numbered or (len({*firsts}) == len(firsts) and not any(map(is_value, firsts))):
            return ["", *names]
    return names


def _is_rarely_filled(index: int, sample: list[Row]) -> bool:
    return 2 * sum(any(row[index : index + 1]) for row in sample) < len(sample)


def _may_be_number(cell: str) -> bool:
    return cell in cells.MISSING or cells.looks_numeric(cell)


def _decimal_marks(sample: list[Row], sep: str) -> tuple[str | None, set[int]]:
    """The decimal mark, if the cells imply one, and the columns where it may group thousands."""
    implied = cells.decimal_mark({cell for row in sample for cell in row})
    mark = implied or "."
    if mark == "." and (implied or sep != ";"):
        return implied, set()
    return implied, {
        index
        for index, column in enumerate(zip_longest(*sample, fillvalue=""))
        if any(len(cell) == 3 and cell.isdecimal() for cell in column)  # 987 beside 1.234
        and any(mark in cell for cell in column)
        and cells.decimal_mark(column) is None
    }
