"""How busy the workers were, and how long evaluations took."""

from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats
from evoframe.evaluations.summary import Summary
from evoframe.report.panel import Panel
from evoframe.report.sorted_table import SortedTable
from evoframe.report.style import BLUE, GREY, canvas

SLOW_SECONDS = 0.05
"""With one worker, evaluation times are plotted only if their mean is at least this."""
TIME_BINS = 400
UNITS = (3600, "h"), (60, "min"), (1, "s"), (1e-3, "ms"), (1e-6, "µs")


def worker_panels(result: Summary, stages: Sequence[SortedTable], is_complete: bool) -> list[Panel]:
    seconds, ended = _timed(stages, is_complete)
    if len(seconds) < 2 or (result.workers < 2 and seconds.mean() < SLOW_SECONDS):
        return []
    remark = "" if is_complete else f" Only the first {len(seconds):,} evaluations are shown."
    panels = [_times_panel(seconds, remark)]
    if result.workers > 1:
        panels.insert(0, _running_panel(seconds, ended, result.workers, remark))
    return panels


def running(seconds: Floats, ended: Floats, moments: Floats) -> Floats:
    """The mean number of calls in progress between each moment and the next."""
    # The rows of a batch share its time evenly and end together, but were one call.
    firsts = np.flatnonzero(np.append(True, (np.diff(ended) != 0) | (np.diff(seconds) != 0)))
    ends = ended[firsts]
    starts = ends - np.add.reduceat(seconds, firsts)
    busy = _time_since(starts, moments) - _time_since(ends, moments)
    return np.diff(busy) / np.diff(moments)


def _time_since(events: Floats, moments: Floats) -> Floats:
    """At each moment, the sum of the times since the events before it."""
    events = np.sort(events)
    past = events.searchsorted(moments)
    total: Floats = past * moments - np.append(0, events.cumsum())[past]
    return total


def _timed(stages: Sequence[SortedTable], is_complete: bool) -> tuple[Floats, Floats]:
    """Each evaluation's duration and end time, up to where the table becomes incomplete."""
    parts = [np.empty((2, 0))]
    for stage in stages:
        rows, evaluated = stage.table.rows, stage.numbers >= 0
        times = np.array(
            [stage.column(rows.seconds)[evaluated], stage.column(rows.ended)[evaluated]]
        )
        gaps = np.flatnonzero(stage.numbers[evaluated] != np.arange(times.shape[1]))
        if len(gaps) and not is_complete:
            parts.append(times[:, : gaps[0]])
            break
        parts.append(times)
    times = np.hstack(parts)
    seconds, ended = times[:, times[0] > 0]
    return seconds, ended


def _running_panel(seconds: Floats, ended: Floats, workers: int, remark: str) -> Panel:
    from matplotlib.ticker import MaxNLocator

    moments = np.linspace(max((ended - seconds).min(), 0), ended.max(), TIME_BINS + 1)
    size, unit = _unit(moments[-1] / 3)
    figure, axes = canvas(5.2, 3)
    counts = running(seconds, ended, moments).clip(0, workers)
    axes.stairs(counts, moments / size, fill=True, color=BLUE)
    axes.axhline(workers, color=GREY, ls="--", linewidth=1)
    axes.set(xlabel=f"time into the run ({unit})", ylabel="evaluations running")
    axes.set(xlim=moments[[0, -1]] / size, ylim=(0, 1.05 * workers))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10]))
    caption = f"The dashed line marks the {workers:,} workers. White below it is idle time.{remark}"
    return Panel("Evaluations running", figure, caption)


def _times_panel(seconds: Floats, remark: str) -> Panel:
    from matplotlib.ticker import MaxNLocator

    median, slow, slowest = np.quantile(seconds, [0.5, 0.9, 1])
    size, unit = _unit(median)
    times, count = seconds / size, int(np.clip(2 * np.sqrt(len(seconds)), 5, 40))
    figure, axes = canvas(5.2, 3)
    if times.max() > 20 * times.min():
        axes.set_xscale("log")
        edges = np.geomspace(times.min(), times.max(), count + 1)
    else:
        edges = np.linspace(0, 1.05 * times.max(), count + 1)
    axes.stairs(np.histogram(times, edges)[0], edges, fill=True, color=BLUE)
    axes.set(xlabel=f"time of an evaluation ({unit})", ylabel="evaluations")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    caption = (
        f"Half took up to {_duration(median)}, 90% up to {_duration(slow)}, "
        f"and the slowest {_duration(slowest)}.{remark}"
    )
    return Panel("Evaluation times", figure, caption)


def _unit(seconds: float) -> tuple[float, str]:
    return next((unit for unit in UNITS if seconds >= unit[0]), UNITS[-1])


def _duration(seconds: float) -> str:
    size, unit = _unit(seconds)
    return f"{seconds / size:.3g} {unit}"
