"""The error count and margins of a set of prototypes. Slow to import: import it late."""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel, spread
from evoframe_kohonen.nearest import BLOCK, FUSED, add_squares


def tiled(X: Floats) -> Floats:
    """X as blocks × features × rows, so that each row has a SIMD lane. The last block is padded."""
    tiles = np.zeros((-(-len(X) // BLOCK), X.shape[1], BLOCK), X.dtype)
    for tile, start in zip(tiles, range(0, len(X), BLOCK), strict=True):
        tile[:, : len(X) - start] = X[start : start + BLOCK].T
    return tiles


def margins(points: Floats, classes: Ints, tiles: Floats, y: Ints) -> tuple[int, float]:
    """The number of misclassified rows, and the mean of d⁺ / (d⁺ + d⁻). It computes in float32."""
    wrong, ratios = np.zeros(len(y), np.int32), np.empty(len(y), np.float32)

    def measure(blocks: slice) -> None:
        rows = slice(blocks.start * BLOCK, blocks.stop * BLOCK)
        _margins(points, classes, tiles[blocks], y[rows], wrong[rows], ratios[rows])

    spread(measure, len(tiles), len(y) * points.size / 8)
    return int(np.count_nonzero(wrong)), float(ratios.mean(dtype=np.float64))


@kernel(fastmath=FUSED)
def _margins(
    points: Floats, classes: Ints, tiles: Floats, y: Ints, wrong: Ints, ratios: Floats
) -> None:
    infinity = np.float32(np.inf)
    for block in range(len(tiles)):
        rows = slice(block * BLOCK, (block + 1) * BLOCK)
        labels, missed, ratio = y[rows].astype(np.int32), wrong[rows], ratios[rows]
        totals = np.empty_like(ratio)
        near, far = np.full_like(ratio, infinity), np.full_like(ratio, infinity)
        for k in range(len(points)):
            totals[:] = 0
            add_squares(totals, tiles[block], points[k])
            label = np.int32(classes[k])
            for i in range(len(totals)):
                other_class, is_nearest = labels[i] != label, totals[i] < min(near[i], far[i])
                missed[i] = (is_nearest & other_class) | ((not is_nearest) & missed[i])
                near[i] = min(near[i], infinity if other_class else totals[i])
                far[i] = min(far[i], totals[i] if other_class else infinity)
        for i in range(len(ratio)):
            ratio[i] = 0.5 if near[i] == far[i] else 1 / (1 + far[i] / near[i])
