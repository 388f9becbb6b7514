"""A quick ranking of the inputs, after Kira and Rendell's Relief."""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_kernel.gaussians import squared_distances

NEIGHBOURS, ROUNDS = 10, 3


def relevance(X: Floats, y: Ints) -> Floats:
    """Each input's mean difference to a row's nearest misses, minus that to its nearest hits.

    Hits are neighbours of the same class, and misses of another. This detects inputs that matter
    only together. Each round weights the distances by the previous round's result, so that noise
    inputs mislead it less and less.
    """
    same, weights = y[:, None] == y, np.ones(X.shape[1])
    for _ in range(ROUNDS):
        rows = X * np.sqrt(weights)
        squares = squared_distances(rows, rows)
        np.fill_diagonal(squares, np.inf)
        hits, misses = (
            _mean_differences(X, np.where(side, squares, np.inf)) for side in (same, ~same)
        )
        gains = misses - hits
        weights = weights / 4 + gains.clip(0) / max(gains.max(), 1e-12)
    return np.where(np.ptp(X, axis=0) > 0, gains, -np.inf)


def _mean_differences(X: Floats, squares: Floats) -> Floats:
    """Each input's mean absolute difference between a row and its nearest neighbours."""
    count = min(NEIGHBOURS, len(X) - 1)
    total, pairs = np.zeros(X.shape[1]), 0
    for others in np.argpartition(squares, count - 1, axis=1)[:, :count].T:
        exists = np.isfinite(squares[np.arange(len(X)), others])
        total += np.abs(X[exists] - X[others[exists]]).sum(axis=0)
        pairs += int(exists.sum())
    return total / max(pairs, 1)
