"""The genome of a map: its neurons' coordinates."""

from typing import Any

import numpy as np
from pydantic import Field

from evoframe.arrays import Floats, Genomes
from evoframe_kohonen.points import Points
from evoframe_kohonen.som.lattice import Lattice


class MapCoordinates(Points):
    """The encoding of `som`. A candidate is a codebook: an array of rows × columns × features.

    Parameters
    ----------
    lattice : Lattice
        The map's grid.
    low, high : array of shape (features,)
        The bounds of each feature.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe_kohonen import Lattice
    >>> encoding = MapCoordinates(Lattice(2, 3), np.zeros(4), np.ones(4))
    >>> encoding.decode(encoding.sample(5, np.random.default_rng(1))).shape
    (5, 2, 3, 4)
    """

    shape: tuple[int, int] = Field(description="The map's rows and columns")

    def __init__(self, lattice: Lattice, low: Floats, high: Floats) -> None:
        super().__init__(lattice.size, low, high, shape=lattice.shape)

    def decode(self, genomes: Genomes) -> Floats:
        return genomes.astype(np.float64).reshape(-1, *self.shape, self.features)

    def encode(self, candidates: Any) -> Genomes:
        return np.array(candidates).reshape(len(candidates), -1)
