"""What the commands print. Control characters in a user's text are escaped."""

import json
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TextIO

from evoframe.cli.metrics import MAX_LINES, format_value, metric_rows, truncate
from evoframe.core.plain import plain
from evoframe.core.safe import for_terminal
from evoframe.core.shell import command_line
from evoframe.core.text import as_text, counted
from evoframe.plugin.result import Result
from evoframe.report.answer import answer_lines
from evoframe.report.text import named


def say(text: str, file: TextIO | None = None) -> None:
    """Print to standard error, or to `file`."""
    file = file or sys.stderr
    safe = "\n".join(map(for_terminal, text.split("\n")))
    encoding = file.encoding or "utf-8"
    print(safe.encode(encoding, "backslashreplace").decode(encoding), file=file)


def print_rows(rows: Iterable[Sequence[str]], numbers: bool = False) -> None:
    """Print aligned columns. With `numbers`, all but the first are right-aligned."""
    cells = [[for_terminal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        rest = map(str.rjust if numbers else str.ljust, row[1:], widths[1:])
        say("  ".join([row[0].ljust(widths[0]), *rest]).rstrip(), sys.stdout)


def print_csv(text: str) -> None:
    """Print as UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def print_result(result: Result, as_json: bool) -> None:
    for note in result.notes:
        say(for_terminal(note))
    if as_json:
        best = {"best": named(plain(result.best))} if _shows_best(result) else {}
        print(json.dumps(result.summary() | best))
        return
    effort = counted(result.evaluations, "evaluation")
    effort += f", {counted(result.generations, 'generation')}"
    rows = [
        ("problem", f"{result.problem}, by {result.algorithm}, seed {result.seed}"),
        ("search", f"{effort}, {result.seconds:.1f} s; stopped: {result.stop_reason}"),
        ("fitness", as_text(result.fitness)),
    ]
    if not result.feasible:
        rows.append(("infeasible", f"the best violates the constraints by {result.violation:.6g}"))
    if result.failures:
        rows.append(("failures", f"{counted(result.failures, 'evaluation')} gave no score"))
    if result.front is not None:
        rows.append(("front", f"{len(result.front)} candidates; this is the most balanced"))
    if result.answer is not None:
        rows += zip_longest(["answer"], _truncate_lines(answer_lines(result.answer)), fillvalue="")
    if _shows_best(result):
        rows.append(("best", format_value(named(plain(result.best)))))
    metrics, tables = metric_rows(result.metrics)
    print_rows([*rows, *metrics, ("out", str(result.out))])
    for table in tables:
        say("", sys.stdout)
        print_rows(table[: MAX_LINES + 1], numbers=True)
        if (more := len(table) - 1 - MAX_LINES) > 0:
            say(f"… {counted(more, 'more row')} (all in the run folder)", sys.stdout)


def how_to_resume(folder: object, *more: str) -> str:
    return "To go on: " + command_line(["evoframe", "resume", folder, *more])


def _shows_best(result: Result) -> bool:
    """The raw candidate is shown only if there is neither a presented answer nor a model."""
    return result.answer is None and result.model is None


def _truncate_lines(lines: list[str]) -> list[str]:
    shown = [truncate(line) for line in lines[:MAX_LINES]]
    if more := len(lines) - len(shown):
        shown.append(f"… {counted(more, 'more line')} (all in run.json)")
    return shown
