"""Local search around one candidate, with each round's trials scored together."""

from functools import partial
from typing import Any

import numpy as np

from evoframe.arrays import Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.core.requests import Improve, Rounds
from evoframe.operators.slots import Climb
from evoframe.operators.walk import Walk, no_worse

ROUNDS, SWEEPS = 8, 4
"""The longest climb: in rounds, or on a discrete genome in sweeps of all single changes."""
TURN_GENES = 4_000_000
"""A climb is part of one generation, so on long genomes it stops before this many are scored."""


def hill_climb(
    start: Population, trials: int, *, encoding: Encoding, rng: Rng, brief: bool = False
) -> Rounds[Population]:
    """The stock `climb`: change one gene at a time, in turn, and keep what is no worse.

    It stops when every change has failed, or at the first round without a gain if it is to be
    `brief` or the genome is not discrete.

    Examples
    --------
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"climb": ef.operators.hill_climb}, seed=1).fitness
    20.0
    """
    patience, most = 1, ROUNDS * trials
    if encoding.discrete and not brief:
        patience = encoding.neighbours
        most = min(SWEEPS * patience, max(most, TURN_GENES // encoding.length))
    walk, order = Walk(start), rng.permutation(encoding.free_genes)
    done = failed = 0
    while failed < patience and done < most:
        genes = order[(done + np.arange(walk.room(trials))) % len(order)]
        before = walk.at.key()
        moved = changed_at(walk.at.genomes, genes, encoding, rng)
        walk, asked = walk.trying(moved, 0, waits=True)
        scored = (yield asked.genomes).carrying(asked.traits)
        walk = walk.after(scored, no_worse(scored), encoding)
        done, failed = done + trials, 0 if walk.at.key() < before else failed + len(genes)
    return walk.at


def changed_at(genome: Genomes, genes: Ints, encoding: Encoding, rng: Rng) -> Genomes:
    """A copy of the one genome for each of `genes`, changed there."""
    moved = genome.repeat(len(genes), axis=0)
    encoding.change(moved, np.arange(len(genes)), genes, rng)
    return moved


def climb_by(slot: str, **settings: Any) -> Climb:
    """A `climb` that sends the best candidate to the local search in `slot`, with `settings`.

    Examples
    --------
    >>> def fill(candidates, seeds, value):
    ...     candidates[:] = value
    ...     return candidates, candidates.sum(axis=1)
    >>> toolbox = {"climb": ef.operators.climb_by("fill", value=1), "fill": fill}
    >>> ef.maximize(sum, ef.Bits(500), toolbox=toolbox, max_generations=1, seed=1).fitness
    500.0
    """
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
