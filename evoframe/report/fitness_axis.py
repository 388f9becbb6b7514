"""A fitness axis whose range excludes outliers and penalties, which would flatten the plot."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.operators.outliers import outliers
from evoframe.report.style import GREY, MAX_PLOTTABLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EARLY_EVALUATIONS = 50
LOG_RATIO, MAX_DECADES = 30, 5
"""A top this many times the median makes the axis logarithmic, with at most so many decades."""
MARGIN, FAILURE_BAND = 0.06, 0.1


@dataclass(frozen=True)
class FitnessAxis:
    low: float
    high: float
    is_log: bool
    sign: float

    @classmethod
    def around(cls, costs: Floats, feasible: Mask, sign: float) -> FitnessAxis:
        """An axis from the best cost to the worst non-outlier. Costs are in evaluation order."""
        usable = np.abs(costs) < MAX_PLOTTABLE
        usable[usable] = ~outliers(costs[usable, None])[:, 0]
        values = costs[usable] if usable.any() else np.zeros(1)
        best = costs[usable & feasible].min() if (usable & feasible).any() else values.min()
        # A converged search has most points near its best, so use the early spread too.
        fence = max(_fence(values), _fence(values[:EARLY_EVALUATIONS]), best)
        worst = values[values <= fence].max() if fence > best else values.max()
        # Infeasible candidates can be far better, so limit how much they extend the axis.
        best = values[values >= best - 2 * (worst - best)].min() if worst > best else values.min()
        low, high = sorted((sign * best, sign * worst))
        shown = sign * values
        is_log = low >= 0 and high > LOG_RATIO * np.median(shown) and high > 1 / MAX_PLOTTABLE
        return cls(float(low), float(high), bool(is_log and sign > 0), sign)

    def clip(self, fitness: Floats) -> tuple[Floats, Mask]:
        """The values clipped to the axis, and a mask of those that were clipped."""
        heights = fitness.clip(self.low, self.high)
        return heights, heights != fitness

    def apply(self, axes: Axes, has_failures: bool) -> int:
        """Set up the y axis. Returns the length of its longest tick label."""
        from matplotlib.ticker import MaxNLocator, NullLocator

        low, high = self.low, self.high
        if self.is_log:
            # The last decades of a converged search would crowd out the shape of the function.
            top = np.floor(np.log10(high))
            first = max(top - MAX_DECADES + 1, np.floor(np.log10(max(low, 1 / MAX_PLOTTABLE))))
            axes.set_yscale("symlog", linthresh=10**first, linscale=0.9)
            axes.yaxis.set_minor_locator(NullLocator())
            ticks = np.append(0, 10 ** np.arange(first, top + 1))
            low = low if low >= 10**first else 0
        else:
            if high - low <= 1e-12 * abs(high) + 1 / MAX_PLOTTABLE:
                low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
            ticks = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high))
        scale = axes.yaxis.get_transform()
        ends = scale.transform(np.array([low, high]))
        margins = np.array([-MARGIN, MARGIN])
        limits = scale.inverted().transform(ends + margins * np.ptp(ends))
        ticks = ticks[(ticks >= limits[0]) & (ticks <= limits[1])]
        if has_failures:
            worse = int(self.sign > 0)
            axes.axhline(limits[worse], color=GREY, linewidth=0.5, ls=":")
            margins[worse] += self.sign * FAILURE_BAND
            limits = scale.inverted().transform(ends + margins * np.ptp(ends))
        labels = distinct_labels(ticks)
        axes.set_yticks(ticks, labels)
        axes.set_ylim(*limits)
        return max(map(len, labels), default=0)


def distinct_labels(ticks: Floats) -> list[str]:
    """Tick labels with enough digits to tell them apart."""
    for digits in range(6, 18):
        labels = [f"{tick + 0:.{digits}g}" for tick in ticks]
        errors = np.abs(np.array(labels, float) - ticks)
        if errors.max(initial=0) <= np.diff(ticks).min(initial=np.inf) / 100:
            break
    return labels


def _fence(costs: Floats) -> float:
    """Tukey's fence for far outliers."""
    lower, upper = np.quantile(costs, [0.25, 0.75])
    return float(upper + 3 * (upper - lower))
