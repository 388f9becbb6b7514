"""Differential evolution with success-history rates and a shrinking population: L-SHADE."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State
from evoframe.algorithms.unit_cube import genomes_at, places_of
from evoframe.arrays import Floats
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding

LEAST, MEMORIES = 4, 6
ELITE = 0.2
"""The share of the population, from the best on, towards which a candidate is moved."""
CONVERGED = 1e-9
LINE, PLACES = range(2)
"""A member's traits: the number that it shares with its trials, and then its places."""
RATES = slice(-2, None)
"""A trial's traits are the same, followed by its F and CR."""


@dataclass(frozen=True)
class DEState(State):
    memory: Floats
    """Rows of F and CR that have lately led to gains, the oldest first."""
    archive: Floats
    """The places of members that were replaced."""
    gains: Floats
    """F, CR and the gain of each success since the memory was last written."""
    began: int = 0
    """The evaluations that had been made when this population was drawn."""
    lines: int = 0
    """How many members have ever been drawn."""
    turn: int = 0
    tried: int = 0
    """The trials that have come back since the memory was last written."""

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
        return LEAST

    def patience(self, search: Search) -> int:
        return 100 * self._size(0, search) // search.size

    def batch(self, state: DEState, search: Search) -> int:
        return max(self._size(state.began, search), search.size)

    def begin(self, search: Search) -> DEState:
        places = places_of(search.initial[:0], search.encoding)
        none = search.empty_population().carrying(np.empty((0, 1 + places.shape[1])))
        return DEState(none, np.full((MEMORIES, 2), 0.5), places, np.empty((0, 3)), search.spent())

    def ask(
        self, state: DEState, count: int, pending: int, search: Search
    ) -> tuple[DEState, Brood]:
        if _has_converged(state.population):
            state = replace(self.begin(search), lines=state.lines)
        if len(state.population) < LEAST or (
            not len(state.archive)
            and len(state.population) + pending < self._size(state.began, search)
        ):
            places = search.rng.random((count, search.encoding.dimension))
            traits = np.column_stack((np.full(count, -1), places, np.zeros((count, 2))))
        else:
            traits = _trials(state, count, search)
        genomes = genomes_at(traits[:, PLACES : RATES.start], search.encoding)
        return replace(state, turn=state.turn + count), Brood(genomes, traits)

    def tell(self, state: DEState, scored: Population, search: Search) -> DEState:
        if (traits := scored.traits) is None:
            places = places_of(scored.genomes, search.encoding)
            traits = np.column_stack((np.full(len(scored), -1), places, np.zeros((len(scored), 2))))
        scored, is_new = scored.carrying(traits), traits[:, LINE] < 0
        if not is_new.all():
            state = _selected(state, scored[~is_new])
        lines = state.lines + np.arange(np.count_nonzero(is_new))
        new = scored[is_new].carrying(
            np.column_stack((lines, traits[is_new, PLACES : RATES.start]))
        )
        population = (state.population + new).ranked()[: self._size(state.began, search)]
        archive = state.archive
        if len(archive) > len(population):
            archive = search.rng.permutation(archive)[: len(population)]
        return replace(state, population=population, archive=archive, lines=state.lines + len(new))

    def _size(self, began: int, search: Search) -> int:
        """With a budget, it shrinks linearly over what was left of that."""
        length, least = search.encoding.dimension, max(LEAST, search.size)
        left = (search.budget or 0) - began
        if left <= 0 or search.spent() > began + left:
            return max(min(10 * length, 20 + 2 * length, 100), least)
        first = min(18 * length, math.sqrt(left) * length**0.2 / 4)
        return max(round(first - (first - LEAST) * (search.spent() - began) / left), least)


def _trials(state: DEState, count: int, search: Search) -> Floats:
    """Current-to-pbest/1 mutation and binomial crossover."""
    members, rng = state.population.traits, search.rng
    assert members is not None
    size, places = len(members), members[:, PLACES:]
    rows = members[:, LINE].argsort()[(state.turn + np.arange(count)) % size]
    means = state.memory[rng.integers(MEMORIES, size=count)]
    # Cauchy's distribution, of which only the part above 0 is drawn from.
    angles = rng.uniform(np.arctan(-means[:, 0] / 0.1), np.pi / 2)
    scales = np.minimum(means[:, 0] + 0.1 * np.tan(angles), 1)
    crossovers = rng.normal(means[:, 1], 0.1).clip(0, 1)

    own, pool = places[rows], np.concatenate((places, state.archive))
    elite = places[rng.integers(max(round(ELITE * size), 2), size=count)]
    first = (rows + rng.integers(1, size, size=count)) % size
    second = (first + rng.integers(1, len(pool), size=count)) % len(pool)
    mutants = own + scales[:, None] * (elite - own + places[first] - pool[second])
    mutants = np.where(np.abs(mutants - 0.5) > 0.5, (own + mutants.clip(0, 1)) / 2, mutants)

    taken = rng.random(own.shape) < crossovers[:, None]
    taken[np.arange(count), rng.integers(own.shape[1], size=count)] = True
    return np.column_stack((members[rows, LINE], np.where(taken, mutants, own), scales, crossovers))


def _selected(state: DEState, trials: Population) -> DEState:
    """Each trial takes its parent's place unless it is worse. Gains teach the memory."""
    members, tried = state.population, state.tried + len(trials)
    trials = trials.ranked()
    assert members.traits is not None
    assert trials.traits is not None
    _, rows, own = np.intersect1d(
        members.traits[:, LINE], trials.traits[:, LINE], return_indices=True
    )
    traits, trials, parents = trials.traits[own], trials[own], members[rows]
    is_level = trials.violation == parents.violation
    with np.errstate(invalid="ignore", over="ignore"):
        gain = np.where(is_level, parents.cost - trials.cost, parents.violation - trials.violation)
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
    if len(members) < LEAST or members.traits is None:
        return False
    (least, best), (most, worst) = members.key(), members.key(-1)
    is_flat = least == most == 0 and worst - best <= 1e-12 * abs(best)
    return is_flat or bool(np.ptp(members.traits[:, PLACES:], axis=0).max() < CONVERGED)
