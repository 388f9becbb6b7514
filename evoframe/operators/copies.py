"""Finding duplicate genomes."""

import numpy as np

from evoframe.arrays import Genomes, Ints, Mask
from evoframe.lazy import kernels


def originals(genomes: Genomes, known: Genomes) -> Ints:
    """For each genome, the first row equal to it in `known` followed by `genomes`."""
    return kernels.first_equal(kernels.as_words(known), kernels.as_words(genomes))


def is_new(genomes: Genomes, known: Genomes) -> Mask:
    """Which genomes equal neither a known one nor an earlier row.

    Examples
    --------
    >>> import numpy as np
    >>> ef.operators.is_new(np.array([[1], [2], [2]]), known=np.array([[1]]))
    array([False,  True, False])
    """
    new: Mask = originals(genomes, known) == np.arange(len(known), len(known) + len(genomes))
    return new
