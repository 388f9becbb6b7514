"""Plots of the search's progress, which every report has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Floats
from evoframe.evaluations.summary import Summary
from evoframe.report.front import draw_front, objective_names
from evoframe.report.panel import Panel
from evoframe.report.style import BLUE, GREY, MAX_PLOTTABLE, ORANGE, canvas, plain_ticks, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_POINTS = 1500
RATES = {
    "pc": "crossover, Pc",
    "pm": "mutation, Pm",
    "eta": "hill climbing, η",
    "offspring": "offspring",
    "sigma": "step size, σ",
}
Drawing = Callable[["Axes", Summary], None]


def search_panels(result: Summary) -> list[Panel]:
    panels = []
    for title, draw, caption in _drawings(result):
        figure, axes = canvas(4.3, 3.9)
        draw(axes, result)
        panels.append(Panel(title, figure, caption))
    if rates := _rates(result):
        figure, rows = canvas(4.3, max(3.9, 0.9 * len(rates)), nrows=len(rates), sharex=True)
        for axes, name in zip(np.ravel(rows), rates, strict=True):
            _rate(axes, result, name)
            axes.label_outer()
        panels.append(
            Panel(
                "Self-adapted rates", figure, "The settings that the algorithm adapted as it ran."
            )
        )
    return panels


def overview(result: Summary) -> Figure:
    """All of the search's plots in one figure."""
    result = replace(result, tables=cache(result.tables))
    drawings, rates = _drawings(result), _rates(result)
    if result.front is not None:
        drawings.insert(0, ("Pareto front", draw_front, ""))
    with styled():
        titles = [title for title, *_ in drawings]
        mosaic = [[*titles, name] for name in rates] or [titles]
        figure, unused = canvas(4 * len(mosaic[0]), max(3.4, len(rates)))
        unused.remove()
        named = figure.subplot_mosaic(mosaic)  # type: ignore[arg-type]
        for title, draw, _ in drawings:
            draw(named[title], result)
            named[title].set_title(title)
        for name in rates:
            _rate(named[name], result, name)
            if name != rates[-1]:
                named[name].set(xlabel="", xticklabels=[])
        for axes in figure.axes:
            plain_ticks(axes)
    return figure


def has_population(result: Summary) -> bool:
    """False for a trainer, which has one candidate at a time."""
    return bool(np.nanmax(result.history["diversity"], initial=0) > 0)


def _drawings(result: Summary) -> list[tuple[str, Drawing, str]]:
    better = "Lower" if result.direction == "minimize" else "Higher"
    stages = " Each stage has its own line." * (len(result.stages) > 1)
    if (shown := _stages_leading_to_result(result)) is not result:
        count = len(np.unique(shown.history["stage"]))
        stages = (
            f" Shown: the {count} of {len(result.stages)} stages that led to the result."
            " The others' fitness is not comparable."
        )
    drawings: list[tuple[str, Drawing, str]] = [
        ("Convergence", _convergence, f"{better} is better.{stages}")
        if result.front is None
        else (
            "Convergence",
            _objective_gaps,
            "How far each objective's best was from its final value.",
        )
    ]
    if any(name.startswith("by_") for name in result.history):
        caption = "How many candidates each algorithm of the portfolio has proposed."
        drawings.append(("Candidates per algorithm", _candidates_per_algorithm, caption))
    if has_population(result):
        caption = "How far the population is from its best member. At 0 all are identical."
        drawings.append(("Diversity", _diversity, caption))
    return drawings


def _rates(result: Summary) -> list[str]:
    return [name for name in RATES if name in result.history]


def _stages_leading_to_result(result: Summary) -> Summary:
    """The result, with the history cut to its own stage and the earlier ones that led to it."""
    stages = [stage for stage in result.stages if stage.history]
    same = [n for n, stage in enumerate(stages) if stage.fitness == result.fitness]
    if len(stages) < 2 or result.front is not None or not same:
        return result
    sign, first = 1 if result.direction == "minimize" else -1, same[-1]
    while first and sign * stages[first - 1].fitness >= sign * stages[first].history["best"][0]:
        first -= 1
    rows = (result.history["stage"] > first) & (result.history["stage"] <= same[-1] + 1)
    if rows.all() or not rows.any():
        return result
    return replace(result, history={name: column[rows] for name, column in result.history.items()})


def _convergence(axes: Axes, result: Summary) -> None:
    result = _stages_leading_to_result(result)
    best, mean = result.history["best"], result.history["avg"]
    if not np.array_equal(best, mean, equal_nan=True):
        label = "population mean" if has_population(result) else "latest"
        _line(axes, result, "avg", color=ORANGE, linewidth=1, label=label)
    _line(axes, result, "best", color=BLUE, linewidth=2, label="best so far")
    axes.set_ylabel("fitness")
    _logarithmic_if_wide(axes, np.concatenate((best, mean)))
    axes.legend()
    if not np.isfinite(best).any():
        axes.text(0.5, 0.5, "no feasible candidate", ha="center", transform=axes.transAxes)


def _objective_gaps(axes: Axes, result: Summary) -> None:
    """For each objective, how far its best so far was from its final best."""
    for number, name in enumerate(objective_names(result), 1):
        bests = result.history["best" if number == 1 else f"best_{number}"]
        gaps = np.where(np.isfinite(bests), bests, np.nan)
        gaps = np.abs(gaps - gaps[-1])
        shares = gaps / (np.nanmax(gaps, initial=0) or 1)
        scaled = replace(result, history=result.history | {"share": shares})
        _line(axes, scaled, "share", label=name)
    axes.set_ylabel("fraction of the gap left")
    axes.legend()


def _candidates_per_algorithm(axes: Axes, result: Summary) -> None:
    for name in result.history:
        if name.startswith("by_") and np.nansum(result.history[name]):
            _line(axes, result, name, label=name.removeprefix("by_"))
    axes.set(ylabel="candidates", ylim=(0, None))
    if axes.lines:
        axes.legend()


def _diversity(axes: Axes, result: Summary) -> None:
    _line(axes, result, "diversity", color=BLUE, linewidth=1.2)
    axes.set(ylabel="diversity", ylim=(0, None))


def _rate(axes: Axes, result: Summary, name: str) -> None:
    _line(axes, result, name, color=BLUE, linewidth=1.2)
    axes.set_title(RATES[name], loc="left", pad=2)
    if not _logarithmic_if_wide(axes, result.history[name]):
        axes.set_ylim(0, 1.15 * float(np.nanmax(result.history[name])) or 1)


def _line(axes: Axes, result: Summary, name: str, **style: object) -> None:
    """Plot a history column against the evaluations, subsampled, with a gap between stages."""
    from matplotlib.ticker import EngFormatter, MaxNLocator

    history = result.history
    count = len(history[name])
    stage = history.get("stage", np.ones(count))
    starts = np.flatnonzero(np.diff(stage)) + 1
    spaced = np.linspace(0, count - 1, min(count, MAX_POINTS)).astype(np.int64)
    rows = np.unique(np.concatenate((spaced, starts - 1, starts)))
    breaks = np.searchsorted(rows, starts)
    x, y = (np.insert(history[column][rows], breaks, np.nan) for column in ("evaluations", name))
    y[np.abs(y) > MAX_PLOTTABLE] = np.nan
    axes.plot(x, y, marker="." if count < 10 + 2 * len(starts) else "", **style)  # type: ignore[arg-type]
    if len(starts) < 8:
        for start in starts:
            axes.axvline(history["evaluations"][start - 1], color=GREY, linewidth=0.5, ls=":")
    if count == 1:
        axes.set_xlim(0, 1.1 * x[0] + 1)
    axes.set_xlabel("evaluations")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _logarithmic_if_wide(axes: Axes, values: Floats) -> bool:
    finite = values[np.isfinite(values)]
    if wide := bool(len(finite) and finite.min() > 0 and finite.max() > 50 * finite.min()):
        axes.set_yscale("log")
    return wide
