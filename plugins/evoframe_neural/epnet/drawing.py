"""Report panels that show an evolved network as a diagram and as a table of weights."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.report import Grid, Panel, canvas
from evoframe_neural.drawing import (
    MAX_DRAWN,
    WEIGHT_LEGEND,
    draw_neuron,
    draw_weights,
    heights,
    strongest,
)
from evoframe_neural.epnet.graph import Graph

CURVATURE = 0.1
"""How far a link between two outputs bends, as a fraction of the diagram's width."""


def graph_panels(graph: Graph, inputs: Sequence[str], outputs: Sequence[str]) -> Iterator[Panel]:
    names = ["bias", *inputs, *(f"h{n + 1}" for n in range(graph.hidden)), *outputs]
    yield _drawing(graph, names)
    cells = np.where(graph.links, graph.weights.round(4).astype(object), "")
    rows = [(names[node], *cells[:, node]) for node in np.flatnonzero(graph.links.any(axis=0))]
    caption = (
        "A column for each hidden node (tanh) and output (linear). An empty cell is no connection. "
        "The weights act on the inputs as they were scaled."
    )
    yield Panel("Weights", Grid(["from", *names[graph.first :]], rows), caption, technical=True)


def _drawing(graph: Graph, names: Sequence[str]) -> Panel:
    magnitudes, first_output = np.abs(graph.weights), graph.first + graph.hidden
    used = 1 + np.flatnonzero(graph.links[:, 1 : graph.first].any(axis=0))
    inputs = used[strongest(magnitudes[:, used].sum(axis=0))]
    hidden = np.arange(graph.first, first_output)
    outputs = first_output + strongest(magnitudes[graph.hidden :].sum(axis=1))
    tallest = max(len(inputs), len(outputs), min(2 * len(hidden) + 4, MAX_DRAWN))

    positions = np.full((len(names), 2), np.nan)
    for nodes, x in (inputs, 0), (outputs, 1):
        positions[nodes, 0], positions[nodes, 1] = x, heights(len(nodes), tallest)
    positions[hidden] = _arches(len(hidden), tallest)

    figure, axes = canvas(5.8, max(2.2, 0.6 + 0.24 * tallest))
    largest = float(magnitudes[:, 1:].max(initial=0))
    _draw_links(axes, graph, positions, largest or 1)
    for nodes, side in (inputs, -1), (hidden, 0), (outputs, 1):
        for node, (x, y) in zip(nodes.tolist(), positions[nodes], strict=True):
            draw_neuron(axes, names[node], x, y, side)
    axes.set(xlim=(-0.04, 1.04), ylim=(-tallest / 2, tallest / 2))
    axes.set_axis_off()

    caption = (
        f"Signals go from left to right, and down among outputs. {WEIGHT_LEGEND.format(largest)}"
    )
    if unused := graph.inputs - len(used):
        caption += f" Inputs that it does not use, left out: {unused:,}."
    if max(len(used), graph.outputs) > MAX_DRAWN:
        caption += f" Only the {MAX_DRAWN} most strongly connected inputs and outputs are drawn."
    return Panel(f"The evolved network, {graph}", figure, caption)


def _arches(count: int, tallest: int) -> Floats:
    """Positions that alternate between an upper and a lower arch, so few links cross a node."""
    along = (np.arange(count) + 1) / (count + 1)
    rise = (tallest / 2 - 0.5) * (0.45 + 0.55 * np.sin(np.pi * along))
    return np.column_stack((0.15 + 0.75 * along, rise * (-1) ** np.arange(count)))


def _draw_links(axes: Any, graph: Graph, positions: Floats, largest: float) -> None:
    drawn = ~np.isnan(positions[:, 0])
    rows, sources = (graph.links & drawn & drawn[graph.first :, None]).nonzero()
    paths = [
        _path(*ends) for ends in zip(positions[sources], positions[graph.first + rows], strict=True)
    ]
    if paths:
        draw_weights(axes, paths, graph.weights[rows, sources] / largest)


def _path(start: Floats, end: Floats) -> Floats:
    if start[0] != end[0]:
        return np.array([start, end])
    along = np.linspace(0, 1, 13)[:, None]
    return np.asarray(start + along * (end - start) - np.sin(np.pi * along) * [CURVATURE, 0])
