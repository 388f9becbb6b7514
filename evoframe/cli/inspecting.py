"""The command that shows how a table is read."""

import sys
from collections.abc import Sequence

from pydantic import Field

from evoframe.cli.flags import parse
from evoframe.cli.output import print_rows, say
from evoframe.core.errors import UsageError
from evoframe.core.safe import for_terminal
from evoframe.tables import Column, ReadOptions, limits, read_table
from evoframe.tables.choice import why_left_out

SUMMARY = "Show how a table is read, or print it as clean CSV."
HEADINGS = "#", "COLUMN", "KIND", "MISSING", "EXAMPLES", "INPUT"
EXAMPLES = 3
LONGEST_NAME, LONGEST_EXAMPLES = 60, 36


class InspectOptions(ReadOptions):
    data: str = Field(description="A table's path, or one of scikit-learn's sets")
    csv: bool = Field(default=False, description="Print the table as clean CSV, with a header")


@limits.within_memory()
def inspect_table(tokens: Sequence[str]) -> None:
    given = parse("inspect", SUMMARY, {"Table": InspectOptions.model_fields}, tokens, "data")
    if given is None:
        return
    if "data" not in given:
        raise UsageError("Usage: evoframe inspect DATA [OPTIONS]")
    options = InspectOptions(**given)
    table = read_table(options.data, options)
    faults = {column: fault for column in table.columns if (fault := column.fault())}
    aside = sys.stderr if options.csv else sys.stdout
    for note in table.notes:
        say(for_terminal(note), aside)
    if options.csv:
        sys.stdout.buffer.write(table.to_csv().encode())  # UTF-8, whatever the terminal's encoding
    else:
        reasons = why_left_out(table.columns)
        rows = [
            (str(position), *_describe(column), _verdict(reasons.get(column), column in faults))
            for position, column in enumerate(table.columns, 1)
        ]
        print_rows([HEADINGS, *rows])
    sys.stdout.flush()
    for fault in faults.values():
        say(for_terminal(fault), aside)


def _describe(column: Column) -> tuple[str, ...]:
    kind = column.kind
    if kind == "category":
        kind += f" ({len(column.levels.words):,})"
    examples = _short(" | ".join(column.examples(EXAMPLES)), LONGEST_EXAMPLES)
    return _short(column.name, LONGEST_NAME), kind, f"{column.missing.sum():,}", examples


def _verdict(reason: str | None, faulty: bool) -> str:
    return f"no: {reason}" if reason else "not yet: see below" if faulty else "yes"


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
