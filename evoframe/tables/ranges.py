"""Comparing new numbers with the range of their column's training values."""

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.tables import outliers
from evoframe.tables.inputs import Extent, Inputs

MANY_VALUES = 10
FAR = 20
"""A distance beyond the training range, in multiples of it. Less may be extrapolation."""
OTHER_UNIT = 200
"""The ratio of magnitudes that suggests another unit, such as grams for kilograms."""
OTHER_UNIT_IF_CLEAR = 20
"""The ratio for small values where training had none near 0, as with fractions for percentages."""


def ranges_beyond(values: Floats, extent: Extent) -> Floats:
    """How far each value is outside the training range, in multiples of it. At most 0 inside."""
    beyond: Floats = np.maximum(extent.low - values, values - extent.high)
    return beyond / (extent.high - extent.low)


def in_another_unit(values: Floats, extent: Extent) -> Mask:
    """The cells that are far too large, or far too small, if they are most of the non-zero ones."""
    distance, known = ranges_beyond(values, extent), values[~np.isnan(values)]
    for cells in (
        (distance > FAR) | _too_large(values, extent, distance),
        _too_small(values, extent, distance),
    ):
        count = int(cells.sum())
        if 2 * count > (np.count_nonzero(known) if count > 2 else len(known)):
            return cells
    return np.zeros(len(values), bool)


def estimated_extent(inputs: Inputs, index: int) -> Extent:
    """Estimate a column's training range from its scaling, for a model of 0.1.0 that lacks it."""
    mean, shift, spread = (float(a[index]) for a in (inputs.fill, inputs.shift, inputs.spread))
    if spread == 1 and (shift == 0 or shift == mean):  # unscaled or constant: no spread is known
        size = 1e6 if np.isnan(mean) else 10 * max(abs(mean), 1)
        return Extent(-size, size, 0, 0)
    mean = shift if np.isnan(mean) else mean
    usual = abs(mean) if abs(mean) > spread else 0
    return Extent(shift - 3 * spread, shift + 3 * spread, usual, usual)


def _too_large(values: Floats, extent: Extent, distance: Floats) -> Mask:
    """Compare with the median magnitude, since a heavy tail makes the range too wide to use."""
    beyond = 0 if _are_many(values) else 3
    return (abs(values) > OTHER_UNIT * extent.usual) & (distance > beyond) & (extent.usual > 0)


def _too_small(values: Floats, extent: Extent, distance: Floats) -> Mask:
    """If the training values come near 0 themselves, a few small values prove nothing."""
    sizes, many = abs(values), _are_many(values)
    tiny = sizes < min(extent.small, extent.usual / OTHER_UNIT)
    if extent.is_clear_of_zero:
        tiny |= (sizes < extent.usual / OTHER_UNIT_IF_CLEAR) & (many | (distance > 0))
    return tiny & (sizes > extent.usual * 1e-12) & (many or extent.is_clear_of_zero)


def _are_many(values: Floats) -> bool:
    return len(np.unique(values[~np.isnan(values)][: outliers.SAMPLE])) >= MANY_VALUES
