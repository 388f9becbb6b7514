"""ega one candidate at a time: each is a child, or a trial of one of the climbers."""

from dataclasses import replace

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import admit, choose_for, cross, pick
from evoframe.algorithms.climbers import BREEDING, MULTISTART, Climbers
from evoframe.algorithms.ega_base import PC, PM, BaseEGA, EGAState, with_best
from evoframe.algorithms.steady.climber import ORIGIN, Climber
from evoframe.algorithms.steady.climbers import SteadyClimbers
from evoframe.core.population import Population
from evoframe.core.requests import Brood

IS_BRED, RESTARTS, OWN = range(3)
"""The traits. From the last on, they are a child's rates, or what a climber has given its trial."""


class SteadyEGA(BaseEGA):
    generational_slots = ("climb", "mix")

    def ask(
        self, state: EGAState, count: int, pending: int, search: Search
    ) -> tuple[EGAState, Brood]:
        if self._has_converged(state, search):
            state = self._restarting(state, search)
        state, broods = self._trials(state, count, pending, search)
        trials = sum(len(brood.genomes) for brood in broods)
        random = count - trials if state.is_restarting else state.random_count(count - trials)
        if random:
            rates = self._usual_rates(random, state.bounds, search)
            broods.append(Brood(search.encoding.sample(random, search.rng), rates))
        if bred := count - trials - random:
            broods.append(self._children(state, bred, search))

        own = ORIGIN + search.encoding.length if self._climbs(search) else state.bounds.shape[1]
        traits, row = np.zeros((count, OWN + own)), 0
        traits[trials:, IS_BRED], traits[:, RESTARTS] = 1, state.restarts
        for brood in broods:
            assert brood.traits is not None
            traits[row : row + len(brood.traits), OWN : OWN + brood.traits.shape[1]] = brood.traits
            row += len(brood.traits)
        # With many workers a generation's worth of children are all of one age.
        idle = state.idle + bred / max(search.size, pending)
        state = replace(state, idle=idle, unsampled=max(state.unsampled - random, 0))
        return state, Brood(np.concatenate([brood.genomes for brood in broods]), traits)

    def tell(self, state: EGAState, scored: Population, search: Search) -> EGAState:
        traits, scored = scored.traits, scored.carrying(None)
        if traits is None:
            rates = self._usual_rates(len(scored), state.bounds, search)
            return self._admit(state, scored.carrying(rates), search)
        bred, recent = traits[:, IS_BRED] == 1, traits[:, RESTARTS] == state.restarts
        if (bred & recent).any():
            children = scored.carrying(traits[:, OWN : OWN + state.bounds.shape[1]])[bred & recent]
            if state.is_restarting:
                state = self._restarted(state, children[:1], search)
            state = self._admit(state, children, search)
        beside, climbers = self._has_climbers(search), state.steady_climbers
        # Climbers beside the population outlast its restarts.
        rows = np.flatnonzero(~bred & (recent | beside)).tolist()
        if climbers is None or not rows:
            return state
        before = climbers.best.at.key()
        for row in rows:
            climbers = climbers.tell(scored[row : row + 1], traits[row, OWN:], search)
        state, best = replace(state, steady_climbers=climbers), climbers.best.at
        if beside or best.key() >= min(before, state.population.key()):
            return state
        return replace(state, population=with_best(best, state.population), idle=0.0)

    def _children(self, state: EGAState, count: int, search: Search) -> Brood:
        """Selection, crossover and mutation."""
        parents, encoding, rng = state.population, search.encoding, search.rng
        chosen = choose_for(count, parents, search)
        rates = self._inherit(state.rates.take(chosen, axis=0), state.bounds, search)
        genomes = cross(parents, chosen, rates[:, PC], search)
        genomes = search.toolbox.mutate(genomes, rates[:, PM], encoding=encoding, rng=rng)
        rows = pick(count, genomes, parents, search)
        return Brood(genomes[rows], rates[rows])

    def _admit(self, state: EGAState, children: Population, search: Search) -> EGAState:
        parents, climbers = state.population, state.steady_climbers
        population = admit(children, parents, search.size, self.elitism, search)
        climbers = climbers and climbers.offered(BREEDING, children, search)
        idle = state.idle if parents and parents.key() <= population.key() else 0.0
        return replace(state, population=population, steady_climbers=climbers, idle=idle)

    def _trials(
        self, state: EGAState, count: int, pending: int, search: Search
    ) -> tuple[EGAState, list[Brood]]:
        """The climbers' share of `count` genomes. They set out once the population is drawn."""
        beside, climbers, eta = self._has_climbers(search), state.steady_climbers, state.eta
        if climbers is None:
            if state.random_count(1) or state.is_restarting or not self._climbs(search):
                return state, []
            earlier = state.climbers or Climbers.beside(state.population)
            climbers = SteadyClimbers(Climber.starting(0, earlier.best, search), earlier.optima)
        shares = climbers.weights(beside) if self._adapts_eta else np.array([1.0, eta, eta])
        shares[MULTISTART] *= beside and self.scout
        shares /= shares.sum()
        _, for_best, for_others = search.rng.multinomial(count, shares).tolist()
        broods = []
        while for_best:
            climbers, brood = climbers.ask_best(for_best, state.population, beside, search)
            broods.append(brood)
            for_best -= len(brood.genomes)
        while for_others:
            climbers, more = climbers.ask_others(for_others, pending, self.linkage, search)
            if more is None:
                break
            broods.append(more)
            for_others, pending = for_others - len(more.genomes), pending + len(more.genomes)
        eta = 1 - shares.item(BREEDING) if self._adapts_eta else eta
        return replace(state, steady_climbers=climbers, eta=eta), broods

    def _restarting(self, state: EGAState, search: Search) -> EGAState:
        """The population stays until the first of the new one is scored."""
        return replace(
            state,
            is_restarting=True,
            restarts=state.restarts + 1,
            idle=0.0,
            unsampled=search.size,
            steady_climbers=state.steady_climbers if self._has_climbers(search) else None,
        )
