"""Thinning a front by hypervolume. Import it as `evoframe.lazy.hypervolume`."""

import numpy as np

from evoframe.arrays import Array, Floats, Mask
from evoframe.compiled import kernel


@kernel()
def contributions(depths: Floats, rays: Floats, protected: Mask, count: int) -> Floats:
    """The volume that each row alone covers, after the least were dropped one by one until `count`.

    The dropped have −1, and of equal rows the last goes first. `depths` are the distances below the
    reference point. The volume is summed along rays from that point: each counts for the row that
    covers it furthest, by as much as that row passes the next.
    """
    rows, objectives = depths.shape
    columns, slowness = depths.T.copy().astype(np.float32), (1 / rays).astype(np.float32)
    lengths, volumes = np.empty(rows, np.float32), np.where(protected, np.inf, 0.0)
    bits, living = lengths.view(np.int32), np.arange(rows)
    owners, seconds = np.full(len(rays), -1, np.int32), np.full(len(rays), -1, np.int32)
    gains, dropped = np.zeros(len(rays)), -1
    for left in range(rows, min(count, rows) - 1, -1):
        for ray in range(len(rays)):
            if owners[ray] != dropped and seconds[ray] != dropped:
                continue
            if owners[ray] != dropped:
                volumes[owners[ray]] -= gains[ray]
            for row in range(left):
                lengths[row] = 1
            for column in range(objectives):
                factor = slowness[ray, column]
                for row in range(left):
                    length = columns[column, row] * factor
                    lengths[row] = length if length < lengths[row] else lengths[row]
            first = _greatest(bits, left)
            longest, lengths[first] = float(lengths[first]), 0
            second = _greatest(bits, left)
            owners[ray], seconds[ray] = living[first], living[second]
            gains[ray] = longest**objectives - float(lengths[second]) ** objectives
            volumes[owners[ray]] += gains[ray]
        if left > count:
            place = _least(volumes, living[:left])
            dropped, living[place] = living[place], living[left - 1]
            volumes[dropped], columns[:, place] = -1, columns[:, left - 1]
    return volumes


@kernel(inline="always")
def _greatest(bits: Array, count: int) -> int:
    """A place of the greatest. Positive floats order as their bits do, and those vectorise."""
    most = place = np.int32(0)
    for row in range(count):
        most = max(most, bits[row])
    for row in range(count):
        place = max(place, np.int32(row if bits[row] == most else 0))
    return int(place)


@kernel()
def _least(volumes: Floats, rows: Array) -> int:
    """The place among `rows` of the least volume, and of equals the latest row."""
    found, least = 0, volumes[rows[0]]
    for place, row in enumerate(rows):
        if volumes[row] < least or (volumes[row] == least and row > rows[found]):
            found, least = place, volumes[row]
    return found
