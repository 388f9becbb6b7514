"""Distance weights for binary and one-hot inputs, by how much they say about the class."""

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn import Samples, Terms

NOISE_MULTIPLE = 4
"""An input is stretched only for η² above this multiple of the η² expected of pure noise."""
REFERENCE_VARIANCE = 20
"""Above this total variance of the inputs there is more noise to outweigh, so the stretch grows in
proportion."""


def stretch_of(samples: Samples, terms: Terms) -> Floats:
    """A factor for each input, which is 1 for a continuous one.

    A rare binary feature has little variance, so standardised noise columns would swamp it. Its
    variance therefore grows by twice the share of it that the classes explain (η²). A one-hot
    column's grows by half as much, since two rows of different categories differ in two such
    columns.
    """
    sizes = np.bincount(samples.y)
    noise_level = NOISE_MULTIPLE * (np.count_nonzero(sizes) - 1) / samples.distinct
    gain = max(samples.X.var(axis=0).sum() / REFERENCE_VARIANCE, 1)
    stretch = np.ones(len(terms.sources))
    for index, source in enumerate(terms.sources):
        column = samples.X[:, index]
        if (source.is_flag or source.category is not None) and np.ptp(column):
            centred = (column - column.mean()) / np.ptp(column)
            between = np.square(np.bincount(samples.y, centred)) / np.maximum(sizes, 1)
            explained = between.sum() / np.square(centred).sum()
            stretch[index] = np.sqrt(1 + gain * max(explained - noise_level, 0) / centred.var())
    return stretch
