"""Labels beside points, moved apart so that each can be read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE, MARKER = 9.5, 10
"""In points."""
RINGS, DIRECTIONS = (12, 21, 31, 42, 55), 12


def label_points(axes: Axes, places: Floats, texts: Sequence[str]) -> None:
    """Label points so that the labels do not overlap. Call it after all else is drawn.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
    places : array
        Each point's x and y.
    texts : list of str
        Each goes to the nearest free spot, with a line to its point.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe.report import canvas
    >>> figure, axes = canvas()
    >>> label_points(axes, np.array([[0.5, 0.5], [0.5, 0.51]]), ["oak", "ash"])
    """
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    points = axes.transData.transform(places) * 72 / figure.dpi
    low, high = axes.bbox.get_points() * 72 / figure.dpi
    turns = np.pi / 4 + np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    offsets = np.concatenate([r * np.column_stack((np.cos(turns), np.sin(turns))) for r in RINGS])
    centres, sizes = points, np.full(points.shape, MARKER)
    for place, point, text in zip(places, points, texts, strict=True):
        size, spots = np.array([0.7 * SIZE * len(text) + 3, SIZE + 3]), point + offsets
        clashes = (np.abs(spots[:, None] - centres) < (size + sizes) / 2).all(axis=2).sum(axis=1)
        clashes += 3 * ((spots - size / 2 < low) | (spots + size / 2 > high)).any(axis=1)
        best = clashes.argmin()
        axes.annotate(
            text,
            place,
            offsets[best],
            textcoords="offset points",
            ha="center",
            va="center",
            size=SIZE,
            weight="bold",
            bbox={"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.8, "linewidth": 0},
            arrowprops={"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3},
        ).set_in_layout(False)
        centres, sizes = np.vstack((centres, spots[best])), np.vstack((sizes, size))
