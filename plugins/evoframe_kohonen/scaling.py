"""Scaling data so that float32 is precise enough, whatever its units and offset."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats

MAX_SCALED = 2.0**40
"""The largest scaled value. Sums of its squares fit a float32, and tiny ones do not underflow."""
ZERO_OFFSET = 2.0**-20
"""Keeps a column's most common value off zero, where a point would decay into slow denormals."""
MAX_RANGE = 1e20
"""In median distances from the centre. From about 1e24, rounding makes the ordinary rows equal."""
SAMPLE_ROWS = 1000
BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class Float32Scaler:
    """A shift and a common scale. Unless it is `stretched`, it keeps the ratios of distances."""

    centre: Floats
    unit: float
    stretch: Floats | float = 1.0

    @classmethod
    def fit(cls, X: Floats, low: Floats, high: Floats) -> Self:
        """Centre on the medians, which an outlier cannot drag away from the other rows."""
        rows = X[:: -(-len(X) // SAMPLE_ROWS)]
        sample = np.sort(rows, axis=0)  # NaN sorts last
        middle = np.count_nonzero(~np.isnan(sample), axis=0) // 2
        centre = np.fmax(sample[middle, np.arange(X.shape[1])], low)
        distances = np.fmax.reduce(np.abs(rows - centre), axis=1)
        distances, widest = np.sort(distances[distances > 0]), int(np.argmax(high - low))
        if len(distances) and (high - low)[widest] > MAX_RANGE * distances[len(distances) // 2]:
            raise ef.UsageError(
                f"Input column {widest + 1} runs from {low[widest]:g} to {high[widest]:g}, over "
                f"{MAX_RANGE:g} times as far as most rows lie apart, so they would blur into "
                "one. Correct or remove its extreme values."
            )
        return cls(centre, float(np.max(high - low)) / MAX_SCALED or 1.0)

    def stretched(self, factors: Floats) -> Self:
        """A scaler that also weights each column by its factor."""
        return replace(self, stretch=factors / factors.max())

    def scale(self, points: Floats) -> Floats:
        """The scaled points as float32. It works in blocks, to avoid a float64 copy of a table."""
        scaled = np.empty(points.shape, np.float32)
        step = max(BLOCK_CELLS // points.shape[1], 1)
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            scaled[rows] = (points[rows] - self.centre) / (self.unit / self.stretch) + ZERO_OFFSET
        return scaled

    def unscale(self, points: Floats) -> Floats:
        units = self.unit / self.stretch
        return (points.astype(np.float64, order="C") - ZERO_OFFSET) * units + self.centre
