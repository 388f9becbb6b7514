"""Slice plots: a small figure of the fitness against each variable."""

from __future__ import annotations

from dataclasses import dataclass
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.report.cards import Card, card_of
from evoframe.report.fitness_axis import FitnessAxis, distinct_labels
from evoframe.report.listing import Listing, brief
from evoframe.report.panel import Panel
from evoframe.report.style import GREY, LARGEST, ORANGE, shorten
from evoframe.report.variables import Variable, most_telling, variables_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS, MOST_TELLING, MOST_OBJECTIVES = 12, 8, 6
MOST_GENES, MOST_DECODED = 5000, 300_000
FEWEST_POINTS, MOST_POINTS, MOST_SHAPES = 3, 1500, 60
MOST_LABELS = 12
WIDTH, AXES_HEIGHT = 2.7, 2.0
INCHES_PER_LETTER = 0.085
AGES = "#A6D4F0", "#56B4E9", "#0072B2", "#002B4D"
"""From the first evaluations to the last."""
GOLDEN = 0.6180339887


@dataclass(frozen=True)
class Slices:
    title: str
    caption: str
    cards: list[Card]
    marks: list[str]
    """The kinds of point that the key must explain."""


def slices_of(listing: Listing) -> list[Slices]:
    """A set of figures for each objective, except where the variables mean nothing one by one."""
    genes = listing.table.rows.genomes.shape[1]
    if not 0 < genes <= MOST_GENES or len(listing) < FEWEST_POINTS or listing.failed.all():
        return []
    objectives = list(listing.heading.objectives.items())[:MOST_OBJECTIVES]
    room = min(MOST_POINTS, MOST_DECODED // genes)
    places, early = _thinned(listing, room, len(objectives)), room // 3
    found = variables_of(listing.candidates(places), listing.heading.encoding)
    variables = [variable for variable in found if np.less(*variable.extent)]
    if not variables:
        return []
    fits = len(variables) * len(objectives) <= MOST_PANELS
    count = len(variables) if fits else MOST_TELLING // min(len(objectives), 2)

    sets = []
    for number, (name, way) in enumerate(objectives):
        shown, caption = variables, f"{'Lower' if way == 'minimize' else 'Higher'} is better."
        if count < len(variables):
            shown = most_telling(variables, listing.costs[places[:early], number], count)
            caption += f" The {count} of {len(variables):,} variables that mattered most early on."
        if len(places) < len(listing):
            caption += f" {len(places):,} of {len(listing):,} evaluations, with the best ones."
        points = _Points(listing, places, number)
        cards = [card_of(points.against(variable)) for variable in shown]
        if number + 1 == MOST_OBJECTIVES < len(listing.heading.objectives):
            caption += f" Only the first {MOST_OBJECTIVES} objectives are drawn."
        title = "Fitness" if name == "fitness" else brief(name)
        sets.append(Slices(f"{title} against each variable", caption, cards, points.marks))
    return sets


def _thinned(listing: Listing, room: int, objectives: int) -> Ints:
    """The first rows, the best, some failures, and others from all over the run."""
    everything = np.arange(len(listing))
    if len(listing) <= room:
        return everything
    kept = [everything[: room // 3], _spaced(everything, room // 2)]
    kept.append(_spaced(np.flatnonzero(listing.failed), room // 20))
    kept += [listing.best(max(room // 100, 1), number) for number in range(objectives)]
    return np.unique(np.concatenate(kept))


def _spaced(places: Ints, count: int) -> Ints:
    return places[np.linspace(0, len(places) - 1, min(count, len(places))).astype(np.int64)]


class _Points:
    """The evaluations in one objective, which are the same in each variable's figure."""

    def __init__(self, listing: Listing, places: Ints, objective: int) -> None:
        costs, failed = listing.costs[places, objective], listing.failed[places]
        feasible = listing.violation[places] == 0
        sign = listing.heading.signs[objective]
        self.axis = FitnessAxis.around(costs[~failed], feasible[~failed], sign)
        self.heights, beyond = self.axis.placed(sign * costs)
        self.failure_height = 0.96 if sign > 0 else 0.04
        ages = np.maximum(listing.numbers[places], 0) / max(listing.numbers.max(), 1)
        ages = np.minimum((ages * len(AGES)).astype(np.int64), len(AGES) - 1)
        size = 3.2 if len(places) > 300 else 4.5
        self.best = places == listing.best(1, objective)[0]
        within = ~failed & ~beyond
        hollow = {"marker": "s", "mfc": "none", "mec": ORANGE, "mew": 0.8, "ms": size}
        cross = {"marker": "x", "color": "black", "mew": 0.8, "ms": size + 1}
        edge = {"marker": "D", "color": GREY, "mew": 0, "ms": size}
        star = {"marker": "*", "mfc": "#F0E442", "mec": "black", "mew": 0.8, "ms": 12}
        layers: list[tuple[str, Any, dict[str, Any]]] = [
            ("infeasible", ~feasible & within, hollow),
            ("beyond", beyond & ~failed, edge),
            *(
                (
                    "age",
                    feasible & within & (ages == age),
                    {"marker": "o", "c": color, "mew": 0, "ms": size},
                )
                for age, color in enumerate(AGES)
            ),
            ("failed", failed, cross),
            ("best", self.best, star),
        ]
        self.layers = [layer for layer in layers if layer[1].any()]
        self.marks = [mark for mark, *_ in self.layers]

    def against(self, variable: Variable) -> Panel:
        from matplotlib.figure import Figure

        # The margins are set by hand: a layout engine would take most of the time.
        figure = Figure((WIDTH, AXES_HEIGHT))
        axes = figure.add_axes((0, 0, 1, 1))
        x = _spread(variable)
        for mark, rows, style in self.layers:
            y = self.heights[rows]
            if mark == "failed":
                y = np.full(len(y), self.failure_height)
                style = style | {"transform": axes.get_xaxis_transform()}
            as_pixels = len(x) > MOST_SHAPES and mark != "best"
            places = (variable.values if mark == "best" else x)[rows].clip(-LARGEST, LARGEST)
            axes.plot(places, y, ls="", rasterized=as_pixels, scaley=False, **style)
        left = 0.16 + INCHES_PER_LETTER * self.axis.apply(axes, "failed" in self.marks)
        bottom = _label_x(axes, variable, WIDTH - left)
        axes.tick_params(labelsize=9.5)
        height = bottom + AXES_HEIGHT + 0.08
        figure.set_figheight(height)
        axes.set_position(
            (left / WIDTH, bottom / height, 1 - (left + 0.2) / WIDTH, AXES_HEIGHT / height)
        )
        title = brief(variable.name, 40)
        labels, best = variable.labels, variable.values[self.best][0]
        if labels and len(labels) > MOST_LABELS and best >= 0:  # its strip may have no label
            title += f" (best: {brief(labels[int(best)], 30)})"
        return Panel(title, figure)


def _spread(variable: Variable) -> Floats:
    """Points that share a category or a small whole number stand side by side."""
    values = variable.values
    if variable.labels is None and not (variable.is_whole and np.ptp(variable.extent) <= 30):
        return values
    return values + 0.5 * (np.arange(len(values)) * GOLDEN % 1 - 0.5)


def _label_x(axes: Axes, variable: Variable, width: float) -> float:
    """Returns the inches that the labels need below the axes."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    if variable.labels is None:
        if variable.is_log and variable.extent[1] > 10 * variable.extent[0]:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(numticks=4))
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            low, high = axes.get_xlim()
            locator = MaxNLocator(5, integer=variable.is_whole, steps=[1, 2, 5, 10])
            values = np.array([x for x in locator.tick_values(low, high) if low <= x <= high])
            letters = sum(len(label) + 2 for label in distinct_labels(values))
            values = values[:: 1 + int(letters * INCHES_PER_LETTER / width)]
            axes.set_xticks(values, distinct_labels(values))
        return 0.3
    count = len(variable.labels)
    ticks = range(0, count, -(-count // MOST_LABELS))
    labels = [shorten(variable.labels[tick], 14) for tick in ticks]
    longest = INCHES_PER_LETTER * max(map(len, labels))
    axes.set_xlim(-0.5, count - 0.5)
    widest_pair = max(map(len, map(add, labels, [*labels[1:], ""]))) / 2 + 0.5
    if INCHES_PER_LETTER * widest_pair * len(labels) < width - 0.2:
        axes.set_xticks(ticks, labels)
        return 0.3
    axes.set_xticks(ticks, labels, rotation=60, ha="right", rotation_mode="anchor")
    return 0.25 + 0.8 * longest
