"""Keep users' text from acting as code in a terminal or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

# Control characters, line separators, and the marks that reverse the direction of text.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]+|=|[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?")


def for_terminal(text: str) -> str:
    r"""The text on one line, with control characters spelt out, as in `\x1b`."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def csv_text(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """CSV that is safe to print and to open in a spreadsheet.

    Parameters
    ----------
    header : list
    rows : list of lists
        None and NaN become empty cells.

    Examples
    --------
    >>> csv_text(["name", "score"], [["Oak, red", None]]).splitlines()
    ['name,score', '"Oak, red",']
    """
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return output.getvalue()


def _inert(cell: object) -> str:
    if cell is None or cell != cell:
        return ""
    if not isinstance(cell, str):
        return str(cell)
    text = re.sub(r"[^\t\n]+", lambda found: for_terminal(found[0]), cell)
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
