"""Kuri's Eclectic genetic algorithm."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.breeding import cross, mutate_apart
from evoframe.arrays import Floats, Genomes
from evoframe.encodings import Encoding
from evoframe.operators import Operators
from evoframe.operators.adaptation import adapt_eta, gain
from evoframe.population import Population, Rounds

PC, PM, OFFSPRING = range(3)
"""The columns of the rates that each individual carries."""
FIRST_ETA = 0.2


@dataclass(frozen=True)
class EGAState(State):
    eta: float
    breeding_gain: float = 0.0
    """A running mean of what breeding gains per evaluation."""
    idle: int = 0
    """Generations since the population's best improved."""
    restarts: int = 0

    @property
    def rates(self) -> Floats:
        assert self.population.traits is not None
        return self.population.traits

    def log(self) -> dict[str, float]:
        pc, pm, offspring = (self.rates.sum(axis=0) / len(self.rates)).tolist()
        return {
            "pc": pc,
            "pm": pm,
            "offspring": offspring,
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
            genomes = search.encoding.sample(search.size, search.rng)
            return (yield from self._found(genomes, search, state.restarts + 1))
        toolbox, encoding, rng = search.toolbox, search.encoding, search.rng
        parents, eta = state.population, state.eta

        # 1. Deterministic selection
        chosen = toolbox.select(parents, self._pairs(state, search), rng=rng)
        rates = self._inherit(state.rates[chosen], search)

        # 2. Annular crossover
        genomes = cross(parents, chosen, rates[:, PC], search)

        # 3. Mutation
        genomes, kept = mutate_apart(genomes, rates[:, PM], parents, search)
        children = (yield search.newcomers(genomes)).carrying(rates[kept])

        # 4. Total elitism
        population = toolbox.survive(parents, children, search.size, rng=rng)
        breeding_gain = (state.breeding_gain + gain(parents, population) / len(chosen)) / 2

        # 5. Hill climber
        if rng.random() < eta:
            start = population[:1]
            climbing = toolbox.climb(start, search.size, encoding=encoding, rng=rng)
            summit, trials = yield from _counted(climbing)
            population = _with_best(summit.carrying(start.traits), population)

            # 6. Self-adaptation: the other three rates were inherited, and survive with the child
            if self.adapt and self.eta is None:
                eta = adapt_eta(eta, gain(start, summit) / max(trials, 1), breeding_gain)

        idle = 0 if population.key() < parents.key() else state.idle + 1
        return EGAState(population, eta, breeding_gain, idle, state.restarts)

    def start(self, search: Search) -> Rounds[EGAState]:
        return self._found(search.first_genomes(), search, restarts=0)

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

    def _found(self, genomes: Genomes, search: Search, restarts: int) -> Rounds[EGAState]:
        founders = yield search.newcomers(genomes)
        low, high = self._bounds(search)
        usual = np.clip([0.9, 2 * low[PM], search.size], low, high)
        rates = self._inherit(np.tile(usual, (len(founders), 1)), search)
        # Under noise a climber keeps lucky scores, and after local search it has nothing to add.
        pointless = search.noisy or hasattr(search.toolbox, "improve")
        eta = FIRST_ETA * (not pointless) if self.eta is None else self.eta
        return EGAState(founders.carrying(rates).ranked(), eta, restarts=restarts)

    def _bounds(self, search: Search) -> Floats:
        """The least and the greatest value of each rate, as two rows."""
        free = (0.2, 1.0), search.encoding.mutation_rates, (search.size / 2, search.size)
        fixed = self.pc, self.pm, self.offspring
        return np.array([f if v is None else (v, v) for f, v in zip(free, fixed, strict=True)]).T

    def _inherit(self, rates: Floats, search: Search) -> Floats:
        if not self.adapt:
            return rates
        low, high = self._bounds(search)
        return search.toolbox.adapt(rates, low, high, rng=search.rng)

    def _pairs(self, state: EGAState, search: Search) -> int:
        """Broods come in quarters of the population, which divide evenly among workers."""
        if self.offspring:
            return (self.offspring + 1) // 2
        quarters = round(
            4 * float(state.rates[:, OFFSPRING].sum()) / len(state.rates) / search.size
        )
        return max(quarters * search.size // 8, 1)

    def _has_converged(self, state: EGAState, search: Search) -> bool:
        may_restart = self.restart and not self.classic and not search.noisy
        return may_restart and state.idle >= (self.patience(search) or 0)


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
        return summit + population[1:]
    return population
