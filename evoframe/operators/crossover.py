"""Crossovers. Those that exchange genes in place suit any genome of independent genes."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.lazy import kernels
from evoframe.operators.slots import Mate

CLOSENESS = 15
"""The distribution index of simulated binary crossover: larger keeps children nearer."""


@dataclass(frozen=True)
class Crossovers:
    """Several crossovers in one slot. A pair takes the kind that it has inherited, or else any."""

    kinds: tuple[Mate, ...]

    def __call__(
        self,
        mothers: Genomes,
        fathers: Genomes,
        rates: Floats,
        *,
        encoding: Encoding,
        rng: Rng,
        kinds: Ints | None = None,
    ) -> Genomes:
        kinds = rng.integers(len(self.kinds), size=len(rates)) if kinds is None else kinds
        children = np.concatenate((mothers, fathers))
        for kind, mate in enumerate(self.kinds):
            if len(pairs := np.flatnonzero(kinds == kind)):
                own = mate(mothers[pairs], fathers[pairs], rates[pairs], encoding=encoding, rng=rng)
                children[np.concatenate((pairs, pairs + len(rates)))] = own
        return children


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


def coin_toss(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: object = None
) -> Genomes:
    """Uniform crossover: the parents toss a coin for each gene."""
    children = np.concatenate((mothers, fathers))
    tossing = np.flatnonzero(rng.random(len(rates)) < rates)
    kernels.toss_genes(children, tossing, _coins(len(tossing), mothers.shape[1], rng))
    return children


FOR_DISCRETE = Crossovers((annular, coin_toss))


def annular_or_uniform(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: Encoding
) -> Genomes:
    """Annular crossover, or for half of the pairs of a discrete genome, uniform crossover."""
    mate = FOR_DISCRETE if encoding.discrete else annular
    return mate(mothers, fathers, rates, rng=rng, encoding=encoding)


def simulated_binary(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: Encoding
) -> Genomes:
    """Deb's crossover for real numbers: half of a pair's genes land near either parent's."""
    if encoding.real_share < 1:
        return annular_or_uniform(mothers, fathers, rates, rng=rng, encoding=encoding)
    hers, his = encoding.to_unit(mothers), encoding.to_unit(fathers)
    crossing = (rng.random(hers.shape) < 0.5) & (rng.random(len(rates)) < rates)[:, None]
    widths = (1 - rng.random(hers.shape)) ** (rng.choice((-1, 1), hers.shape) / (1 + CLOSENESS))
    offsets = widths * (hers - his) * rng.choice((-0.5, 0.5), hers.shape)
    places = np.concatenate(((hers + his) / 2 + offsets, (hers + his) / 2 - offsets))
    changed = np.tile(crossing & (hers != his), (2, 1))
    return np.where(
        changed, encoding.from_unit(places.clip(0, 1)), np.concatenate((mothers, fathers))
    )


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
    return kernels.fill_rings(*_both_ways(mothers, fathers, rates, rng))


def ring_positions(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: object = None
) -> Genomes:
    """Annular crossover that keeps positions (PMX): an arc's things are swapped into place."""
    return kernels.match_rings(*_both_ways(mothers, fathers, rates, rng))


def _both_ways(
    mothers: Genomes, fathers: Genomes, rates: Floats, rng: Rng
) -> tuple[Genomes, Genomes, Ints, Ints]:
    """Each parent as a keeper, its mate as the donor, and their arc's start and length."""
    starts, lengths = (np.tile(arcs, 2) for arcs in draw_arcs(rates, mothers.shape[1], rng))
    return np.concatenate((mothers, fathers)), np.concatenate((fathers, mothers)), starts, lengths


def _swap(mothers: Genomes, fathers: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    as_bytes = kernels.as_bytes
    children = kernels.swap_arcs(
        as_bytes(mothers), as_bytes(fathers), starts, lengths, mothers.itemsize
    )
    return children.view(mothers.dtype)


def draw_arcs(rates: Floats, length: int, rng: Rng, half: bool = False) -> tuple[Ints, Ints]:
    return kernels.draw_arcs(np.array(rates, np.float64), length, half, kernels.seed_from(rng))


def _coins(rows: int, columns: int, rng: Rng) -> Array:
    """Random 0s and 1s, 64 to a draw."""
    words = rng.bit_generator.random_raw((rows, -(-columns // 64))).astype("<u8", copy=False)
    return np.unpackbits(words.view(np.uint8), axis=1, count=columns)
