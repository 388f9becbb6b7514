"""Numbers that are no measurements: codes for a missing value, and wild cells."""

import re

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.tables.cells import spell

SAMPLE = 1000
FEW = 12
WILD = 1e3
"""A wild cell lies this many times farther out than the rest. Heavy tails seldom leap by 100."""
WILD_TARGET = 100
"""The same for a target, where the one cell's squared error would outweigh all others."""
WILD_IF_VOUCHED = 1e6
"""The same, where the user has said that a column holds no codes."""
TOP_TIER = 8
"""The most by which a tier multiplies the one below. An age of 999, or a month of 99, is more."""

_NINES = re.compile(r"99+[0-8]?|8888+|7777+|99925|3276[78]|65535|214748364[78]|4294967295")
_ROUND = re.compile(r"-[1-9]0{0,5}")


def find_code(values: Floats, trusted: tuple[float, float] | None = None) -> float | None:
    """A value such as -9999 that has a code's digits and stands apart from the others.

    `trusted` is a range known to hold real values: the training rows'.
    """
    if not len(values):
        return None
    low, high = float(values.min()), float(values.max())
    if not (_has_nines(low) or _has_nines(high) or _ROUND.fullmatch(spell(low))):
        return None
    distinct = np.unique(values).tolist()
    suspects = [v for v in (*distinct[:3], *distinct[-3:]) if _has_nines(v)]
    if not _has_nines(low) and _ROUND.fullmatch(spell(low)):
        suspects.append(low)
    if trusted:
        suspects = [v for v in suspects if not trusted[0] <= v <= trusted[1]]
    rest = np.append(values[~np.isin(values, suspects)], trusted or [])
    if not len(rest) or not np.ptp(rest):
        return None
    return next((v for v in suspects if _stands_apart(v, int((values == v).sum()), rest)), None)


def _stands_apart(value: float, count: int, rest: Floats) -> bool:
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
    if _has_nines(value):
        return bool(only_negative or gap > 0.5)
    # A refund of -50 lies about as near to the other amounts as they do to one another.
    is_clear = only_negative and low - value > np.ptp(np.quantile(rest, [0.25, 0.75])) / 2
    recurs = count > 2 and len(np.unique(rest)) > FEW
    return bool(gap > 3 or (recurs and (is_clear or gap > 1)))


def _is_a_price(value: float, count: int, rest: Floats) -> bool:
    """999 is no surprise among 19.99 and 249, nor is 99 as the top tier of 5, 10 and 20."""
    levels, counts = np.unique(rest, return_counts=True)
    if len(levels) <= FEW and value < TOP_TIER * levels[-1] and 2 * count >= counts.min() > 2:
        return True
    some = np.unique(rest[:SAMPLE])
    return 2 * sum(spell_code(each).endswith("9") for each in some) > len(some)


def _has_nines(value: float) -> bool:
    """Whether the digits are those of 9999, -99.99 or an integer type's limit."""
    digits = re.sub(r"[-.]", "", spell_code(value))
    return abs(value) > 9 and (value in (-777, -888) or bool(_NINES.fullmatch(digits)))


def spell_code(value: float) -> str:
    """As it was typed, even if it has since been kept in single precision."""
    is_single = abs(value) < 1e6 and float(np.float32(value)) == value
    return spell(float(str(np.float32(value))) if is_single else value)


def equal_to(values: Floats, code: float) -> Mask:
    single = float(np.float32(code)) if abs(code) < 1e6 else code
    equal: Mask = (values == code) | (values == single)
    return equal


def wild_cells(values: Floats, leap: float) -> Mask:
    """The values that lie `leap` times farther from the median than all others. NaN is none.

    They are a twentieth of the cells at most, but a fill value counts once however often it recurs.
    """
    none = np.zeros(len(values), bool)
    known = values[~np.isnan(values)]
    if len(known) < 4:
        return none
    sample = _extremes_once(known[:: len(known) // SAMPLE + 1])
    centre = np.median(sample)
    if max(known.max() - centre, centre - known.min()) <= leap * np.median(abs(sample - centre)):
        return none
    distances, counts = np.unique(abs(_extremes_once(known) - centre), return_counts=True)
    beyond = counts.sum() - np.cumsum(counts)[:-1]
    # A handful of distinct values says little of a column's spread.
    leaps = np.where(np.arange(len(beyond)) < FEW // 2, max(leap, WILD_IF_VOUCHED), leap)
    edges = distances[:-1] > 1e-14 * abs(centre)
    edges &= (distances[1:] / leaps > distances[:-1]) & (beyond <= max(1, len(known) / 20))
    return abs(values - centre) > distances[edges.argmax()] if edges.any() else none


def _extremes_once(values: Floats) -> Floats:
    """Without repeats of the two least and two greatest values. Many zeros are honest, and stay."""
    distinct = np.unique(values)
    extremes = np.setdiff1d([distinct[:2], distinct[-2:]], [0])
    return np.append(values[~np.isin(values, extremes)], extremes)
