"""Kuri's Eclectic genetic algorithm."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.breeding import cross
from evoframe.arrays import Floats, Genomes
from evoframe.encodings import Encoding
from evoframe.operators import Operators
from evoframe.operators.adaptation import adapt_brood, adapt_eta, gain
from evoframe.population import Brood, Population, Rounds

PC, PM = range(2)
"""The columns of the rates that each individual carries."""
FIRST_ETA = 0.2
LARGEST_BROOD = 4
"""In populations. Past `BROOD_GENES` in all, a larger brood would only take more memory."""
BROOD_GENES = 1_000_000


@dataclass(frozen=True)
class EGAState(State):
    bounds: Floats
    """The least and the greatest value of each rate, as two rows."""
    offspring: int
    eta: float
    breeding_gain: float = 0.0
    """A running mean of what breeding gains per evaluation."""
    idle: float = 0.0
    """The populations' worth of children since the best improved."""
    restarts: int = 0
    has_climbed: bool = False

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
        None, ge=0, le=1, description="Fix the chance of climbing in a generation; 0 for never"
    )
    offspring: int | None = Field(None, ge=2, description="Fix the children in a generation")
    adapt: bool = Field(True, description="Let the rates that are not fixed adapt")
    restart: bool = Field(True, description="Start afresh when stalled with budget left")

    def step(self, state: EGAState, search: Search) -> Rounds[EGAState]:
        if self._has_converged(state, search):
            fresh = yield from self._found(search.encoding.sample(search.size, search.rng), search)
            # In a tiny space everyone drawn may be alive already.
            return replace(fresh if len(fresh.population) else state, restarts=state.restarts + 1)
        toolbox, encoding, rng = search.toolbox, search.encoding, search.rng
        parents, offspring, eta = state.population, state.offspring, state.eta

        # 1. Deterministic selection
        chosen = toolbox.select(parents, (offspring + 1) // 2, rng=rng)
        rates = self._inherit(state.rates.take(chosen, axis=0), state.bounds, search)

        # 2. Annular crossover
        genomes = cross(parents, chosen, rates[:, PC], search)

        # 3. Mutation
        genomes = toolbox.mutate(genomes, rates[:, PM], encoding=encoding, rng=rng)
        children = yield Brood(genomes[:offspring], rates)

        # 4. Total elitism
        population = bred = toolbox.survive(parents, children, search.size, rng=rng)
        breeding_gain = (state.breeding_gain + gain(parents, bred) / offspring) / 2

        # 5. Hill climber
        if climbs := self._climbs(state, search):
            climbing = toolbox.climb(bred[:1], search.size, encoding=encoding, rng=rng)
            summit, trials = yield from _counted(climbing)
            population = _with_best(summit, bred)

        # 6. Self-adaptation. Pc and Pm were inherited above, and live or die with their child.
        if self.adapt and self.offspring is None:
            offspring = adapt_brood(offspring, parents, bred, search.size, _largest_brood(search))
        if self.adapt and self.eta is None and climbs:
            eta = adapt_eta(eta, gain(bred, population) / max(trials, 1), breeding_gain)

        effort = max(len(children) / search.size, 1)
        idle = 0 if population.key() < parents.key() else state.idle + effort
        return EGAState(
            population, state.bounds, offspring, eta, breeding_gain, idle, state.restarts, True
        )

    def start(self, search: Search) -> Rounds[EGAState]:
        return self._found(search.first_genomes(), search)

    def operators(self) -> Operators:
        ranked_pairs = self.selection == "deterministic"
        return {
            "select": operators.deterministic if ranked_pairs else operators.uniform,
            "mate": partial(operators.annular, half=self.classic),
            "mutate": operators.mutate_genes,
            "survive": operators.total_elitism if self.elitism else operators.replace_worst,
            "climb": operators.hill_climb,
            "adapt": operators.inherit_rates,
        }

    def genome(self, encoding: Encoding) -> Encoding:
        return encoding.as_bits() if self.classic else encoding

    def _found(self, genomes: Genomes, search: Search) -> Rounds[EGAState]:
        pc = (0.2, 1.0) if self.pc is None else (self.pc, self.pc)
        pm = search.encoding.mutation_rates if self.pm is None else (self.pm, self.pm)
        bounds = np.column_stack((pc, pm)).astype(np.float64)
        usual = np.tile(np.clip([0.9, 1.5 * pm[0]], *bounds), (len(genomes), 1))
        founders = yield Brood(genomes, self._inherit(usual, bounds, search))
        # Under noise a climber keeps lucky scores, and after local search it has nothing to add.
        pointless = search.noisy or hasattr(search.toolbox, "improve")
        eta = FIRST_ETA * (not pointless) if self.eta is None else self.eta
        return EGAState(founders.ranked(), bounds, self.offspring or search.size, eta)

    def _climbs(self, state: EGAState, search: Search) -> bool:
        # An adapting eta needs a first climb to judge by.
        adapts = self.adapt and self.eta is None and not self.classic
        return search.rng.random() < state.eta or (
            adapts and not state.has_climbed and state.eta > 0
        )

    def _inherit(self, rates: Floats, bounds: Floats, search: Search) -> Floats:
        low, high = bounds.copy()
        return search.toolbox.adapt(rates, low, high, rng=search.rng) if self.adapt else rates

    def _has_converged(self, state: EGAState, search: Search) -> bool:
        may_restart = self.restart and not self.classic and not search.noisy
        return may_restart and state.idle >= (self.patience(search) or 0)


def _largest_brood(search: Search) -> int:
    affordable = BROOD_GENES // (search.size * search.encoding.length)
    costly = search.noisy or hasattr(search.toolbox, "improve")
    return search.size * (1 if costly else min(max(affordable, 1), LARGEST_BROOD))


def _counted(rounds: Rounds[Population]) -> Rounds[tuple[Population, int]]:
    """What the rounds return, and how many candidates they had scored."""
    count = 0
    try:
        request = next(rounds)
        while True:
            scored = yield request
            count += len(scored)
            request = rounds.send(scored)
    except StopIteration as end:
        return end.value, count


def _with_best(summit: Population, population: Population) -> Population:
    """The population with the climber's summit in place of its start, unless it lives already."""
    if operators.is_new(summit.genomes, population.genomes)[0]:
        return summit.carrying(population[:1].traits) + population[1:]
    return population
