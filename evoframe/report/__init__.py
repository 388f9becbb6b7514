"""Tools for adding a problem's own panels to its report. The import does not load matplotlib."""

from evoframe.report.labels import label_points
from evoframe.report.panel import Grid, Panel
from evoframe.report.style import (
    BLUE,
    DIVERGING,
    GREY,
    MARKERS,
    ORANGE,
    PALETTE,
    SEQUENTIAL,
    canvas,
    look,
    shorten,
)

__all__ = [
    "BLUE",
    "DIVERGING",
    "GREY",
    "MARKERS",
    "ORANGE",
    "PALETTE",
    "SEQUENTIAL",
    "Grid",
    "Panel",
    "canvas",
    "label_points",
    "look",
    "shorten",
]
