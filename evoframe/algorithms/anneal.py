"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), with several trials at a time."""

import math
import statistics
from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State, with_record
from evoframe.algorithms.move_choice import NO_MOVE, MoveChoice
from evoframe.arrays import Genomes
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding
from evoframe.operators.walk import TAG, Walk, random_starts, rises_of

HOT, COLD = 0.06, 0.02
"""The share of worse trials that is accepted, at the start and at the end of a cooling."""
CONTROL = 0.006
"""How fast the temperature follows that share."""
QUENCH = 0.25
"""Over this last part of a cooling the temperature fades to 0."""
LEAST_NOVELTY = 0.4
"""Where fewer of the trials are new, the walk is going in circles, and is heated."""
FIRST_COOLING = 2
"""With no budget, the first cooling has so many trials for each neighbour. Each next has twice."""
ACCEPTED, LARGEST_ROUND = 1.5, 64
"""A round grows until so many of its trials are accepted. Large ones cost less a trial."""
SNAPSHOTS = 64
REAL_SHARE, LABEL_SHARE = 0.25, 8.0
"""Its claim in a portfolio: on real numbers it seldom pays, and on assignments it mostly wins."""


@dataclass(frozen=True)
class AnnealingState(State):
    walk: Walk
    snapshots: Genomes
    """Where the walk has been in the course of a cooling, newest first. Some moves borrow there."""
    choice: MoveChoice
    began: int
    length: int
    """When this cooling began and how long it lasts, in evaluations."""
    temperature: float = 0.0
    acceptance: float = 1.0
    novelty: float = 1.0
    """The shares of the latest trials that were accepted, and that had not been scored before."""
    spent: int = 0
    """The evaluations at the latest `tell`."""
    next_snapshot: int = 0

    def log(self) -> dict[str, float]:
        return {"temperature": self.temperature}


class Annealing(InBatches[AnnealingState]):
    """Simulated annealing, which finds its own temperature and the moves that pay.

    It has no options, and cools over the run's budget.

    Examples
    --------
    >>> def disorder(order):
    ...     return abs(order - range(8)).sum()
    >>> ef.minimize(disorder, ef.Permutation(8), algorithm=ef.Annealing(), seed=1).best
    array([0, 1, 2, 3, 4, 5, 6, 7])
    """

    name = "anneal"
    learns_from_others = True
    rounds = 6

    def default_size(self, encoding: Encoding) -> int:
        return 8

    def batch(self, state: AnnealingState, search: Search) -> int:
        return max(int(ACCEPTED / max(state.acceptance, ACCEPTED / LARGEST_ROUND)), search.size)

    def patience(self, search: Search) -> int:
        """The first three coolings."""
        return 7 * _first_cooling(search) // search.size + 1

    def share(self, state: AnnealingState, search: Search) -> float:
        encoding = search.encoding
        if encoding.discrete and encoding.neighbours > encoding.dimension:
            return LABEL_SHARE if encoding.moves > 1 else 1.0
        return REAL_SHARE if encoding.real_share else 1.0

    def begin(self, search: Search) -> AnnealingState:
        if search.noisy:
            raise UsageError("anneal would keep lucky scores. Under noise, use cma or ega.")
        none, left = search.empty_population(), (search.budget or 0) - search.spent()
        length = left if left > 0 else _first_cooling(search)
        choice = MoveChoice.among(search.encoding.moves)
        return AnnealingState(none, Walk(none), none.genomes, choice, search.spent(), length)

    def ask(
        self, state: AnnealingState, count: int, pending: int, search: Search
    ) -> tuple[AnnealingState, Brood]:
        encoding, rng, walk = search.encoding, search.rng, state.walk
        if not walk.has_started:
            return state, random_starts(count, NO_MOVE, encoding, rng)
        room, lots = walk.room(count), rng.random((2, count))
        moves = state.choice.draw(lots[0])
        moves[room:] = NO_MOVE
        genes = encoding.free_genes[(lots[1, :room] * encoding.dimension).astype(np.int64)]
        genomes = np.concatenate((walk.at.genomes.repeat(room, axis=0), state.snapshots))
        encoding.move(genomes, np.arange(room), genes, moves[:room], rng)
        walk, trials = walk.trying(genomes[:room], moves)
        return state if walk is state.walk else replace(state, walk=walk), trials

    def tell(self, state: AnnealingState, scored: Population, search: Search) -> AnnealingState:
        before, state = state, with_record(state, scored)
        if scored.traits is None or not state.walk.has_started:
            return state if state is before else replace(state, walk=Walk(state.population))
        if (spent := search.spent()) > state.began + state.length:
            return replace(state, walk=Walk(state.population), began=spent, length=2 * state.length)
        if spent >= state.next_snapshot:
            snapshots = np.concatenate((state.walk.at.genomes, state.snapshots))[:SNAPSHOTS]
            later = spent + state.length // max(SNAPSHOTS, 1)
            state = replace(state, snapshots=snapshots, next_snapshot=later)
        return _metropolis(state, scored, search)


def _first_cooling(search: Search) -> int:
    return max(FIRST_COOLING * search.encoding.neighbours, 300)


def _metropolis(state: AnnealingState, trials: Population, search: Search) -> AnnealingState:
    """Accept or reject each trial. The temperature and the choice of moves learn from that."""
    assert trials.traits is not None
    rises, count, spent = rises_of(trials), len(trials), search.spent()
    progress = (spent - state.began) / state.length
    temperature = _steered(state.temperature, rises, HOT * (COLD / HOT) ** progress)
    quenched = temperature * min((1 - progress) / QUENCH, 1)
    limits = (quenched * search.rng.standard_exponential(count)).tolist()
    accepted = [row for row in range(count) if rises[row] <= limits[row]]
    walk = state.walk.after(trials, accepted, search.encoding)

    # A move earns by how far it changes the cost. Uncapped, the first gains would outweigh all.
    rewards = [0.0] * count
    for row in accepted if temperature else ():
        rewards[row] = min(abs(rises[row]) / temperature, 3)
    choice = state.choice.told(trials.traits[:, TAG].tolist(), rewards)

    # A trial that a constraint function turns away is no evaluation, and yet no repeat.
    new = min((spent - state.spent + trials.cost.tolist().count(math.inf)) / count, 1)
    novelty = state.novelty + (new - state.novelty) / 20
    acceptance = state.acceptance + (len(accepted) / count - state.acceptance) / 20
    if max(novelty, new) < LEAST_NOVELTY and acceptance < 0.5:
        temperature *= 1.05
    return replace(
        state,
        walk=walk,
        choice=choice,
        temperature=min(temperature, 1e300),
        acceptance=acceptance,
        novelty=novelty,
        spent=spent,
    )


def _steered(temperature: float, rises: list[float], due: float) -> float:
    """A temperature that is nearer to accepting the due share of the worse trials."""
    if not (worse := [rise for rise in rises if 0 < rise < math.inf]):
        return temperature
    temperature = max(temperature or statistics.median_low(worse) / 10, 1e-300)
    shortfall = sum(due - math.exp(-rise / temperature) for rise in worse)
    return temperature * math.exp(min(max(CONTROL * shortfall / math.sqrt(due), -1), 1))
