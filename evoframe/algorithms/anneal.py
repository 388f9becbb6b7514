"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), with several trials at a time."""

import math
import statistics
from dataclasses import dataclass

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State, with_record
from evoframe.algorithms.move_choice import NO_MOVE, MoveChoice
from evoframe.arrays import Genomes
from evoframe.core.errors import UsageError
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding
from evoframe.operators.walk import TAG, Walk, random_starts, rises_of

FIRST_ACCEPTANCE, LAST_ACCEPTANCE = 0.06, 0.02
"""The target acceptance rate of worse trials, at the start and at the end of a cooling cycle."""
CONTROL_GAIN = 0.006
"""How fast the temperature reacts when the acceptance rate is off its target."""
QUENCH = 0.25
"""Over this last fraction of a cooling cycle the temperature falls to 0."""
MIN_NOVELTY = 0.4
"""If a smaller fraction of the trials is new, the search is stuck, and the temperature rises."""
FIRST_COOLING = 2
"""With no budget, the first cycle has this many trials per neighbour. Each later one doubles."""
ACCEPTED_PER_BATCH, MAX_BATCH = 1.5, 64
"""A batch grows until this many trials are accepted, since large ones cost less time per trial."""
SNAPSHOTS = 64
"""How many past candidates are kept, evenly spaced over a cooling cycle."""
REAL_SHARE, ASSIGNMENT_SHARE = 0.25, 8.0
"""Its weight in a portfolio: on real numbers it seldom helps, and on assignments it mostly wins."""


@dataclass(frozen=True)
class AnnealingState(State):
    walk: Walk
    """The current candidate."""
    snapshots: Genomes
    """Past values of the current candidate, newest first. Some moves copy from them."""
    choice: MoveChoice
    """The record of which kinds of move have been useful."""
    began: int
    length: int
    """When this cooling cycle began and how long it lasts, in evaluations."""
    temperature: float = 0.0
    acceptance: float = 1.0
    novelty: float = 1.0
    """The fractions of recent trials that were accepted, and that had not been evaluated before."""
    spent: int = 0
    """The evaluation count at the latest `tell`."""
    next_snapshot: int = 0
    """The evaluation count at which the next snapshot is due."""

    def log(self) -> dict[str, float]:
        return {"temperature": self.temperature}


class Annealing(InBatches[AnnealingState]):
    """Simulated annealing, which tunes its own temperature and choice of moves.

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
        rate = max(state.acceptance, ACCEPTED_PER_BATCH / MAX_BATCH)
        return max(int(ACCEPTED_PER_BATCH / rate), search.size)

    def patience(self, search: Search) -> int:
        """As long as the first three cooling cycles."""
        return 7 * _first_cooling(search) // search.size + 1

    def share(self, state: AnnealingState, search: Search) -> float:
        encoding = search.encoding
        if encoding.discrete and encoding.neighbours > encoding.dimension:
            return ASSIGNMENT_SHARE if encoding.moves > 1 else 1.0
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
        room, uniforms = walk.room(count), rng.random((2, count))
        moves = state.choice.draw(uniforms[0])
        moves[room:] = NO_MOVE
        genes = encoding.free_genes[(uniforms[1, :room] * encoding.dimension).astype(np.int64)]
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
    """Accept or reject each trial, then update the temperature and the choice of moves."""
    assert trials.traits is not None
    deltas, count, spent = rises_of(trials), len(trials), search.spent()
    progress = (spent - state.began) / state.length
    target_rate = FIRST_ACCEPTANCE * (LAST_ACCEPTANCE / FIRST_ACCEPTANCE) ** progress
    temperature = _adjust_temperature(state.temperature, deltas, target_rate)
    quenched = temperature * min((1 - progress) / QUENCH, 1)
    thresholds = (quenched * search.rng.standard_exponential(count)).tolist()
    accepted = [row for row in range(count) if deltas[row] <= thresholds[row]]
    walk = state.walk.after(trials, accepted, search.encoding)

    # A move's reward is its change in cost, capped so that large early gains do not dominate.
    rewards = [0.0] * count
    for row in accepted if temperature else ():
        rewards[row] = min(abs(deltas[row]) / temperature, 3)
    choice = state.choice.told(trials.traits[:, TAG].tolist(), rewards)

    # A trial that a constraint function rejects costs no evaluation, but still counts as new.
    new = min((spent - state.spent + trials.cost.tolist().count(math.inf)) / count, 1)
    novelty = state.novelty + (new - state.novelty) / 20
    acceptance = state.acceptance + (len(accepted) / count - state.acceptance) / 20
    if max(novelty, new) < MIN_NOVELTY and acceptance < 0.5:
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


def _adjust_temperature(temperature: float, deltas: list[float], target_rate: float) -> float:
    """Move the temperature towards the one that accepts worse trials at the target rate."""
    if not (worse := [delta for delta in deltas if 0 < delta < math.inf]):
        return temperature
    temperature = max(temperature or statistics.median_low(worse) / 10, 1e-300)
    shortfall = sum(target_rate - math.exp(-delta / temperature) for delta in worse)
    return temperature * math.exp(
        min(max(CONTROL_GAIN * shortfall / math.sqrt(target_rate), -1), 1)
    )
