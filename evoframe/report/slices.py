"""Slice plots: a small figure of the fitness against each variable."""

from __future__ import annotations

from dataclasses import dataclass
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.report.cards import Card, card_of
from evoframe.report.fitness_axis import FitnessAxis, distinct_labels
from evoframe.report.panel import Panel
from evoframe.report.sorted_table import SortedTable
from evoframe.report.style import GREY, MAX_PLOTTABLE, ORANGE, shorten
from evoframe.report.text import brief
from evoframe.report.variables import Variable, most_important, variables_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PLOTS, TOP_VARIABLES, MAX_OBJECTIVES = 12, 8, 6
MAX_GENES, MAX_DECODED_GENES = 5000, 300_000
MIN_POINTS, MAX_POINTS, MAX_SHAPES = 3, 1500, 60
MAX_LABELS = 12
WIDTH, AXES_HEIGHT = 2.7, 2.0
INCHES_PER_LETTER = 0.085
TIME_COLOURS = "#A6D4F0", "#56B4E9", "#0072B2", "#002B4D"
"""The points' colours, from the first evaluations to the last."""
GOLDEN_FRACTION = 0.6180339887


@dataclass(frozen=True)
class Slices:
    title: str
    caption: str
    cards: list[Card]
    marks: list[str]
    """The kinds of point that the legend must explain."""


def slices_of(stage: SortedTable) -> list[Slices]:
    """A set of slice plots for each objective, or none if there is no variable to plot."""
    genes = stage.table.rows.genomes.shape[1]
    if not 0 < genes <= MAX_GENES or len(stage) < MIN_POINTS or stage.failed.all():
        return []
    objectives = list(stage.heading.objectives.items())[:MAX_OBJECTIVES]
    max_points = min(MAX_POINTS, MAX_DECODED_GENES // genes)
    indices, early = _subsample(stage, max_points, len(objectives)), max_points // 3
    found = variables_of(stage.candidates(indices), stage.heading.encoding)
    variables = [variable for variable in found if np.less(*variable.extent)]
    if not variables:
        return []
    fits = len(variables) * len(objectives) <= MAX_PLOTS
    count = len(variables) if fits else TOP_VARIABLES // min(len(objectives), 2)

    sets = []
    for number, (name, direction) in enumerate(objectives):
        shown, caption = variables, f"{'Lower' if direction == 'minimize' else 'Higher'} is better."
        if count < len(variables):
            shown = most_important(variables, stage.costs[indices[:early], number], count)
            caption += f" The {count} of {len(variables):,} variables that mattered most early on."
        if len(indices) < len(stage):
            caption += f" {len(indices):,} of {len(stage):,} evaluations, including the best."
        points = _Points(stage, indices, number)
        cards = [card_of(points.against(variable)) for variable in shown]
        if number + 1 == MAX_OBJECTIVES < len(stage.heading.objectives):
            caption += f" Only the first {MAX_OBJECTIVES} objectives are drawn."
        title = "Fitness" if name == "fitness" else brief(name)
        sets.append(Slices(f"{title} against each variable", caption, cards, points.marks))
    return sets


def _subsample(stage: SortedTable, max_points: int, objectives: int) -> Ints:
    """A sample of the rows: the first, the best, some failures, and evenly spaced others."""
    everything = np.arange(len(stage))
    if len(stage) <= max_points:
        return everything
    kept = [everything[: max_points // 3], _spaced(everything, max_points // 2)]
    kept.append(_spaced(np.flatnonzero(stage.failed), max_points // 20))
    kept += [stage.best(max(max_points // 100, 1), number) for number in range(objectives)]
    return np.unique(np.concatenate(kept))


def _spaced(indices: Ints, count: int) -> Ints:
    return indices[np.linspace(0, len(indices) - 1, min(count, len(indices))).astype(np.int64)]


class _Points:
    """The y values and styles of one objective's points, which all its slice plots share."""

    def __init__(self, stage: SortedTable, indices: Ints, objective: int) -> None:
        costs, failed = stage.costs[indices, objective], stage.failed[indices]
        feasible = stage.violation[indices] == 0
        sign = stage.heading.signs[objective]
        self.axis = FitnessAxis.around(costs[~failed], feasible[~failed], sign)
        self.heights, beyond = self.axis.clip(sign * costs)
        self.failure_height = 0.96 if sign > 0 else 0.04
        periods = np.maximum(stage.numbers[indices], 0) / max(stage.numbers.max(), 1)
        periods = np.minimum((periods * len(TIME_COLOURS)).astype(np.int64), len(TIME_COLOURS) - 1)
        size = 3.2 if len(indices) > 300 else 4.5
        self.best = indices == stage.best(1, objective)[0]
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
                    "time",
                    feasible & within & (periods == period),
                    {"marker": "o", "c": color, "mew": 0, "ms": size},
                )
                for period, color in enumerate(TIME_COLOURS)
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
        x = _jittered(variable)
        for mark, rows, style in self.layers:
            y = self.heights[rows]
            if mark == "failed":
                y = np.full(len(y), self.failure_height)
                style = style | {"transform": axes.get_xaxis_transform()}
            as_pixels = len(x) > MAX_SHAPES and mark != "best"
            xs = (variable.values if mark == "best" else x)[rows]
            xs = xs.clip(-MAX_PLOTTABLE, MAX_PLOTTABLE)
            axes.plot(xs, y, ls="", rasterized=as_pixels, scaley=False, **style)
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
        if labels and len(labels) > MAX_LABELS and best >= 0:  # its strip may have no label
            title += f" (best: {brief(labels[int(best)], 30)})"
        return Panel(title, figure)


def _jittered(variable: Variable) -> Floats:
    """The x values, jittered so that points with one category or small integer do not overlap."""
    values = variable.values
    if variable.labels is None and not (variable.is_integer and np.ptp(variable.extent) <= 30):
        return values
    return values + 0.5 * (np.arange(len(values)) * GOLDEN_FRACTION % 1 - 0.5)


def _label_x(axes: Axes, variable: Variable, width: float) -> float:
    """Set up the x axis. Returns the height in inches that its labels need."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    if variable.labels is None:
        if variable.is_log and variable.extent[1] > 10 * variable.extent[0]:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(numticks=4))
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            low, high = axes.get_xlim()
            locator = MaxNLocator(5, integer=variable.is_integer, steps=[1, 2, 5, 10])
            values = np.array([x for x in locator.tick_values(low, high) if low <= x <= high])
            letters = sum(len(label) + 2 for label in distinct_labels(values))
            values = values[:: 1 + int(letters * INCHES_PER_LETTER / width)]
            axes.set_xticks(values, distinct_labels(values))
        return 0.3
    count = len(variable.labels)
    ticks = range(0, count, -(-count // MAX_LABELS))
    labels = [shorten(variable.labels[tick], 14) for tick in ticks]
    longest = INCHES_PER_LETTER * max(map(len, labels))
    axes.set_xlim(-0.5, count - 0.5)
    widest_pair = max(map(len, map(add, labels, [*labels[1:], ""]))) / 2 + 0.5
    if INCHES_PER_LETTER * widest_pair * len(labels) < width - 0.2:
        axes.set_xticks(ticks, labels)
        return 0.3
    axes.set_xticks(ticks, labels, rotation=60, ha="right", rotation_mode="anchor")
    return 0.25 + 0.8 * longest
