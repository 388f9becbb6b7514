"""A quick ranking of the inputs, after Kira and Rendell's Relief."""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_kernel.gaussians import squared_distances

NEIGHBOURS, ROUNDS = 10, 3


def relevance(X: Floats, y: Ints) -> Floats:
    """How much more each input differs to a row's neighbours of other classes than of its own.

    It sees inputs that matter only together. Each round finds the neighbours by the last one's
    weights, so that noise misleads it less and less.
    """
    same, weights = y[:, None] == y, np.ones(X.shape[1])
    for _ in range(ROUNDS):
        rows = X * np.sqrt(weights)
        squares = squared_distances(rows, rows)
        np.fill_diagonal(squares, np.inf)
        hits, misses = (_gaps(X, np.where(side, squares, np.inf)) for side in (same, ~same))
        gains = misses - hits
        weights = weights / 4 + gains.clip(0) / max(gains.max(), 1e-12)
    return np.where(np.ptp(X, axis=0) > 0, gains, -np.inf)


def _gaps(X: Floats, squares: Floats) -> Floats:
    """Each input's mean difference between a row and its nearest ones."""
    count = min(NEIGHBOURS, len(X) - 1)
    total, pairs = np.zeros(X.shape[1]), 0
    for others in np.argpartition(squares, count - 1, axis=1)[:, :count].T:
        real = np.isfinite(squares[np.arange(len(X)), others])
        total += np.abs(X[real] - X[others[real]]).sum(axis=0)
        pairs += int(real.sum())
    return total / max(pairs, 1)
