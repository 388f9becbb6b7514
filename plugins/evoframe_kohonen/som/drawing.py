"""Painting a map's cells. Slow to import: import it late."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from evoframe.arrays import Floats, Ints
from evoframe.report import look, shorten
from evoframe_kohonen.som.lattice import Lattice

SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
_ANGLES = np.arange(6) * np.pi / 3
HEXAGON = np.column_stack((np.sin(_ANGLES), np.cos(_ANGLES))) / np.sqrt(3)
FLATTEST, TALLEST = 0.2, 1.4
"""Limits on height / width. A map beyond them is drawn stretched."""
MIN_FONT_SIZE, MIN_CELL_SIZE = 5.5, 10
"""In points. With a smaller font or cell than these, nothing is written in the cells."""


def proportion(lattice: Lattice) -> float:
    """The height of a drawn map over its width."""
    return min(max(lattice.rows * lattice.row_height / lattice.columns, FLATTEST), TALLEST)


def paint(axes: Axes, lattice: Lattice, **colours: Any) -> PolyCollection:
    """A cell for each neuron, with row 0 on top. `colours` go to the collection."""
    corners = lattice.positions[:, None] + (HEXAGON if lattice.hexagonal else SQUARE)
    cells = PolyCollection(list(corners), edgecolors="face", linewidths=0.3, **colours)
    axes.add_collection(cells)
    (left, top), (right, bottom) = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.set_box_aspect(min(max((bottom - top) / (right - left), FLATTEST), TALLEST))
    axes.spines[:].set_visible(False)
    return cells


def number_sides(axes: Axes, lattice: Lattice) -> None:
    """Ticks that match `map_row` and `map_column` of a prediction."""
    rows, columns = (
        [int(n) for n in MaxNLocator(8, integer=True).tick_values(0, max(side - 1, 1)) if n < side]
        for side in lattice.shape
    )
    axes.set_xticks(columns, map(str, columns))
    axes.set_yticks(np.multiply(rows, lattice.row_height), map(str, rows))
    axes.tick_params(length=0, labelsize=8.5)


def write_in_cells(
    axes: Axes, lattice: Lattice, texts: Sequence[str], points: float, light: Any = False
) -> bool:
    """Write on a map that is `points` wide, if all will fit. `light` marks the dark cells."""
    width = cell_width(lattice, points)
    size = min(width / (0.62 * max(map(len, texts)) + 0.5), 11)
    if size < MIN_FONT_SIZE or width < MIN_CELL_SIZE:
        return False
    colours = np.where(np.broadcast_to(light, lattice.size), "white", "black")
    for (x, y), text, colour in zip(lattice.positions, texts, colours, strict=True):
        if text:
            axes.text(x, y, text, size=size, color=colour, ha="center", va="center_baseline")
    return True


def paint_names(
    axes: Axes,
    lattice: Lattice,
    indices: Ints,
    names: Sequence[str],
    intensity: Floats,
    points: float,
) -> bool:
    """Colour each cell by its index into `names`, with an `intensity` from 0 to 1.

    Names are written in the cells. Returns True if they did not fit, so that markers were drawn.
    """
    used, shades = np.unique(indices, return_inverse=True)
    colours = np.array([to_rgb(look(index)["color"]) for index in used])[shades]
    paint(axes, lattice, facecolors=1 - (1 - colours) * (0.1 + 0.5 * intensity[:, None]))
    labels = [shorten(name, 18) for name in names]
    if write_in_cells(axes, lattice, [labels[index] for index in indices], points):
        return False
    size = min(cell_width(lattice, points) / 2, 8)
    for index in used:
        x, y = lattice.positions[indices == index].T
        axes.scatter(x, y, s=size**2, linewidths=0, **look(index))
    return True


def cell_width(lattice: Lattice, points: float) -> float:
    """A cell's width in points, or its height if that is less."""
    return points * min(1 / lattice.columns, proportion(lattice) / lattice.rows)
