"""95% confidence intervals for scores, by the delta method.

Each row has an influence on a score, and these add up to 0. Summed within the sets of rows that go
together, such as copies or groups, they give a cluster-robust standard error.
"""

import math
from typing import TypeAlias

import numpy as np

from evoframe.arrays import Array, Floats, Ints

Interval: TypeAlias = list[float] | None
"""None where the rows are all of one set, and so show no variation."""
UPPER_QUANTILE = 0.975


def of_share(hits: Array, tried: Array, sets: Ints) -> Interval:
    """For the share of hits among the rows `tried`."""
    if not tried.any():
        return None
    share = float(hits[tried].mean())
    influence = tried * (hits - share) / tried.sum()
    return _wilson(share, influence, sets, int(tried.sum()), len(np.unique(sets[tried])))


def of_ratio(losses: Floats, beside: Floats, sets: Ints) -> Interval:
    """For Σ losses / Σ beside. Losses are skewed, so it is even on a logarithmic scale."""
    if not (losses.sum() and beside.sum()):
        return [0.0, 0.0] if beside.sum() else None
    error, quantile = _standard_error(losses / losses.sum() - beside / beside.sum(), sets)
    ratio, reach = float(losses.sum() / beside.sum()), math.exp(min(quantile * error, 50))
    return [ratio / reach, ratio * reach] if quantile else None


def of_auc(auc: float, shares: Floats, y: Ints, sets: Ints) -> Interval:
    """For the mean AUC of the classes that occur, from DeLong's placements."""
    from scipy.stats import rankdata

    influence, present = np.zeros(len(y)), np.unique(y)
    for label in present:
        ranks = rankdata(shares[:, label])
        for side, sign in (y == label, 1), (y != label, -1):
            placements = (ranks[side] - rankdata(shares[side, label])) / np.sum(~side)
            influence[side] += sign * (placements - placements.mean()) / side.sum() / len(present)
    rarest = int(np.bincount(y)[present].min())
    rarest = rarest if len(present) == 2 else len(y) // 2
    return _wilson(auc, influence, sets, rarest * (len(y) - rarest), rarest)


def is_clearly_below(losses: Floats, others: Floats, sets: Ints) -> bool:
    """Whether one model's losses on these rows are below another's beyond chance."""
    gains = others - losses
    error, quantile = _standard_error((gains - gains.mean()) / len(gains), sets)
    return bool(quantile and gains.mean() > quantile * error)


def _wilson(share: float, influence: Floats, sets: Ints, most: int, fewest: int) -> Interval:
    """Wilson's interval on the effective count of trials. Even a perfect score gets a width."""
    error, quantile = _standard_error(influence, sets)
    if not quantile:
        return None
    trials = min(share * (1 - share) / error**2, most) if error > 1e-12 else fewest
    pull = quantile**2 / trials
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + way * reach) / (1 + pull) for way in (-1, 1))
    return [max(min(low, share), 0.0), min(max(high, share), 1.0)]


def _standard_error(influence: Floats, sets: Ints) -> tuple[float, float]:
    """It, and Student's quantile to multiply it by: 0 if there is only one set."""
    from scipy.special import stdtrit

    totals = np.bincount(np.unique(sets, return_inverse=True)[1], influence)
    if (count := len(totals)) < 2:
        return 0.0, 0.0
    error = math.sqrt(np.square(totals).sum() * count / (count - 1))
    return error, float(stdtrit(count - 1, UPPER_QUANTILE))
