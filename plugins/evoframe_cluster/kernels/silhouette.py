"""Silhouette widths, without a rows × rows matrix."""

import math

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_cluster.kernels.geometry import TILE, load_tile, measure_tile


@kernel(fastmath={"contract"})
def widths(points: Floats, labels: Ints, sizes: Ints, rows: Ints, out: Floats) -> None:
    """The silhouette coefficient of each of `rows` among all points; 0 if alone in its group."""
    tile, distances = np.zeros((points.shape[1], TILE)), np.empty(TILE)
    for start in range(0, len(rows), TILE):
        part, totals = rows[start : start + TILE], np.zeros((len(sizes), TILE))
        lanes = load_tile(points, part, tile)
        for other in range(len(points)):
            measure_tile(tile, lanes, points, other, distances)
            group = labels[other]
            for lane in range(lanes):
                totals[group, lane] += math.sqrt(distances[lane])
        for lane in range(len(part)):
            home, outer = labels[part[lane]], np.inf
            for group in range(len(sizes)):
                if group != home and sizes[group]:
                    outer = min(outer, totals[group, lane] / sizes[group])
            inner = totals[home, lane] / max(sizes[home] - 1, 1)
            defined = sizes[home] > 1 and 0 < max(inner, outer) < np.inf
            out[start + lane] = (outer - inner) / max(inner, outer) if defined else 0.0
