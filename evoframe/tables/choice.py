"""Which columns to learn from."""

from collections.abc import Sequence

from evoframe.errors import UsageError
from evoframe.tables.column import Column
from evoframe.tables.table import Table, listing

_REASONS = {
    "empty": "empty",
    "date": "dates or times",
    "time": "dates or times",
    "identifier": "row numbers, identifiers or text too rare to learn from",
}


def choose_inputs(
    table: Table,
    *,
    features: Sequence[str | int] = (),
    drop: Sequence[str | int] = (),
    exclude: Sequence[str] = (),
) -> tuple[list[Column], list[str]]:
    """The columns to learn from, and notes on those left out.

    Columns named in `features` are used whatever their kind. `exclude` names those that have
    another job, such as the target.
    """
    taken = {table.column(name) for name in exclude}
    asked = list(dict.fromkeys(map(table.column, features)))
    if clash := [column.name for column in asked if column in taken]:
        raise UsageError(
            f"{clash[0]!r} is the target or the split column, so it cannot be in --features."
        )
    taken |= {table.column(name) for name in drop}
    offered = [column for column in asked or table.columns if column not in taken]
    chosen = [column for column in offered if asked or column.kind not in _REASONS]
    # With nothing else to learn from, a lone 1, 2, 3, … is the measurement.
    if len(offered) == 1 and offered[0].is_numeric:
        chosen = offered

    left_out: dict[str, list[str]] = {}
    used = set(chosen)
    for column in offered:
        if column not in used:
            left_out.setdefault(_REASONS[column.kind], []).append(column.name)
    notes = [f"Left out {listing(names)}: {reason}." for reason, names in left_out.items()]
    if not chosen:
        fix = "Name some in --features." if notes else "Check the separator, or give --sep."
        raise UsageError(" ".join(["No column is left to learn from.", *notes, fix]))
    return chosen, notes
