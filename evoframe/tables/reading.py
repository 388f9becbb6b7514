"""Read a table from any source, and name its columns."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evoframe.core.errors import UsageError
from evoframe.tables import limits
from evoframe.tables.cells import name_key
from evoframe.tables.column import Column
from evoframe.tables.duplicates import mark_hidden_identifiers
from evoframe.tables.gaps import Gaps
from evoframe.tables.kinds import UNNAMED
from evoframe.tables.options import ReadOptions
from evoframe.tables.table import Table, find

SKLEARN = "sklearn:"


@limits.within_memory()
def read_table(
    source: Any,
    options: ReadOptions | None = None,
    *,
    like: Sequence[str] | None = None,
    target: str | None = None,
) -> Table:
    """Read a text file, a workbook, "sklearn:NAME", a DataFrame or a 2-D array.

    Parameters
    ----------
    source : path, str, data frame or array
        A data frame may come from pandas, polars or pyarrow.
    options : ReadOptions, optional
        Any option that is left out is detected from the file.
    like : list of str, optional
        When reading rows to predict, the training table's column names in order. A table with no
        header gets these names.
    target : str, optional
        The name in `like` that the rows to predict may lack.

    Returns
    -------
    Table

    Examples
    --------
    >>> read_table("sklearn:iris").rows
    150
    """
    from evoframe.tables import files, frames

    options = options or ReadOptions()
    if isinstance(source, str) and source.startswith(SKLEARN):
        source = frames.bundled(source.removeprefix(SKLEARN))
    if isinstance(source, str | os.PathLike):
        table = files.read_file(Path(source).expanduser(), options, like or ())
    else:
        table = frames.read_frame(source, options.decimal)

    columns = _without_margins(table.columns, like, target)
    names = _unique([column.name for column in columns])
    if like and _must_match_by_position(columns, like, target):
        names = _training_names(len(columns), like, target)
    forced = {find("column", name, names) for name in options.categorical}
    gaps = _codes_by_column(options.missing or (), names)
    columns = [
        replace(
            column.with_gaps(gaps[index]),
            name=name,
            date_order=options.date_order,
            categorical=column.categorical or index in forced,
            is_new=like is not None,
            reading_version=options.reading_version,
        )
        for index, (column, name) in enumerate(zip(columns, names, strict=True))
    ]
    if like is None and options.reading_version > 1:
        columns = mark_hidden_identifiers(columns, table.rows)
    size = f"{table.rows:,} row{'s' * (table.rows != 1)} × {len(names):,} column"
    details = f" ({', '.join(table.notes)})" if table.notes else ""
    return Table(columns, table.rows, [f"Read {size}{'s' * (len(names) != 1)}{details}."])


def _codes_by_column(declared: Sequence[str], names: Sequence[str]) -> list[Gaps]:
    """For each column, the codes that were given for it, as in `age=99`, or for all."""
    codes: list[list[str]] = [[] for _ in names]
    for entry in declared:
        name, _, code = entry.rpartition("=")
        for index in [find("column", name, names)] if name else range(len(names)):
            codes[index].append(code if name else entry)
    return [*map(Gaps.of, codes)]


def _without_margins(
    columns: list[Column], like: Sequence[str] | None, target: str | None
) -> list[Column]:
    """Drop the unnamed, empty columns at either edge, except those that a model expects."""
    used = [i for i, column in enumerate(columns) if column.name or not column.missing.all()]
    if not used:
        raise UsageError("The table is empty.")
    if like and not any(column.name for column in columns):
        fewest = len(like) - (target in like)
        if len(columns) == len(like):
            return columns
        if len(columns) >= fewest and used[-1] < len(like):
            return columns[: max(used[-1] + 1, fewest)]
    return columns[used[0] : used[-1] + 1]


def _unique(names: Sequence[str]) -> list[str]:
    """Name an unnamed column after its position, and append the position to a repeated name."""
    unique: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = " ".join(given.split()) or f"column{position}"
        while name in unique:
            name = f"{name}_{position}"
        unique[name] = None
    return list(unique)


def _must_match_by_position(columns: list[Column], like: Sequence[str], target: str | None) -> bool:
    """Whether this table or the training table has no column names."""
    names = {name_key(column.name) for column in columns} - {""}
    return not names or (all(map(UNNAMED.fullmatch, like)) and names.isdisjoint(like))


def _training_names(width: int, like: Sequence[str], target: str | None) -> list[str]:
    for names in (list(like), [name for name in like if name != target]):
        if len(names) == width:
            return names
    raise UsageError(
        f"The table has {width} columns, and the training table had {len(like)}. With no names "
        "to go by it needs the same ones, in order, with or without the target."
    )
