"""L-SHADE: differential evolution with success-history adaptation and a shrinking population."""

import math
from dataclasses import dataclass

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State
from evoframe.algorithms.unit_cube import genomes_at, places_of
from evoframe.arrays import Floats
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding

MIN_SIZE, MEMORY_SIZE = 4, 6
ELITE = 0.2
"""The p of current-to-pbest: the top fraction of the population towards which mutants move."""
CONVERGED = 1e-9
"""It restarts when the population spans less than this fraction of every gene's range."""
MEMBER_ID, PLACES = range(2)
"""A member's traits: an ID that its trials share, and then its point in the unit cube."""
RATES = slice(-2, None)
"""A trial has the same traits, followed by its scale factor F and its crossover rate CR."""


@dataclass(frozen=True)
class DEState(State):
    memory: Floats
    """Rows of F and CR that have recently led to improvements, oldest first."""
    archive: Floats
    """The points of members that were replaced by better trials."""
    gains: Floats
    """F, CR and the improvement of each successful trial since the memory was last updated."""
    began: int = 0
    """The evaluation count at the latest restart."""
    lines: int = 0
    """How many members have ever been created, which is the next member's ID."""
    turn: int = 0
    """How many genomes were asked for. Members take turns as targets, in the order of their IDs."""
    tried: int = 0
    """How many trials have come back since the memory was last updated."""

    def log(self) -> dict[str, float]:
        scale, crossover = self.memory.mean(axis=0).tolist()
        return {"f": scale, "pc": crossover, "offspring": len(self.population)}


class DE(InBatches[DEState]):
    """Differential evolution (L-SHADE), for rugged functions of numbers.

    It has no options: it adapts its own scale factor and crossover rate.

    Examples
    --------
    >>> def bowl(x):
    ...     return ((x - 2) ** 2).sum()
    >>> space = ef.Reals(-5, 5, size=3)
    >>> ef.minimize(bowl, space, algorithm=ef.DE(), seed=1).best.round(2)
    array([2., 2., 2.])
    """

    name = "de"

    def default_size(self, encoding: Encoding) -> int:
        return MIN_SIZE

    def patience(self, search: Search) -> int:
        return 100 * self._size(0, search) // search.size

    def batch(self, state: DEState, search: Search) -> int:
        return max(self._size(state.began, search), search.size)

    def begin(self, search: Search) -> DEState:
        places = places_of(search.initial[:0], search.encoding)
        none = search.empty_population().carrying(np.empty((0, 1 + places.shape[1])))
        return DEState(
            none, np.full((MEMORY_SIZE, 2), 0.5), places, np.empty((0, 3)), search.spent()
        )

    def ask(
        self, state: DEState, count: int, pending: int, search: Search
    ) -> tuple[DEState, Brood]:
        if _has_converged(state.population):
            state = replace(self.begin(search), lines=state.lines)
        if len(state.population) < MIN_SIZE or (
            not len(state.archive)
            and len(state.population) + pending < self._size(state.began, search)
        ):
            traits = _new_traits(search.rng.random((count, search.encoding.dimension)))
        else:
            traits = _trials(state, count, search)
        genomes = genomes_at(traits[:, PLACES : RATES.start], search.encoding)
        return replace(state, turn=state.turn + count), Brood(genomes, traits)

    def tell(self, state: DEState, scored: Population, search: Search) -> DEState:
        if (traits := scored.traits) is None:
            traits = _new_traits(places_of(scored.genomes, search.encoding))
        scored, is_new = scored.carrying(traits), traits[:, MEMBER_ID] < 0
        if not is_new.all():
            state = _select(state, scored[~is_new])
        ids = state.lines + np.arange(np.count_nonzero(is_new))
        new = scored[is_new].carrying(np.column_stack((ids, traits[is_new, PLACES : RATES.start])))
        population = (state.population + new).ranked()[: self._size(state.began, search)]
        archive = state.archive
        if len(archive) > len(population):
            archive = search.rng.permutation(archive)[: len(population)]
        return replace(state, population=population, archive=archive, lines=state.lines + len(new))

    def _size(self, began: int, search: Search) -> int:
        """The population size. With a budget, it shrinks linearly from the latest restart on."""
        length, least = search.encoding.dimension, max(MIN_SIZE, search.size)
        remaining = (search.budget or 0) - began
        if remaining <= 0 or search.spent() > began + remaining:
            return max(min(10 * length, 20 + 2 * length, 100), least)
        first = min(18 * length, math.sqrt(remaining) * length**0.2 / 4)
        return max(round(first - (first - MIN_SIZE) * (search.spent() - began) / remaining), least)


def _new_traits(places: Floats) -> Floats:
    """The traits of candidates that are no member's trials: an ID of -1, and no F or CR."""
    return np.column_stack((np.full(len(places), -1), places, np.zeros((len(places), 2))))


def _trials(state: DEState, count: int, search: Search) -> Floats:
    """Current-to-pbest/1 mutation and binomial crossover."""
    members, rng = state.population.traits, search.rng
    assert members is not None
    size, places = len(members), members[:, PLACES:]
    rows = members[:, MEMBER_ID].argsort()[(state.turn + np.arange(count)) % size]
    means = state.memory[rng.integers(MEMORY_SIZE, size=count)]
    # F is drawn from a Cauchy distribution that is truncated at 0.
    angles = rng.uniform(np.arctan(-means[:, 0] / 0.1), np.pi / 2)
    scales = np.minimum(means[:, 0] + 0.1 * np.tan(angles), 1)
    crossovers = rng.normal(means[:, 1], 0.1).clip(0, 1)

    targets, pool = places[rows], np.concatenate((places, state.archive))
    elite = places[rng.integers(max(round(ELITE * size), 2), size=count)]
    first = (rows + rng.integers(1, size, size=count)) % size
    second = (first + rng.integers(1, len(pool), size=count)) % len(pool)
    mutants = targets + scales[:, None] * (elite - targets + places[first] - pool[second])
    mutants = np.where(np.abs(mutants - 0.5) > 0.5, (targets + mutants.clip(0, 1)) / 2, mutants)

    from_mutant = rng.random(targets.shape) < crossovers[:, None]
    from_mutant[np.arange(count), rng.integers(targets.shape[1], size=count)] = True
    return np.column_stack(
        (members[rows, MEMBER_ID], np.where(from_mutant, mutants, targets), scales, crossovers)
    )


def _select(state: DEState, trials: Population) -> DEState:
    """Each trial replaces its parent unless it is worse. Improvements update the memory."""
    members, tried = state.population, state.tried + len(trials)
    trials = trials.ranked()
    assert members.traits is not None
    assert trials.traits is not None
    _, rows, own = np.intersect1d(
        members.traits[:, MEMBER_ID], trials.traits[:, MEMBER_ID], return_indices=True
    )
    traits, trials, parents = trials.traits[own], trials[own], members[rows]
    same_violation = trials.violation == parents.violation
    with np.errstate(invalid="ignore", over="ignore"):
        gain = np.where(
            same_violation, parents.cost - trials.cost, parents.violation - trials.violation
        )
    stays, gained = np.ones(len(members), bool), gain > 0
    stays[rows] = gain < 0
    population = trials.carrying(traits[:, : RATES.start])[~stays[rows]] + members[stays]
    archive = np.concatenate((state.archive, members.traits[rows[gained], PLACES:]))
    gains = np.concatenate((state.gains, np.column_stack((traits[:, RATES], gain))[gained]))

    memory = state.memory
    if tried >= len(members) and len(gains):
        weights = gains[:, 2].clip(max=1e300)
        weights, rates = weights / weights.max(), gains[:, :2]
        lehmer = weights @ rates**2 / np.maximum(weights @ rates, 1e-300)
        memory, gains, tried = np.vstack((memory[1:], lehmer)), gains[:0], 0
    return replace(
        state, population=population, archive=archive, gains=gains, memory=memory, tried=tried
    )


def _has_converged(members: Population) -> bool:
    if len(members) < MIN_SIZE or members.traits is None:
        return False
    (best_violation, best), (worst_violation, worst) = members.key(), members.key(-1)
    is_flat = best_violation == worst_violation == 0 and worst - best <= 1e-12 * abs(best)
    return is_flat or bool(np.ptp(members.traits[:, PLACES:], axis=0).max() < CONVERGED)
