"""Options that override what the table reader detects."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, field_validator

from evoframe.core.config import Config
from evoframe.tables.gaps import NONE
from evoframe.tables.outliers import format_code

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}


class ReadOptions(Config):
    """Options for reading a table. Any that is left out is detected from the file.

    Parameters
    ----------
    sep : str, optional
        The separator: one character, or "comma", "semicolon", "tab", "space" or "pipe".
    decimal : {".", ","}, optional
        The decimal mark.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year in dates such as 01/02/03.
    encoding : str, optional
        The file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    header : bool, optional
        Whether the first row names the columns.
    skip_rows : int, optional
        How many lines come before the table.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1.
    categorical : list of str or int
        Columns to read as categories, by name or by position from 1.
    missing : number, str, list or dict, optional
        Missing-value codes, such as -9999 for every column or {"age": 99} for one. "none" declares
        that there are no other codes.
    reading_version : int
        Leave this out. A resumed run sets it, to read the table as the release that began it did.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> options = ReadOptions(missing=-9999)
    >>> read_table([[1.5], [-9999], [2.5]], options).column(1).numbers()
    array([1.5, nan, 2.5])
    """

    sep: str | None = Field(
        default=None,
        description="What separates cells: a character, or comma, semicolon, tab, space or pipe",
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year in dates such as 01/02/03"
    )
    encoding: str | None = Field(
        default=None, description="The file's encoding, if not UTF-8, UTF-16 or Windows-1252"
    )
    header: bool | None = Field(default=None, description="Whether the first row names the columns")
    skip_rows: NonNegativeInt | None = Field(
        default=None, description="How many lines come before the table"
    )
    sheet: str | int | None = Field(
        default=None, description="The workbook's sheet, by name or position from 1"
    )
    categorical: tuple[str | int, ...] = Field(
        default=(), description="Columns to read as categories, by name or position from 1"
    )
    missing: tuple[str, ...] | None = Field(
        default=None,
        description="Codes for a missing value, as in -9999 or age=99; none if there are no others",
    )
    kept_on_resume = {"reading_version": 1}  # noqa: RUF012
    reading_version: int = Field(
        default=3,
        ge=1,
        le=3,
        repr=False,
        description="Set by resume: 1 for a run that began under 0.1.0, and 2 up to 0.4.0",
    )

    @field_validator("missing", mode="before")
    @classmethod
    def _codes_as_text(cls, codes: Any) -> Any:
        if codes is None:
            return None
        if isinstance(codes, Mapping):
            return [f"{name}={code}" for name, own in codes.items() for code in _as_strings(own)]
        return _as_strings(codes)

    @field_validator("sep")
    @classmethod
    def _one_character(cls, sep: str | None) -> str | None:
        if sep is None:
            return None
        sep = (SEPARATOR_NAMES | {r"\t": "\t"}).get(sep, sep)
        if len(sep) != 1 or not sep.isascii() or sep.isalnum() or sep in '"\r\n\0':
            raise ValueError(f"give one punctuation mark, or one of {', '.join(SEPARATOR_NAMES)}")
        return sep

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError("give a name such as utf-8, cp1251 or shift_jis") from None
        return encoding


def _as_strings(codes: Any) -> list[str]:
    """One code or several, as strings. An empty list, or False, declares that there are none."""
    if isinstance(codes, str) or not isinstance(codes, Iterable):
        codes = [] if codes is False else [codes]
    return [format_code(code) if isinstance(code, float) else str(code) for code in codes] or [NONE]
