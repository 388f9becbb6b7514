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
_TURNS = np.arange(6) * np.pi / 3
HEXAGON = np.column_stack((np.sin(_TURNS), np.cos(_TURNS))) / np.sqrt(3)
FLATTEST, TALLEST = 0.2, 1.4
"""Height over width. A map beyond these is stretched to them."""
SMALLEST_TYPE, SMALLEST_CELL_WRITTEN = 5.5, 10
"""In points."""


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
    if size < SMALLEST_TYPE or width < SMALLEST_CELL_WRITTEN:
        return False
    colours = np.where(np.broadcast_to(light, lattice.size), "white", "black")
    for (x, y), text, colour in zip(lattice.positions, texts, colours, strict=True):
        if text:
            axes.text(x, y, text, size=size, color=colour, ha="center", va="center_baseline")
    return True


def paint_names(
    axes: Axes, lattice: Lattice, places: Ints, names: Sequence[str], depth: Floats, points: float
) -> bool:
    """Colour each cell by its place among the names, as deeply as `depth`, from 0 to 1.

    Names are written in the cells. Says whether they did not fit, so that cells got marks.
    """
    used, shades = np.unique(places, return_inverse=True)
    colours = np.array([to_rgb(look(place)["color"]) for place in used])[shades]
    paint(axes, lattice, facecolors=1 - (1 - colours) * (0.1 + 0.5 * depth[:, None]))
    labels = [shorten(name, 18) for name in names]
    if write_in_cells(axes, lattice, [labels[place] for place in places], points):
        return False
    size = min(cell_width(lattice, points) / 2, 8)
    for place in used:
        x, y = lattice.positions[places == place].T
        axes.scatter(x, y, s=size**2, linewidths=0, **look(place))
    return True


def cell_width(lattice: Lattice, points: float) -> float:
    """Or its height, where that is less."""
    return points * min(1 / lattice.columns, proportion(lattice) / lattice.rows)
