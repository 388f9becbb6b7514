"""Steady-state ega: each candidate is a child, or a trial of the hill climber."""

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import admit, choose_for, pick
from evoframe.algorithms.ega_base import BaseEGA, EGAState, with_best
from evoframe.algorithms.heredity import MOVE, crossed, mutated
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.operators.adaptation import adapt_eta
from evoframe.operators.climbing import changed_at
from evoframe.operators.walk import ORIGIN, Walk, no_worse

IS_BRED, RESTARTS, OWN = range(3)
"""The traits. From the last on, they are what a child has inherited, or a trial's origin."""


class SteadyEGA(BaseEGA):
    generational_slots = ("climb",)

    def ask(
        self, state: EGAState, count: int, pending: int, search: Search
    ) -> tuple[EGAState, Brood]:
        if self._has_converged(state, search):  # The population stays until a new one is scored.
            state = replace(state, is_restarting=True, restarts=state.restarts + 1)
            state = replace(state, idle=0.0, unsampled=search.size, walk=None)
        random = count if state.is_restarting else state.random_count(count)
        trials, broods = int(search.rng.binomial(count - random, state.eta / (1 + state.eta))), []
        if trials:
            state, brood = _trials(state, trials, search)
            broods.append(brood)
        if random:
            usual = self._usual_traits(random, state.bounds, search)
            broods.append(Brood(search.encoding.sample(random, search.rng), usual))
        if bred := count - trials - random:
            broods.append(self._children(state, bred, search))

        own = ORIGIN + search.encoding.length if self._climbs(search) else MOVE + 1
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
        if (traits := scored.traits) is None:
            usual = self._usual_traits(len(scored), state.bounds, search)
            return self._admit(state, scored.carrying(usual), search)
        bred, recent = traits[:, IS_BRED] == 1, traits[:, RESTARTS] == state.restarts
        if (bred & recent).any():
            children = scored.carrying(traits[:, OWN : OWN + MOVE + 1])[bred & recent]
            if state.is_restarting:
                state = replace(state, population=children[:1], is_restarting=False)
            state = self._admit(state, children, search)
        if state.walk and (~bred & recent).any():
            trials = scored.carrying(traits[:, OWN:])[~bred & recent]
            state = self._climbed(state, state.walk, trials, search)
        return state

    def _children(self, state: EGAState, count: int, search: Search) -> Brood:
        """Selection, crossover and mutation."""
        parents = state.population
        chosen = choose_for(count, parents, search)
        traits = self._inherit(state.traits.take(chosen, axis=0), state.bounds, search)
        genomes = mutated(crossed(parents, chosen, traits, search), traits, search)
        rows = pick(count, genomes, parents, search)
        return Brood(genomes[rows], traits[rows])

    def _admit(self, state: EGAState, children: Population, search: Search) -> EGAState:
        parents = state.population
        population = admit(children, parents, search.size, self.elitism, search)
        if parents and parents.key() <= population.key():
            return replace(state, population=population)
        eta = adapt_eta(state.eta, 0, 1) if self._adapts_eta and state.walk else state.eta
        return replace(state, population=population, idle=0.0, eta=eta)

    def _climbed(self, state: EGAState, walk: Walk, trials: Population, search: Search) -> EGAState:
        """η rises when the hill climber finds a new best, and falls when a child is one."""
        walk = walk.after(trials, no_worse(trials), search.encoding)
        if walk.at.key() >= state.population.key():
            return replace(state, walk=walk)
        eta = adapt_eta(state.eta, 1, 0) if self._adapts_eta else state.eta
        population = with_best(walk.at, state.population)
        return replace(state, walk=walk, population=population, idle=0.0, eta=eta)


def _trials(state: EGAState, count: int, search: Search) -> tuple[EGAState, Brood]:
    """Single changes to the best."""
    walk, best, encoding = state.walk, state.population[:1].carrying(None), search.encoding
    walk = walk if walk and walk.at.key() <= best.key() else Walk(best)
    genes = search.rng.choice(encoding.free_genes, walk.room(count))
    walk, trials = walk.trying(changed_at(walk.at.genomes, genes, encoding, search.rng), 0)
    return replace(state, walk=walk), trials
