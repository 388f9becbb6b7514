"""Local search by Hartigan's k-means, with Hamerly's bounds to skip the rows that cannot move.

Moving a row from a group of a rows to one of b changes the sum of squares by
b/(b+1) · (distance to the new mean)² − a/(a−1) · (distance to the old mean)². When no such move
lowers it, every row is nearest to its own mean. Lloyd's algorithm stops earlier, at worse optima.
"""

import math

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_cluster.kernels.geometry import (
    TILE,
    load_tile,
    means,
    measure_tile,
    squared_distance,
    sum_of_squares,
)

MIN_GAIN = 1e-12
RECOMPUTE_EVERY = 64
"""The sum of squares is recomputed after this many passes, so that rounding errors cannot keep the
loop going."""


@kernel()
def hartigan(points: Floats, groupings: Ints, groups: int, tolerance: float) -> None:
    """Move single rows, in place, until a pass improves the sum of squares by at most `tolerance`.

    The tolerance is relative. Groups are then renumbered in the order of their first rows.
    """
    for labels in groupings:
        _hartigan(points, labels, groups, tolerance)
        numbers, count = np.full(groups, -1), 0
        for row in range(len(labels)):
            if numbers[labels[row]] < 0:
                numbers[labels[row]] = count
                count += 1
            labels[row] = numbers[labels[row]]


@kernel()
def _hartigan(points: Floats, labels: Ints, groups: int, tolerance: float) -> None:
    # The bounds refer to `centres`, which are fixed during a pass. `live` follows every move.
    centres, sizes = means(points, labels, groups)
    live, drift = centres.copy(), np.zeros(groups)
    upper, lower = np.full(len(points), np.inf), np.zeros(len(points))
    rows = np.empty(len(points), np.int64)
    last_exact, passes = np.inf, 0
    total = sum_of_squares(points, labels, groups) if tolerance else 0.0
    while True:
        count = _find_movable(points, labels, centres, sizes, drift, upper, lower, rows)
        gain = _move(points, labels, centres, live, sizes, upper, lower, rows[:count])
        total = max(total - gain, 0.0)
        if gain <= tolerance * total:
            return
        passes += 1
        if passes % RECOMPUTE_EVERY == 0:
            total = sum_of_squares(points, labels, groups)
            if total >= last_exact:
                return
            last_exact, (live, sizes) = total, means(points, labels, groups)
        for group in range(groups):
            drift[group] = math.sqrt(squared_distance(centres, group, live, group))
        centres = live.copy()


@kernel()
def _find_movable(
    points: Floats,
    labels: Ints,
    centres: Floats,
    sizes: Ints,
    drift: Floats,
    upper: Floats,
    lower: Floats,
    rows: Ints,
) -> int:
    """Widen the bounds by the centres' drift, and list in `rows` those that might now move.

    `upper` bounds a row's distance to its own centre, and `lower` that to any other.
    """
    groups = len(centres)
    gaps, others_drift, reach = np.full(groups, np.inf), np.zeros(groups), np.zeros(groups)
    fewest = sizes.min()
    for group in range(groups):
        for other in range(group):
            gap = squared_distance(centres, group, centres, other)
            gaps[group], gaps[other] = min(gaps[group], gap), min(gaps[other], gap)
            others_drift[group] = max(others_drift[group], drift[other])
            others_drift[other] = max(others_drift[other], drift[group])
    for group in range(groups):
        gaps[group] = math.sqrt(gaps[group])
        if sizes[group] > 1:
            reach[group] = math.sqrt(sizes[group] / (sizes[group] - 1) * (fewest + 1) / fewest)

    shortlisted = 0
    for row in range(len(points)):
        group = labels[row]
        near = upper[row] + drift[group]
        far = max(lower[row] - others_drift[group], gaps[group] - near, 0.0)
        upper[row], lower[row] = near, far
        rows[shortlisted] = row
        shortlisted += near * reach[group] > far
    count = 0
    for place in range(shortlisted):
        row = rows[place]
        group = labels[row]
        upper[row] = near = math.sqrt(squared_distance(points, row, centres, group))
        lower[row] = far = max(lower[row], gaps[group] - near)
        rows[count] = row
        count += near * reach[group] > far
    return count


@kernel(fastmath={"contract"})
def _move(
    points: Floats,
    labels: Ints,
    centres: Floats,
    live: Floats,
    sizes: Ints,
    upper: Floats,
    lower: Floats,
    rows: Ints,
) -> float:
    """Move each row to its cheapest other group, if that helps. Returns the total improvement."""
    tile, distances = np.zeros((points.shape[1], TILE)), np.empty(TILE)
    nearest, cheapest = np.empty(TILE), np.empty(TILE)
    homes, targets = np.zeros(TILE, np.int64), np.zeros(TILE, np.int64)
    gain = 0.0
    for start in range(0, len(rows), TILE):
        part = rows[start : start + TILE]
        lanes = load_tile(points, part, tile)
        for lane in range(len(part)):
            homes[lane], targets[lane] = labels[part[lane]], 0
            nearest[lane] = cheapest[lane] = np.inf
        for group in range(len(centres)):
            measure_tile(tile, lanes, centres, group, distances)
            weight = sizes[group] / (sizes[group] + 1)
            for lane in range(lanes):
                distance = distances[lane] + (np.inf if homes[lane] == group else 0.0)
                cheaper = weight * distance < cheapest[lane]
                targets[lane] = max(targets[lane], group if cheaper else 0)
                cheapest[lane] = min(weight * distance, cheapest[lane])
                nearest[lane] = min(distance, nearest[lane])

        for lane in range(len(part)):
            row, home, target = part[lane], homes[lane], targets[lane]
            lower[row] = math.sqrt(nearest[lane])
            left, joined = sizes[home] - 1, sizes[target] + 1
            if not left or cheapest[lane] * left >= upper[row] ** 2 * sizes[home]:
                continue
            saved = squared_distance(points, row, live, home) * sizes[home] / left
            cost = squared_distance(points, row, live, target) * sizes[target] / joined
            if cost < saved * (1 - MIN_GAIN):
                for feature in range(points.shape[1]):
                    live[home, feature] += (live[home, feature] - points[row, feature]) / left
                    live[target, feature] += (points[row, feature] - live[target, feature]) / joined
                sizes[home], sizes[target] = left, joined
                labels[row], upper[row], lower[row] = target, np.inf, 0.0
                gain += saved - cost
    return gain
