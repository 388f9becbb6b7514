"""Prototypes in the report. Slow to import: import it late."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from evoframe.learn import Samples, Terms, points_panel, shares_panel
from evoframe.report import GREY, Grid, Panel, canvas, look, shorten
from evoframe_kohonen.lvq.codebook import Codebook, Partitions

MAX_BARS, MAX_COLUMNS_LISTED = 40, 36


def prototype_panels(
    codebook: Codebook, samples: Samples, terms: Terms, target: str
) -> Iterator[Panel]:
    partitions, learnt = codebook.partitions(samples), codebook.projection is not None
    yield _purity(codebook, partitions, samples.classes)

    by_input = codebook.relevance(samples)
    shares = {name: by_input[inputs].sum() for name, inputs in terms.columns().items()}
    separating = "putting rows nearer to their own class than to another"
    caption = f"Each column's share in {'the learnt metric' if learnt else separating}."
    yield replace(shares_panel("Feature relevance", shares, caption), technical=True)

    points, labels = codebook.prototypes, codebook.labels
    metric = codebook.projection
    if metric is not None and codebook.stretch is not None:
        metric = metric * codebook.stretch
    yield points_panel("Prototypes", points, labels, samples, terms, target, metric)
    ranked = sorted(shares, key=lambda name: -shares[name])
    yield _listing(codebook, partitions, samples, terms, ranked)


def _purity(codebook: Codebook, partitions: Partitions, classes: tuple[str, ...]) -> Panel:
    shown = np.sort(np.argsort(-partitions.sizes, kind="stable")[:MAX_BARS])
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


def _listing(
    codebook: Codebook, partitions: Partitions, samples: Samples, terms: Terms, ranked: list[str]
) -> Panel:
    columns, names = terms.columns(derived=False), ranked[:MAX_COLUMNS_LISTED]
    values, members = terms.unscale(codebook.prototypes), codebook.match(samples.X).first
    sizes, purity = partitions.sizes, partitions.purity
    table = [
        [str(number) for number in range(len(sizes))],
        [samples.classes[label] for label in codebook.labels],
        [f"{size:,}" for size in sizes],
        list(map(_percent, purity)),
    ]
    cells = terms.cells(codebook.prototypes)
    for name in names:
        inputs = columns[name]
        if terms.sources[inputs[0]].category is None:
            table.append(cells[name])
            continue
        counts = np.column_stack(
            [np.bincount(members, samples.X[:, i] > 0.5, len(sizes)) for i in inputs]
        )
        possible = (counts > 0) | ~counts.any(axis=1, keepdims=True)
        nearest = np.where(possible, values[:, inputs], -np.inf).argmax(axis=1)
        shares = counts[np.arange(len(sizes)), nearest] / np.maximum(sizes, 1)
        pairs = zip(np.array(inputs)[nearest], shares, strict=True)
        table.append([f"{terms.sources[i].category}\u00a0({share:.0%})" for i, share in pairs])
    caption = (
        "In the table's own units, with the most relevant columns first. Training may push a "
        "prototype outside the data, so it may exaggerate its class."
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
