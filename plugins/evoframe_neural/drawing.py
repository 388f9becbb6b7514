"""A trained network as a picture and as a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.report import BLUE, GREY, ORANGE, Grid, Panel, canvas, shorten
from evoframe_neural.perceptron import Perceptron

MOST_DRAWN = 24
"""Neurons in a layer."""
WIDEST_WIRE = 3.5


def network_panels(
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
        yield Panel(f"Weights into {into}", table, caption + scaled)


def _drawing(perceptron: Perceptron, names: Sequence[Sequence[str]]) -> Panel:
    wires = [layer[:, 1:] for layer in perceptron.network.layers(perceptron.weights)]
    # A neuron matters by what it sends on, and an output by what it receives.
    pulls = [*(np.abs(layer).sum(axis=0) for layer in wires), np.abs(wires[-1]).sum(axis=1)]
    drawn = [np.sort(np.argsort(-pull, kind="stable")[:MOST_DRAWN]) for pull in pulls]
    tallest = max(map(len, drawn))
    heights = [_heights(len(neurons), tallest) for neurons in drawn]
    largest = max(float(np.abs(layer).max()) for layer in wires)

    figure, axes = canvas(5.8, max(2.2, 0.6 + 0.24 * tallest))
    for depth, layer in enumerate(wires):
        shown = layer[np.ix_(drawn[depth + 1], drawn[depth])] / (largest or 1)
        _draw_wires(axes, depth, shown, heights[depth], heights[depth + 1])
    for depth, neurons in enumerate(drawn):
        _draw_neurons(axes, depth, len(wires), names[depth], neurons, heights[depth])
    axes.set(xlim=(-0.06, len(wires) + 0.06), ylim=(-tallest / 2, tallest / 2))
    axes.set_axis_off()

    caption = (
        "Solid blue weights are positive and dashed orange ones negative. "
        f"Wider is larger, up to {largest:.3g}. Biases are in the tables."
    )
    if max(perceptron.network.sizes) > MOST_DRAWN:
        caption += f" Only a layer's {MOST_DRAWN} most strongly connected neurons are drawn."
    return Panel(f"The {perceptron.network} network", figure, caption)


def _heights(count: int, tallest: int) -> Floats:
    return ((count - 1) / 2 - np.arange(count)) * min(tallest / count, 3)


def _draw_wires(axes: Any, depth: int, shares: Floats, left: Floats, right: Floats) -> None:
    from matplotlib.collections import LineCollection

    order = np.argsort(np.abs(shares), axis=None)  # the strongest lie on top
    ends, starts = np.unravel_index(order, shares.shape)
    signed = shares.ravel()[order]
    lines = LineCollection(
        [[(depth, a), (depth + 1, b)] for a, b in zip(left[starts], right[ends], strict=True)],
        colors=[BLUE if share > 0 else ORANGE for share in signed],
        linestyles=["-" if share > 0 else "--" for share in signed],
        linewidths=0.15 + WIDEST_WIRE * np.abs(signed),
    )
    lines.set_alpha((0.25 + 0.7 * np.abs(signed)).tolist())
    axes.add_collection(lines)


def _draw_neurons(
    axes: Any, depth: int, last: int, names: Sequence[str], neurons: Ints, heights: Floats
) -> None:
    for neuron, height in zip(neurons, heights, strict=True):
        if 0 < depth < last:
            box = {"boxstyle": "round", "facecolor": "white", "edgecolor": GREY}
            axes.text(depth, height, names[neuron], ha="center", va="center", size=8, bbox=box)
            continue
        axes.plot(depth, height, "o", markersize=9, color="white", markeredgecolor=GREY)
        offset, side = (9, "left") if depth else (-9, "right")
        label, place = shorten(names[neuron]), (depth, height)
        axes.annotate(
            label, place, (offset, 0), textcoords="offset points", ha=side, va="center", size=9
        )
