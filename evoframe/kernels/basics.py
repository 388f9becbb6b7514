"""What the kernels share: views of genomes, and a stream of random numbers."""

import numpy as np

from evoframe.arrays import Array, Genomes, Rng
from evoframe.compiled import kernel

U = np.uint64


def as_bytes(genomes: Genomes) -> Array:
    view = np.ascontiguousarray(genomes).view(np.uint8)
    view.setflags(write=False)
    return view


def seed_from(rng: Rng) -> int:
    """A seed for a kernel: handing numba the generator itself costs more than most kernels."""
    return rng.bit_generator.random_raw() >> 2


@kernel()
def widen(genes: Array, wide: Array) -> None:
    """Copy into a wider type, twice as fast as NumPy's cast."""
    for i in range(U(len(genes))):
        wide[i] = genes[i]


@kernel()
def uniform(position: int) -> float:
    """The number in [0, 1) at this position of the SplitMix64 stream."""
    z = U(position) * U(0x9E3779B97F4A7C15)
    z = (z ^ (z >> U(30))) * U(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U(27))) * U(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> U(31))) >> U(11))) * 2.0**-53
