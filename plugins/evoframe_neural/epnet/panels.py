"""Report panels on an EPNet search: fitness and size over time, and the mutations' success."""

from collections.abc import Iterator

import numpy as np

from evoframe.arrays import Floats
from evoframe.report import BLUE, GREY, Panel, canvas
from evoframe_neural.epnet.algorithm import MUTATIONS

LABELS = [
    "train further",
    "GA on weights",
    "delete nodes",
    "delete connections",
    "add connections",
    "split a node",
]
CURVES = {"min": "fitness", "connections": "connections", "hidden_nodes": "hidden nodes"}


def evolution_panels(history: dict[str, Floats]) -> Iterator[Panel]:
    """Yields nothing if the algorithm was not epnet, or the run never finished a generation."""
    if "connections" in history:
        yield _curves(history)
        yield _mutations(history)


def _curves(history: dict[str, Floats]) -> Panel:
    figure, rows = canvas(5.2, 4.4, nrows=len(CURVES), sharex=True)
    evaluations = history["evaluations"]
    for axes, (column, title) in zip(rows, CURVES.items(), strict=True):
        marker = "." if len(evaluations) < 10 else ""
        axes.step(evaluations, history[column], where="post", color=BLUE, marker=marker)
        axes.set_title(title, loc="left", pad=2)
        if column != "min":
            axes.set_ylim(0, 1.1 * np.nanmax(history[column], initial=1))
            axes.locator_params("y", integer=True, nbins=4)
    rows[-1].set_xlabel("evaluations")
    caption = "For the population's best network. Its fitness is its error plus a size penalty."
    return Panel("Error and size over time", figure, caption, technical=True)


def _mutations(history: dict[str, Floats]) -> Panel:
    figure, axes = canvas(5.2, 3.4)
    tried, accepted = (
        [int(np.nanmax(history[f"{name}_{what}"])) for name in MUTATIONS]
        for what in ("tried", "accepted")
    )
    bars = axes.barh(LABELS, tried, color="white", edgecolor=GREY, label="tried")
    axes.barh(LABELS, accepted, color=BLUE, label="accepted")
    axes.bar_label(bars, list(map("{:,} of {:,}".format, accepted, tried)), padding=4, size=9)
    axes.set_xlim(0, 1.4 * max(*tried, 1))
    axes.locator_params("x", integer=True, nbins=5)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2)
    caption = (
        "In the order in which they are tried. The first two count as accepted when the error "
        "falls significantly. Of the last two, the better child is accepted."
    )
    return Panel("Mutations", figure, caption, technical=True)
