"""Finding each row's nearest points, a block of rows at a time. Slow to import: import it late.

The kernels take float32 or float64. A gap (NaN) adds nothing to a distance.
"""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel, spread

BLOCK = 256
FUSED = {"contract"}
"""The one liberty that the compiler may take. Unlike all of fastmath, it respects NaN."""


class Matches(NamedTuple):
    first: Ints
    squares: Floats
    """The squared distance to the first."""
    second: Ints


def nearest(
    X: Floats, points: Floats, charges: Floats | None = None, *, runner_up: bool = False
) -> Matches:
    """Each row's nearest point, the earlier of equals, and on request the next nearest.

    `charges`, shaped like `points`, add to a point's squared distance for each cell of a row that
    is not a gap.
    """
    points = np.ascontiguousarray(points, X.dtype)
    charges = np.zeros_like(points) if charges is None else charges.astype(X.dtype)
    ranks = 1 + runner_up
    places, squares = np.zeros((ranks, len(X)), np.int32), np.empty((ranks, len(X)), X.dtype)

    def search(blocks: slice) -> None:
        _search(X, points, charges, blocks.start, blocks.stop, places, squares)

    spread(search, -(-len(X) // BLOCK), len(X) * points.size / 4)
    return Matches(places[0], squares[0], places[-1])


@kernel(fastmath=FUSED, inline="always")
def add_squares(totals: Floats, lines: Floats, point: Floats) -> None:
    """Add the squared distance from a point to each column of `lines`. Neither has gaps."""
    features = len(point)
    # Four features at a time, so that the totals are loaded and stored a quarter as often.
    for f in range(0, features - 3, 4):
        p, q, r, s = point[f], point[f + 1], point[f + 2], point[f + 3]
        for i in range(len(totals)):
            a, b = lines[f, i] - p, lines[f + 1, i] - q
            c, d = lines[f + 2, i] - r, lines[f + 3, i] - s
            totals[i] = totals[i] + a * a + b * b + c * c + d * d
    for f in range(features - features % 4, features):
        p = point[f]
        for i in range(len(totals)):
            a = lines[f, i] - p
            totals[i] += a * a


@kernel(fastmath=FUSED, inline="always")
def squares_to_row(totals: Floats, lines: Floats, row: Floats) -> None:
    """The squared distance from a row, which may have gaps, to each column of `lines`."""
    totals[:] = 0
    whole = True
    for f in range(len(row)):
        whole &= row[f] == row[f]
    if whole:
        add_squares(totals, lines, row)
        return
    for f in range(len(row)):
        cell = row[f]
        if cell == cell:
            for i in range(len(totals)):
                totals[i] += (lines[f, i] - cell) * (lines[f, i] - cell)


@kernel(fastmath=FUSED)
def _search(
    X: Floats, points: Floats, charges: Floats, first: int, last: int, places: Ints, squares: Floats
) -> None:
    """Rows lie side by side in a vector, so that no sum or minimum runs across one."""
    features, whole_charges = X.shape[1], charges.sum(axis=1)
    # Lines of just BLOCK cells would all compete for the same few places in the cache.
    lines, room = np.empty((features, BLOCK + 16), X.dtype), np.empty(BLOCK, X.dtype)
    for start in range(first * BLOCK, last * BLOCK, BLOCK):
        count, gaps = min(BLOCK, len(X) - start), False
        for i in range(count):
            for f in range(features):
                lines[f, i] = X[start + i, f]
                gaps |= np.isnan(X[start + i, f])
        totals, end = room[:count], start + count
        best, winner = squares[0, start:end], places[0, start:end]
        next_best, runner_up = squares[-1, start:end], places[-1, start:end]
        best[:] = next_best[:] = np.inf
        for k in range(len(points)):
            if gaps:
                totals[:] = 0
                for f in range(features):
                    p, charge = points[k, f], charges[k, f]
                    for i in range(count):
                        a = lines[f, i] - p
                        totals[i] = totals[i] + a * a + charge if a == a else totals[i]
            else:
                totals[:] = whole_charges[k]
                add_squares(totals, lines, points[k])
            # Places only grow, so a maximum picks the new one without a branch or a masked store.
            place, none = np.int32(k), np.int32(0)
            if len(places) == 2:
                for i in range(count):
                    loser = winner[i] if totals[i] < best[i] else place
                    runner_up[i] = loser if totals[i] < next_best[i] else runner_up[i]
                    next_best[i] = min(next_best[i], max(totals[i], best[i]))
            for i in range(count):
                winner[i] = max(winner[i], place if totals[i] < best[i] else none)
                best[i] = min(best[i], totals[i])
