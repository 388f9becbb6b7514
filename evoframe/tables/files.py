"""Reading a file: its format, its encoding and its line ends."""

import re
from collections.abc import Sequence
from pathlib import Path

from evoframe.core.errors import UsageError
from evoframe.tables import limits, workbooks
from evoframe.tables.delimited import read_delimited
from evoframe.tables.options import ReadOptions
from evoframe.tables.table import Table

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_MARKUP = re.compile(rb'\s*(<(!doctype|html|table|\?xml)\b|\[?\s*\{\s*"[^"]*"\s*:)', re.I)


def read_file(path: Path, options: ReadOptions, like: Sequence[str]) -> Table:
    data = _bytes(path)
    if data.startswith(workbooks.SIGNATURES):
        return workbooks.read_workbook(data, path, options, like)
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
    if data.isascii() and b"\0" not in data:  # Loading chardet's models takes 0.1 s.
        return "ascii"
    import chardet

    # All of it, as the only accent may come last.
    found = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def _as_utf8(data: bytes, encoding: str, path: Path) -> bytes:
    """Convert to UTF-8 with line feeds. Remove NUL padding, which would truncate cells."""
    try:
        if encoding != "ascii" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError:
        raise UsageError(
            f"{str(path)!r} is neither a workbook nor {encoding} text. "
            "Save it as CSV, or name its encoding with --encoding."
        ) from None
    if b"\r" in data:
        only_crlf = not re.search(rb"\r(?!\n)", data)  # deleting one byte is faster than a regex
        data = data.replace(b"\r", b"") if only_crlf else re.sub(rb"\r\n?", b"\n", data)
    return data.replace(b"\0", b"") if b"\0" in data else data
