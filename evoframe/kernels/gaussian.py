"""The loops of CMA-ES. On a dozen small samples, NumPy's calls would cost more than their sums."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.compiled import kernel
from evoframe.kernels.basics import U


@kernel(fastmath={"reassoc", "contract"})
def orthogonalise(steps: Floats) -> None:
    """In place, turn rows to right angles by Gram–Schmidt, in blocks. Each keeps its length."""
    count, n = steps.shape
    squares = np.empty(count)
    for row in range(count):
        before = after = 0.0
        for i in range(U(n)):
            before += steps[row, i] ** 2
        for other in range(row - row % n, row):
            overlap = 0.0
            for i in range(U(n)):
                overlap += steps[row, i] * steps[other, i]
            overlap /= squares[other]
            for i in range(U(n)):
                steps[row, i] -= overlap * steps[other, i]
        for i in range(U(n)):
            after += steps[row, i] ** 2
        squares[row], stretch = before, math.sqrt(before / after)
        for i in range(U(n)):
            steps[row, i] *= stretch


@kernel()
def fold_into_range(points: Floats, margin: float, overshoot: float) -> None:
    """In place, mirror numbers into the range from 0 to 1, and bend those near its ends."""
    span = 1 + 2 * margin
    for i in range(U(len(points))):
        x = points[i]
        if not abs(x - 0.5) < 0.5:
            x = span - abs((x + margin) % (2 * span) - span) - margin
        if x < margin:
            x = (x + margin) ** 2 / (4 * margin)
        elif x > 1 - margin:
            x = 1 - (1 + margin - x) ** 2 / (4 * margin)
        points[i] = min(max(x + 2 * overshoot * (x - 0.5), 0.0), 1.0)
