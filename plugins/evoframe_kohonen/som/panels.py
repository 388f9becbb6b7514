"""A map in the report. Slow to import: import it late."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evoframe.arrays import Floats, Ints
from evoframe.learn import Samples, Terms, written
from evoframe.report import Panel, canvas, shorten
from evoframe.tables import Source
from evoframe_kohonen.som.drawing import (
    number_sides,
    paint,
    paint_names,
    proportion,
    write_in_cells,
)
from evoframe_kohonen.som.lattice import Lattice
from evoframe_kohonen.som.legend import add_legend
from evoframe_kohonen.som.map import Map

MAP_INCHES, PLANE_INCHES, SCALE_INCHES = 4.2, 2.3, 0.45
PLANES_PER_PANEL, MAX_PLANES = 4, 64
MAX_LEGEND_CLASSES, MAX_LEGEND_CATEGORIES = 56, 8


def map_panels(trained: Map, samples: Samples, terms: Terms) -> Iterator[Panel]:
    hits = trained.hits(samples.X).ravel()
    yield _u_matrix(trained)
    yield _hits(trained.lattice, hits)
    if trained.shares is not None:
        yield _classes(trained, trained.shares.max(axis=1) * (hits > 0), samples.classes)
    yield from _planes(trained, terms)


def _u_matrix(trained: Map) -> Panel:
    figure, axes = _canvas(trained.lattice)
    cells = paint(axes, trained.lattice, array=trained.u_matrix().ravel(), cmap="YlGnBu")
    figure.colorbar(cells, cax=axes.inset_axes((1.03, 0, 0.035, 1)))
    number_sides(axes, trained.lattice)
    caption = (
        "Each neuron's mean distance to its neighbours, in scaled units. "
        "Light areas are groups of similar rows, and dark ridges separate them."
    )
    return Panel("U-matrix", figure, caption + " Opposite edges meet." * trained.lattice.toroidal)


def _hits(lattice: Lattice, hits: Ints) -> Panel:
    figure, axes = _canvas(lattice)
    cells = paint(axes, lattice, array=hits, cmap="Blues", clim=(0, hits.max()))
    bar = axes.inset_axes((1.03, 0, 0.035, 1))
    figure.colorbar(cells, cax=bar, ticks=MaxNLocator(6, integer=True))
    counts = [str(count or "") for count in hits]
    write_in_cells(axes, lattice, counts, 72 * MAP_INCHES, hits > 0.55 * hits.max())
    number_sides(axes, lattice)
    caption = (
        f"How many of the {hits.sum():,} rows each neuron is nearest to. "
        f"Neurons without any: {np.count_nonzero(hits == 0):,} of {lattice.size:,}."
    )
    return Panel("Hits", figure, caption)


def _classes(trained: Map, purity: Floats, classes: tuple[str, ...]) -> Panel:
    figure, axes = _canvas(trained.lattice)
    marked = paint_names(axes, trained.lattice, trained.labels, classes, purity, 72 * MAP_INCHES)
    number_sides(axes, trained.lattice)
    caption = "Each neuron's class. A paler cell is less sure of it, and the palest have no rows."
    won = np.unique(trained.labels)
    if marked and len(won) > MAX_LEGEND_CLASSES:
        caption += f" The {len(won):,} classes are too many to name."
    elif marked:
        figure.set_figheight(figure.get_figheight() + add_legend(axes, classes, won, 5) + 0.1)
    return Panel("Labelled map", figure, caption)


def _planes(trained: Map, terms: Terms) -> Iterator[Panel]:
    """A component plane for each of the table's columns, or for those that vary most."""
    columns, variances = terms.columns(), trained.points.var(axis=0)
    varied = set(sorted(columns, key=lambda name: -variances[columns[name]].sum())[:MAX_PLANES])
    shown = [name for name in columns if name in varied]
    values, lattice = terms.unscale(trained.points), trained.lattice
    caption = (
        "Each neuron's value in a column, in the table's own units, or its commonest category. "
        "Columns whose planes look alike are correlated."
    )
    if len(shown) < len(columns):
        caption += f" Of {len(columns):,} columns, these {len(shown)} vary most over the map."
    for first in range(0, len(shown), PLANES_PER_PANEL):
        names = shown[first : first + PLANES_PER_PANEL]
        rows, legend_heights = -(-len(names) // 2), np.zeros(PLANES_PER_PANEL)
        figure, grid = canvas(nrows=rows, ncols=2)
        for axes in grid.flat[len(names) :]:
            axes.set_axis_off()
        for index, (axes, name) in enumerate(zip(grid.flat, names, strict=False)):
            axes.set_title(shorten(name, 26))
            own, sources = values[:, columns[name]], [terms.sources[i] for i in columns[name]]
            if sources[0].category is None:
                legend_heights[index] = _quantity(axes, lattice, own[:, 0], sources[0])
            else:
                legend_heights[index] = _categories(
                    axes, lattice, own, [str(s.category) for s in sources]
                )
        height = rows * (PLANE_INCHES * proportion(lattice) + 0.45)
        figure.set_figheight(height + legend_heights.reshape(-1, 2).max(axis=1).sum())
        panels = -(-len(shown) // PLANES_PER_PANEL)
        part = f", {first // PLANES_PER_PANEL + 1} of {panels}" * (panels > 1)
        yield Panel(f"Planes{part}", figure, caption * (first == 0))


def _quantity(axes: Axes, lattice: Lattice, values: Floats, source: Source) -> float:
    """Paint a numeric column. Returns the height of its colour bar, in inches."""
    cells = paint(axes, lattice, array=values, rasterized=True)
    low, high = values.min(), values.max()
    if high - low <= 1e-14 * abs(high):
        cells.set_array(np.zeros(lattice.size))
        axes.set_xlabel(f"{written(low, source)} everywhere", size=9)
        return SCALE_INCHES
    unit = 0.05 / proportion(lattice)
    below = axes.inset_axes((0.15, -2 * unit, 0.7, unit))
    bar = axes.figure.colorbar(cells, cax=below, orientation="horizontal")
    ends = [written(end, source, high - low) for end in (low, high)]
    bar.set_ticks([low, high], labels=ends, size=9)
    return SCALE_INCHES


def _categories(axes: Axes, lattice: Lattice, shares: Floats, names: list[str]) -> float:
    """Paint a categorical column. Returns the height of its legend, in inches."""
    indices, intensity = shares.argmax(axis=1), shares.max(axis=1).clip(0, 1)
    marked = paint_names(axes, lattice, indices, names, intensity, 72 * PLANE_INCHES)
    axes.set_rasterization_zorder(2)  # rasterise cells and markers, to keep the page small
    if marked:
        used, cells = np.unique(indices, return_counts=True)
        largest = used[np.argsort(-cells, kind="stable")[:MAX_LEGEND_CATEGORIES]]
        return add_legend(axes, names, np.sort(largest), PLANE_INCHES)
    return 0


def _canvas(lattice: Lattice) -> tuple[Figure, Axes]:
    figure, axes = canvas(5.2, MAP_INCHES * proportion(lattice) + 0.45)
    # The layout underrates the margins of axes with a fixed shape.
    figure.set_layout_engine("constrained", rect=(0.02, 0, 0.95, 1))
    return figure, axes
