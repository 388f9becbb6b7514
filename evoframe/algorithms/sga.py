"""Holland's simple genetic algorithm."""

from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.breeding import breed
from evoframe.core.requests import Rounds
from evoframe.encodings import Bits, Encoding
from evoframe.operators import Operators

BIT_RATE = 0.005


class SGA(Algorithm[State]):
    """Holland's simple GA: a roulette wheel, one-point crossover and no elitism."""

    name = "sga"
    keeps_survivors = False

    pc: float = Field(0.9, ge=0, le=1, description="The chance that a pair crosses")
    pm: float | None = Field(
        None, ge=0, le=1, description="The chance that a gene mutates; 0.005 for bits if not given"
    )

    def operators(self) -> Operators:
        return {
            "select": operators.proportional,
            "mate": operators.one_point,
            "mutate": operators.mutate_genes,
            "survive": operators.replace_worst,
        }

    def slots(self, search: Search) -> set[str]:
        return {*self.operators(), "improve"}

    def genome(self, encoding: Encoding) -> Encoding:
        return encoding.as_bits()

    def start(self, search: Search) -> Rounds[State]:
        first = yield search.improving(search.first_genomes())
        return State(first.ranked())

    def step(self, state: State, search: Search) -> Rounds[State]:
        usual = BIT_RATE if isinstance(search.encoding, Bits) else 0.5 / search.encoding.length
        pm = usual if self.pm is None else self.pm
        children = yield search.improving(breed(state.population, self.pc, pm, search))
        return State(
            search.toolbox.survive(state.population, children, search.size, rng=search.rng)
        )
