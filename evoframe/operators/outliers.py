"""Huge costs, such as the penalty that a user's function returns for a failed design."""

import numpy as np

from evoframe.arrays import Floats, Mask

GAP = 100
"""A cost this many times all smaller ones is an outlier, and does not set its objective's scale."""
HUGE = 1e15


def outliers(costs: Floats) -> Mask:
    """Which costs are infinite, or lie far above the others in their column."""
    is_outlier: Mask = costs == np.inf
    if costs.max(initial=0) <= GAP:
        return is_outlier
    ordered = np.sort(costs.T).clip(1)
    for number in np.flatnonzero((ordered[:, 1:] / GAP > ordered[:, :-1]).any(axis=1)):
        column = costs[:, number]
        values = np.unique(column[np.isfinite(column)])
        sizes = np.maximum.accumulate(np.abs(values[:-1]))
        # Real prices such as 1, 2 and 2000 jump too. So a larger gap is needed if few values lie
        # below it, or if those above it are spread out.
        needed = GAP * np.maximum(20 / np.arange(1, len(values)), 1)
        needed *= np.where(values[1:] >= 0.99 * values[-1:], 1, GAP)
        jumps = (values[1:] / needed > sizes) & (values[1:] > GAP) & (sizes > 0)
        if jumps.any():
            is_outlier[:, number] = column >= values[1 + jumps.argmax()]
    return is_outlier


def are_penalised(costs: Floats) -> Mask:
    """Which rows have an outlying, round cost such as 1e9, 9999 or infinity: a failed design."""
    is_outlier = outliers(costs)
    if not is_outlier.any():
        return is_outlier[:, 0]
    for number in np.flatnonzero(is_outlier.any(axis=0)):
        column = costs[is_outlier[:, number], number].clip(max=HUGE)
        power = 10 ** np.log10(column).round()
        graded = (power >= 1e9) & (np.abs(column / power - 1) < 1e-3)  # as in 1e9 + violation
        # If any outlier is not a round number, they may all be real costs.
        is_outlier[:, number] &= (graded | (column == power) | (column == power - 1)).all()
        is_outlier[:, number] |= costs[:, number] == np.inf
    return np.asarray(is_outlier.any(axis=1))


def clip_outliers(costs: Floats) -> Floats:
    """Clip infinities and outliers to just beyond the other values of their column."""
    costs = costs.copy()
    is_ordinary = np.isfinite(costs) & ~outliers(costs)
    for column, kept in zip(costs.T, is_ordinary.T, strict=True) if not is_ordinary.all() else ():
        values = column[kept] if kept.any() else np.zeros(1)
        margin = np.ptp(values) / len(values) or abs(values[0]) + 1
        column.clip(values.min() - margin, values.max() + margin, out=column)
    return costs
