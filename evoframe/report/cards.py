"""Rendered panels as plain data, so that a report can be rebuilt without the problem's code."""

import io
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import numpy as np

from evoframe.report.panel import Grid, Panel
from evoframe.report.style import plain_ticks
from evoframe.report.text import cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ROWS, MAX_COLUMNS = 200, 40
MAX_SHAPES = 1500
"""A collection with more shapes than this is rasterised, to keep the page small."""
WIDE_INCHES, WIDE_COLUMNS = 7, 6
SVG = "{http://www.w3.org/2000/svg}svg"
UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufff9-\ufffb"  # controls, except tab and newline
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # bidirectional formatting
    r"\ud800-\udfff\ufffe\uffff]"  # surrogates and non-characters
)


@dataclass(frozen=True)
class Card:
    """A rendered `Panel`, as saved in the run folder: an SVG figure, or a table of text."""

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
    def min_width(self) -> int:
        """The smallest width in pixels at which a wide figure's text is still legible."""
        points = re.search(r'<svg[^>]* width="(\d+)', self.svg)
        return round(1.1 * int(points[1])) if points else 0


def card_of(panel: Panel) -> Card:
    title, content, caption = str(panel.title), panel.content, str(panel.caption or "")
    if not isinstance(content, Grid):
        is_wide = bool(content.get_figwidth() > WIDE_INCHES)
        return Card(title, caption, is_wide, _svg(content), technical=panel.technical)
    height, width = len(content.rows), len(content.header)
    if height > MAX_ROWS:
        caption += f" The first {MAX_ROWS} of {height:,} rows."
    if width > MAX_COLUMNS:
        caption += f" The first {MAX_COLUMNS} of {width:,} columns."
    header, *rows = (
        list(map(cell, row[:MAX_COLUMNS])) for row in (content.header, *content.rows[:MAX_ROWS])
    )
    return Card(title, caption.strip(), width > WIDE_COLUMNS, "", header, rows, panel.technical)


def _svg(figure: "Figure") -> str:
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    for axes in figure.axes:
        plain_ticks(axes)
        for shapes in axes.collections:
            if max(np.size(shapes.get_offsets()) // 2, len(shapes.get_paths())) > MAX_SHAPES:
                shapes.set_rasterized(True)
    text = io.StringIO()
    figure.set_dpi(150)
    # `savefig` would lay the figure out and draw it twice.
    FigureCanvasSVG(figure).print_svg(text, metadata={"Date": None, "Creator": None})
    return printable_svg(text.getvalue())


def printable_svg(svg: str) -> str:
    """Replace each unprintable character with one symbol, as the layout is already fixed."""
    return UNPRINTABLE.sub("\ufffd", svg)


def _is_svg(text: str) -> bool:
    try:
        return "<!ENTITY" not in text and ElementTree.fromstring(text).tag == SVG
    except (ElementTree.ParseError, UnicodeError):
        return False
