"""How good a supervised model is, and which columns it heeds, as pictures."""

import numpy as np

from evoframe.arrays import Array
from evoframe.learn.samples import Samples
from evoframe.report import BLUE, GREY, Grid, Panel, canvas, shorten

MOST_CLASSES_DRAWN = 30
MOST_CLASSES_NUMBERED = 12
MOST_POINTS = 20_000
MOST_BARS = 25


def quality_panel(predictions: Array, samples: Samples, part: str, target: str) -> Panel:
    """A confusion matrix, or predicted against actual. `part` says which rows these are."""
    rows = f"The {len(samples):,} {part} rows."
    if not samples.classes:
        return _scatter(predictions, samples.y, target, rows)
    counts = np.zeros((len(samples.classes),) * 2, np.int64)
    np.add.at(counts, (samples.y, predictions), 1)
    if len(counts) > MOST_CLASSES_DRAWN:
        return _commonest_mistakes(counts, samples.classes, rows)
    return _confusion(counts, samples.classes, target, rows)


def shares_panel(title: str, shares: dict[str, float], caption: str) -> Panel:
    """A bar for each column's share in something, the largest first."""
    names = sorted(shares, key=lambda name: -shares[name])[:MOST_BARS]
    figure, axes = canvas(5.2, 0.8 + 0.22 * len(names))
    axes.barh(range(len(names)), [100 * shares[name] for name in names], color=BLUE)
    axes.set_yticks(range(len(names)), [shorten(name, 26) for name in names], size=9)
    axes.set(xlim=(0, None), ylim=(len(names) - 0.4, -0.6))
    axes.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter("{x:g}%")
    if len(names) < len(shares):
        caption += f" The first {len(names)} of {len(shares):,} columns are drawn."
    return Panel(title, figure, caption)


def _confusion(counts: Array, classes: tuple[str, ...], target: str, rows: str) -> Panel:
    figure, axes = canvas(5.2, min(3.2 + 0.1 * len(classes), 5.2))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if numbered := len(classes) <= MOST_CLASSES_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black" if count else GREY
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    labels, places = [shorten(name, 16) for name in classes], range(len(classes))
    crowded = max(map(len, labels)) * len(labels) > 40
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(places, labels, **slant)
    axes.set_yticks(places, labels)
    axes.tick_params(length=0, labelsize=10 if numbered else 8)
    axes.spines[:].set_visible(False)
    axes.set(xlabel="predicted", ylabel=f"actual {shorten(target)}")
    caption = f"{rows} Right answers lie on the diagonal. Darker is a larger share of the class."
    return Panel("Confusion matrix", figure, caption)


def _commonest_mistakes(counts: Array, classes: tuple[str, ...], rows: str) -> Panel:
    wrong = [(n, i, j) for (i, j), n in np.ndenumerate(counts) if n and i != j]
    table = [(classes[i], classes[j], n) for n, i, j in sorted(wrong, reverse=True)]
    return Panel("Commonest mistakes", Grid(["actual", "predicted", "rows"], table), rows)


def _scatter(predictions: Array, actual: Array, target: str, rows: str) -> Panel:
    figure, axes = canvas(5.2, 4)
    shown = slice(None, None, -(-len(actual) // MOST_POINTS))
    axes.scatter(actual[shown], predictions[shown], s=14, color=BLUE, alpha=0.6, linewidths=0)
    axes.axline((actual.mean(), actual.mean()), slope=1, color=GREY, linewidth=1)
    axes.set(xlabel=f"actual {shorten(target, 40)}", ylabel="predicted")
    return Panel("Predicted against actual", figure, f"{rows} A perfect model lies on the line.")
