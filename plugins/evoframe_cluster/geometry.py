"""Distances, means and sums of squares. The compiled kernels are imported on first use."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe.arrays import Array, Floats, Ints
from evoframe.lazy import LazyModule

if TYPE_CHECKING:
    from evoframe_cluster import kernels
else:
    kernels = LazyModule("evoframe_cluster.kernels")

__all__ = [
    "as_labels",
    "as_points",
    "count_distinct",
    "kernels",
    "means",
    "nearest",
    "spread",
    "sums_of_squares",
]


def as_points(values: Any) -> Floats:
    """The values as a writable C-ordered float64 array, which the kernels are compiled for."""
    return np.require(values, np.float64, ["C", "W"])


def as_labels(values: Array) -> Ints:
    """A copy that the kernels may write to."""
    return np.array(values, np.int64, order="C")


def spread(task: Callable[[slice], object], rows: int, work: float) -> None:
    """`compiled.spread`, without importing numba until it is called."""
    from evoframe import compiled

    compiled.spread(task, rows, work)


def count_distinct(points: Floats) -> int:
    rows = as_points(points + 0.0)  # which turns −0 into 0
    return len(np.unique(rows.view(f"V{rows.itemsize * rows.shape[1]}")))


def nearest(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest centre, and the squared distance to it."""
    points, centres, rows = as_points(points), as_points(centres), np.arange(len(points))
    labels, errors = np.empty_like(rows), np.empty(len(rows))
    spread(
        lambda part: kernels.assign(points, rows[part], centres, labels, errors),
        len(rows),
        points.size * len(centres),
    )
    return labels, errors


def means(points: Floats, labels: Ints, groups: int) -> Floats:
    return kernels.means(as_points(points), as_labels(labels), groups)[0]


def sums_of_squares(points: Floats, groupings: Ints, groups: int) -> Floats:
    """For each grouping, the squared distances of the points from their groups' means, summed."""
    points, groupings, sums = as_points(points), as_labels(groupings), np.empty(len(groupings))
    spread(
        lambda part: kernels.sums_of_squares(points, groupings[part], groups, sums[part]),
        len(sums),
        8 * points.size * len(sums),
    )
    return sums
