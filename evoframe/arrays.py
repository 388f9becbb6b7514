"""Names for the array types in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Genomes: TypeAlias = NDArray[Any]
"""Two dimensions: a row per candidate, a column per gene."""
Rng: TypeAlias = np.random.Generator
