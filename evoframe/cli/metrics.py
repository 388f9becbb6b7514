"""A run's metrics as rows of text for the terminal."""

import math
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Any

from evoframe.report.text import cell
from evoframe.report.tiles import INTERVAL, format_metric

MAX_LINE_LENGTH = 200
MAX_LINES = 60

Rows = list[tuple[str, ...]]


def metric_rows(metrics: dict[str, Any]) -> tuple[Rows, list[Rows]]:
    """The metrics as (name, value) rows, and as tables.

    Consecutive dicts of numbers with the same keys form one table.
    """
    rows: Rows = []
    tables: list[Rows] = []
    for keys, group in groupby(metrics, lambda name: [*_numbers(metrics[name])]):
        names = list(group)
        if keys and len(names) > 1 and not any(name + INTERVAL in metrics for name in names):
            tables.append(_table({name: _numbers(metrics[name]) for name in names}))
            continue
        for name in names:
            if not (name.endswith(INTERVAL) and name.removesuffix(INTERVAL) in metrics):
                rows += _lines(name, metrics[name], metrics.get(name + INTERVAL))
    return rows, tables


def format_value(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, list):
        text = " ".join(map(format_value, value[:MAX_LINE_LENGTH]))
    elif isinstance(value, dict):
        text = ", ".join(f"{name}={format_value(item)}" for name, item in value.items())
    else:
        text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return truncate(text)


def truncate(line: str) -> str:
    return line if len(line) <= MAX_LINE_LENGTH else f"{line[:MAX_LINE_LENGTH]} … (all in run.json)"


def _numbers(value: Any) -> dict[str, float]:
    """The numbers in a dict, or in a dict of dicts, by their keys. Empty for anything else."""
    found: dict[str, float] = {}
    for key, item in value.items() if isinstance(value, dict) else ():
        if isinstance(item, dict):
            found |= {f"{key}  {inner}": number for inner, number in _numbers(item).items()}
        elif isinstance(item, int | float):
            found[key] = item
        else:
            return {}
    return found


def _table(columns: dict[str, dict[str, float]]) -> Rows:
    """All numbers get the same decimals: enough for four significant figures of the median."""
    keys = list(next(iter(columns.values())))
    magnitudes = sorted(
        abs(n) for column in columns.values() for n in column.values() if 0 < abs(n) < math.inf
    )
    decimals = (
        max(3 - math.floor(math.log10(magnitudes[len(magnitudes) // 2])), 0) if magnitudes else 0
    )
    form = f"z,.{decimals}f" if decimals <= 8 and magnitudes[-1:] < [1e15] else ".4g"
    return [
        ("", *columns),
        *((k, *(format(column[k], form) for column in columns.values())) for k in keys),
    ]


def _lines(name: str, value: Any, interval: Any) -> Iterator[tuple[str, str]]:
    """The rows for one metric, with any interval beside its value."""
    if isinstance(value, dict) and 0 < len(value) <= MAX_LINES:
        intervals, width = interval if isinstance(interval, dict) else {}, max(map(len, value))
        lines = [f"{k:{width}}  {_with_interval(v, intervals.get(k))}" for k, v in value.items()]
        yield from zip_longest([name], lines, fillvalue="")
    elif name.endswith("mape"):
        yield name, format_metric(name, value)
    else:
        yield name, _with_interval(value, interval)


def _with_interval(value: Any, interval: Any) -> str:
    if not (isinstance(value, float) and isinstance(interval, list)):
        return format_value(value)
    return f"{cell(value)}  (95%: {' to '.join(map(cell, interval))})"
