"""Crossovers. Those that exchange genes in place suit any genome of independent genes."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.lazy import kernels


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


def ring_order(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: object = None
) -> Genomes:
    """Annular crossover for permutations: an arc's things take the order of the other parent."""
    starts, lengths = (np.tile(arcs, 2) for arcs in draw_arcs(rates, mothers.shape[1], rng))
    keepers, donors = np.concatenate((mothers, fathers)), np.concatenate((fathers, mothers))
    return kernels.fill_rings(keepers, donors, starts, lengths)


def _swap(mothers: Genomes, fathers: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    as_bytes = kernels.as_bytes
    children = kernels.swap_arcs(
        as_bytes(mothers), as_bytes(fathers), starts, lengths, mothers.itemsize
    )
    return children.view(mothers.dtype)


def draw_arcs(rates: Floats, length: int, rng: Rng, half: bool = False) -> tuple[Ints, Ints]:
    return kernels.draw_arcs(np.array(rates, np.float64), length, half, kernels.seed_from(rng))
