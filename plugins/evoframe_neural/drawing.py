"""A trained network as a picture and as a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.report import BLUE, GREY, ORANGE, Grid, Panel, canvas, shorten
from evoframe_neural.perceptron import Perceptron

MOST_DRAWN = 24
"""Neurons in a layer."""
THINNEST_WIRE, WIDEST_WIRE = 0.3, 3.5
WIRE_KEY = (
    "Solid blue weights are positive and dashed orange ones negative. "
    "Wider is larger, up to {:.3g}. Biases are not drawn."
)


def perceptron_panels(
    perceptron: Perceptron, inputs: Sequence[str], outputs: Sequence[str]
) -> Iterator[Panel]:
    """The drawing, and a table for each layer of weights."""
    network = perceptron.network
    layers = network.layers(perceptron.weights)
    hidden = [
        [f"h{n + 1}" if len(layers) == 2 else f"h{depth}.{n + 1}" for n in range(width)]
        for depth, width in enumerate(network.sizes[1:-1], 1)
    ]
    names = [inputs, *hidden, outputs]
    yield _drawing(perceptron, names)
    for depth, layer in enumerate(layers):
        rows = zip(("bias", *names[depth]), layer.T.round(4).tolist(), strict=True)
        table = Grid(["from", *names[depth + 1]], [(name, *weights) for name, weights in rows])
        into = "the outputs" if depth == len(hidden) else f"hidden layer {depth + 1}"
        caption = f"A column for each neuron, whose activation is {network.activations[depth]}."
        scaled = " The weights act on the inputs as they were scaled." * (depth == 0)
        yield Panel(f"Weights into {into}", table, caption + scaled, technical=True)


def _drawing(perceptron: Perceptron, names: Sequence[Sequence[str]]) -> Panel:
    wires = [layer[:, 1:] for layer in perceptron.network.layers(perceptron.weights)]
    # A neuron matters by what it sends on, and an output by what it receives.
    pulls = [*(np.abs(layer).sum(axis=0) for layer in wires), np.abs(wires[-1]).sum(axis=1)]
    drawn = [np.sort(np.argsort(-pull, kind="stable")[:MOST_DRAWN]) for pull in pulls]
    tallest = max(map(len, drawn))
    columns = [heights(len(neurons), tallest) for neurons in drawn]
    largest = max(float(np.abs(layer).max()) for layer in wires)

    figure, axes = canvas(5.8, max(2.2, 0.6 + 0.24 * tallest))
    for depth, layer in enumerate(wires):
        shown = layer[np.ix_(drawn[depth + 1], drawn[depth])] / (largest or 1)
        paths = [[(depth, a), (depth + 1, b)] for b in columns[depth + 1] for a in columns[depth]]
        draw_wires(axes, paths, shown.ravel())
    for depth, neurons in enumerate(drawn):
        side = (depth == len(wires)) - (depth == 0)
        for neuron, height in zip(neurons, columns[depth], strict=True):
            draw_neuron(axes, names[depth][neuron], depth, height, side)
    axes.set(xlim=(-0.06, len(wires) + 0.06), ylim=(-tallest / 2, tallest / 2))
    axes.set_axis_off()

    caption = WIRE_KEY.format(largest)
    if max(perceptron.network.sizes) > MOST_DRAWN:
        caption += f" Only a layer's {MOST_DRAWN} most strongly connected neurons are drawn."
    return Panel(f"The {perceptron.network} network", figure, caption, technical=True)


def heights(count: int, tallest: int) -> Floats:
    return ((count - 1) / 2 - np.arange(count)) * min(tallest / max(count, 1), 3)


def draw_wires(axes: Any, paths: Sequence[Any], shares: Floats) -> None:
    """`shares` are the weights over the largest."""
    from matplotlib.collections import LineCollection

    order = np.argsort(np.abs(shares))  # the strongest lie on top
    signed = shares[order]
    lines = LineCollection(
        [paths[wire] for wire in order],
        colors=[BLUE if share > 0 else ORANGE for share in signed],
        linestyles=["-" if share > 0 else "--" for share in signed],
        linewidths=THINNEST_WIRE + WIDEST_WIRE * np.abs(signed),
    )
    lines.set_alpha((0.25 + 0.7 * np.abs(signed)).tolist())
    axes.add_collection(lines)


def draw_neuron(axes: Any, name: str, x: float, y: float, side: int) -> None:
    """The name stands to the left (−1), to the right (1), or within (0)."""
    if not side:
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": GREY}
        axes.text(x, y, name, ha="center", va="center", size=8, bbox=box)
        return
    axes.plot(x, y, "o", markersize=9, color="white", markeredgecolor=GREY)
    aligned = {"ha": "left" if side > 0 else "right", "va": "center"}
    axes.annotate(
        shorten(name), (x, y), (9 * side, 0), textcoords="offset points", size=9, **aligned
    )
