"""Weights for rows, as counts of repeats. Every method can heed those, whatever its fitness."""

import numpy as np

from evoframe.arrays import Floats, Ints

MOST_GROWTH, ALWAYS_ALLOWED = 4, 1000
"""The repeated rows are at most this many times as many as before, or else this many."""


def balancing(y: Ints) -> Floats:
    """The weights under which all classes count equally."""
    from sklearn.utils.class_weight import compute_sample_weight

    weights: Floats = compute_sample_weight("balanced", y)
    return weights


def repeats_for(weights: Floats, strata: Ints) -> Ints:
    """Whole weights as they are. Others are scaled for the lightest row to occur once, and rounded.

    Rounding errors are carried on to the next row of the stratum, so each gets its due. If the rows
    would grow too many, light ones drop out, but never all of the two heaviest strata.
    """
    room = max(MOST_GROWTH * len(weights), ALWAYS_ALLOWED)
    if (weights == weights.round()).all() and weights.sum() <= room:
        return weights.astype(np.int64)
    weights = weights / weights.max()
    due = weights / max(weights[weights > 0].min(), weights.sum() / room)
    repeats = np.zeros(len(weights), np.int64)
    for place, stratum in enumerate(np.argsort(-np.bincount(strata, due), kind="stable")):
        own = np.flatnonzero(strata == stratum)
        if not due[own].any():
            break
        totals = np.cumsum(due[own]) / (min(due[own].sum(), 1) if place < 2 else 1)
        repeats[own] = np.diff(np.floor(totals + 0.5), prepend=0)
    return repeats
