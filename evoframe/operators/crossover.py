"""Crossovers. Those that exchange genes in place suit any genome of independent genes."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.lazy import kernels
from evoframe.operators.adaptation import kinds_of
from evoframe.operators.slots import Mate

CLOSENESS = 15
"""The distribution index of simulated binary crossover: larger keeps children nearer."""


@dataclass(frozen=True)
class Crossovers:
    """Several crossovers in one `mate` slot.

    Under `ega` a pair takes the one that it has inherited, so the search learns which pays. Under
    other algorithms it takes any.

    Parameters
    ----------
    kinds : tuple of callable
        The crossovers, each with the signature of `Mate`.

    Examples
    --------
    >>> both = ef.operators.Crossovers((ef.operators.one_point, ef.operators.coin_toss))
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"mate": both}, seed=1).fitness
    20.0
    """

    kinds: tuple[Mate, ...]

    def __call__(
        self, mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Encoding, rng: Rng
    ) -> Genomes:
        lots = kinds_of(rates)
        kinds = ((rng.random(len(rates)) if lots is None else lots) * len(self.kinds)).astype(int)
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
    """Annular crossover: the genome is a ring, and the parents swap an arc of up to half of it.

    With `half`, the arc is always half of the ring.

    Examples
    --------
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"mate": ef.operators.annular}, seed=1).fitness
    20.0
    """
    children = _stacked(mothers, fathers)
    _swap(children, draw_arcs(rates, mothers.shape[1], rng, half))
    return children


def coin_toss(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: object = None
) -> Genomes:
    """Uniform crossover: the parents swap each gene with probability ½.

    Examples
    --------
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"mate": ef.operators.coin_toss}, seed=1).fitness
    20.0
    """
    children = _stacked(mothers, fathers)
    kernels.swap_at_random(children, np.array(rates, np.float64), kernels.seed_from(rng))
    return children


def annular_or_uniform(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: Encoding
) -> Genomes:
    """ega's stock `mate`: annular crossover, or on a discrete genome, that or uniform crossover.

    A pair takes the kind that it has inherited, or else either.

    Examples
    --------
    >>> toolbox = {"mate": ef.operators.annular_or_uniform}
    >>> ef.maximize(sum, ef.Bits(20), algorithm="sga", toolbox=toolbox, seed=1).fitness > 15
    True
    """
    children = _stacked(mothers, fathers)
    cross_in_place(children, rates, kinds_of(rates), encoding, rng)
    return children


def cross_in_place(
    children: Genomes, rates: Floats, kinds: Floats | None, encoding: Encoding, rng: Rng
) -> None:
    """`annular_or_uniform` on one array, which holds the mothers and then the fathers."""
    if encoding.discrete:
        is_uniform = (rng.random(len(rates)) if kinds is None else kinds) >= 0.5
        uniform_rates = np.multiply(rates, is_uniform, dtype=np.float64)
        kernels.swap_at_random(children, uniform_rates, kernels.seed_from(rng))
        rates = rates - uniform_rates
    _swap(children, draw_arcs(rates, children.shape[1], rng))


def simulated_binary(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: Encoding
) -> Genomes:
    """Simulated binary crossover (Deb), for real numbers. Others get `annular_or_uniform`.

    Examples
    --------
    >>> toolbox = {"mate": ef.operators.simulated_binary}
    >>> round(ef.maximize(sum, ef.Reals(0, 1, size=3), toolbox=toolbox, seed=1).fitness, 2)
    3.0
    """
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
    """One-point crossover: the parents swap everything after a random cut.

    Examples
    --------
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"mate": ef.operators.one_point}, seed=1).fitness
    20.0
    """
    length = mothers.shape[1]
    cuts = rng.integers(1, max(length, 2), size=len(rates))
    children = _stacked(mothers, fathers)
    _swap(children, np.array([cuts, (length - cuts) * (rng.random(len(rates)) < rates)]))
    return children


def ring_order(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: object = None
) -> Genomes:
    """Order crossover on a ring, for permutations: an arc's items take the mate's order.

    Examples
    --------
    >>> toolbox = {"mate": ef.operators.ring_order}
    >>> ef.maximize(lambda order: order @ range(5), ef.Permutation(5), toolbox=toolbox, seed=1).best
    array([0, 1, 2, 3, 4])
    """
    return kernels.fill_rings(*_both_ways(mothers, fathers, rates, rng))


def ring_positions(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, rng: Rng, encoding: object = None
) -> Genomes:
    """Partially matched crossover (PMX) on a ring: the mate's arc is swapped into place.

    Examples
    --------
    >>> toolbox = {"mate": ef.operators.ring_positions}
    >>> ef.maximize(lambda order: order @ range(5), ef.Permutation(5), toolbox=toolbox, seed=1).best
    array([0, 1, 2, 3, 4])
    """
    return kernels.match_rings(*_both_ways(mothers, fathers, rates, rng))


def _both_ways(
    mothers: Genomes, fathers: Genomes, rates: Floats, rng: Rng
) -> tuple[Genomes, Genomes, Ints, Ints]:
    """Each parent as a keeper, its mate as the donor, and their arc's start and length."""
    starts, lengths = np.tile(draw_arcs(rates, mothers.shape[1], rng), 2)
    return np.concatenate((mothers, fathers)), np.concatenate((fathers, mothers)), starts, lengths


def draw_arcs(rates: Floats, length: int, rng: Rng, half: bool = False) -> Ints:
    """Each pair's start and length, as two rows. The length is 0 if the pair does not cross."""
    arcs = np.empty((2, len(rates)), np.int64)
    kernels.draw_arcs(np.array(rates, np.float64), length, half, kernels.seed_from(rng), arcs)
    return arcs


def _stacked(mothers: Genomes, fathers: Genomes) -> Genomes:
    return np.ascontiguousarray(np.concatenate((mothers, fathers)))


def _swap(children: Genomes, arcs: Ints) -> None:
    kernels.swap_arcs(children.view(np.uint8), arcs, children.itemsize)
