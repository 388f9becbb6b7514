"""Local search around one candidate, with each round's trials scored together."""

import math
from functools import partial
from typing import Any

import numpy as np

from evoframe.arrays import Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.core.requests import Improve, Rounds
from evoframe.lazy import kernels
from evoframe.operators.slots import Climb

ROUNDS = 8
SWEEPS = 4
SMALL_ROUND = 64
STRETCH, ROUND_GENES = 5, 1_000_000
"""A round that is not small may grow so many times, while it holds no more genes than this."""
TURN_GENES = 4_000_000
"""A climb is part of one generation, so on long genomes it stops before this many are scored."""


class Ascent:
    """Keeps the best of each round of moves, if it is no worse.

    Moves on different genes often add up, so the next round also tries the good ones all at once.
    """

    def __init__(self, start: Population, trials: int, encoding: Encoding) -> None:
        self.best, self.encoding = start, encoding
        self.trials = self.least = self.most = trials
        if trials > SMALL_ROUND and encoding.discrete:
            roomy = min(STRETCH * trials, encoding.neighbours, ROUND_GENES // encoding.length)
            self.most = max(roomy // trials, 1) * trials
        self.guesses = start.genomes[:0]

    def guess(self, genomes: Genomes) -> None:
        """Have these scored in the next round."""
        self.guesses = genomes[self.encoding.is_valid(genomes)]

    def room(self, wanted: float = math.inf) -> int:
        """How many places a round has beside the guesses."""
        return max(int(min(self.trials, max(wanted, self.least))) - len(self.guesses), 1)

    def attempt(self, moved: Genomes) -> Rounds[bool]:
        """Score changed copies of the best. Returns whether one was better."""
        base = self.best
        scored = yield np.concatenate((self.guesses, moved)) if len(self.guesses) else moved
        order = scored.order()
        gains, kept = kernels.count_better(scored.violation, scored.cost, *base.key())
        self.guesses = base.genomes[:0]
        # Where all moves fail, or many gain, a larger round wastes nothing and costs less a head.
        self.trials = self.least if kept > 0 and 4 * gains < len(scored) else self.most
        if kept:
            self.best = scored[order[:1]]
        if kept > 1:
            counts = [gains, kept] if 1 < gains < kept else [kept]
            start = base.genomes[0].copy()
            self.guess(
                np.array([kernels.merge_moves(start, scored.genomes, order, n) for n in counts])
            )
        return gains > 0


def hill_climb(
    start: Population, trials: int, *, encoding: Encoding, rng: Rng, brief: bool = False
) -> Rounds[Population]:
    """Change one gene at a time, in turn, and keep what is no worse.

    It stops when every change has failed, or at the first round without a gain if it is to be
    `brief` or the genome is not discrete.
    """
    brief = brief or not encoding.discrete
    patience = 1 if brief else encoding.neighbours
    most = ROUNDS * trials if brief else longest_turn(encoding, trials)
    ascent, order = Ascent(start, trials, encoding), rng.permutation(encoding.free_genes)
    done = failed = 0
    while failed < patience and done < most:
        genes = order[(done + np.arange(ascent.room(patience - failed))) % len(order)]
        gained = yield from ascent.attempt(changed_at(ascent.best.genomes, genes, encoding, rng))
        done, failed = done + len(genes), 0 if gained else failed + len(genes)
    return ascent.best


def perturb(
    start: Population,
    optima: Genomes,
    guesses: Genomes,
    trials: int,
    *,
    encoding: Encoding,
    rng: Rng,
) -> Rounds[Population]:
    """Leave a local optimum by changing several genes at once, mostly where `optima` differ."""
    ascent = Ascent(start, trials, encoding)
    ascent.trials = ascent.most
    ascent.guess(guesses)
    disputed = disputed_genes(start.genomes, optima)
    for _ in range(math.ceil(longest_turn(encoding, trials) / SWEEPS / ascent.most)):
        moved = perturbed(ascent.best.genomes, ascent.room(), disputed, encoding, rng)
        yield from ascent.attempt(moved)
    return ascent.best


def changed_at(genome: Genomes, genes: Ints, encoding: Encoding, rng: Rng) -> Genomes:
    """A copy of the one genome for each of `genes`, changed there."""
    moved = genome.repeat(len(genes), axis=0)
    encoding.change(moved, np.arange(len(genes)), genes, rng)
    return moved


def perturbed(genome: Genomes, count: int, favoured: Ints, encoding: Encoding, rng: Rng) -> Genomes:
    """Copies of the one genome changed in several genes: mostly favoured ones, or adjacent."""
    moved = genome.repeat(count, axis=0)
    free = encoding.free_genes
    places = free.searchsorted(favoured).clip(max=len(free) - 1)
    rows, sites = kernels.perturbation_sites(count, len(free), places, kernels.seed_from(rng))
    encoding.change(moved, rows, free[sites], rng)
    return moved


def disputed_genes(genome: Genomes, optima: Genomes) -> Ints:
    """Each gene, as often as one of the optima differs from the genome there."""
    genes: Ints = np.flatnonzero(optima != genome) % genome.shape[1]
    return genes


def longest_turn(encoding: Encoding, trials: int) -> int:
    """How many trials a climb on a discrete genome makes at most."""
    return min(SWEEPS * encoding.neighbours, max(ROUNDS * trials, TURN_GENES // encoding.length))


def climb_by(slot: str, **settings: Any) -> Climb:
    """A climber that sends the best candidate to the local search in the toolbox's `slot`."""
    return partial(_improve, slot=slot, settings=settings)


def _improve(
    start: Population,
    trials: int,
    *,
    encoding: Encoding,
    rng: Rng,
    slot: str,
    settings: dict[str, Any],
) -> Rounds[Population]:
    improved = yield Improve(start.genomes, slot, settings)
    return improved if improved.key() <= start.key() else start
