"""What the commands print. No text from a user's file takes effect in the terminal."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, TextIO

from evoframe.core.plain import plain
from evoframe.core.safe import for_terminal
from evoframe.core.shell import command_line
from evoframe.core.text import as_text, counted
from evoframe.plugin.result import Result
from evoframe.report.answer import answer_lines
from evoframe.report.cards import cell, named
from evoframe.report.tiles import INTERVAL

LONGEST_VALUE = 200
LONGEST_TABLE = 60


def say(text: str, file: TextIO | None = None) -> None:
    """Print to standard error, or to `file`."""
    file = file or sys.stderr
    safe = "\n".join(map(for_terminal, text.split("\n")))
    encoding = file.encoding or "utf-8"
    print(safe.encode(encoding, "backslashreplace").decode(encoding), file=file)


def print_rows(rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns, on standard output."""
    cells = [[for_terminal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(map(str.ljust, row, widths)).rstrip(), sys.stdout)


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
        rows.append(("infeasible", f"the best breaks the constraints by {result.violation:.6g}"))
    if result.failures:
        rows.append(("failures", f"{counted(result.failures, 'evaluation')} gave no score"))
    if result.front is not None:
        rows.append(("front", f"{len(result.front)} candidates; this is the most balanced"))
    if result.answer is not None:
        rows += zip_longest(["answer"], _cut(answer_lines(result.answer)), fillvalue="")
    if _shows_best(result):
        rows.append(("best", _brief(named(plain(result.best)))))
    print_rows([*rows, *_metric_rows(result.metrics), ("out", str(result.out))])


def _metric_rows(metrics: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A score's interval stands beside it."""
    for name, value in metrics.items():
        interval = metrics.get(name + INTERVAL)
        if name.endswith(INTERVAL) and name.removesuffix(INTERVAL) in metrics:
            continue
        if isinstance(value, dict) and 0 < len(value) <= LONGEST_TABLE:
            spans = interval if isinstance(interval, dict) else {}
            width = max(map(len, value))
            lines = [f"{k:{width}}  {_with_interval(v, spans.get(k))}" for k, v in value.items()]
            yield from zip_longest([name], lines, fillvalue="")
        else:
            yield name, _with_interval(value, interval)


def _with_interval(value: Any, interval: Any) -> str:
    if not (isinstance(value, float) and isinstance(interval, list)):
        return _brief(value)
    return f"{cell(value)}  (95%: {' to '.join(map(cell, interval))})"


def how_to_resume(folder: object, *more: str) -> str:
    return "To go on: " + command_line(["evoframe", "resume", folder, *more])


def _shows_best(result: Result) -> bool:
    """The raw candidate is the answer only where there is no better form of it."""
    return result.answer is None and result.model is None


def _cut(lines: list[str]) -> list[str]:
    shown = [
        line if len(line) <= LONGEST_VALUE else f"{line[:LONGEST_VALUE]} … (all in run.json)"
        for line in lines[:LONGEST_TABLE]
    ]
    if more := len(lines) - len(shown):
        shown.append(f"… {counted(more, 'more line')} (all in run.json)")
    return shown


def _brief(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, list):
        text = " ".join(map(_brief, value[:LONGEST_VALUE]))
    elif isinstance(value, dict):
        text = ", ".join(f"{name}={_brief(item)}" for name, item in value.items())
    else:
        text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]} … (all in run.json)"
