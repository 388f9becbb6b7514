"""Panels as plain data, so that a report can be made again without the problem or its table."""

import io
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe.report.panel import Grid, Panel
from evoframe.report.style import plain_ticks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_COLUMNS = 200, 40
MOST_SHAPES = 1500
"""More shapes than this in one collection are drawn as pixels, to keep the page small."""
WIDE_INCHES, WIDE_COLUMNS = 7, 6
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Card:
    title: str
    caption: str
    wide: bool
    svg: str = ""
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


def card_of(panel: Panel) -> Card:
    content, caption = panel.content, panel.caption
    if not isinstance(content, Grid):
        return Card(panel.title, caption, bool(content.get_figwidth() > WIDE_INCHES), _svg(content))
    height, width = len(content.rows), len(content.header)
    if height > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {height:,} rows."
    if width > MOST_COLUMNS:
        caption += f" The first {MOST_COLUMNS} of {width:,} columns."
    header, *rows = (
        list(map(cell, row[:MOST_COLUMNS])) for row in (content.header, *content.rows[:MOST_ROWS])
    )
    return Card(panel.title, caption.strip(), width > WIDE_COLUMNS, header=header, rows=rows)


def cell(value: Any) -> str:
    """A value as people read it: numbers to four figures, but whole parts in full."""
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return "–"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 1e4 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(cell, value))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {cell(item)}" for name, item in value.items())
    return str(value)


def _svg(figure: "Figure") -> str:
    for axes in figure.axes:
        plain_ticks(axes)
        for shapes in axes.collections:
            if max(np.size(shapes.get_offsets()) // 2, len(shapes.get_paths())) > MOST_SHAPES:
                shapes.set_rasterized(True)
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return NOT_XML.sub("\ufffd", text.getvalue())
