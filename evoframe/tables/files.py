"""Text files and workbooks."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from pathlib import Path

import chardet
import pandas as pd
from python_calamine import CalamineError

from evoframe.errors import UsageError
from evoframe.tables import limits
from evoframe.tables.cells import decimal_mark
from evoframe.tables.delimited import HEAD_ROWS, read_delimited
from evoframe.tables.options import ReadOptions
from evoframe.tables.table import Table, find

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
ASCII_SAMPLE = 100_000
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb'\s*(<(!doctype|html|table|\?xml)\b|\[?\s*\{\s*"[^"]*"\s*:)', re.I)


def read_file(path: Path, options: ReadOptions, like: Sequence[str]) -> Table:
    data = _bytes(path)
    if data.startswith(WORKBOOK_SIGNATURES):
        return _read_workbook(data, path, options, like)
    if options.sheet is not None:
        raise UsageError(f"{str(path)!r} is not a workbook, so leave out --sheet.")
    encoding = options.encoding or _detect_encoding(data)
    data = _as_utf8(data, encoding, path)
    if _MARKUP.match(data):
        raise UsageError(f"{str(path)!r} holds JSON, HTML or XML. Save the table as CSV or .xlsx.")
    table = read_delimited(data, options, like)
    if not encoding.lower().startswith(("ascii", "utf-8")):
        table.notes.append(encoding)
    return table


def _bytes(path: Path) -> bytes:
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", "Use a sample of the rows.")
        return path.read_bytes()
    except FileNotFoundError:
        raise UsageError(f"There is no file {str(path)!r}. Check the path.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def _detect_encoding(data: bytes) -> str:
    telling = ASCII_SAMPLE if data.isascii() else len(data)  # one accent may come last
    found = chardet.detect(data, max_bytes=telling, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def _as_utf8(data: bytes, encoding: str, path: Path) -> bytes:
    """Lines come to end in a line feed. The NULs that pad some exports would cut cells short."""
    try:
        if encoding != "ascii" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError:
        raise UsageError(
            f"{str(path)!r} is neither a workbook nor {encoding} text. "
            "Save it as CSV, or name its encoding with --encoding."
        ) from None
    if b"\r" in data:
        only_crlf = not re.search(rb"\r(?!\n)", data)  # deleting one byte is the faster way
        data = data.replace(b"\r", b"") if only_crlf else re.sub(rb"\r\n?", b"\n", data)
    return data.replace(b"\0", b"") if b"\0" in data else data


def _read_workbook(data: bytes, path: Path, options: ReadOptions, like: Sequence[str]) -> Table:
    """A sheet is written as CSV, so that the same rules find its table and judge its cells."""
    limits.check(len(data), limits.WORKBOOK_BYTES, "bytes in the workbook", "Save it as CSV.")
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        limits.check(unpacked, limits.FILE_BYTES, "bytes once unpacked", "Save it as CSV.")
    try:
        with pd.ExcelFile(io.BytesIO(data), engine="calamine") as book:
            names = [*map(str, book.sheet_names)]
            wanted = (
                names if options.sheet is None else [names[find("sheet", options.sheet, names)]]
            )
            sheets = pd.read_excel(book, wanted, header=None, dtype=object, na_filter=False)
    except CalamineError as error:
        raise UsageError(
            f"{str(path)!r} cannot be read as a workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    # The first sheet that is more than a cover page beside the fullest.
    sizes = {name: int((sheet != "").to_numpy().sum()) for name, sheet in sheets.items()}
    name = next(name for name, size in sizes.items() if size >= min(50, max(sizes.values())))
    rows = sheets[name].to_numpy()
    typed = {cell for cell in rows[:HEAD_ROWS].flat if isinstance(cell, str)}
    if options.decimal is None and decimal_mark(typed) == ",":  # numbers that were kept as text
        options = options.model_copy(update={"decimal": ","})
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_spell(cell, options.decimal or ".") for cell in row] for row in rows
    )
    table = read_delimited(text.getvalue().encode(), options, like, is_sheet=True)
    if len(names) > 1:
        table.notes.insert(0, f"sheet {name!r} of {len(names)}")
    return table


def _spell(cell: object, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(cell).replace(".", decimal)
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return " ".join(str(cell).splitlines())  # one line a row keeps the sheet's row numbers
