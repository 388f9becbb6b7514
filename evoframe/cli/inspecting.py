"""`evoframe inspect`, which shows how a table is read."""

import sys
from collections.abc import Sequence

from pydantic import Field

from evoframe.cli.flags import parse
from evoframe.cli.output import print_csv, print_rows, say
from evoframe.core.errors import UsageError
from evoframe.core.safe import for_terminal
from evoframe.tables import Column, ReadOptions, limits, read_table
from evoframe.tables.choice import why_left_out

HEADINGS = "#", "COLUMN", "KIND", "MISSING", "EXAMPLES", "INPUT"
EXAMPLES = 3
MAX_NAME_LENGTH, MAX_EXAMPLES_LENGTH = 60, 36


class DataOptions(ReadOptions):
    data: str = Field(description="A table's path, or a scikit-learn data set such as sklearn:wine")


class InspectOptions(DataOptions):
    csv: bool = Field(default=False, description="Print the table as clean CSV, with a header")


@limits.within_memory()
def inspect_table(summary: str, tokens: Sequence[str]) -> None:
    given = parse("inspect", summary, {"Table": InspectOptions.model_fields}, tokens, "data")
    if given is None:
        return
    if "data" not in given:
        raise UsageError("Usage: evoframe inspect DATA [OPTIONS]")
    options = InspectOptions(**given)
    table = read_table(options.data, options)
    faults = {column: fault for column in table.columns if (fault := column.fault())}
    notes_stream = sys.stderr if options.csv else sys.stdout
    for note in table.notes:
        say(for_terminal(note), notes_stream)
    if options.csv:
        print_csv(table.to_csv())
    else:
        reasons = why_left_out(table.columns)
        rows = [
            (
                str(position),
                *_describe(column),
                _input_status(reasons.get(column), column in faults),
            )
            for position, column in enumerate(table.columns, 1)
        ]
        print_rows([HEADINGS, *rows])
    sys.stdout.flush()
    for fault in faults.values():
        say(for_terminal(fault), notes_stream)


def _describe(column: Column) -> tuple[str, ...]:
    kind = column.kind
    if kind == "category":
        kind += f" ({len(column.levels.words):,})"
    examples = _truncate(" | ".join(column.examples(EXAMPLES)), MAX_EXAMPLES_LENGTH)
    return _truncate(column.name, MAX_NAME_LENGTH), kind, f"{column.missing.sum():,}", examples


def _input_status(reason: str | None, faulty: bool) -> str:
    return f"no: {reason}" if reason else "not yet: see below" if faulty else "yes"


def _truncate(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
