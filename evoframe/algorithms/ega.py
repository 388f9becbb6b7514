"""Kuri's Eclectic genetic algorithm. Its options are in `ega_base.py`."""

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import counted
from evoframe.algorithms.ega_base import EGAState, with_best
from evoframe.algorithms.ega_steady import SteadyEGA
from evoframe.algorithms.heredity import crossed, mutated
from evoframe.arrays import Genomes
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.operators.adaptation import adapt_brood, adapt_eta, gain, has_advanced


class EGA(SteadyEGA):
    """The Eclectic GA: elitist, with a hill climber, and it tunes its own rates.

    Parameters
    ----------
    classic : bool
        Run it as first published: on bit strings, swapping half of the ring, with no restarts.
    selection : "deterministic" or "random"
        Pair the best with the worst, or pair at random.
    pc, pm : float, optional
        Fix the probability that a pair is crossed, and that a gene mutates. 0 is never.
    elitism : bool
        Let parents compete with their children for survival.
    eta : float, optional
        Fix the probability that the hill climber runs in a generation. 0 switches it off.
    offspring : int, optional
        Fix the number of children in a generation.
    adapt : bool
        Adapt the rates that are not fixed, and the choice of crossover and mutation.
    restart : bool
        Restart when the search has stalled with budget left.

    Examples
    --------
    >>> ef.maximize(sum, ef.Bits(30), algorithm=ef.EGA(pm=0.05), seed=1).fitness
    30.0
    """

    name = "ega"

    def step(self, state: EGAState, search: Search) -> Rounds[EGAState]:
        if self._has_converged(state, search):
            return (yield from self._restart(state, search))
        toolbox, rng = search.toolbox, search.rng
        parents, offspring = state.population, state.offspring

        # 1. Deterministic selection
        chosen = toolbox.select(parents, (offspring + 1) // 2, rng=rng)
        traits = self._inherit(state.traits.take(chosen, axis=0), state.bounds, search)

        # 2. Annular crossover
        genomes = crossed(parents, chosen, traits, search)

        # 3. Mutation
        genomes = mutated(genomes, traits, search)
        children = yield Brood(genomes[:offspring], traits[:offspring])

        # 4. Total elitism
        bred = toolbox.survive(parents, children, search.size, rng=rng)

        # 5. Hill climber
        state = yield from self._climb(bred, state, search)

        # 6. Self-adaptation. The children have inherited their rates, and η follows the climber.
        if self.adapt and self.offspring is None:
            advanced = has_advanced(parents, bred, state.first_cost)
            offspring = adapt_brood(offspring, advanced, search.size, self._largest_brood(search))

        effort = max(len(children) / search.size, 1)
        idle = 0 if state.population.key() < parents.key() else state.idle + effort
        return replace(state, offspring=offspring, idle=idle)

    def _climb(self, bred: Population, state: EGAState, search: Search) -> Rounds[EGAState]:
        """With probability η, run the hill climber from the best candidate."""
        breeding_gain = (state.breeding_gain + gain(state.population, bred) / state.offspring) / 2
        population, eta, encoding, rng = bred, state.eta, search.encoding, search.rng
        # An adapting η needs a first climb to judge by.
        untried = self._adapts_eta and not (self.classic or state.has_climbed)
        if rng.random() < eta or (untried and eta > 0):
            climbing = search.toolbox.climb(bred[:1], search.size, encoding=encoding, rng=rng)
            optimum, trials = yield from counted(climbing)
            population = with_best(optimum, bred)
            if self._adapts_eta:
                eta = adapt_eta(eta, gain(bred, population) / max(trials, 1), breeding_gain)
        return replace(
            state, population=population, eta=eta, breeding_gain=breeding_gain, has_climbed=True
        )

    def start(self, search: Search) -> Rounds[EGAState]:
        return self._initialise(search.first_genomes(), search)

    def _initialise(self, genomes: Genomes, search: Search) -> Rounds[EGAState]:
        state = self.begin(search)
        first = yield Brood(genomes, self._usual_traits(len(genomes), state.bounds, search))
        first_cost = float(first.cost.min(initial=np.inf))
        return replace(state, population=first.ranked(), first_cost=first_cost, unsampled=0)

    def _restart(self, state: EGAState, search: Search) -> Rounds[EGAState]:
        fresh = yield from self._initialise(search.encoding.sample(search.size, search.rng), search)
        # In a tiny space everyone drawn may be in the population already.
        return replace(fresh if len(fresh.population) else state, restarts=state.restarts + 1)
