"""A run's metrics as rows of text for the terminal."""

import math
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Any

from evoframe.report.cards import cell
from evoframe.report.tiles import INTERVAL, figure

LONGEST_VALUE = 200
LONGEST_TABLE = 60

Rows = list[tuple[str, ...]]


def metric_rows(metrics: dict[str, Any]) -> tuple[Rows, list[Rows]]:
    """Names beside values, and then tables: one for each run of dicts of numbers with like keys."""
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


def brief(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, list):
        text = " ".join(map(brief, value[:LONGEST_VALUE]))
    elif isinstance(value, dict):
        text = ", ".join(f"{name}={brief(item)}" for name, item in value.items())
    else:
        text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]} … (all in run.json)"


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
    """All with as many decimals, for four figures of a usual number."""
    keys = list(next(iter(columns.values())))
    sizes = sorted(
        abs(n) for own in columns.values() for n in own.values() if 0 < abs(n) < math.inf
    )
    decimals = max(3 - math.floor(math.log10(sizes[len(sizes) // 2])), 0) if sizes else 0
    form = f"z,.{decimals}f" if decimals <= 8 and sizes[-1:] < [1e15] else ".4g"
    return [
        ("", *columns),
        *((k, *(format(own[k], form) for own in columns.values())) for k in keys),
    ]


def _lines(name: str, value: Any, interval: Any) -> Iterator[tuple[str, str]]:
    """A score's interval stands beside it."""
    if isinstance(value, dict) and 0 < len(value) <= LONGEST_TABLE:
        spans, width = interval if isinstance(interval, dict) else {}, max(map(len, value))
        lines = [f"{k:{width}}  {_with_interval(v, spans.get(k))}" for k, v in value.items()]
        yield from zip_longest([name], lines, fillvalue="")
    else:
        yield (
            name,
            figure(name, value) if name.endswith("mape") else _with_interval(value, interval),
        )


def _with_interval(value: Any, interval: Any) -> str:
    if not (isinstance(value, float) and isinstance(interval, list)):
        return brief(value)
    return f"{cell(value)}  (95%: {' to '.join(map(cell, interval))})"
