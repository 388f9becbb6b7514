"""Thinning a front by hypervolume. Import it as `evoframe.lazy.hypervolume`."""

import numpy as np

from evoframe.arrays import Array, Floats, Mask
from evoframe.compiled import kernel


@kernel()
def contributions(depths: Floats, rays: Floats, protected: Mask, count: int) -> Floats:
    """Each row's hypervolume contribution, after dropping the smallest until `count` are left.

    Dropped rows get −1, and of equal rows the last is dropped first. `depths` are the distances
    below the reference point. The volume is summed along rays from that point: each ray counts for
    the row that covers it furthest, by the amount that this row exceeds the runner-up.
    """
    rows, objectives = depths.shape
    columns, inverse_rays = depths.T.copy().astype(np.float32), (1 / rays).astype(np.float32)
    lengths, volumes = np.empty(rows, np.float32), np.where(protected, np.inf, 0.0)
    bits, remaining = lengths.view(np.int32), np.arange(rows)
    owners, runners_up = np.full(len(rays), -1, np.int32), np.full(len(rays), -1, np.int32)
    gains, dropped = np.zeros(len(rays)), -1
    for left in range(rows, min(count, rows) - 1, -1):
        for ray in range(len(rays)):
            if owners[ray] != dropped and runners_up[ray] != dropped:
                continue
            if owners[ray] != dropped:
                volumes[owners[ray]] -= gains[ray]
            for row in range(left):
                lengths[row] = 1
            for column in range(objectives):
                factor = inverse_rays[ray, column]
                for row in range(left):
                    length = columns[column, row] * factor
                    lengths[row] = length if length < lengths[row] else lengths[row]
            first = _argmax(bits, left)
            longest, lengths[first] = float(lengths[first]), 0
            second = _argmax(bits, left)
            owners[ray], runners_up[ray] = remaining[first], remaining[second]
            gains[ray] = longest**objectives - float(lengths[second]) ** objectives
            volumes[owners[ray]] += gains[ray]
        if left > count:
            place = _argmin(volumes, remaining[:left])
            dropped, remaining[place] = remaining[place], remaining[left - 1]
            volumes[dropped], columns[:, place] = -1, columns[:, left - 1]
    return volumes


@kernel(inline="always")
def _argmax(bits: Array, count: int) -> int:
    """The index of a maximum. Positive floats order as their bit patterns, which vectorise."""
    most = place = np.int32(0)
    for row in range(count):
        most = max(most, bits[row])
    for row in range(count):
        place = max(place, np.int32(row if bits[row] == most else 0))
    return int(place)


@kernel()
def _argmin(volumes: Floats, rows: Array) -> int:
    """The index in `rows` of the smallest volume. Ties go to the highest row number."""
    found, least = 0, volumes[rows[0]]
    for place, row in enumerate(rows):
        if volumes[row] < least or (volumes[row] == least and row > rows[found]):
            found, least = place, volumes[row]
    return found
