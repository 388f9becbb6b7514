"""Report panels that show a trained network as a diagram and as tables of weights."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.report import BLUE, GREY, ORANGE, Grid, Panel, canvas, shorten
from evoframe_neural.perceptron import Perceptron

MAX_DRAWN = 24
"""The most neurons that are drawn in one layer."""
MIN_LINE_WIDTH, EXTRA_LINE_WIDTH = 0.3, 3.5
WEIGHT_LEGEND = (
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
    matrices = [layer[:, 1:] for layer in perceptron.network.layers(perceptron.weights)]
    # Neurons are ranked by their outgoing weights, and outputs by their incoming ones.
    strengths = [
        *(np.abs(layer).sum(axis=0) for layer in matrices),
        np.abs(matrices[-1]).sum(axis=1),
    ]
    drawn = [*map(strongest, strengths)]
    tallest = max(map(len, drawn))
    columns = [heights(len(neurons), tallest) for neurons in drawn]
    largest = max(float(np.abs(layer).max()) for layer in matrices)

    figure, axes = canvas(5.8, max(2.2, 0.6 + 0.24 * tallest))
    for depth, layer in enumerate(matrices):
        shown = layer[np.ix_(drawn[depth + 1], drawn[depth])] / (largest or 1)
        paths = [[(depth, a), (depth + 1, b)] for b in columns[depth + 1] for a in columns[depth]]
        draw_weights(axes, paths, shown.ravel())
    for depth, neurons in enumerate(drawn):
        side = (depth == len(matrices)) - (depth == 0)
        for neuron, height in zip(neurons, columns[depth], strict=True):
            draw_neuron(axes, names[depth][neuron], depth, height, side)
    axes.set(xlim=(-0.06, len(matrices) + 0.06), ylim=(-tallest / 2, tallest / 2))
    axes.set_axis_off()

    caption = WEIGHT_LEGEND.format(largest)
    if max(perceptron.network.sizes) > MAX_DRAWN:
        caption += f" Only a layer's {MAX_DRAWN} most strongly connected neurons are drawn."
    return Panel(f"The {perceptron.network} network", figure, caption, technical=True)


def strongest(strengths: Floats) -> Ints:
    """The indices of the `MAX_DRAWN` largest strengths, in ascending order."""
    return np.sort(np.argsort(-strengths, kind="stable")[:MAX_DRAWN])


def heights(count: int, tallest: int) -> Floats:
    """The y coordinates of a layer's neurons, centred on 0."""
    return ((count - 1) / 2 - np.arange(count)) * min(tallest / max(count, 1), 3)


def draw_weights(axes: Any, paths: Sequence[Any], relative_weights: Floats) -> None:
    """Draw a line along each path. `relative_weights` are the weights divided by the largest."""
    from matplotlib.collections import LineCollection

    order = np.argsort(np.abs(relative_weights))  # the strongest lie on top
    signed = relative_weights[order]
    lines = LineCollection(
        [paths[index] for index in order],
        colors=[BLUE if weight > 0 else ORANGE for weight in signed],
        linestyles=["-" if weight > 0 else "--" for weight in signed],
        linewidths=MIN_LINE_WIDTH + EXTRA_LINE_WIDTH * np.abs(signed),
    )
    lines.set_alpha((0.25 + 0.7 * np.abs(signed)).tolist())
    axes.add_collection(lines)


def draw_neuron(axes: Any, name: str, x: float, y: float, side: int) -> None:
    """`side` puts the name to the left of the neuron (−1), to its right (1) or inside it (0)."""
    if not side:
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": GREY}
        axes.text(x, y, name, ha="center", va="center", size=8, bbox=box)
        return
    axes.plot(x, y, "o", markersize=9, color="white", markeredgecolor=GREY)
    aligned = {"ha": "left" if side > 0 else "right", "va": "center"}
    axes.annotate(
        shorten(name), (x, y), (9 * side, 0), textcoords="offset points", size=9, **aligned
    )
