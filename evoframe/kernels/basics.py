"""What the kernels share: views of genomes, and a stream of random numbers."""

import numpy as np

from evoframe.arrays import Array, Genomes, Rng
from evoframe.compiled import kernel
from evoframe.core.frozen import read_only

U = np.uint64


def as_words(genomes: Genomes) -> Array:
    """The rows as 32-bit words, the last padded with zeros.

    They are always read-only, or numba would compile their kernels once more for writable ones.
    """
    rows = np.ascontiguousarray(genomes)
    if padding := -rows.shape[1] * rows.itemsize % 4:
        rows = np.hstack((rows.view(np.uint8), np.zeros((len(rows), padding), np.uint8)))
    return read_only(rows.view(np.uint32))


def seed_from(rng: Rng) -> int:
    """A seed for a kernel. Handing numba the generator itself costs more than most kernels."""
    return rng.bit_generator.random_raw() >> 2


@kernel(allocates=False)
def widen(genes: Array, wide: Array) -> None:
    """Copy into a wider type, twice as fast as NumPy's cast."""
    for i in range(U(len(genes))):
        wide[i] = genes[i]


@kernel(allocates=False, no_cpython_wrapper=True)
def random_bits(position: int) -> np.uint64:
    """The 64 bits at this position of the SplitMix64 stream."""
    z = U(position) * U(0x9E3779B97F4A7C15)
    z = (z ^ (z >> U(30))) * U(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U(27))) * U(0x94D049BB133111EB)
    return z ^ (z >> U(31))


@kernel(allocates=False, no_cpython_wrapper=True)
def uniform(position: int) -> float:
    """The number in [0, 1) at this position of that stream."""
    return float(np.int64(random_bits(position) >> U(11))) * 2.0**-53
