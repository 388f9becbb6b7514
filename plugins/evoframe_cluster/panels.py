"""The report's figures and tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.report import BLUE, GREY, ORANGE, Grid, Panel, canvas, look, shorten
from evoframe_cluster.geometry import means, nearest
from evoframe_cluster.profiles import RANKS, Profiles
from evoframe_cluster.separation import sample_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from evoframe.learn import Terms
    from evoframe_cluster.findings import Findings
    from evoframe_cluster.maps import Map

MAX_POINTS = 5000
MAX_NUMBERED = 60
ROOM_FOR_LABELS = 64
"""In characters, across all the bars."""


def scatter(found: Findings, terms: Terms) -> Panel:
    X, rng = found.samples.X, np.random.default_rng(found.seed)
    # The first row of each group is always drawn, so that no small group goes missing.
    firsts = np.unique(found.labels, return_index=True)[1]
    rows = np.union1d(sample_rows(len(X), MAX_POINTS, rng), firsts)
    labels, names = found.labels[rows], [shorten(n, 40) for n in terms.names]
    places = terms.unscale(X[rows])
    if X.shape[1] == 1:
        places = np.column_stack((places, rng.random(len(rows))))
        names, caption = [*names, ""], "The rows are spread upwards at random."
    elif X.shape[1] == 2:
        caption = "In the table's own units."
    else:
        places, shares = _principal_components(X[rows])
        names = [
            f"component {n} ({share:.0%} of the variance)" for n, share in enumerate(shares, 1)
        ]
        caption = "The first two principal components. Groups that overlap may differ in others."

    figure, axes = canvas(5.2, 4.4)
    size = np.clip(6000 / len(rows), 4, 26)
    for group in range(found.groups):
        axes.scatter(*places[labels == group].T, s=size, alpha=0.75, linewidths=0, **look(group))
    _label_groups(axes, means(places, labels, found.groups), range(found.groups))
    axes.set(xlabel=names[0], ylabel=names[1])
    axes.locator_params(nbins=5)
    if X.shape[1] == 1:
        axes.set_yticks([])
    if len(rows) < len(X):
        caption += f" A sample of {len(rows):,} rows."
    return Panel("The groups", figure, caption)


def curve(found: Findings) -> Panel:
    from matplotlib.ticker import MaxNLocator

    numbers, values = list(found.curve), list(found.curve.values())
    figure, axes = canvas(5.2, 4.4)
    axes.plot(numbers, values, color=BLUE, marker="o", markersize=4, label="this data")
    reference = found.reference_curve()
    axes.plot(numbers, reference, color=GREY, ls="--", marker=".", label="no structure")
    chosen = found.groups, found.curve[found.groups]
    axes.scatter(*chosen, s=170, facecolors="none", edgecolors=ORANGE, linewidths=2, label="chosen")
    axes.margins(0.06, 0.15)
    axes.set(xlabel="groups", ylabel="silhouette", ylim=(min(*values, 0), None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside upper center", ncols=3)
    caption = (
        "Higher means that the groups stand further apart. They are clear only where this data "
        "lies well above evenly spread data of the same extent."
    )
    return Panel("How many groups", figure, caption)


def painted_map(found: Findings, trained: Map, owners: Ints) -> Panel:
    from matplotlib.collections import EllipseCollection

    places = trained.positions
    hit = np.bincount(nearest(found.samples.X, trained.neurons)[0], minlength=len(places)) > 0
    low, high = places.min(axis=0) - 0.6, places.max(axis=0) + 0.6
    width, height = high - low
    figure, axes = canvas(5.2, float(np.clip(5.2 * height / width, 1.2, 5.2)))
    diameters, colours = np.where(hit, 0.96, 0.45), [look(group)["color"] for group in owners]
    discs = {"offsets": places, "offset_transform": axes.transData, "facecolors": colours}
    axes.add_collection(EllipseCollection(diameters, diameters, 0, units="xy", **discs))
    groups = np.unique(owners)
    members = [places[owners == group] for group in groups]
    middles = [own[nearest(own.mean(axis=0)[None], own)[0][0]] for own in members]
    _label_groups(axes, np.array(middles), groups.tolist())
    axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal")
    axes.set_axis_off()
    rule = "its group" if found.config.of_neurons else "the group that dominates it"
    caption = f"Each neuron has the colour of {rule}. Small ones are nearest to no row."
    return Panel("The groups on the map", figure, caption)


def sizes(found: Findings) -> Panel:
    from matplotlib.ticker import MaxNLocator

    figure, axes = canvas()
    groups = range(found.groups)
    bars = axes.bar(groups, found.sizes, color=[look(group)["color"] for group in groups])
    axes.set(xlabel="group", ylabel="rows")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    labels = [f"{size:,}" for size in found.sizes]
    if len(labels) * (max(2, *map(len, labels)) + 1) <= ROOM_FOR_LABELS:
        axes.bar_label(bars, labels, fontsize=8)
        axes.set_xticks(groups)
    return Panel("Sizes", figure)


def tables(found: Findings, terms: Terms) -> Iterator[Panel]:
    profiles = Profiles.of(found.samples, found.labels, terms)
    groups = list(enumerate(found.sizes.tolist()))
    if found.groups > 1:
        rows = [(group, size, *profiles.traits(group)) for group, size in groups]
        caption = "The columns in which a group's mean differs most from that of all rows."
        header = ["group", "rows", *RANKS[: len(terms.columns())]]
        yield Panel("What sets each apart", Grid(header, rows), caption)

    header = ["group", *(shorten(name, 40) for name in terms.names)]
    table = [[group, *profiles.row(group)] for group, _ in groups]
    caption = "In the table's own units. For a category, the share of the group that has it."
    yield Panel("Means", Grid(header, [*table, ["all", *profiles.row(-1)]]), caption)

    samples = found.samples
    if (known := samples.y >= 0).any():
        counts = np.zeros((found.groups, len(samples.classes)), np.int64)
        np.add.at(counts, (found.labels[known], samples.y[known]), 1)
        header = ["group", *(shorten(name, 40) for name in samples.classes)]
        table = [[group, *row] for group, row in enumerate(counts.tolist())]
        caption = "The rows of each known class in each group. The search never saw the classes."
        yield Panel("Groups against classes", Grid(header, table), caption)


def _principal_components(X: Floats) -> tuple[Floats, Floats]:
    """The rows' first two principal components, and each one's share of the variance."""
    from sklearn.utils.extmath import randomized_svd

    centred = X - X.mean(axis=0)
    if not centred.any():
        return np.zeros((len(X), 2)), np.zeros(2)
    directions, spreads, _ = randomized_svd(centred, 2, random_state=0)
    return directions * spreads, spreads**2 / np.square(centred).sum()


def _label_groups(axes: Axes, places: Floats, groups: range | list[int]) -> None:
    """Write each group's number at its position, unless there are too many."""
    if len(groups) > MAX_NUMBERED:
        return
    badge = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
    size = 10 if len(groups) <= 20 else 7
    for (x, y), group in zip(places, groups, strict=True):
        axes.text(x, y, str(group), ha="center", va="center", size=size, weight="bold", bbox=badge)
