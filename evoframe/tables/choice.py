"""Choosing the input columns."""

from collections.abc import Sequence

from evoframe.core.errors import UsageError
from evoframe.tables.column import Column
from evoframe.tables.dates import hours
from evoframe.tables.kinds import names_an_identifier
from evoframe.tables.table import Table, listing


def why_left_out(columns: Sequence[Column], dates: bool = True) -> dict[Column, str]:
    """The columns that should not be inputs, each with the reason."""
    reasons = {column: reason for column in columns if (reason := _reason(column, dates))}
    if len(reasons) < len(columns):
        return reasons
    # If no other column is left, an unnamed 1, 2, 3, … must be the measurement.
    return {
        column: reason
        for column, reason in reasons.items()
        if column.kind != "identifier" or not column.is_numeric or names_an_identifier(column.name)
    }


def choose_inputs(
    table: Table,
    *,
    features: Sequence[str | int] = (),
    drop: Sequence[str | int] = (),
    exclude: Sequence[str] = (),
    dates: bool = False,
) -> tuple[list[Column], list[str]]:
    """Choose the input columns, leaving out identifiers, empty columns and unusable dates.

    Parameters
    ----------
    table : Table
    features : list of str or int
        If given, only these columns are used, whatever their kind. Positions count from 1.
    drop : list of str or int
        Columns to leave out.
    exclude : list of str
        Columns that have another role, such as the target.
    dates : bool
        Whether dates and times of day may be used.

    Returns
    -------
    columns : list of Column
    notes : list of str
        Which columns were left out, and why.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> table = read_table("sklearn:iris")
    >>> columns, notes = choose_inputs(table, drop=[1], exclude=["target"])
    >>> len(columns)
    3
    """
    taken = set(table.select(exclude))
    asked = list(dict.fromkeys(table.select(features)))
    if clash := [column.name for column in asked if column in taken]:
        raise UsageError(
            f"{clash[0]!r} is the target or decides the split, so it cannot be in --features."
        )
    taken |= set(table.select(drop))
    offered = [column for column in asked or table.columns if column not in taken]
    reasons = {} if asked else why_left_out(offered, dates)
    chosen = [column for column in offered if column not in reasons]

    left_out: dict[str, list[str]] = {}
    for column, reason in reasons.items():
        left_out.setdefault(reason, []).append(column.name)
    notes = [f"Left out {listing(names)}: {reason}." for reason, names in left_out.items()]
    if not chosen:
        fix = "Name some in --features." if notes else "Check the separator, or give --sep."
        raise UsageError(" ".join(["No column is left to learn from.", *notes, fix]))
    return chosen, notes


def _reason(column: Column, dates: bool) -> str | None:
    if column.kind == "identifier":
        return (
            "row numbers or identifiers" if column.is_numeric else "values too rare to learn from"
        )
    if dates and column.kind == "date":
        fault = column.fault()
        return fault and f"dates that cannot be read. {fault.removesuffix('.')}"
    if dates and column.kind == "time":
        is_readable = all(hours(word) >= 0 for word in column.levels.words)
        return None if is_readable else "times of day, some of which cannot be read"
    return {"empty": "empty", "date": "dates", "time": "times of day"}.get(column.kind)
