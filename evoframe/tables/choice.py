"""Which columns to learn from."""

from collections.abc import Sequence

from evoframe.core.errors import UsageError
from evoframe.tables.column import Column
from evoframe.tables.dates import hours
from evoframe.tables.kinds import names_an_identifier
from evoframe.tables.table import Table, listing


def why_left_out(columns: Sequence[Column], dates: bool = True) -> dict[Column, str]:
    """Those of the columns that a model should not learn from, each with the reason."""
    reasons = {column: reason for column in columns if (reason := _reason(column, dates))}
    if len(reasons) < len(columns):
        return reasons
    # With nothing else to learn from, 1, 2, 3, … is the measurement.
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
    """Choose the columns to learn from, leaving out identifiers and the like.

    Parameters
    ----------
    table : Table
    features, drop : list of names or positions
        The only columns to use, whatever their kind; and columns to leave out.
    exclude : list of str
        Columns that have another role, such as the target.
    dates : bool
        Whether dates and times of day may be used.

    Returns
    -------
    list of Column, list of str
        The columns, and notes on those left out.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> table = read_table("sklearn:iris")
    >>> columns, notes = choose_inputs(table, drop=[1], exclude=["target"])
    >>> len(columns)
    3
    """
    taken = {table.column(name) for name in exclude}
    asked = list(dict.fromkeys(map(table.column, features)))
    if clash := [column.name for column in asked if column in taken]:
        raise UsageError(
            f"{clash[0]!r} is the target or decides the split, so it cannot be in --features."
        )
    taken |= {table.column(name) for name in drop}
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
        return None if is_readable else "times of day, but for some cells"
    return {"empty": "empty", "date": "dates", "time": "times of day"}.get(column.kind)
