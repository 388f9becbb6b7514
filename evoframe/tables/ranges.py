"""How new numbers lie against the range of their column's training values."""

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.tables import outliers
from evoframe.tables.inputs import Extent, Inputs

MANY_VALUES = 10
FAR = 20
"""In training ranges beyond the training range. Anything nearer may be extrapolation."""
OTHER_UNIT = 200
"""The factor in size that points to grams for kilograms."""
OTHER_UNIT_IF_CLEAR = 20
"""The same for too small a size, where training had none like it: shares for percentages."""


def reach_of(values: Floats, extent: Extent) -> Floats:
    """How many training ranges each value lies beyond that range. At most 0 within it."""
    beyond: Floats = np.maximum(extent.low - values, values - extent.high)
    return beyond / (extent.high - extent.low)


def in_another_unit(values: Floats, extent: Extent) -> Mask:
    """The cells that are too large, or else too small, if they are most of those that are not 0."""
    reach, known = reach_of(values, extent), values[~np.isnan(values)]
    for cells in ((reach > FAR) | _grown(values, extent, reach), _shrunk(values, extent, reach)):
        count = int(cells.sum())
        if 2 * count > (np.count_nonzero(known) if count > 2 else len(known)):
            return cells
    return np.zeros(len(values), bool)


def guessed(inputs: Inputs, place: int) -> Extent:
    """What the scaling of a model of 0.1.0 tells of a column's training values."""
    mean, shift, spread = (float(a[place]) for a in (inputs.fill, inputs.shift, inputs.spread))
    if spread == 1 and (shift == 0 or shift == mean):  # unscaled or constant: no spread is known
        size = 1e6 if np.isnan(mean) else 10 * max(abs(mean), 1)
        return Extent(-size, size, 0, 0)
    mean = shift if np.isnan(mean) else mean
    usual = abs(mean) if abs(mean) > spread else 0
    return Extent(shift - 3 * spread, shift + 3 * spread, usual, usual)


def _grown(values: Floats, extent: Extent, reach: Floats) -> Mask:
    """A heavy tail makes the range too wide to show another unit, but the usual size does."""
    beyond = 0 if _are_many(values) else 3
    return (abs(values) > OTHER_UNIT * extent.usual) & (reach > beyond) & (extent.usual > 0)


def _shrunk(values: Floats, extent: Extent, reach: Floats) -> Mask:
    """Where the training rows come near 0 themselves, a few small values prove nothing."""
    sizes, many = abs(values), _are_many(values)
    tiny = sizes < min(extent.small, extent.usual / OTHER_UNIT)
    if extent.is_clear_of_zero:
        tiny |= (sizes < extent.usual / OTHER_UNIT_IF_CLEAR) & (many | (reach > 0))
    return tiny & (sizes > extent.usual * 1e-12) & (many or extent.is_clear_of_zero)


def _are_many(values: Floats) -> bool:
    return len(np.unique(values[~np.isnan(values)][: outliers.SAMPLE])) >= MANY_VALUES
