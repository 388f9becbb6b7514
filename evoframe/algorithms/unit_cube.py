"""Mapping genomes to the unit cube and back, for the algorithms that search real numbers.

Throughout the algorithms, `places` are such points: a row for each genome, and a coordinate from 0
to 1 for each free gene.
"""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask
from evoframe.core.encoding import Encoding


def places_of(genomes: Genomes, encoding: Encoding) -> Floats:
    """The genomes as points in the unit cube. Raises UsageError for an unsuitable encoding."""
    places = encoding.to_unit(genomes)
    return places if encoding.dimension == encoding.length else places[:, encoding.free_genes]


def levels_of(encoding: Encoding) -> Ints:
    """For each free gene, how many values it has, or 0 for a real number."""
    return encoding.levels[encoding.free_genes]


def categorical_of(encoding: Encoding) -> Mask:
    """For each free gene, whether its values have no order."""
    return encoding.categorical[encoding.free_genes]


def genomes_at(places: Floats, encoding: Encoding) -> Genomes:
    """The inverse of `places_of`."""
    if encoding.dimension == encoding.length:
        return encoding.from_unit(places)
    whole = np.full((len(places), encoding.length), 0.5)
    whole[:, encoding.free_genes] = places
    return encoding.from_unit(whole)
