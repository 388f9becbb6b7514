"""How busy the workers were, and how long evaluations took."""

from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats
from evoframe.evaluations.summary import Summary
from evoframe.report.listing import Listing
from evoframe.report.panel import Panel
from evoframe.report.style import BLUE, GREY, canvas

SLOW_SECONDS = 0.05
"""With one worker, the times of quicker evaluations are of no interest."""
MOMENTS = 400
UNITS = (3600, "h"), (60, "min"), (1, "s"), (1e-3, "ms"), (1e-6, "µs")


def worker_panels(result: Summary, listings: Sequence[Listing], is_complete: bool) -> list[Panel]:
    seconds, ended = _timed(listings, is_complete)
    if len(seconds) < 2 or (result.workers < 2 and seconds.mean() < SLOW_SECONDS):
        return []
    part = "" if is_complete else f" Of the first {len(seconds):,} evaluations."
    panels = [_times(seconds, part)]
    if result.workers > 1:
        panels.insert(0, _running(seconds, ended, result.workers, part))
    return panels


def running(seconds: Floats, ended: Floats, moments: Floats) -> Floats:
    """How many calls were under way, on average, between each moment and the next."""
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


def _timed(listings: Sequence[Listing], is_complete: bool) -> tuple[Floats, Floats]:
    """Up to where the table begins to leave out the quick ones."""
    parts = [np.empty((2, 0))]
    for listing in listings:
        rows, paid = listing.table.rows, listing.numbers >= 0
        times = np.array([listing.column(rows.seconds)[paid], listing.column(rows.ended)[paid]])
        gaps = np.flatnonzero(listing.numbers[paid] != np.arange(times.shape[1]))
        if len(gaps) and not is_complete:
            parts.append(times[:, : gaps[0]])
            break
        parts.append(times)
    times = np.hstack(parts)
    seconds, ended = times[:, times[0] > 0]
    return seconds, ended


def _running(seconds: Floats, ended: Floats, workers: int, part: str) -> Panel:
    from matplotlib.ticker import MaxNLocator

    moments = np.linspace(max((ended - seconds).min(), 0), ended.max(), MOMENTS + 1)
    size, unit = _unit(moments[-1] / 3)
    figure, axes = canvas(5.2, 3)
    counts = running(seconds, ended, moments).clip(0, workers)
    axes.stairs(counts, moments / size, fill=True, color=BLUE)
    axes.axhline(workers, color=GREY, ls="--", linewidth=1)
    axes.set(xlabel=f"time into the run ({unit})", ylabel="evaluations running")
    axes.set(xlim=moments[[0, -1]] / size, ylim=(0, 1.05 * workers))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10]))
    caption = f"The dashed line is at the {workers:,} workers. White below it is idle time.{part}"
    return Panel("Evaluations running", figure, caption)


def _times(seconds: Floats, part: str) -> Panel:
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
        f"Half took up to {_duration(median)}, nine in ten up to {_duration(slow)}, "
        f"and the slowest {_duration(slowest)}.{part}"
    )
    return Panel("Evaluation times", figure, caption)


def _unit(seconds: float) -> tuple[float, str]:
    return next((unit for unit in UNITS if seconds >= unit[0]), UNITS[-1])


def _duration(seconds: float) -> str:
    size, unit = _unit(seconds)
    return f"{seconds / size:.3g} {unit}"
