"""Crossovers that exchange genes in place, and so suit any genome of independent genes."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Rng


def annular(
    mothers: Genomes,
    fathers: Genomes,
    rates: Floats,
    *,
    rng: Rng,
    encoding: object = None,
    half: bool = False,
) -> Genomes:
    """The genome is a ring, and the parents swap an arc: any up to half of it, or just `half`."""
    return _swap(mothers, fathers, *draw_arcs(rates, mothers.shape[1], rng, half=half))


def one_point(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: object = None
) -> Genomes:
    """The parents swap everything after a cut."""
    length = mothers.shape[1]
    cuts = rng.integers(1, max(length, 2), size=len(rates))
    return _swap(mothers, fathers, cuts, (length - cuts) * (rng.random(len(rates)) < rates))


def draw_arcs(rates: Floats, length: int, rng: Rng, *, half: bool = False) -> tuple[Ints, Ints]:
    """A start and a length for each pair. The length is 0 for a pair that does not cross."""
    chance, start, extent = rng.random((3, len(rates)))
    longest = max(length // 2, 1)
    lengths = longest if half else 1 + (extent * longest).astype(np.int64)
    return (start * length).astype(np.int64), lengths * (chance < rates)


def _swap(mothers: Genomes, fathers: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    from evoframe.kernels import as_bytes, swap_arcs

    width = mothers.itemsize
    children = swap_arcs(as_bytes(mothers), as_bytes(fathers), starts * width, lengths * width)
    return children.view(mothers.dtype)
