"""The Gaussian kernel, which both problems are built on."""

from collections.abc import Callable

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats

BLOCK_CELLS = 2_000_000
MAX_VALUE = 1e100


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    # Subtract the centres' mean first, so that a large offset costs no precision.
    origin = centres.mean(axis=0)
    rows, centres = (rows - origin).clip(-MAX_VALUE, MAX_VALUE), centres - origin
    squares: Floats = rows @ (-2 * centres.T)
    squares += np.square(rows).sum(axis=1)[:, None]
    squares += np.square(centres).sum(axis=1)
    return squares.clip(0, None, out=squares)


def gaussians(rows: Floats, centres: Floats, widths: Floats | float = 1.0) -> Floats:
    """exp(−d²/2σ²), with a column for each centre."""
    return np.exp(squared_distances(rows, centres) * (-0.5 / np.square(widths)))


def in_blocks(function: Callable[[Floats], Floats], X: Floats, cells_per_row: int) -> Floats:
    """`function(X)`, without ever holding a matrix of all rows × all centres."""
    step = max(BLOCK_CELLS // cells_per_row, 1)
    return np.concatenate([function(X[at : at + step]) for at in range(0, max(len(X), 1), step)])


def check_magnitude(values: Floats) -> None:
    if max(values.max(), -values.min()) > MAX_VALUE:
        raise ef.UsageError(f"Values beyond ±{MAX_VALUE:g} are too large to square. Scale them.")
