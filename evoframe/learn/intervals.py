"""95% confidence intervals for scores, by the delta method.

Each row has an influence on a score, and the influences sum to 0. Summing them within clusters of
dependent rows, such as duplicates or groups, gives a cluster-robust standard error.
"""

import math
from typing import TypeAlias

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask

Interval: TypeAlias = list[float] | None
"""None if all rows are in one cluster, so that the variance cannot be estimated."""
UPPER_QUANTILE = 0.975


def of_proportion(hits: Array, among: Array, clusters: Ints) -> Interval:
    """The interval of the proportion of hits in the rows marked by `among`."""
    if not among.any():
        return None
    proportion = float(hits[among].mean())
    influence = among * (hits - proportion) / among.sum()
    return _wilson(
        proportion, influence, clusters, int(among.sum()), len(np.unique(clusters[among]))
    )


def of_ratio(losses: Floats, denominators: Floats, clusters: Ints) -> Interval:
    """The interval of Σ losses / Σ denominators. Losses are skewed, so it is on a log scale."""
    if not (losses.sum() and denominators.sum()):
        return [0.0, 0.0] if denominators.sum() else None
    error, quantile = _standard_error(
        losses / losses.sum() - denominators / denominators.sum(), clusters
    )
    ratio, width = float(losses.sum() / denominators.sum()), math.exp(min(quantile * error, 50))
    return [ratio / width, ratio * width] if quantile else None


def outranked(scores: Floats, own: Mask) -> Floats:
    """For each own row, the share of the other rows that score less. A tie counts half.

    For the rows of a class, the mean of these is its AUC.
    """
    others = np.sort(scores[~own])
    below = others.searchsorted(scores[own], "left") + others.searchsorted(scores[own], "right")
    shares: Floats = below / (2 * len(others))
    return shares


def of_auc(auc: float, probabilities: Floats, y: Ints, clusters: Ints) -> Interval:
    """The interval of the mean AUC over the classes that occur, by DeLong's method."""
    influence, present = np.zeros(len(y)), np.unique(y)
    for label in present:
        for side, sign in (y == label, 1), (y != label, -1):
            placements = outranked(probabilities[:, label], side)
            influence[side] += sign * (placements - placements.mean()) / side.sum() / len(present)
    rarest = int(np.bincount(y)[present].min())
    rarest = rarest if len(present) == 2 else len(y) // 2
    return _wilson(auc, influence, clusters, rarest * (len(y) - rarest), rarest)


def is_clearly_below(losses: Floats, others: Floats, clusters: Ints) -> bool:
    """Whether the mean of `losses` is significantly below that of `others`, in a paired test."""
    gains = others - losses
    error, quantile = _standard_error((gains - gains.mean()) / len(gains), clusters)
    return bool(quantile and gains.mean() > quantile * error)


def _wilson(
    proportion: float, influence: Floats, clusters: Ints, max_trials: int, fallback_trials: int
) -> Interval:
    """Wilson's interval on the effective sample size. It has a width even for a perfect score."""
    error, quantile = _standard_error(influence, clusters)
    if not quantile:
        return None
    trials = (
        min(proportion * (1 - proportion) / error**2, max_trials)
        if error > 1e-12
        else fallback_trials
    )
    shrinkage = quantile**2 / trials
    width = math.sqrt(shrinkage * proportion * (1 - proportion) + shrinkage**2 / 4)
    low, high = ((proportion + shrinkage / 2 + sign * width) / (1 + shrinkage) for sign in (-1, 1))
    return [max(min(low, proportion), 0.0), min(max(high, proportion), 1.0)]


def _standard_error(influence: Floats, clusters: Ints) -> tuple[float, float]:
    """The standard error and Student's t quantile. Both are 0 if there is only one cluster."""
    from scipy.special import stdtrit

    totals = np.bincount(np.unique(clusters, return_inverse=True)[1], influence)
    if (count := len(totals)) < 2:
        return 0.0, 0.0
    error = math.sqrt(np.square(totals).sum() * count / (count - 1))
    return error, float(stdtrit(count - 1, UPPER_QUANTILE))
