"""The metrics at the head of a page. A score stands with its interval and its baselines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evoframe.report.cards import cell

INTERVAL = "_interval"
BESIDE = {
    "naive": "seasonal naive",
    "linear": "linear model",
    "baseline": "baseline",
    "train": "training rows",
}
"""`linear_auc` is written in the tile of `test_auc` or of `auc`, and so on."""
SPELT = {name.lower(): name for name in ("AUC", "RMSE", "MAE", "MAPE", "MASE", "SSE")} | {
    "r2": "R²"
}


@dataclass(frozen=True)
class Tile:
    name: str
    text: str
    remarks: list[str] = field(default_factory=list)


def tiles_of(metrics: Mapping[str, Any]) -> list[Tile]:
    """One for each metric that is a single value, unless another's tile holds it."""
    single = {name: value for name, value in metrics.items() if not isinstance(value, list | dict)}
    tiles, shown = [], {name + INTERVAL for name in metrics}
    for name in single:
        if name in shown:
            continue
        lead, _, score = name.partition("_")
        score, remarks = score if lead in ("test", "train") else name, []
        if interval := metrics.get(name + INTERVAL):
            remarks.append("95%: " + " to ".join(figure(name, end) for end in interval))
        for other, words in BESIDE.items() if score != "rows" else ():
            if other != lead and (partner := f"{other}_{score}") in single:
                remarks.append(f"{words} {figure(partner, single[partner])}")
                shown.add(partner)
        words = " ".join(SPELT.get(word, word) for word in name.split("_"))
        tiles.append(Tile(words, figure(name, single[name]), remarks))
    return tiles


def lists_of(metrics: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The metrics that are too long for a tile."""
    intervals = {name + INTERVAL for name in metrics}
    return {n: v for n, v in metrics.items() if isinstance(v, list) and n not in intervals}


def figure(name: str, value: Any) -> str:
    """A metric's value, with a percent sign where its name calls for one."""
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
