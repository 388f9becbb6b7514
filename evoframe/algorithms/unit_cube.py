"""The free genes as places from 0 to 1, for the algorithms that search real numbers."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask
from evoframe.core.encoding import Encoding


def places_of(genomes: Genomes, encoding: Encoding) -> Floats:
    """A column for each free gene. It refuses an encoding that has no such form."""
    places = encoding.to_unit(genomes)
    return places if encoding.dimension == encoding.length else places[:, encoding.free_genes]


def levels_of(encoding: Encoding) -> Ints:
    """For each free gene, how many values it has, or 0 for a real number."""
    return encoding.levels[encoding.free_genes]


def categorical_of(encoding: Encoding) -> Mask:
    return encoding.categorical[encoding.free_genes]


def genomes_at(places: Floats, encoding: Encoding) -> Genomes:
    if encoding.dimension == encoding.length:
        return encoding.from_unit(places)
    whole = np.full((len(places), encoding.length), 0.5)
    whole[:, encoding.free_genes] = places
    return encoding.from_unit(whole)
