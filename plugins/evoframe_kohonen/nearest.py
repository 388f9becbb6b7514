"""Finding each row's nearest points, a block of rows at a time. Slow to import: import it late.

The kernels take float32 or float64. A missing value (NaN) adds nothing to a distance.
`transposed` holds points with a row for each feature, so that loops over the points vectorise.
"""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel, spread

BLOCK = 256
FUSED = {"contract"}
"""Allows fused multiply-adds only. Full fastmath would assume that there is no NaN."""


class Matches(NamedTuple):
    first: Ints
    squares: Floats
    """The squared distance to the first."""
    second: Ints


def nearest(
    X: Floats, points: Floats, penalties: Floats | None = None, *, runner_up: bool = False
) -> Matches:
    """Each row's nearest point (the first if tied) and, with `runner_up`, the second nearest.

    `penalties` has the shape of `points`. Each is added to its point's squared distance from a row,
    unless the row's value of that feature is missing.
    """
    points = np.ascontiguousarray(points, X.dtype)
    penalties = np.zeros_like(points) if penalties is None else penalties.astype(X.dtype)
    ranks = 1 + runner_up
    indices, squares = np.zeros((ranks, len(X)), np.int32), np.empty((ranks, len(X)), X.dtype)

    def search(blocks: slice) -> None:
        _search(X, points, penalties, blocks.start, blocks.stop, indices, squares)

    spread(search, -(-len(X) // BLOCK), len(X) * points.size / 4)
    return Matches(indices[0], squares[0], indices[-1])


@kernel(fastmath=FUSED, inline="always")
def add_squares(totals: Floats, transposed: Floats, point: Floats) -> None:
    """Add the squared distance from a point to each column of `transposed`. Neither has NaN."""
    features = len(point)
    # Four features at a time, so that the totals are loaded and stored a quarter as often.
    for f in range(0, features - 3, 4):
        p, q, r, s = point[f], point[f + 1], point[f + 2], point[f + 3]
        for i in range(len(totals)):
            a, b = transposed[f, i] - p, transposed[f + 1, i] - q
            c, d = transposed[f + 2, i] - r, transposed[f + 3, i] - s
            totals[i] = totals[i] + a * a + b * b + c * c + d * d
    for f in range(features - features % 4, features):
        p = point[f]
        for i in range(len(totals)):
            a = transposed[f, i] - p
            totals[i] += a * a


@kernel(fastmath=FUSED, inline="always")
def squares_to_row(totals: Floats, transposed: Floats, row: Floats) -> None:
    """The squared distance from a row, which may have NaN, to each column of `transposed`."""
    totals[:] = 0
    complete = True
    for f in range(len(row)):
        complete &= row[f] == row[f]
    if complete:
        add_squares(totals, transposed, row)
        return
    for f in range(len(row)):
        cell = row[f]
        if cell == cell:
            for i in range(len(totals)):
                totals[i] += (transposed[f, i] - cell) * (transposed[f, i] - cell)


@kernel(fastmath=FUSED)
def _search(
    X: Floats,
    points: Floats,
    penalties: Floats,
    first: int,
    last: int,
    indices: Ints,
    squares: Floats,
) -> None:
    """Each row has its own SIMD lane, so that no sum or minimum runs across lanes."""
    features, total_penalties = X.shape[1], penalties.sum(axis=1)
    # With a stride of exactly BLOCK, all features would compete for the same few cache sets.
    transposed, buffer = np.empty((features, BLOCK + 16), X.dtype), np.empty(BLOCK, X.dtype)
    for start in range(first * BLOCK, last * BLOCK, BLOCK):
        count, has_nan = min(BLOCK, len(X) - start), False
        for i in range(count):
            for f in range(features):
                transposed[f, i] = X[start + i, f]
                has_nan |= np.isnan(X[start + i, f])
        totals, end = buffer[:count], start + count
        best, winner = squares[0, start:end], indices[0, start:end]
        next_best, runner_up = squares[-1, start:end], indices[-1, start:end]
        best[:] = next_best[:] = np.inf
        for k in range(len(points)):
            if has_nan:
                totals[:] = 0
                for f in range(features):
                    p, penalty = points[k, f], penalties[k, f]
                    for i in range(count):
                        a = transposed[f, i] - p
                        totals[i] = totals[i] + a * a + penalty if a == a else totals[i]
            else:
                totals[:] = total_penalties[k]
                add_squares(totals, transposed, points[k])
            # Indices only grow, so a maximum picks the new one without a branch or a masked store.
            index, none = np.int32(k), np.int32(0)
            if len(indices) == 2:
                for i in range(count):
                    loser = winner[i] if totals[i] < best[i] else index
                    runner_up[i] = loser if totals[i] < next_best[i] else runner_up[i]
                    next_best[i] = min(next_best[i], max(totals[i], best[i]))
            for i in range(count):
                winner[i] = max(winner[i], index if totals[i] < best[i] else none)
                best[i] = min(best[i], totals[i])
