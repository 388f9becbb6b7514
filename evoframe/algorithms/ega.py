"""Kuri's Eclectic genetic algorithm."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.breeding import counted, cross
from evoframe.algorithms.climbers import BREEDING, CLIMBING, MULTISTART, USUAL_POPULATION, Climbers
from evoframe.arrays import Floats, Genomes
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.encodings import Encoding
from evoframe.operators import Operators
from evoframe.operators.adaptation import adapt_brood, adapt_eta, gain, has_advanced
from evoframe.operators.climbing import SMALL_ROUND

PC, PM = range(2)
"""The columns of the rates that each individual carries."""
FIRST_ETA = 0.2
LARGEST_BROOD = 8
"""In populations. Past `BROOD_GENES` in all, a larger brood would only take more memory."""
BROOD_GENES = 1_000_000
QUIET = 8
"""On a discrete genome a brood grows only after this many idle generations: it costs diversity."""
SEEDED_RESTART = 3
"""Without climbers, every third restart is seeded with the best of earlier restarts."""
FIRST_PATIENCE = 20
"""The idle generations before the first restart beside climbers. It then grows by half."""


@dataclass(frozen=True)
class EGAState(State):
    bounds: Floats
    """The least and the greatest value of each rate, as two rows."""
    offspring: int
    eta: float
    first_cost: float
    """The best cost in the first generation since the last restart."""
    breeding_gain: float = 0.0
    """A running mean of what breeding gains per evaluation."""
    idle: float = 0.0
    """The populations' worth of children since the best improved."""
    restarts: int = 0
    has_climbed: bool = False
    climbers: Climbers | None = None
    earlier_bests: Population | None = None
    """Without climbers: the best at each of the latest restarts."""

    @property
    def rates(self) -> Floats:
        assert self.population.traits is not None
        return self.population.traits

    def log(self) -> dict[str, float]:
        pc, pm = (np.add.reduce(self.rates) / len(self.rates)).tolist()
        return {
            "pc": pc,
            "pm": pm,
            "offspring": self.offspring,
            "eta": self.eta,
            "restarts": self.restarts,
        }


class EGA(Algorithm[EGAState]):
    """The Eclectic GA: elitist, with a hill climber, and it tunes its own rates."""

    name = "ega"

    classic: bool = Field(
        False, description="As first described: bit strings, half-ring arcs and no restarts"
    )
    selection: Literal["deterministic", "random"] = Field(
        "deterministic", description="Pair the best with the worst, or pair at random"
    )
    pc: float | None = Field(
        None, ge=0, le=1, description="Fix the chance that a pair crosses; 0 for no crossover"
    )
    pm: float | None = Field(
        None, ge=0, le=1, description="Fix the chance that a gene mutates; 0 for no mutation"
    )
    elitism: bool = Field(True, description="Let parents compete with their children")
    eta: float | None = Field(
        None, ge=0, le=1, description="Fix the chance of a climb in a generation; 0 for never"
    )
    offspring: int | None = Field(None, ge=2, description="Fix the children in a generation")
    adapt: bool = Field(True, description="Let the rates that are not fixed adapt")
    scout: bool = Field(True, description="On discrete genomes, also climb from random starts")
    linkage: bool = Field(True, description="Mix local optima, by genes that vary together")
    restart: bool = Field(True, description="Start afresh when stalled with budget left")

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
        children = yield Brood(genomes[:offspring], rates)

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

    def operators(self) -> Operators:
        ranked_pairs = self.selection == "deterministic"
        half_rings = partial(operators.annular, half=True)
        return {
            "select": operators.deterministic if ranked_pairs else operators.uniform,
            "mate": half_rings if self.classic else operators.annular_or_uniform,
            "mutate": operators.mutate_genes,
            "survive": operators.total_elitism if self.elitism else operators.replace_worst,
            "climb": partial(operators.hill_climb, brief=self.classic),
            "mix": operators.mix_linked if self.linkage else None,
            "adapt": operators.inherit_rates,
        }

    def slots(self, search: Search) -> set[str]:
        climbs = _is_plain(search) if self.eta is None else self.eta > 0
        mixes = climbs and self.scout and self._has_climbers(search)
        called = {"climb": climbs, "mix": mixes, "adapt": self.adapt}
        return {slot for slot in self.operators() if called.get(slot, True)} | {"improve"}

    def default_size(self, encoding: Encoding) -> int:
        return USUAL_POPULATION if encoding.discrete and not self.classic else 50

    def patience(self, search: Search) -> int:
        # Beside climbers, breeding gets only a third of the evaluations.
        return (super().patience(search) or 0) * (3 if self._has_climbers(search) else 1)

    def genome(self, encoding: Encoding) -> Encoding:
        return encoding.as_bits() if self.classic else encoding

    def _initialise(self, genomes: Genomes, search: Search) -> Rounds[EGAState]:
        pc = (0.2, 1.0) if self.pc is None else (self.pc, self.pc)
        pm = search.encoding.mutation_rates if self.pm is None else (self.pm, self.pm)
        bounds = np.column_stack((pc, pm)).astype(np.float64)
        usual = np.tile(np.clip([0.9, 1.5 * pm[0]], *bounds), (len(genomes), 1))
        first = yield Brood(genomes, self._inherit(usual, bounds, search))
        eta = FIRST_ETA * _is_plain(search) if self.eta is None else self.eta
        first_cost = float(first.cost.min(initial=np.inf))
        return EGAState(first.ranked(), bounds, self.offspring or search.size, eta, first_cost)

    def _restart(self, state: EGAState, search: Search) -> Rounds[EGAState]:
        fresh = yield from self._initialise(search.encoding.sample(search.size, search.rng), search)
        # In a tiny space everyone drawn may be in the population already.
        fresh = replace(fresh if len(fresh.population) else state, restarts=state.restarts + 1)
        best = state.population[:1]
        if state.climbers:
            return replace(fresh, climbers=state.climbers.remembering(best))
        earlier_bests = (best + (state.earlier_bests or best[:0]))[: search.size // 2]
        if fresh.restarts % SEEDED_RESTART:
            return replace(fresh, earlier_bests=earlier_bests)
        everyone = (earlier_bests + fresh.population).ranked()
        everyone = everyone[operators.is_new(everyone.genomes, everyone.genomes[:0])]
        return replace(fresh, earlier_bests=earlier_bests, population=everyone[: search.size])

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
            population = _with_best(optimum, bred)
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

    @property
    def _adapts_eta(self) -> bool:
        return self.adapt and self.eta is None

    def _has_climbers(self, search: Search) -> bool:
        return search.encoding.discrete and not self.classic and _is_plain(search)

    def _inherit(self, rates: Floats, bounds: Floats, search: Search) -> Floats:
        low, high = bounds.copy()
        return search.toolbox.adapt(rates, low, high, rng=search.rng) if self.adapt else rates

    def _has_converged(self, state: EGAState, search: Search) -> bool:
        if self.classic or search.noisy or not self.restart:
            return False
        if not state.climbers:
            return state.idle >= max(60, 3 * search.encoding.neighbours // search.size)
        patience = max(FIRST_PATIENCE, 6 * search.encoding.neighbours // search.size)
        return state.idle >= patience * 1.5**state.restarts


def _is_plain(search: Search) -> bool:
    """Under noise a climber keeps lucky scores, and after local search it has nothing to add."""
    return not (search.noisy or hasattr(search.toolbox, "improve"))


def _round(state: EGAState, search: Search) -> int:
    """A climber's trials at a time. A large population is asked for where scoring many is cheap."""
    if search.size <= SMALL_ROUND:
        return search.size
    return max(min(state.offspring, 4 * search.size), search.size)


def _largest_brood(state: EGAState, search: Search) -> int:
    if not _is_plain(search) or (state.climbers and state.idle < QUIET):
        return search.size
    affordable = BROOD_GENES // (search.size * search.encoding.length)
    return search.size * min(max(affordable, 1), LARGEST_BROOD // (2 if state.climbers else 1))


def _with_best(optimum: Population, population: Population) -> Population:
    """The population with the climber's result in place of its start, unless it is a copy."""
    if operators.is_new(optimum.genomes, population.genomes)[0]:
        return optimum.carrying(population[:1].traits) + population[1:]
    return population
