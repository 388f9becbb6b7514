"""Parsing the text of a cell as a missing value, a number or a label."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from evoframe.arrays import Floats

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"})
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return re.compile(rf"[+-]?({whole}({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?")


_NUMBER = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
_TO_PYTHON = {".": str.maketrans("", "", ", '\u2019"), ",": str.maketrans(",", ".", ". '\u2019")}
_WITH_UNIT = re.compile(r"([+-]?)([$€£¥₹]?) ?(.{0,40}?\d)( ?[%$€£¥₹]| [^\d ]{1,8}|)")
_ACCOUNTANTS_MINUS = re.compile(r"\(([$€£]?[\d.,]+)\)|([\d.,]+)-")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)([eE][+-]?\d{1,3})?")


def clean(cell: str) -> str:
    """The cell without surrounding space, invisible characters or Unicode variants."""
    if not cell.isascii():
        cell = re.sub("[\xa0\u2009\u202f]", " ", re.sub("[\u200b\ufeff]", "", cell))
        cell = unicodedata.normalize("NFC", cell)
    return cell.strip()


def name_key(name: str) -> str:
    """A key for matching names that ignores case, spaces, underscores, letter width and `# `."""
    return re.sub(r"^# |[\s_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def label_key(label: str) -> Decimal | str:
    """A key that is equal for two spellings of one label, such as `1` and `1.0`."""
    return Decimal(label.replace(",", ".")) if _PLAIN_NUMBER.fullmatch(label) else label


def spell(number: float) -> str:
    """The shortest text that reads back as the number; empty for NaN."""
    return "" if number != number else repr(float(number)).removesuffix(".0")


def looks_numeric(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark, with or without a unit."""
    digits = _split_unit(cell)[0]
    return any(pattern.fullmatch(digits) for pattern in _NUMBER.values())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells imply, or None.

    `1,5` and `1.234,5` imply a comma, while `1,234` could be read either way.
    """
    votes_for_point = 0
    for cell in cells:
        digits = _split_unit(cell)[0]
        votes_for_point += bool(_NUMBER["."].fullmatch(digits)) - bool(
            _NUMBER[","].fullmatch(digits)
        )
    return "." if votes_for_point > 0 else "," if votes_for_point < 0 else None


def is_ambiguous(cell: str) -> bool:
    """Whether the cell's one comma or point could mark either decimals or thousands."""
    return bool(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", _split_unit(cell)[0]))


def unit_of(cell: str) -> str:
    return _split_unit(cell)[1]


def parse_numbers(cells: Sequence[str], mark: str) -> Floats:
    """Each cell's number, or NaN. A unit or currency is accepted if all numbers have the same."""
    pattern, to_python = _NUMBER[mark], _TO_PYTHON[mark]
    numbers = np.full(len(cells), np.nan)
    units: dict[int, str] = {}
    for index, (digits, unit) in enumerate(map(_split_unit, cells)):
        if pattern.fullmatch(digits):
            numbers[index], units[index] = float(digits.translate(to_python)), unit
    if len(set(units.values())) > 1:
        numbers[[index for index, unit in units.items() if unit]] = np.nan
    return numbers / 100 if set(units.values()) == {"%"} else numbers


def ambiguous_thousands(cells: Sequence[str], mark: str) -> list[int]:
    """Indices of cells like `1,234`, unless one like `1,234.5` shows that digits are grouped."""
    group = OTHER_MARK[mark]
    grouped = [
        index
        for index, cell in enumerate(cells)
        if group in cell and _NUMBER[mark].fullmatch(_split_unit(cell)[0])
    ]
    return grouped if all(is_ambiguous(cells[index]) for index in grouped) else []


def _split_unit(cell: str) -> tuple[str, str]:
    if cell.isascii() and cell[-1:].isdigit() and "$" not in cell:
        return cell, ""
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if negative := _ACCOUNTANTS_MINUS.fullmatch(cell):
        cell = f"-{negative[1] or negative[2]}"
    if found := _WITH_UNIT.fullmatch(cell):
        sign, currency, digits, unit = found.groups()
        return sign + digits, currency + unit.strip()
    return cell, ""
