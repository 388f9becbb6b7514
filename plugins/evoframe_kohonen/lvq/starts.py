"""The initial prototypes. Slow to import: import it late."""

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe_kohonen.nearest import nearest

ROWS_PER_CENTRE = 200
LLOYD_STEPS = 10
TRIALS = 4
"""How many rows k-means++ tries for each new centre."""


def prototype_classes(sizes: Ints, prototypes: int) -> Ints:
    """Each prototype's class. Every class with rows gets one, and the rest go by √(class size)."""
    counts = np.minimum(sizes, 1)
    for _ in range(prototypes - counts.sum()):
        counts[np.argmax(np.where(counts < sizes, np.sqrt(sizes) / (counts + 0.5), 0))] += 1
    return np.repeat(np.arange(len(sizes)), counts)


def class_centres(X: Floats, y: Ints, classes: Ints, rng: Rng) -> Floats:
    """k-means centres within each class, as many as the class has entries in `classes`."""
    centres = []
    for label, count in zip(*np.unique(classes, return_counts=True), strict=True):
        rows = rng.permutation(np.flatnonzero(y == label))[: ROWS_PER_CENTRE * count]
        centres.append(_k_means(X[rows], count, rng))
    return np.concatenate(centres)


def _k_means(X: Floats, count: int, rng: Rng) -> Floats:
    centres, members = _k_means_plus_plus(X, count, rng), None
    for _ in range(LLOYD_STEPS):
        before, members = members, nearest(X, centres).first
        if before is not None and np.array_equal(before, members):
            break
        for centre in np.unique(members):
            centres[centre] = X[members == centre].mean(axis=0, dtype=np.float64)
    return centres


def _k_means_plus_plus(X: Floats, count: int, rng: Rng) -> Floats:
    """Greedy k-means++, from the first row."""
    chosen, squares = [0], nearest(X, X[:1]).squares.astype(np.float64)
    for _ in range(count - 1):
        probabilities = squares / squares.sum() if squares.any() else None
        trials = rng.choice(len(X), TRIALS, p=probabilities)
        outcomes = [np.minimum(squares, nearest(X, X[row, None]).squares) for row in trials]
        best = int(np.argmin([outcome.sum() for outcome in outcomes]))
        chosen.append(trials[best])
        squares = outcomes[best]
    return X[chosen]
