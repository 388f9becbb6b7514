"""Distances, means and sums of squares."""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel

TILE = 128
"""Points are processed this many at a time, one per SIMD lane, so that few features are fast
too."""


@kernel(inline="always")
def squared_distance(these: Floats, this: int, those: Floats, that: int) -> float:
    """The squared distance between a row of each."""
    total = 0.0
    for feature in range(these.shape[1]):
        step = these[this, feature] - those[that, feature]
        total += step * step
    return total


@kernel()
def load_tile(points: Floats, rows: Ints, tile: Floats) -> int:
    """Copy these rows into the tile's first columns. Returns their count, rounded up for SIMD."""
    for lane in range(len(rows)):
        for feature in range(points.shape[1]):
            tile[feature, lane] = points[rows[lane], feature]
    return (len(rows) + 15) // 16 * 16


@kernel(inline="always")
def measure_tile(tile: Floats, lanes: int, points: Floats, row: int, out: Floats) -> None:
    """The squared distance from each column of the tile to one point."""
    features = len(tile)
    first = points[row, 0] if features % 2 else 0.0
    for lane in range(lanes):
        out[lane] = (tile[0, lane] - first) ** 2 if features % 2 else 0.0
    for pair in range(features // 2):
        feature = features - 2 * pair - 2
        a, b = points[row, feature], points[row, feature + 1]
        for lane in range(lanes):
            out[lane] += (tile[feature, lane] - a) ** 2 + (tile[feature + 1, lane] - b) ** 2


@kernel(fastmath={"contract"})
def assign(points: Floats, rows: Ints, centres: Floats, labels: Ints, errors: Floats) -> None:
    """Give these rows their nearest centre, the first if tied, and the squared distance to it."""
    tile, distances = np.zeros((points.shape[1], TILE)), np.empty(TILE)
    least, nearest = np.empty(TILE), np.zeros(TILE, np.int64)
    for start in range(0, len(rows), TILE):
        part = rows[start : start + TILE]
        lanes = load_tile(points, part, tile)
        least[:] = np.inf
        nearest[:] = 0
        for centre in range(len(centres)):
            measure_tile(tile, lanes, centres, centre, distances)
            for lane in range(lanes):
                # Centres count upwards, so `max` replaces a branch that would not vectorise.
                nearest[lane] = max(nearest[lane], centre if distances[lane] < least[lane] else 0)
                least[lane] = min(distances[lane], least[lane])
        for lane in range(len(part)):
            labels[part[lane]], errors[part[lane]] = nearest[lane], least[lane]


@kernel()
def _anchored_means(points: Floats, labels: Ints, groups: int) -> tuple[Floats, Floats, Ints]:
    """Each group's first member (its anchor), the offset from there to the mean, and its size.

    Summing offsets keeps precision in a tight group far from the origin, and is exact for equal
    rows.
    """
    features = points.shape[1]
    anchors, offsets = np.zeros((groups, features)), np.zeros((groups, features))
    sizes = np.zeros(groups, np.int64)
    for row in range(len(points)):
        group = labels[row]
        if not sizes[group]:
            for feature in range(features):
                anchors[group, feature] = points[row, feature]
        sizes[group] += 1
        for feature in range(features):
            offsets[group, feature] += points[row, feature] - anchors[group, feature]
    for group in range(groups):
        for feature in range(features):
            offsets[group, feature] /= max(sizes[group], 1)
    return anchors, offsets, sizes


@kernel()
def means(points: Floats, labels: Ints, groups: int) -> tuple[Floats, Ints]:
    """Each group's mean and size."""
    centres, offsets, sizes = _anchored_means(points, labels, groups)
    for group in range(groups):
        for feature in range(points.shape[1]):
            centres[group, feature] += offsets[group, feature]
    return centres, sizes


@kernel()
def sum_of_squares(points: Floats, labels: Ints, groups: int) -> float:
    anchors, offsets, _ = _anchored_means(points, labels, groups)
    total = lost = 0.0
    for row in range(len(points)):
        group, error = labels[row], lost
        for feature in range(points.shape[1]):
            error += (points[row, feature] - anchors[group, feature] - offsets[group, feature]) ** 2
        total, lost = total + error, error - (total + error - total)  # Kahan's summation
    return total


@kernel()
def sums_of_squares(points: Floats, groupings: Ints, groups: int, out: Floats) -> None:
    for number in range(len(groupings)):
        out[number] = sum_of_squares(points, groupings[number], groups)
