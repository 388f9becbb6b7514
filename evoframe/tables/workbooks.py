"""Reading a workbook. Its sheet is converted to CSV, so that the rules for text files apply."""

import csv
import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import chain
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from evoframe.core.errors import UsageError
from evoframe.tables import limits
from evoframe.tables.cells import decimal_mark
from evoframe.tables.delimited import HEAD_ROWS, read_delimited
from evoframe.tables.options import ReadOptions
from evoframe.tables.table import Table, find

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
COVER_CELLS = 50

Rows = Sequence[Sequence[object]]


def read_workbook(data: bytes, path: Path, options: ReadOptions, like: Sequence[str]) -> Table:
    limits.check(len(data), limits.WORKBOOK_BYTES, "bytes in the workbook", "Save it as CSV.")
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        limits.check(unpacked, limits.FILE_BYTES, "bytes once unpacked", "Save it as CSV.")
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            name, rows, count = _sheet(book, options)
    except (CalamineError, OverflowError) as error:
        raise UsageError(
            f"{str(path)!r} cannot be read as a workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    text_cells = {cell for cell in chain(*rows[:HEAD_ROWS]) if isinstance(cell, str)}
    if options.decimal is None and decimal_mark(text_cells) == ",":  # numbers stored as text
        options = options.model_copy(update={"decimal": ","})
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_spell(cell, options.decimal or ".") for cell in row] for row in rows
    )
    table = read_delimited(text.getvalue().encode(), options, like, is_sheet=True)
    if count > 1:
        table.notes.insert(0, f"sheet {name!r} of {count}")
    return table


def _sheet(book: CalamineWorkbook, options: ReadOptions) -> tuple[str, Rows, int]:
    """The name and rows of the sheet to read, and how many sheets there are."""
    is_current = options.reading_version > 1
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if options.sheet is not None:
        names = [names[find("sheet", options.sheet, names)]]
    elif is_current:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    # The first sheet that is more than a cover page, or else the fullest.
    fullest: tuple[int, str, Rows] = (0, "", [])
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=is_current)
        size = sum(len(row) - row.count("") for row in rows)
        fullest = max(fullest, (size, name, rows), key=lambda found: found[0])
        if size >= COVER_CELLS:
            break
    if not fullest[0]:
        hidden = options.sheet is None and len(names) < len(sheets)
        raise UsageError("The table is empty." + " To read a hidden sheet, give --sheet." * hidden)
    return fullest[1], fullest[2], len(sheets)


def _spell(cell: object, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell).replace(".", decimal)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return " ".join(str(cell).splitlines())  # one line per row keeps the sheet's row numbers
