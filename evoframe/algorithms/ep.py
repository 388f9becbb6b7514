"""The basic evolutionary loop."""

from pydantic import Field, PositiveInt

from evoframe import operators
from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.breeding import breed
from evoframe.core.requests import Brood, Rounds
from evoframe.operators import Operators


class EP(Algorithm[State]):
    """The basic loop: evaluate, keep the best μ, recombine, mutate."""

    name = "ep"

    mu: PositiveInt | None = Field(
        None, description="How many are kept to breed; a quarter of the population if not given"
    )
    pc: float = Field(0.9, ge=0, le=1, description="The chance that a pair crosses")
    pm: float | None = Field(
        None, ge=0, le=1, description="The chance that a gene mutates; one a genome if not given"
    )

    def operators(self) -> Operators:
        return {
            "select": operators.uniform,
            "mate": operators.annular,
            "mutate": operators.mutate_genes,
            "survive": operators.total_elitism,
        }

    def slots(self, search: Search) -> set[str]:
        return {*self.operators(), "improve"}

    def start(self, search: Search) -> Rounds[State]:
        first = yield Brood(search.first_genomes())
        return State(first.ranked()[: self._kept(search)])

    def step(self, state: State, search: Search) -> Rounds[State]:
        parents = state.population
        pm = search.encoding.mutation_rates[0] if self.pm is None else self.pm
        children = yield Brood(breed(parents, self.pc, pm, search))
        return State(search.toolbox.survive(parents, children, self._kept(search), rng=search.rng))

    def _kept(self, search: Search) -> int:
        return self.mu or max(search.size // 4, 2)
