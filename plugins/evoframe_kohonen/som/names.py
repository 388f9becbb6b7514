"""A figure of the map with each row's name in its cell. Slow to import: import it late."""

from collections.abc import Iterator, Mapping
from textwrap import TextWrapper

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb

from evoframe.arrays import Array, Floats
from evoframe.learn import Samples
from evoframe.report import Grid, Panel, canvas, look, shorten
from evoframe_kohonen.som.drawing import SQUARE
from evoframe_kohonen.som.legend import add_legend
from evoframe_kohonen.som.map import Map

MAX_ROWS, MAX_NEURONS = 1000, 400
MAX_NAMES, LETTERS_IN_LINE, MAX_LEGEND_CLASSES = 14, 15, 24
MIN_INCHES = 6.8
"""On a phone, a figure of this width scrolls. A narrower one would be shrunk."""
FONT_SIZE, LETTER_WIDTH, LINE_HEIGHT = 8, 0.6, 1.25
"""The font size in points, and a letter's width and a line's height as multiples of it."""


def name_panels(
    trained: Map, samples: Samples, identifiers: Mapping[str, Array]
) -> Iterator[Panel]:
    """Yields nothing if the rows have no names, or are too many to read."""
    if not identifiers or len(samples) > MAX_ROWS or trained.lattice.size > MAX_NEURONS:
        return
    assert samples.rows is not None
    column = max(identifiers, key=lambda name: _wordiness(identifiers[name]))
    names, matches = identifiers[column][samples.rows], trained.match(samples.X)
    cells: list[list[str]] = [[] for _ in range(trained.lattice.size)]
    for row in np.argsort(matches.squares, kind="stable"):
        cells[matches.first[row]].append(str(names[row]).strip() or f"row {samples.rows[row] + 1}")
    yield _drawing(trained, cells, samples.classes, column)

    rows: list[list[str]] = []
    for neuron, own in enumerate(cells):
        position = "{}, {}".format(*divmod(neuron, trained.lattice.columns))
        rows += [[position, str(neuron), "; ".join(shorten(name, 60) for name in own)]] * bool(own)
    caption = "In full, the most typical of each cell first. neurons.csv has a line for each row."
    yield Panel("Names by cell", Grid(["row, column", "neuron", column], rows), caption)


def _drawing(trained: Map, cells: list[list[str]], classes: tuple[str, ...], column: str) -> Panel:
    """Each row of cells is as tall as its fullest cell. Hexagons are drawn as staggered bricks."""
    lattice, lines = trained.lattice, [*map(_lines, cells)]
    letters = max(len(line) for own in lines for line in own)
    width = max((letters * LETTER_WIDTH + 1) * FONT_SIZE, MIN_INCHES * 72 / lattice.columns)
    counts = np.array([*map(len, lines)]).reshape(lattice.shape).max(axis=1)
    heights = (np.maximum(counts, 2) * LINE_HEIGHT + 0.8) * FONT_SIZE
    middles = np.cumsum(heights) - heights / 2
    x, y = lattice.positions[:, 0] * width, np.repeat(middles, lattice.columns)
    sizes = np.column_stack((np.full(lattice.size, width), np.repeat(heights, lattice.columns)))
    corners = np.column_stack((x, y))[:, None] + SQUARE * sizes[:, None]

    figure, axes = canvas((np.ptp(x) + width) / 72 + 0.35, heights.sum() / 72 + 0.35)
    colours, meaning = _colours(trained)
    axes.add_collection(PolyCollection(list(corners), facecolors=colours, edgecolors="white"))
    for left, middle, own in zip(x - (width - FONT_SIZE) / 2, y, lines, strict=True):
        if own:
            axes.text(left, middle, "\n".join(own), size=FONT_SIZE, va="center", in_layout=False)
    axes.set(xlim=(x.min() - width / 2, x.max() + width / 2), ylim=(heights.sum(), 0))
    axes.set_xticks(x[: lattice.columns], map(str, range(lattice.columns)))
    axes.set_yticks(middles, map(str, range(lattice.rows)))
    axes.tick_params(length=0, labelsize=8.5)
    axes.spines[:].set_visible(False)
    if trained.shares is not None and len(won := np.unique(trained.labels)) <= MAX_LEGEND_CLASSES:
        legend_height = add_legend(axes, classes, won, figure.get_figwidth() - 0.4)
        figure.set_figheight(figure.get_figheight() + legend_height + 0.1)
    caption = f"Each {shorten(column, 40)} in its neuron's cell. Similar rows lie close together."
    return Panel("The map", figure, f"{caption} {meaning}")


def _lines(names: list[str]) -> list[str]:
    shown = names if len(names) <= MAX_NAMES else names[: MAX_NAMES - 1]
    more = [f"+ {len(names) - len(shown)} more"] * (len(shown) < len(names))
    wrapper = TextWrapper(
        LETTERS_IN_LINE, subsequent_indent="\u00a0" * 2, max_lines=3, placeholder="…"
    )
    return [line for name in shown for line in wrapper.wrap(shorten(name, 40))] + more


def _colours(trained: Map) -> tuple[Floats, str]:
    """Each cell's colour, pale enough for black text, and a caption that explains it."""
    if trained.shares is not None:
        colours = np.array([to_rgb(look(label)["color"]) for label in trained.labels])
        return 1 - 0.35 * (1 - colours), "The colour is the neuron's class."
    distances = trained.u_matrix().ravel()
    shades = colormaps["YlGnBu"](
        0.04 + 0.4 * (distances - distances.min()) / (np.ptp(distances) or 1)
    )
    return np.asarray(shades), "A darker cell lies farther from its neighbours."


def _wordiness(cells: Array) -> tuple[bool, float]:
    """A sort key for identifier columns: names rank above codes, and both above sentences."""
    texts = [str(cell) for cell in cells[:200]]
    letters = sum(map(str.isalpha, "".join(texts))) / max(sum(map(len, texts)), 1)
    return bool(np.mean([*map(len, texts)]) <= 40), round(letters, 1)
