"""Figures of a search with several objectives."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

import numpy as np

from evoframe.core.plain import plain
from evoframe.evaluations.summary import Summary
from evoframe.evaluations.table import objectives_of
from evoframe.report.panel import Grid, Panel
from evoframe.report.style import BLUE, GREY, ORANGE, canvas, shorten
from evoframe.report.text import named

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CAPTION = "The non-dominated candidates: the best trade-offs. The marked one is the most balanced."


def front_panels(result: Summary, with_table: bool) -> list[Panel]:
    if result.front is None:
        return []
    figure, axes = canvas(5.2, 4)
    draw_front(axes, result)
    drawn = Panel("Pareto front", figure, CAPTION)
    if not with_table:
        return [drawn]
    rows = [
        [*fitness, shorten(json.dumps(_rounded(named(plain(candidate))), ensure_ascii=False), 60)]
        for fitness, candidate in zip(result.front.fitness, result.front.candidates, strict=True)
    ]
    table = Grid([*_labels(result), "candidate"], rows)
    return [
        drawn,
        Panel(
            "The front's candidates", table, "The full candidates are in front.csv and run.json."
        ),
    ]


def objective_names(result: Summary) -> list[str]:
    names = (result.front and result.front.objectives) or objectives_of(result.direction)
    return [shorten(re.sub(r"^objective_(?=\d+$)", "objective ", name), 30) for name in names]


def _labels(result: Summary) -> list[str]:
    directions = zip(objective_names(result), result.direction, strict=True)
    return [f"{name} ({direction[:3]})" for name, direction in directions]


def draw_front(axes: Axes, result: Summary) -> None:
    assert result.front is not None
    values, names = result.front.fitness, _labels(result)
    if len(names) > 3:
        _parallel_coordinates(axes, result)
        return
    if len(names) == 3:
        dots = axes.scatter(values[:, 0], values[:, 1], 22, values[:, 2])
        axes.figure.colorbar(dots, ax=axes, label=names[2])
    else:
        axes.scatter(values[:, 0], values[:, 1], 16, BLUE)
    x, y, *_ = result.fitness
    axes.scatter([x], [y], 130, facecolor="none", edgecolor=ORANGE, linewidth=2.5)
    axes.set(xlabel=names[0], ylabel=names[1])


def _parallel_coordinates(axes: Axes, result: Summary) -> None:
    """A parallel-coordinates plot: a line for each candidate, across the objectives."""
    assert result.front is not None
    signs = np.where(np.array(result.direction) == "maximize", 1, -1)
    values = signs * np.vstack((result.front.fitness, result.fitness))
    values = np.where(np.isfinite(values), values, np.nan)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    scaled = (values - low) / np.where(high > low, high - low, 1)
    objectives = np.arange(1, len(signs) + 1)
    axes.plot(objectives, scaled[:-1].T, color=GREY, linewidth=0.6, alpha=0.6)
    axes.plot(objectives, scaled[-1], color=ORANGE, linewidth=2.5, marker="o")
    names = [shorten(name, 16) for name in objective_names(result)]
    axes.set_xticks(objectives, names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set(yticks=[0, 1], yticklabels=["worst", "best"])


def _rounded(value: object) -> object:
    return json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.3g}"))
