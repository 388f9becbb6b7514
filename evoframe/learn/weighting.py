"""Sample weights as counts of repeated rows, which works for any method and any fitness."""

import numpy as np

from evoframe.arrays import Floats, Ints

MAX_GROWTH, ALWAYS_ALLOWED = 4, 1000
"""Repetition may multiply the row count by MAX_GROWTH, or bring it to ALWAYS_ALLOWED if more."""


def balanced_weights(y: Ints) -> Floats:
    """Sample weights that give every class the same total."""
    from sklearn.utils.class_weight import compute_sample_weight

    weights: Floats = compute_sample_weight("balanced", y)
    return weights


def repeat_counts(weights: Floats, strata: Ints) -> Ints:
    """How often to repeat each row. Integer weights with a small enough total are kept.

    Other weights are scaled so that the lightest row occurs once, and rounded. Each rounding error
    is carried to the stratum's next row, which preserves the stratum's total. If there would be too
    many rows, the lightest are dropped, but each of the two heaviest strata keeps at least one.
    """
    max_rows = max(MAX_GROWTH * len(weights), ALWAYS_ALLOWED)
    if (weights == weights.round()).all() and weights.sum() <= max_rows:
        return weights.astype(np.int64)
    weights = weights / weights.max()
    ideal = weights / max(weights[weights > 0].min(), weights.sum() / max_rows)
    repeats = np.zeros(len(weights), np.int64)
    for rank, stratum in enumerate(np.argsort(-np.bincount(strata, ideal), kind="stable")):
        own = np.flatnonzero(strata == stratum)
        if not ideal[own].any():
            break
        totals = np.cumsum(ideal[own]) / (min(ideal[own].sum(), 1) if rank < 2 else 1)
        repeats[own] = np.diff(np.floor(totals + 0.5), prepend=0)
    return repeats
