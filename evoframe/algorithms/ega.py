"""Kuri's Eclectic genetic algorithm. Its options are in `ega_base.py`."""

from dataclasses import replace

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import counted, cross
from evoframe.algorithms.climbers import BREEDING, CLIMBING, MULTISTART, Climbers
from evoframe.algorithms.ega_base import PC, PM, EGAState, is_plain, with_best
from evoframe.algorithms.ega_steady import SteadyEGA
from evoframe.arrays import Genomes
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.operators.adaptation import adapt_brood, adapt_eta, gain, has_advanced
from evoframe.operators.climbing import SMALL_ROUND

LARGEST_BROOD = 8
"""In populations. Past `BROOD_GENES` in all, a larger brood would only take more memory."""
BROOD_GENES = 1_000_000
QUIET = 8
"""On a discrete genome a brood grows only after this many idle generations: it costs diversity."""


class EGA(SteadyEGA):
    """The Eclectic GA: elitist, with a hill climber, and it tunes its own rates."""

    name = "ega"

    def step(self, state: EGAState, search: Search) -> Rounds[EGAState]:
        if self._has_converged(state, search):
            return (yield from self._restart(state, search))
        toolbox, encoding, rng = search.toolbox, search.encoding, search.rng
        parents, offspring = state.population, state.offspring

        # 1. Deterministic selection
        chosen = toolbox.select(parents, (offspring + 1) // 2, rng=rng)
        rates = self._inherit(state.rates.take(chosen, axis=0), state.bounds, search)

        # 2. Annular crossover
        genomes = cross(parents, chosen, rates[:, PC], search)

        # 3. Mutation
        genomes = toolbox.mutate(genomes, rates[:, PM], encoding=encoding, rng=rng)
        children = yield Brood(genomes[:offspring], rates[:offspring])

        # 4. Total elitism
        bred = toolbox.survive(parents, children, search.size, rng=rng)

        # 5. Hill climber
        if state.climbers:
            state = yield from self._climb_beside(bred, state.climbers, state, search)
        else:
            state = yield from self._climb_within(bred, state, search)

        # 6. Self-adaptation. Pc and Pm were inherited above, and η has followed the climber.
        if self.adapt and self.offspring is None:
            advanced = has_advanced(parents, bred, state.first_cost)
            offspring = adapt_brood(offspring, advanced, search.size, _largest_brood(state, search))

        effort = max(len(children) / search.size, 1)
        idle = 0 if state.population.key() < parents.key() else state.idle + effort
        return replace(state, offspring=offspring, idle=idle)

    def start(self, search: Search) -> Rounds[EGAState]:
        state = yield from self._initialise(search.first_genomes(), search)
        if self._has_climbers(search):
            return replace(state, climbers=Climbers.beside(state.population))
        return state

    def _initialise(self, genomes: Genomes, search: Search) -> Rounds[EGAState]:
        state = self.begin(search)
        first = yield Brood(genomes, self._usual_rates(len(genomes), state.bounds, search))
        first_cost = float(first.cost.min(initial=np.inf))
        return replace(state, population=first.ranked(), first_cost=first_cost, unsampled=0)

    def _restart(self, state: EGAState, search: Search) -> Rounds[EGAState]:
        fresh = yield from self._initialise(search.encoding.sample(search.size, search.rng), search)
        # In a tiny space everyone drawn may be in the population already.
        fresh = fresh if len(fresh.population) else state
        state = replace(
            fresh,
            population=state.population,
            restarts=state.restarts + 1,
            climbers=state.climbers,
            earlier_bests=state.earlier_bests,
        )
        return self._restarted(state, fresh.population, search)

    def _climb_within(self, bred: Population, state: EGAState, search: Search) -> Rounds[EGAState]:
        """With the chance η, the best climbs, and stays in the population."""
        breeding_gain = (state.breeding_gain + gain(state.population, bred) / state.offspring) / 2
        population, eta = bred, state.eta
        # An adapting η needs a first climb to judge by.
        untried = self._adapts_eta and not (self.classic or state.has_climbed)
        if search.rng.random() < eta or (untried and eta > 0):
            encoding, rng = search.encoding, search.rng
            climbing = search.toolbox.climb(
                bred[:1], _round(state, search), encoding=encoding, rng=rng
            )
            optimum, trials = yield from counted(climbing)
            population = with_best(optimum, bred)
            if self._adapts_eta:
                eta = adapt_eta(eta, gain(bred, population) / max(trials, 1), breeding_gain)
        return replace(
            state, population=population, eta=eta, breeding_gain=breeding_gain, has_climbed=True
        )

    def _climb_beside(
        self, bred: Population, climbers: Climbers, state: EGAState, search: Search
    ) -> Rounds[EGAState]:
        def has_turn(way: int) -> bool:
            return climbers.is_due(way) if self._adapts_eta else search.rng.random() < state.eta

        climbers = climbers.after(BREEDING, bred, state.offspring)
        if has_turn(CLIMBING):
            climbers = yield from climbers.climb(bred, search)
        if self.scout and has_turn(MULTISTART):
            climbers = yield from climbers.climb_anew(search)
        eta = climbers.share if self._adapts_eta else state.eta
        return replace(state, population=bred, climbers=climbers, eta=eta)


def _round(state: EGAState, search: Search) -> int:
    """A climber's trials at a time. A large population is asked for where scoring many is cheap."""
    if search.size <= SMALL_ROUND:
        return search.size
    return max(min(state.offspring, 4 * search.size), search.size)


def _largest_brood(state: EGAState, search: Search) -> int:
    if not is_plain(search) or (state.climbers and state.idle < QUIET):
        return search.size
    affordable = BROOD_GENES // (search.size * search.encoding.length)
    return search.size * min(max(affordable, 1), LARGEST_BROOD // (2 if state.climbers else 1))
