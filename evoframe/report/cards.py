"""Panels as plain data, so that a report can be made again without the problem or its table."""

import io
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np

from evoframe.core.plain import OBJECT
from evoframe.report.panel import Grid, Panel
from evoframe.report.style import plain_ticks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_COLUMNS = 200, 40
MOST_SHAPES = 1500
"""More shapes than this in one collection are drawn as pixels, to keep the page small."""
WIDE_INCHES, WIDE_COLUMNS = 7, 6
SVG = "{http://www.w3.org/2000/svg}svg"
UNSHOWABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufff9-\ufffb"  # controls, but for tab and newline
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # what reorders the text around it
    r"\ud800-\udfff\ufffe\uffff]"  # no characters at all
)


@dataclass(frozen=True)
class Card:
    title: str
    caption: str
    wide: bool
    svg: str = ""
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    technical: bool = False

    def __post_init__(self) -> None:
        if self.svg and not _is_svg(self.svg):
            raise ValueError("its figure is not SVG")

    @property
    def least_width(self) -> int:
        """In pixels: that at which a wide figure's type can still be read."""
        points = re.search(r'<svg[^>]* width="(\d+)', self.svg)
        return round(1.1 * int(points[1])) if points else 0


def card_of(panel: Panel) -> Card:
    title, content, caption = str(panel.title), panel.content, str(panel.caption or "")
    if not isinstance(content, Grid):
        is_wide = bool(content.get_figwidth() > WIDE_INCHES)
        return Card(title, caption, is_wide, _svg(content), technical=panel.technical)
    height, width = len(content.rows), len(content.header)
    if height > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {height:,} rows."
    if width > MOST_COLUMNS:
        caption += f" The first {MOST_COLUMNS} of {width:,} columns."
    header, *rows = (
        list(map(cell, row[:MOST_COLUMNS])) for row in (content.header, *content.rows[:MOST_ROWS])
    )
    return Card(title, caption.strip(), width > WIDE_COLUMNS, "", header, rows, panel.technical)


def cell(value: Any) -> str:
    """A value as people read it: numbers to four figures, but whole parts in full."""
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return "–"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 9999.5 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(cell, value))
    if isinstance(value, dict) and OBJECT in value:
        return str(named(value))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {cell(item)}" for name, item in value.items())
    return str(value)


def named(tree: Any) -> Any:
    """JSON values, with a short name in place of each stand-in for an object."""
    if isinstance(tree, list):
        return list(map(named, tree))
    if not isinstance(tree, dict):
        return tree
    if OBJECT not in tree:
        return {name: named(item) for name, item in tree.items()}
    shown = ", ".join(f"{k}={cell(item)}" for k, item in tree.items() if not k.startswith("$"))
    return tree.get("$repr", f"{tree[OBJECT]}({shown})" if shown else tree[OBJECT])


def _svg(figure: "Figure") -> str:
    for axes in figure.axes:
        plain_ticks(axes)
        for shapes in axes.collections:
            if max(np.size(shapes.get_offsets()) // 2, len(shapes.get_paths())) > MOST_SHAPES:
                shapes.set_rasterized(True)
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return showable_svg(text.getvalue())


def showable_svg(svg: str) -> str:
    """One mark for each character, since the room for the text is already set."""
    return UNSHOWABLE.sub("\ufffd", svg)


def _is_svg(text: str) -> bool:
    try:
        return "<!ENTITY" not in text and ElementTree.fromstring(text).tag == SVG
    except (ElementTree.ParseError, UnicodeError):
        return False
