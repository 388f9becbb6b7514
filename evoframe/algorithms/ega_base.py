"""The options, state and restarts of ega, which its generational and steady forms share."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Search, SteadyState
from evoframe.algorithms.breeding import BreedingState, unsampled_at_first
from evoframe.algorithms.heredity import KINDS, MOVE, PC, PM, vary_traits
from evoframe.arrays import Floats
from evoframe.core.population import Population
from evoframe.encodings import Encoding
from evoframe.encodings.nesting import has_niches
from evoframe.operators import Operators
from evoframe.operators.walk import Walk

EVALUATIONS_A_GENE = 100
"""About what a discrete population needs to converge. A larger budget lowers ega's weight."""
HALF_LIFE, MIN_SHARE = 20, 0.1
"""That weight halves after this many idle generations and at each restart, down to this."""
NICHE_SHARE = 8.0
"""The weight with niches, since no other member keeps tuning a branch that is behind."""
FIRST_ETA = 0.2
LARGEST_BROOD = 8
"""The most offspring, in populations. Past `BROOD_GENES` in all, more only take memory."""
BROOD_GENES = 1_000_000


@dataclass(frozen=True)
class EGAState(BreedingState):
    bounds: Floats
    """The least and the greatest value of each rate, as two rows."""
    offspring: int
    eta: float
    first_cost: float
    """The best cost in the first generation since the last restart."""
    breeding_gain: float = 0.0
    """A running mean of what breeding gains per evaluation."""
    idle: float = 0.0
    """The children since the best improved, in units of the population size."""
    restarts: int = 0
    has_climbed: bool = False
    # The rest is for `ask` and `tell`.
    walk: Walk | None = None
    """The hill climber's state."""
    is_restarting: bool = False
    """Whether a restart is under way, and the population is about to be replaced."""

    @property
    def traits(self) -> Floats:
        assert self.population.traits is not None
        return self.population.traits

    def log(self) -> dict[str, float]:
        traits = self.traits
        return {
            "pc": float(np.add.reduce(traits[:, PC])) / len(traits),
            "pm": float(np.add.reduce(traits[:, PM])) / len(traits),
            "offspring": self.offspring,
            "eta": self.eta,
            "restarts": self.restarts,
        }


class BaseEGA(SteadyState[EGAState]):
    classic: bool = Field(
        False, description="As first described: bit strings, half-ring arcs and no restarts"
    )
    selection: Literal["deterministic", "random"] = Field(
        "deterministic", description="Pair the best with the worst, or pair at random"
    )
    pc: float | None = Field(
        None, ge=0, le=1, description="Fix the crossover rate of a pair; 0 for no crossover"
    )
    pm: float | None = Field(
        None, ge=0, le=1, description="Fix the mutation rate of a gene; 0 for no mutation"
    )
    elitism: bool = Field(True, description="Let parents compete with their children")
    eta: float | None = Field(
        None, ge=0, le=1, description="Fix the probability of a climb in a generation; 0 for never"
    )
    offspring: int | None = Field(None, ge=2, description="Fix the children in a generation")
    adapt: bool = Field(
        True,
        description="Let the rates that are not fixed adapt, and the choice of crossover and move",
    )
    restart: bool = Field(True, description="Restart when stalled with budget left")

    def operators(self) -> Operators:
        ranked_pairs = self.selection == "deterministic"
        half_rings = partial(operators.annular, half=True)
        return {
            "select": operators.deterministic if ranked_pairs else operators.uniform,
            "mate": half_rings if self.classic else operators.annular_or_uniform,
            "mutate": operators.mutate_genes,
            "survive": operators.total_elitism if self.elitism else operators.replace_worst,
            "climb": partial(operators.hill_climb, brief=self.classic),
            "adapt": operators.inherit_rates,
        }

    def slots(self, search: Search) -> set[str]:
        called = {"climb": self._climbs(search), "adapt": self.adapt}
        return {slot for slot in self.operators() if called.get(slot, True)} | {"improve"}

    def default_size(self, encoding: Encoding) -> int:
        return 32 if encoding.discrete and not self.classic else 50

    def share(self, state: EGAState, search: Search) -> float:
        if has_niches(search.encoding):
            return NICHE_SHARE
        if not search.encoding.discrete:
            return 1.0
        needed = EVALUATIONS_A_GENE * search.encoding.dimension
        first = min(needed / (search.budget or needed), 1)
        return max(first * math.pow(0.5, state.idle / HALF_LIFE + state.restarts), MIN_SHARE)

    def genome(self, encoding: Encoding) -> Encoding:
        return encoding.as_bits() if self.classic else encoding

    def begin(self, search: Search) -> EGAState:
        pc = (0.2, 1.0) if self.pc is None else (self.pc, self.pc)
        pm = search.encoding.mutation_rates if self.pm is None else (self.pm, self.pm)
        bounds = np.column_stack((pc, pm)).astype(np.float64)
        eta = FIRST_ETA * is_plain(search) if self.eta is None else self.eta
        none = search.empty_population().carrying(np.empty((0, MOVE + 1)))
        offspring, unsampled = self.offspring or search.size, unsampled_at_first(search)
        return EGAState(none, bounds, offspring, eta, np.inf, unsampled=unsampled)

    @property
    def _adapts_eta(self) -> bool:
        return self.adapt and self.eta is None

    def _climbs(self, search: Search) -> bool:
        return is_plain(search) if self.eta is None else self.eta > 0

    def _largest_brood(self, search: Search) -> int:
        affordable = BROOD_GENES // (search.size * search.encoding.length)
        return search.size * (min(max(affordable, 1), LARGEST_BROOD) if is_plain(search) else 1)

    def _inherit(self, traits: Floats, bounds: Floats, search: Search) -> Floats:
        """The children's traits, written over the given copies of their parents'."""
        if self.adapt:
            vary_traits(traits, bounds, search)
        else:
            traits[:, KINDS] = search.rng.random((len(traits), 2))
        return traits

    def _usual_traits(self, count: int, bounds: Floats, search: Search) -> Floats:
        rates = np.tile(np.clip([0.9, 1.5 * bounds[0, PM]], *bounds), (count, 1))
        return self._inherit(np.hstack((rates, search.rng.random((count, 2)))), bounds, search)

    def _has_converged(self, state: EGAState, search: Search) -> bool:
        if self.classic or search.noisy or not self.restart:
            return False
        return state.idle >= max(60, 3 * search.encoding.neighbours // search.size)


def is_plain(search: Search) -> bool:
    """Whether to climb: under noise it keeps lucky scores, and after `improve` it adds nothing."""
    return not (search.noisy or hasattr(search.toolbox, "improve"))


def with_best(optimum: Population, population: Population) -> Population:
    """The population with the climber's result in place of its start, unless it is a copy."""
    if operators.is_new(optimum.genomes, population.genomes)[0]:
        return optimum.carrying(population[:1].traits) + population[1:]
    return population
