"""Multi-start sequential quadratic programming with finite-difference gradients."""

import math
from dataclasses import dataclass

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State, with_record
from evoframe.algorithms.descent import (
    PROBING,
    STARTING,
    Descent,
    NextPoints,
    after_probes,
    after_steps,
    is_scored,
    make_feasible,
    real_genes,
    request_probes,
    tolerant_key,
    widen_differences,
)
from evoframe.algorithms.unit_cube import categorical_of, genomes_at, levels_of, places_of
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding
from evoframe.operators import is_new

MAX_REALS = 200
WAIT = 3
"""A round stops waiting for late results when each worker has had this many other jobs since."""
PERTURBED_STARTS = 0.5
"""The fraction of restarts that perturb the best so far. The others are random."""
MIN_SHARE = 0.03
"""Without constraints, its weight in a portfolio halves with each failed search, down to this."""


@dataclass(frozen=True)
class Round:
    """A set of points whose results are all needed for the next step."""

    number: int
    purpose: int
    """`STARTING`, `PROBING` or `STEPPING`."""
    places: Floats
    arrived: Population
    """The results so far. Each has its row in `places` as a trait."""
    asked: int = 0
    """How many of the points have been handed out."""
    deadline: float = math.inf
    """The evaluation count at which it stops waiting for missing results."""


@dataclass(frozen=True)
class SQPState(State):
    round: Round | None = None
    descent: Descent | None = None
    polished: Population | None = None
    """The latest best so far that a local search has started from or reached."""
    fruitless: int = 0
    """The local searches since one last improved on the best so far."""
    descents: int = 0
    """The local searches that have ended."""
    rounds: int = 0

    def log(self) -> dict[str, float]:
        return {"restarts": self.descents}


class SQP(InBatches[SQPState]):
    """Multi-start quasi-Newton steps on local models of the cost and of each constraint.

    This is sequential quadratic programming with finite differences. It has no options.

    Examples
    --------
    >>> def bowl(x):
    ...     return ((x - 2) ** 2).sum()
    >>> space = ef.Reals(-5, 5, size=3)
    >>> below_one = [lambda x: x[0] - 1]
    >>> ef.minimize(bowl, space, algorithm=ef.SQP(), constraints=below_one, seed=1).best.round(2)
    array([1., 2., 2.])
    """

    name = "sqp"
    learns_from_others = True

    def default_size(self, encoding: Encoding) -> int:
        return 4

    def patience(self, search: Search) -> int:
        return (200 + 100 * search.encoding.dimension) // search.size

    def share(self, state: SQPState, search: Search) -> float:
        """Its weight is tripled at the end of the budget, while it improves on the best so far."""
        is_ending = search.budget and 0 < search.budget - search.spent() < 0.1 * search.budget
        if is_ending and state.descent and state.descent.best.key() <= state.population.key():
            return 3.0
        best = state.population[:1]
        is_constrained = best and is_scored(best) and search.is_constrained(best)
        return 1.0 if is_constrained else max(0.5 ** min(state.fruitless, 9), MIN_SHARE)

    def room(self, state: SQPState, search: Search) -> float:
        if state.round is None or search.spent() > state.round.deadline:
            return 1
        return len(state.round.places) - state.round.asked

    def batch(self, state: SQPState, search: Search) -> int:
        return int(self.room(state, search)) if state.round else search.size

    def begin(self, search: Search) -> SQPState:
        places_of(search.initial[:0], search.encoding)  # raises for an unsuitable encoding
        if not 0 < len(real_genes(search)) <= MAX_REALS or search.noisy:
            raise UsageError(f"sqp needs 1 to {MAX_REALS} real numbers, and no noise. Use cma.")
        return SQPState(search.empty_population())

    def ask(
        self, state: SQPState, count: int, pending: int, search: Search
    ) -> tuple[SQPState, Brood]:
        """The current round's points. While it waits for their results, random points."""
        if state.round is None or search.spent() > state.round.deadline:
            state = _advance(state, search)
        round_ = state.round
        assert round_ is not None
        rows = np.arange(round_.asked, min(round_.asked + count, len(round_.places)))
        others = search.rng.random((count - len(rows), search.encoding.dimension))
        traits = np.full((count, 2), -1.0)
        traits[: len(rows)] = np.column_stack((np.full(len(rows), round_.number), rows))
        if len(rows):
            is_all_asked = rows[-1] + 1 == len(round_.places)
            deadline = search.spent() + count + WAIT * pending if is_all_asked else math.inf
            state = replace(
                state, round=replace(round_, asked=int(rows[-1]) + 1, deadline=deadline)
            )
        places = np.vstack((round_.places[rows], others))
        return state, Brood(genomes_at(places, search.encoding), traits)

    def tell(self, state: SQPState, scored: Population, search: Search) -> SQPState:
        state = with_record(state, scored)
        if scored.traits is None or (round_ := state.round) is None:
            return state
        own = scored.traits[:, 0] == round_.number
        arrived = round_.arrived + scored[own].carrying(scored.traits[own, 1:])
        state = replace(state, round=replace(round_, arrived=arrived))
        return _advance(state, search) if len(arrived) >= len(round_.places) else state


def _advance(state: SQPState, search: Search) -> SQPState:
    """Use the results of the last round to plan the next one."""
    descent, round_, upcoming = state.descent, state.round, None
    with np.errstate(all="ignore"):
        if round_ and len(round_.arrived):
            rows = np.asarray(round_.arrived.traits)[:, 0].astype(np.int64)
            arrived = round_.arrived.carrying(None)
            if descent is None:
                best = arrived.order()[:1]
                descent = Descent(round_.places[rows[best[0]]], arrived[best], arrived[best])
                upcoming = request_probes(descent, search) if is_scored(descent.at) else None
            elif round_.purpose == PROBING:
                descent, upcoming = after_probes(descent, round_.places, rows, arrived, search)
            else:
                descent, upcoming = after_steps(
                    descent, round_.places[rows], arrived, state.population, search
                )
        if descent and upcoming is None:
            descent, upcoming = widen_differences(descent, state.population, search)
        if upcoming is None:
            state, descent, upcoming = _next_start(state, descent, search)
    none = search.empty_population().carrying(np.empty((0, 1)))
    round_ = Round(state.rounds, *upcoming, none)
    return replace(state, round=round_, descent=descent, rounds=state.rounds + 1)


def _next_start(
    state: SQPState, ended: Descent | None, search: Search
) -> tuple[SQPState, Descent | None, NextPoints]:
    """Start at the best so far if it is not yet polished, else at a perturbed or random point."""
    best, polished, encoding, rng = state.population, state.polished, search.encoding, search.rng
    is_polished = bool(polished and polished.key() <= tolerant_key(best))
    if ended:
        has_improved = not is_polished and ended.best.key() <= tolerant_key(best)
        fruitless, is_polished = (
            0 if has_improved else state.fruitless + 1,
            is_polished or has_improved,
        )
        polished = best if is_polished else polished
        state = replace(state, polished=polished, fruitless=fruitless, descents=state.descents + 1)
    elif state.round:  # No starting point could be evaluated.
        state = replace(state, fruitless=state.fruitless + 1)
    if best and is_scored(best) and not is_polished:
        descent = Descent(places_of(best.genomes, encoding)[0], best, best)
        return replace(state, polished=best), descent, request_probes(descent, search)
    places: Floats = rng.random((search.size, encoding.dimension))
    if best and rng.random() < PERTURBED_STARTS:
        places = _perturb(places_of(best.genomes, encoding), places, search)
    places = make_feasible(places[is_new(places, places[:0])], search)
    return state, None, (STARTING, places)


def _perturb(start: Floats, drawn: Floats, search: Search) -> Floats:
    """Redraw a few genes of the start. Integers move only by a step or a few."""
    levels, rng = levels_of(search.encoding), search.rng
    # Prefer discrete genes: changing one may help only after the real ones have adapted to it.
    genes = rng.choice(np.flatnonzero(levels) if levels.any() else len(levels), rng.geometric(0.5))
    steps = rng.choice((-1, 1), len(levels)) * rng.geometric(0.6, len(levels)) / levels.clip(1)
    is_ordered = (levels > 0) & ~categorical_of(search.encoding)
    changed = np.where(is_ordered, (start + steps).clip(0, 1), drawn)
    return np.where(np.isin(np.arange(len(levels)), genes), changed, start)
