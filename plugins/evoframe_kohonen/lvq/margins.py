"""How well prototypes part the classes. Slow to import: import it late."""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel, spread
from evoframe_kohonen.nearest import BLOCK, FUSED, add_squares


def tiled(X: Floats) -> Floats:
    """Blocks × features × rows, so that rows lie side by side in a vector. The last is padded."""
    tiles = np.zeros((-(-len(X) // BLOCK), X.shape[1], BLOCK), X.dtype)
    for tile, start in zip(tiles, range(0, len(X), BLOCK), strict=True):
        tile[:, : len(X) - start] = X[start : start + BLOCK].T
    return tiles


def margins(points: Floats, classes: Ints, tiles: Floats, y: Ints) -> tuple[int, float]:
    """How many rows are wrong, and the mean of d⁺ / (d⁺ + d⁻). All is in float32."""
    wrong, closeness = np.zeros(len(y), np.int32), np.empty(len(y), np.float32)

    def measure(blocks: slice) -> None:
        rows = slice(blocks.start * BLOCK, blocks.stop * BLOCK)
        _margins(points, classes, tiles[blocks], y[rows], wrong[rows], closeness[rows])

    spread(measure, len(tiles), len(y) * points.size / 8)
    return int(np.count_nonzero(wrong)), float(closeness.mean(dtype=np.float64))


@kernel(fastmath=FUSED)
def _margins(
    points: Floats, classes: Ints, tiles: Floats, y: Ints, wrong: Ints, closeness: Floats
) -> None:
    never = np.float32(np.inf)
    for block in range(len(tiles)):
        rows = slice(block * BLOCK, (block + 1) * BLOCK)
        labels, missed, share = y[rows].astype(np.int32), wrong[rows], closeness[rows]
        totals = np.empty_like(share)
        near, far = np.full_like(share, never), np.full_like(share, never)
        for k in range(len(points)):
            totals[:] = 0
            add_squares(totals, tiles[block], points[k])
            label = np.int32(classes[k])
            for i in range(len(totals)):
                alien, leads = labels[i] != label, totals[i] < min(near[i], far[i])
                missed[i] = (leads & alien) | ((not leads) & missed[i])
                near[i] = min(near[i], never if alien else totals[i])
                far[i] = min(far[i], totals[i] if alien else never)
        for i in range(len(share)):
            share[i] = 0.5 if near[i] == far[i] else 1 / (1 + far[i] / near[i])
