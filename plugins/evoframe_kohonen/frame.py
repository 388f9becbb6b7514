"""Coordinates in which float32 will do, whatever the data's units and offset."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats

REACH = 2.0**40
"""The largest coordinate. Sums of its squares fit a float32, and far smaller ones still count."""
NUDGE = 2.0**-20
"""Keeps a column's commonest value off zero, near which a point would decay to slow denormals."""
WIDEST_RANGE = 1e20
"""In usual distances from the centre. From about 1e24, rounding merges the usual rows."""
SAMPLE_ROWS = 1000
BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class Frame:
    """A shift and a scale. Unless it is `stretched`, distances keep their proportions."""

    centre: Floats
    unit: float
    stretch: Floats | float = 1.0

    @classmethod
    def around(cls, X: Floats, low: Floats, high: Floats) -> Self:
        """Centred on the medians, which an outlier cannot drag away from the other rows."""
        rows = X[:: -(-len(X) // SAMPLE_ROWS)]
        sample = np.sort(rows, axis=0)  # gaps go last
        middle = np.count_nonzero(~np.isnan(sample), axis=0) // 2
        centre = np.fmax(sample[middle, np.arange(X.shape[1])], low)
        distances = np.fmax.reduce(np.abs(rows - centre), axis=1)
        distances, widest = np.sort(distances[distances > 0]), int(np.argmax(high - low))
        if len(distances) and (high - low)[widest] > WIDEST_RANGE * distances[len(distances) // 2]:
            raise ef.UsageError(
                f"Input column {widest + 1} runs from {low[widest]:g} to {high[widest]:g}, over "
                f"{WIDEST_RANGE:g} times as far as most rows lie apart, so they would blur into "
                "one. Correct or remove its extreme cells."
            )
        return cls(centre, float(np.max(high - low)) / REACH or 1.0)

    def stretched(self, factors: Floats) -> Self:
        """The frame in which each column counts that many times as much."""
        return replace(self, stretch=factors / factors.max())

    def enter(self, points: Floats) -> Floats:
        """Rows of points as float32. A large table is never copied as float64."""
        inside = np.empty(points.shape, np.float32)
        step = max(BLOCK_CELLS // points.shape[1], 1)
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            inside[rows] = (points[rows] - self.centre) / (self.unit / self.stretch) + NUDGE
        return inside

    def leave(self, points: Floats) -> Floats:
        units = self.unit / self.stretch
        return (points.astype(np.float64, order="C") - NUDGE) * units + self.centre
