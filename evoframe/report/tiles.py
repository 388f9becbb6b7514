"""The metrics at the top of the page, each in a tile with its interval and its baselines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evoframe.report.text import cell

INTERVAL = "_interval"
COMPARISONS = {
    "naive": "seasonal naive",
    "linear": "linear model",
    "baseline": "baseline",
    "train": "training rows",
}
"""Prefixes of the metrics that share a tile: `linear_auc` is shown with `test_auc` or `auc`."""
ABBREVIATIONS = {name.lower(): name for name in ("AUC", "RMSE", "MAE", "MAPE", "MASE", "SSE")} | {
    "r2": "R²"
}


@dataclass(frozen=True)
class Tile:
    name: str
    text: str
    remarks: list[str] = field(default_factory=list)


def tiles_of(metrics: Mapping[str, Any]) -> list[Tile]:
    """A tile for each scalar metric, unless it is shown in another metric's tile."""
    scalars = {name: value for name, value in metrics.items() if not isinstance(value, list | dict)}
    tiles, shown = [], {name + INTERVAL for name in metrics}
    for name in scalars:
        if name in shown:
            continue
        prefix, _, score = name.partition("_")
        score, remarks = score if prefix in ("test", "train") else name, []
        if interval := metrics.get(name + INTERVAL):
            remarks.append("95%: " + " to ".join(format_metric(name, end) for end in interval))
        for other, words in COMPARISONS.items() if score != "rows" else ():
            if other != prefix and (partner := f"{other}_{score}") in scalars:
                remarks.append(f"{words} {format_metric(partner, scalars[partner])}")
                shown.add(partner)
        words = " ".join(ABBREVIATIONS.get(word, word) for word in name.split("_"))
        tiles.append(Tile(words, format_metric(name, scalars[name]), remarks))
    return tiles


def lists_of(metrics: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The metrics that are too long for a tile."""
    intervals = {name + INTERVAL for name in metrics}
    return {n: v for n, v in metrics.items() if isinstance(v, list) and n not in intervals}


def format_metric(name: str, value: Any) -> str:
    """A metric's value as text, formatted to suit its name: accuracy as a percentage, say."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float) or value != value:
        return cell(value)
    if re.search(r"(^|_)mape(_|$)", name):
        return f"{cell(float(f'{value:.3g}'))}%"
    if re.search(r"(^|_)(accuracy|topographic_error)$", name) and 0 <= value <= 1:
        return f"{value:.1%}"
    if re.search(r"_(auc|r2|log_loss)$", name) and abs(value) < 1000:
        return f"{value:z.3f}"
    return f"{value:,}" if name.endswith("_rows") else cell(value)
