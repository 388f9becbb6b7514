"""Prototypes in the report. Slow to import: import it late."""

from collections.abc import Iterator

import numpy as np
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from evoframe.learn import Samples, Terms, written
from evoframe.report import BLUE, GREY, Grid, Panel, canvas, look, shorten
from evoframe_kohonen.legend import add_legend
from evoframe_kohonen.lvq.codebook import Codebook, Partitions

MOST_BARS, MOST_COLUMNS_RANKED, MOST_COLUMNS_LISTED = 40, 25, 36
MOST_CLASSES_KEYED, MOST_PROTOTYPES_NUMBERED, MOST_POINTS = 30, 40, 1200


def prototype_panels(codebook: Codebook, samples: Samples, terms: Terms) -> Iterator[Panel]:
    by_input = codebook.relevance(samples)
    by_column = {name: by_input[inputs].sum() for name, inputs in terms.columns().items()}
    ranked = sorted(by_column, key=lambda name: -by_column[name])
    partitions = codebook.partitions(samples)
    yield _purity(codebook, partitions, samples.classes)
    yield _relevance({name: by_column[name] for name in ranked}, codebook.projection is not None)
    if samples.X.shape[1] > 1:
        yield _view(codebook, samples)
    yield _listing(codebook, partitions, samples, terms, ranked)


def _purity(codebook: Codebook, partitions: Partitions, classes: tuple[str, ...]) -> Panel:
    shown = np.sort(np.argsort(-partitions.sizes, kind="stable")[:MOST_BARS])
    sizes, labels = partitions.sizes[shown], codebook.labels[shown]
    right = partitions.counts[shown, labels]
    figure, axes = canvas(5.2, 1.1 + 0.22 * len(shown))
    places = range(len(shown))
    axes.barh(places, right, color=[look(label)["color"] for label in labels])
    others = axes.barh(places, sizes - right, left=right, color=GREY, hatch="////", edgecolor="w")
    texts = ["empty" if np.isnan(p) else _percent(p) for p in partitions.purity[shown]]
    axes.bar_label(others, texts, padding=3, size=9)
    names = [f"{k}: {shorten(classes[label], 18)}" for k, label in zip(shown, labels, strict=True)]
    axes.set_yticks(places, names, size=9)
    axes.set(xlabel="training rows", xlim=(0, 1.15 * sizes.max()), ylim=(len(shown) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    key = Patch(facecolor=GREY, hatch="////", edgecolor="w", label="rows of other classes")
    figure.legend(handles=[key], loc="outside upper right", fontsize=9)
    caption = "The rows nearest to each prototype, and the share of their commonest class."
    if len(shown) < len(codebook.labels):
        caption += f" The {len(shown)} largest partitions of {len(codebook.labels):,}."
    return Panel("Purity", figure, caption)


def _relevance(ranked: dict[str, float], learnt: bool) -> Panel:
    names = list(ranked)[:MOST_COLUMNS_RANKED]
    figure, axes = canvas(5.2, 0.8 + 0.22 * len(names))
    axes.barh(range(len(names)), [100 * ranked[name] for name in names], color=BLUE)
    axes.set_yticks(range(len(names)), [shorten(name, 26) for name in names], size=9)
    axes.set(xlim=(0, None), ylim=(len(names) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:g}%")
    caption = "Each column's share in " + (
        "the learnt metric."
        if learnt
        else "putting rows nearer to their own class than to another."
    )
    if len(names) < len(ranked):
        caption += f" The first {len(names)} of {len(ranked):,} columns."
    return Panel("Feature relevance", figure, caption)


def _view(codebook: Codebook, samples: Samples) -> Panel:
    """Rows and prototypes on the two main axes of the rows, as the metric sees them."""
    evenly = np.linspace(0, len(samples) - 1, min(len(samples), MOST_POINTS)).astype(np.int64)
    some = samples[evenly]
    rows, points = codebook.projected(some.X), codebook.projected(codebook.prototypes)
    centre, plane = rows.mean(axis=0), np.zeros((rows.shape[1], 2))
    directions = np.linalg.svd(rows - centre, full_matrices=False).Vh[:2]
    plane[:, : len(directions)] = directions.T
    rows, points = (rows - centre) @ plane, (points - centre) @ plane

    figure, axes = canvas(5.2, 4)
    for label in np.unique(codebook.labels):
        style, own = look(label), points[codebook.labels == label]
        axes.scatter(*rows[some.y == label].T, s=12, alpha=0.45, linewidths=0, **style)
        axes.scatter(*own.T, s=70, edgecolors="black", zorder=3, **style)
    if len(points) <= MOST_PROTOTYPES_NUMBERED:
        for number, (x, y) in enumerate(points):
            axes.annotate(str(number), (x, y), (5, 5), textcoords="offset points", weight="bold")
    axes.set(xticks=[], yticks=[])
    if len(samples.classes) <= MOST_CLASSES_KEYED:
        figure.set_figheight(
            3.6 + add_legend(axes, samples.classes, range(len(samples.classes)), 5)
        )
    caption = (
        f"{len(some):,} training rows on their two main axes and, with outlines, the prototypes. "
        "Classes that overlap here may lie apart in other directions."
    )
    return Panel("Prototypes among the rows", figure, caption)


def _listing(
    codebook: Codebook, partitions: Partitions, samples: Samples, terms: Terms, ranked: list[str]
) -> Panel:
    columns, names = terms.columns(), ranked[:MOST_COLUMNS_LISTED]
    values, members = terms.unscale(codebook.prototypes), codebook.match(samples.X).first
    sizes, purity = partitions.sizes, partitions.purity
    table = [
        [str(number) for number in range(len(sizes))],
        [samples.classes[label] for label in codebook.labels],
        [f"{size:,}" for size in sizes],
        list(map(_percent, purity)),
    ]
    for inputs in (columns[name] for name in names):
        source = terms.sources[inputs[0]]
        if source.category is None:
            own = values[:, inputs[0]]
            extent = float(np.ptp(own))
            table.append([written(value, source, extent) for value in own])
            continue
        counts = np.column_stack(
            [np.bincount(members, samples.X[:, i] == 1, len(sizes)) for i in inputs]
        )
        possible = (counts > 0) | ~counts.any(axis=1, keepdims=True)
        nearest = np.where(possible, values[:, inputs], -np.inf).argmax(axis=1)
        shares = counts[np.arange(len(sizes)), nearest] / np.maximum(sizes, 1)
        pairs = zip(np.array(inputs)[nearest], shares, strict=True)
        table.append([f"{terms.sources[i].category}\u00a0({share:.0%})" for i, share in pairs])
    caption = (
        "In the table's own units, with the most relevant columns first. Training may push a "
        "prototype beyond the rows, so read it as a caricature of them."
    )
    if any(source.category is not None for source in terms.sources):
        caption += " Of its rows' categories it shows the nearest, with the share that have it."
    if len(names) < len(ranked):
        caption += f" The first {len(names)} of {len(ranked):,} columns."
    header = ["prototype", "class", "rows", "purity", *(shorten(name, 60) for name in names)]
    return Panel("Prototypes", Grid(header, list(zip(*table, strict=True))), caption)


def _percent(share: float) -> str:
    """Rounded down, so that only a pure partition reads 100%."""
    return "–" if np.isnan(share) else f"{np.floor(share * 1000 + 1e-9) / 10:g}%"
