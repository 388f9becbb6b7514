"""Thinning a front by hypervolume. Import it as `evoframe.lazy.hypervolume`."""

import numpy as np

from evoframe.arrays import Array, Floats, Mask
from evoframe.compiled import kernel


@kernel()
def contributions(depths: Floats, rays: Floats, protected: Mask, count: int) -> Floats:
    """The volume that each row alone covers, after the least were dropped one by one until `count`.

    The dropped have −1, and of equal rows the last goes first. `depths` are the distances below the
    reference point. The volume is summed along rays from that point (Deng and Zhang, 2019): each
    counts for the row that covers it furthest, by as much as that row passes the next.
    """
    rows, objectives = depths.shape
    columns, lengths = depths.T.copy().astype(np.float32), np.empty(rows, np.float32)
    living, volumes = np.arange(rows), np.where(protected, np.inf, 0.0)
    owners, seconds = np.full(len(rays), -1, np.int32), np.full(len(rays), -1, np.int32)
    gains, dropped = np.zeros(len(rays)), -1
    for left in range(rows, min(count, rows) - 1, -1):
        for ray in range(len(rays)):
            if owners[ray] == dropped or seconds[ray] == dropped:
                if owners[ray] != dropped:
                    volumes[owners[ray]] -= gains[ray]
                first, second, longest, next_longest = _furthest(columns, rays, ray, lengths, left)
                owners[ray], seconds[ray] = living[first], living[second]
                gains[ray] = longest**objectives - next_longest**objectives
                volumes[owners[ray]] += gains[ray]
        if left > count:
            place = 0
            for other in range(left):
                if (volumes[living[other]], -living[other]) < (
                    volumes[living[place]],
                    -living[place],
                ):
                    place = other
            dropped, living[place] = living[place], living[left - 1]
            volumes[dropped] = -1
            for column in range(objectives):
                columns[column, place] = columns[column, left - 1]
    return volumes


@kernel(fastmath=True, inline="always")
def _furthest(
    columns: Array, rays: Floats, ray: int, lengths: Array, rows: int
) -> tuple[int, int, float, float]:
    """Of the first rows, the two that cover most of a ray, and how much."""
    for row in range(rows):
        lengths[row] = 2
    for column in range(len(columns)):
        slowness = np.float32(1 / rays[ray, column])
        for row in range(rows):
            lengths[row] = min(lengths[row], columns[column, row] * slowness)
    first, second, longest, next_longest = 0, 0, np.float32(0), np.float32(0)
    for row in range(rows):
        if lengths[row] > next_longest:
            if lengths[row] > longest:
                first, second, longest, next_longest = row, first, lengths[row], longest
            else:
                second, next_longest = row, lengths[row]
    return first, second, float(longest), float(next_longest)
