"""Detecting numbers that are not measurements: missing-value codes and extreme outliers."""

import re

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.tables.cells import spell

SAMPLE = 1000
FEW = 12
EXTREME = 1e3
"""An extreme outlier is this many times farther from the median than all other values.

Heavy-tailed data seldom jumps by a factor of 100.
"""
EXTREME_IN_TARGET = 100
"""The factor for a target, where one cell's squared error would outweigh all the others."""
EXTREME_IF_NO_CODES = 1e6
"""The factor where the user has declared that a column has no missing-value codes."""
MAX_TIER_RATIO = 8
"""The largest ratio of a price tier to the one below. An age of 999 or a month of 99 is more."""

_NINES = re.compile(r"99+[0-8]?|8888+|7777+|99925|3276[78]|65535|214748364[78]|4294967295")
_ROUND = re.compile(r"-[1-9]0{0,5}")


def find_code(values: Floats, trusted: tuple[float, float] | None = None) -> float | None:
    """Find a value such as -9999, which has a code's digits and is far from the other values.

    `trusted` is a range that is known to hold real values, such as that of the training rows.
    """
    if not len(values):
        return None
    low, high = float(values.min()), float(values.max())
    if not (_has_code_digits(low) or _has_code_digits(high) or _ROUND.fullmatch(spell(low))):
        return None
    distinct = np.unique(values).tolist()
    suspects = [v for v in (*distinct[:3], *distinct[-3:]) if _has_code_digits(v)]
    if not _has_code_digits(low) and _ROUND.fullmatch(spell(low)):
        suspects.append(low)
    if trusted:
        suspects = [v for v in suspects if not trusted[0] <= v <= trusted[1]]
    rest = np.append(values[~np.isin(values, suspects)], trusted or [])
    if not len(rest) or not np.ptp(rest):
        return None
    return next((v for v in suspects if _is_isolated(v, int((values == v).sum()), rest)), None)


def _is_isolated(value: float, count: int, rest: Floats) -> bool:
    low, high = rest.min(), rest.max()
    gap = max(low - value, value - high) / (high - low)
    if value > 0:
        if value < high or _is_a_price(value, count, rest):
            return False
        heavy_tail = high > rest.mean() + 6 * rest.std()
        return bool(gap > (3 if heavy_tail or value < 99.9 else 1))
    only_negative = low >= 0
    if value > -50:  # -1 and -9 are also ordinary numbers
        return bool(only_negative and gap > 2)
    if _has_code_digits(value):
        return bool(only_negative or gap > 0.5)
    # A refund of -50 is about as close to the other amounts as they are to one another.
    is_clear = only_negative and low - value > np.ptp(np.quantile(rest, [0.25, 0.75])) / 2
    recurs = count > 2 and len(np.unique(rest)) > FEW
    return bool(gap > 3 or (recurs and (is_clear or gap > 1)))


def _is_a_price(value: float, count: int, rest: Floats) -> bool:
    """Whether the value is a plausible price: 999 among 19.99 and 249, or 99 above 5, 10 and 20."""
    levels, counts = np.unique(rest, return_counts=True)
    if len(levels) <= FEW and value < MAX_TIER_RATIO * levels[-1] and 2 * count >= counts.min() > 2:
        return True
    some = np.unique(rest[:SAMPLE])
    return 2 * sum(format_code(each).endswith("9") for each in some) > len(some)


def _has_code_digits(value: float) -> bool:
    """Whether the digits are those of 9999, -99.99 or an integer type's limit."""
    digits = re.sub(r"[-.]", "", format_code(value))
    return abs(value) > 9 and (value in (-777, -888) or bool(_NINES.fullmatch(digits)))


def format_code(value: float) -> str:
    """The value as it was typed, even if it has since been stored as float32."""
    is_single = abs(value) < 1e6 and float(np.float32(value)) == value
    return spell(float(str(np.float32(value))) if is_single else value)


def equal_to(values: Floats, code: float) -> Mask:
    single = float(np.float32(code)) if abs(code) < 1e6 else code
    equal: Mask = (values == code) | (values == single)
    return equal


def extreme_outliers(values: Floats, factor: float) -> Mask:
    """A mask of the values that are `factor` times farther from the median than all the others.

    At most 5% of the cells can be outliers, but a fill value such as 1e20 counts as one cell
    however often it occurs. NaN is never an outlier.
    """
    none = np.zeros(len(values), bool)
    known = values[~np.isnan(values)]
    if len(known) < 4:
        return none
    sample = _without_repeated_extremes(known[:: len(known) // SAMPLE + 1])
    centre = np.median(sample)
    if max(known.max() - centre, centre - known.min()) <= factor * np.median(abs(sample - centre)):
        return none
    distances, counts = np.unique(
        abs(_without_repeated_extremes(known) - centre), return_counts=True
    )
    beyond = counts.sum() - np.cumsum(counts)[:-1]
    # A handful of distinct values is a poor estimate of the spread, so demand a larger factor.
    factors = np.where(np.arange(len(beyond)) < FEW // 2, max(factor, EXTREME_IF_NO_CODES), factor)
    edges = distances[:-1] > 1e-14 * abs(centre)
    edges &= (distances[1:] / factors > distances[:-1]) & (beyond <= max(1, len(known) / 20))
    return abs(values - centre) > distances[edges.argmax()] if edges.any() else none


def _without_repeated_extremes(values: Floats) -> Floats:
    """Keep one each of the two lowest and two highest values. Repeated zeros are real, and stay."""
    distinct = np.unique(values)
    extremes = np.setdiff1d([distinct[:2], distinct[-2:]], [0])
    return np.append(values[~np.isin(values, extremes)], extremes)
