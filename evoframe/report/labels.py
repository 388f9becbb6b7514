"""Labels beside points, moved apart so that each can be read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FONT_SIZE, MARKER_SIZE = 9.5, 10
"""In points."""
RADII, DIRECTIONS = (12, 21, 31, 42, 55), 12
"""The positions tried for a label: distances from its point, and how many angles."""


def label_points(axes: Axes, places: Floats, texts: Sequence[str]) -> None:
    """Label points so that the labels do not overlap. Call it after drawing everything else.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
        The axes to draw on.
    places : array of shape (n, 2)
        Each point's x and y, in data coordinates.
    texts : list of str
        A label for each point. It is put in the nearest free spot, with a line to its point.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe.report import canvas
    >>> figure, axes = canvas()
    >>> label_points(axes, np.array([[0.5, 0.5], [0.5, 0.51]]), ["oak", "ash"])
    >>> [label.get_text() for label in axes.texts]
    ['oak', 'ash']
    """
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    points = axes.transData.transform(places) * 72 / figure.dpi
    low, high = axes.bbox.get_points() * 72 / figure.dpi
    angles = np.pi / 4 + np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    offsets = np.concatenate([r * np.column_stack((np.cos(angles), np.sin(angles))) for r in RADII])
    centres, sizes = points, np.full(points.shape, MARKER_SIZE)
    for place, point, text in zip(places, points, texts, strict=True):
        size, spots = np.array([0.7 * FONT_SIZE * len(text) + 3, FONT_SIZE + 3]), point + offsets
        overlaps = (np.abs(spots[:, None] - centres) < (size + sizes) / 2).all(axis=2).sum(axis=1)
        overlaps += 3 * ((spots - size / 2 < low) | (spots + size / 2 > high)).any(axis=1)
        best = overlaps.argmin()
        axes.annotate(
            text,
            place,
            offsets[best],
            textcoords="offset points",
            ha="center",
            va="center",
            size=FONT_SIZE,
            weight="bold",
            bbox={"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.8, "linewidth": 0},
            arrowprops={"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3},
        ).set_in_layout(False)
        centres, sizes = np.vstack((centres, spots[best])), np.vstack((sizes, size))
