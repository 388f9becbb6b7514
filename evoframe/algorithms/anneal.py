"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), with many trials at a time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding
from evoframe.lazy import kernels

HOT, COLD = 0.05, 0.001
"""The share of worse trials that is accepted, at the start and at the end of a cooling."""
CONTROL = 0.006
"""How fast the temperature follows that share."""
FIRST_COOLING = 10
"""With no budget, the first cooling has so many trials for each neighbour. Each next has twice."""
EXPLORATION, MEMORY = 0.2, 1500
"""The share of trials whose move is any at all, and the trials over which a move is judged."""
CAP = 3.0
REAL_SHARE = 0.25
"""Its claim in a portfolio for real numbers, where it pays on few problems, but then much."""
MOVE, VIOLATION, COST, ORIGIN = range(4)
"""A trial's traits: its move, and the score and from there on the genes that it set out from."""
MERGED, DRAWN = -1, -2
"""In place of a move: several accepted ones together, or a random start."""


@dataclass(frozen=True)
class AnnealingState(State):
    at: Population
    """Where the walk stands. The population is the best so far."""
    worth: Floats
    """For each move, what it has lately changed the cost by, and how often it was tried."""
    began: int
    length: int
    """When this cooling began and how long it lasts, in evaluations."""
    temperature: float = 0.0
    merged: Population | None = None
    """Where it would stand with all accepted moves, and the cost if their changes add up."""

    def log(self) -> dict[str, float]:
        return {"temperature": self.temperature}


class Annealing(InBatches[AnnealingState]):
    """Simulated annealing, which finds its own temperature and the moves that pay."""

    name = "anneal"
    learns_from_others = True

    def share(self, state: AnnealingState, search: Search) -> float:
        return REAL_SHARE if search.encoding.real_share else 1.0

    def default_size(self, encoding: Encoding) -> int:
        return 16

    def begin(self, search: Search) -> AnnealingState:
        if search.noisy:
            raise UsageError("anneal would keep lucky scores. Under noise, use cma or ega.")
        none, left = search.empty_population(), (search.budget or 0) - search.spent()
        length = left if left > 0 else FIRST_COOLING * search.encoding.neighbours
        return AnnealingState(
            none, none, np.ones((2, search.encoding.moves)), search.spent(), length
        )

    def ask(
        self, state: AnnealingState, count: int, pending: int, search: Search
    ) -> tuple[AnnealingState, Brood]:
        encoding, rng, at = search.encoding, search.rng, state.at
        traits = np.empty((count, ORIGIN + encoding.length))
        if not at or at.key()[0] == np.inf:
            traits[:] = DRAWN
            return state, Brood(encoding.sample(count, rng), traits)
        lots = rng.random((2, count))
        gains = state.worth[0] / state.worth[1]
        chances = (gains + gains.mean() * EXPLORATION / (1 - EXPLORATION)).cumsum()
        moves = chances.searchsorted(lots[0] * chances[-1])
        genes = encoding.free_genes[(lots[1] * encoding.dimension).astype(np.int64)]
        genomes = at.genomes.repeat(count, axis=0)
        encoding.move(genomes, np.arange(count), genes, moves, rng)
        traits[:, MOVE], traits[:, VIOLATION:ORIGIN], traits[:, ORIGIN:] = (
            moves,
            at.key(),
            at.genomes,
        )
        if state.merged:
            genomes[0], traits[0, MOVE] = state.merged.genomes[0], MERGED
            traits[0, COST] = max(state.merged.key()[1], at.key()[1])
            state = replace(state, merged=None)
        return state, Brood(genomes, traits)

    def tell(self, state: AnnealingState, scored: Population, search: Search) -> AnnealingState:
        traits, best = scored.traits, scored.best().carrying(None)
        if is_record := not state.population or best.key() < state.population.key():
            state = replace(state, population=best)
        if traits is None or traits[:, MOVE].max() == DRAWN:
            return replace(state, at=best, merged=None) if is_record else state
        if search.spent() > state.began + state.length:
            return replace(
                state, at=state.population, began=search.spent(), length=2 * state.length
            )
        with np.errstate(all="ignore"):
            rises = scored.cost - traits[:, COST]
            breaches = scored.violation - traits[:, VIOLATION]
            rises = np.where(breaches == 0, rises, breaches * np.inf)
            state = _tempered(state, rises[(rises > 0) & (rises < np.inf)], search)
            accepted = rises <= state.temperature * search.rng.standard_exponential(len(rises))
            flux = np.where(accepted, np.fmin(np.abs(rises) / state.temperature, CAP), 0)
        moves, worth = (
            traits[:, MOVE].astype(np.int64),
            state.worth * (1 - 1 / MEMORY) ** len(rises),
        )
        own = moves >= 0
        worth[0] += np.bincount(moves[own], flux[own] + 1e-9, worth.shape[1])
        worth[1] += np.bincount(moves[own], minlength=worth.shape[1])
        state = replace(state, worth=worth)
        accepted &= moves != DRAWN
        return _walked(state, scored[accepted], search) if accepted.any() else state


def _tempered(state: AnnealingState, rises: Floats, search: Search) -> AnnealingState:
    """With a temperature nearer to that which accepts the due share of these worse trials."""
    if not len(rises):
        return state
    temperature = state.temperature or float(np.median(rises)) / 10
    due = HOT * (COLD / HOT) ** ((search.spent() - state.began) / state.length)
    shortfall = due * len(rises) - float(np.exp(-rises / temperature).sum())
    step = min(max(CONTROL * shortfall / math.sqrt(due), -1), 1)
    return replace(state, temperature=temperature * math.exp(step))


def _walked(state: AnnealingState, accepted: Population, search: Search) -> AnnealingState:
    """At the best of the accepted trials. The others' changes are merged, to be tried next."""
    accepted = accepted.ranked()
    traits, at, merged = accepted.traits, state.at, state.merged or state.at
    assert traits is not None
    origins, changed = traits[:, ORIGIN:].astype(at.genomes.dtype), accepted.genomes
    rises = accepted.cost - traits[:, COST]
    is_fresh = (origins[0] == at.genomes).all()
    if is_fresh or accepted.key() <= at.key():
        # What the walk has gained since this trial set out counts as one more change.
        changed, rises[0] = (
            np.concatenate((merged.genomes, changed[1:])),
            merged.cost[0] - traits[0, COST],
        )
        at = merged = accepted[:1].carrying(None)
        if is_fresh and len(accepted) == 1 and not state.merged:
            return replace(state, at=at)
    genome, applied = kernels.merge_changes(merged.genomes[0], origins, changed)
    genomes = genome[None]
    if (genomes == at.genomes).all() or not search.encoding.is_valid(genomes)[0]:
        return replace(state, at=at, merged=None)
    merged = Population(genomes, merged.cost + rises[applied].sum(), merged.violation)
    return replace(state, at=at, merged=merged)
