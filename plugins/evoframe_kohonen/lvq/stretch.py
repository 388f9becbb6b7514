"""How much more a flag or category counts in distances, for what it tells of the class."""

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn import Samples, Terms

CHANCE = 4
"""In multiples of what the classes explain of a column of noise: this much earns nothing."""
USUAL_VARIANCE = 20
"""That of all inputs together. A wider table has more noise to outweigh, in proportion."""


def stretch_of(samples: Samples, terms: Terms) -> Floats:
    """A factor for each input, which is 1 for a measurement.

    A rare flag hardly varies, and would be drowned by standardised columns of noise. So its
    variance grows by twice the share of it that the classes explain (η²), and a category's by half
    as much, since two of its 0/1 columns part any two rows.
    """
    sizes = np.bincount(samples.y)
    chance = CHANCE * (np.count_nonzero(sizes) - 1) / samples.distinct
    gain = max(samples.X.var(axis=0).sum() / USUAL_VARIANCE, 1)
    stretch = np.ones(len(terms.sources))
    for place, source in enumerate(terms.sources):
        column = samples.X[:, place]
        if (source.is_flag or source.category is not None) and np.ptp(column):
            centred = (column - column.mean()) / np.ptp(column)
            between = np.square(np.bincount(samples.y, centred)) / np.maximum(sizes, 1)
            explained = between.sum() / np.square(centred).sum()
            stretch[place] = np.sqrt(1 + gain * max(explained - chance, 0) / centred.var())
    return stretch
