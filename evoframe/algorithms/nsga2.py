"""Deb's non-dominated sorting genetic algorithm."""

from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.breeding import breed
from evoframe.core.requests import Brood, Rounds
from evoframe.encodings import Encoding
from evoframe.operators import Operators


class NSGA2(Algorithm[State]):
    """NSGA-II, for several objectives: it spreads its population along their trade-offs."""

    name = "nsga2"
    several_objectives = True

    pc: float = Field(0.9, ge=0, le=1, description="The chance that a pair crosses")
    pm: float | None = Field(
        None, ge=0, le=1, description="The chance that a gene mutates; one a genome if not given"
    )

    def operators(self) -> Operators:
        return {
            "select": operators.tournament,
            "mate": operators.simulated_binary,
            "mutate": operators.mutate_genes,
            "survive": operators.by_fronts,
        }

    def slots(self, search: Search) -> set[str]:
        return {*self.operators(), "improve"}

    def default_size(self, encoding: Encoding) -> int:
        return 100

    def start(self, search: Search) -> Rounds[State]:
        first = yield Brood(search.first_genomes())
        return State(search.toolbox.survive(first[:0], first, search.size, rng=search.rng))

    def step(self, state: State, search: Search) -> Rounds[State]:
        parents = state.population
        pm = 1 / search.encoding.length if self.pm is None else self.pm
        children = yield Brood(breed(parents, self.pc, pm, search))
        return State(search.toolbox.survive(parents, children, search.size, rng=search.rng))
