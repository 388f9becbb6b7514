"""Report panels on a supervised model's quality and on the importance of its columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Mask
from evoframe.learn.assessment import Assessment
from evoframe.learn.samples import Samples
from evoframe.report import BLUE, GREY, ORANGE, Grid, Panel, canvas, shorten
from evoframe.report.text import cell

MAX_CLASSES_DRAWN = 30
MAX_CLASSES_NUMBERED = 12
MAX_POINTS = 20_000
MAX_BARS = 25
MAX_IMPORTANCES = 15
MIN_ROWS_FOR_CURVES, ROWS_IN_BIN = 50, 20
BIN_EDGES = 0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98
"""The candidate lower edges of the bins in a calibration curve."""


def assessment_panels(assessment: Assessment, target: str) -> Iterator[Panel]:
    rows, own = assessment.rows, assessment.own
    part = "test" if assessment.part == "test" else "training"
    yield quality_panel(own.values, rows, part, target)
    if own.probabilities is None or part != "test":
        return
    yield _per_class_table(assessment)
    if len(rows) >= MIN_ROWS_FOR_CURVES and len(np.unique(rows.y)) > 1:
        if len(rows.classes) > 2:
            yield _calibration_curve(own.probabilities.max(axis=1), own.values == rows.y, None)
            return
        rare = int(np.bincount(rows.y).argmin())
        name = f"{shorten(target)} = {shorten(rows.classes[rare])}"
        yield _gains_curve(assessment, rare, name)
        yield _calibration_curve(own.probabilities[:, rare], rows.y == rare, name)


def importance_panels(increases: dict[str, Floats], of_classes: bool) -> Iterator[Panel]:
    """`increases` has each column's loss increase in every permutation, most important first."""
    names, loss = list(increases)[:MAX_IMPORTANCES], "log loss" if of_classes else "RMSE"
    means, spreads = ([measure(increases[name]) for name in names] for measure in (np.mean, np.std))
    figure, axes = canvas(5.2, max(1.0 + 0.22 * len(names), 2))
    axes.barh(range(len(names)), means, xerr=spreads, color=BLUE, error_kw={"linewidth": 0.8})
    axes.set_yticks(range(len(names)), [shorten(name, 30) for name in names], size=9)
    axes.set(xlabel=f"rise in {loss}", ylim=(len(names) - 0.4, -0.6))
    axes.locator_params("x", nbins=4)
    caption = (
        "How much worse the model does on the test rows when a column is shuffled, with the "
        "standard deviation over shuffles. It shows what the model uses, not what causes what."
    )
    if len(names) < len(increases):
        caption += f" The first {len(names)} of {len(increases):,} columns; all are listed below."
    yield Panel("Which columns matter", figure, caption)
    if len(names) < len(increases):
        table = Grid(
            ["column", f"rise in {loss}"], [(n, own.mean()) for n, own in increases.items()]
        )
        yield Panel("All columns by importance", table, technical=True)


def quality_panel(predictions: Array, samples: Samples, part: str, target: str) -> Panel:
    """A confusion matrix, or predicted against actual. `part` says which rows these are."""
    rows = f"The {len(samples):,} {part} rows."
    if not samples.classes:
        return _scatter(predictions, samples.y, target, rows)
    counts = np.zeros((len(samples.classes),) * 2, np.int64)
    np.add.at(counts, (samples.y, predictions), 1)
    if len(counts) > MAX_CLASSES_DRAWN:
        return _commonest_mistakes(counts, samples.classes, rows)
    return _confusion(counts, samples.classes, target, rows)


def shares_panel(title: str, shares: dict[str, float], caption: str) -> Panel:
    """Make a report panel with a bar for each column, such as its share of the importance.

    Parameters
    ----------
    title : str
    shares : dict of float
        A fraction for each column's name. The 25 largest are drawn, as percentages.
    caption : str

    Returns
    -------
    Panel

    Examples
    --------
    >>> shares_panel("Relevance", {"age": 0.7, "income": 0.3}, "Each column's weight.").title
    'Relevance'
    """
    names = sorted(shares, key=lambda name: -shares[name])[:MAX_BARS]
    figure, axes = canvas(5.2, 0.8 + 0.22 * len(names))
    axes.barh(range(len(names)), [100 * shares[name] for name in names], color=BLUE)
    axes.set_yticks(range(len(names)), [shorten(name, 26) for name in names], size=9)
    axes.set(xlim=(0, None), ylim=(len(names) - 0.4, -0.6))
    axes.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter("{x:g}%")
    if len(names) < len(shares):
        caption += f" The first {len(names)} of {len(shares):,} columns are drawn."
    return Panel(title, figure, caption)


def _per_class_table(assessment: Assessment) -> Panel:
    rows, scores = assessment.rows, assessment.per_class

    def written(score: str, name: str) -> str:
        share, interval = scores[score][name], scores[f"{score}_interval"][name]
        span = f" ({100 * interval[0]:.0f}–{interval[1]:.0%})" if interval else ""
        return cell(None) if share is None else f"{share:.1%}{span}"

    sizes = np.bincount(rows.y, minlength=len(rows.classes))
    table = [
        (shorten(name, 40), f"{size:,}", written("recall", name), written("precision", name))
        for name, size in zip(rows.classes, sizes, strict=True)
    ]
    caption = (
        "Recall is the share of a class's test rows that were found. Precision is the share of "
        "the rows given that class that had it. 95% intervals are in brackets."
    )
    return Panel("Each class", Grid(["class", "rows", "recall", "precision"], table), caption)


def _gains_curve(assessment: Assessment, label: int, name: str) -> Panel:
    """The cumulative gains curve. Ties in probability are interpolated."""
    wanted, top_fifth = assessment.rows.y == label, {}
    figure, axes = _percent_square("at random")
    for key, title, colour in ("linear", "linear model", ORANGE), ("test", "this model", BLUE):
        shares = assessment.predictions[key].probabilities
        assert shares is not None
        ranks = np.unique(-shares[:, label], return_inverse=True)[1] + 1
        taken = np.bincount(ranks).cumsum() / len(ranks)
        recall = np.bincount(ranks, wanted).cumsum() / wanted.sum()
        axes.plot(taken, recall, color=colour, label=title)
        top_fifth[key] = np.interp(0.2, taken, recall)
    axes.set(xlabel="rows taken, likeliest first", ylabel=f"found of {name}")
    axes.legend(loc="lower right", reverse=True)
    caption = (
        f"The likeliest 20% of the test rows hold {top_fifth['test']:.0%} of those with {name}."
    )
    return Panel("Which rows to take first", figure, caption)


def _calibration_curve(probabilities: Floats, outcomes: Mask, name: str | None) -> Panel:
    """`name` is the class that the probabilities are for, or None for the predicted class."""
    edges = [0.0]
    for edge in BIN_EDGES[1:]:
        below = probabilities < edge
        if min(np.sum(below & (probabilities >= edges[-1])), np.sum(~below)) >= ROWS_IN_BIN:
            edges.append(edge)
    bins = np.searchsorted(edges, probabilities, side="right") - 1
    sizes = np.bincount(bins)
    predicted, observed = (
        np.bincount(bins, values) / sizes for values in (probabilities, outcomes)
    )
    figure, axes = _percent_square()
    axes.plot(predicted, observed, "o-", color=BLUE)
    xlabel = f"probability of {name or 'the predicted class'}"
    axes.set(xlabel=xlabel, ylabel="observed frequency")
    caption = (
        f"The test rows in bins of at least {ROWS_IN_BIN}. Near the line, the probabilities are "
        "well calibrated."
    )
    return Panel("How far to trust a probability", figure, caption)


def _percent_square(diagonal: str = "") -> tuple[Any, Any]:
    """A figure with two percentage axes, and a dashed diagonal with this label."""
    figure, axes = canvas(5.2, 3.6)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--", label=diagonal)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter("{x:.0%}")
    return figure, axes


def _confusion(counts: Array, classes: tuple[str, ...], target: str, rows: str) -> Panel:
    figure, axes = canvas(5.2, min(3.2 + 0.1 * len(classes), 5.2))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if numbered := len(classes) <= MAX_CLASSES_NUMBERED:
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
    shown = slice(None, None, -(-len(actual) // MAX_POINTS))
    axes.scatter(actual[shown], predictions[shown], s=14, color=BLUE, alpha=0.6, linewidths=0)
    axes.axline((actual.mean(), actual.mean()), slope=1, color=GREY, linewidth=1)
    axes.set(xlabel=f"actual {shorten(target, 40)}", ylabel="predicted")
    return Panel("Predicted against actual", figure, f"{rows} A perfect model lies on the line.")
