"""What the surrogate-model algorithms share: their training data, and when they stop early."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from pydantic import Field

from evoframe.algorithms.base import InBatches, Search, State
from evoframe.arrays import Floats, Genomes, Mask
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.encodings import Encoding
from evoframe.operators import is_new
from evoframe.operators.pareto import by_fronts, costs_of

MAX_POINTS = 200
"""The most points that a model is fitted to, as fitting takes cubic time."""
MAX_TRIED = 2000
"""How many recent genomes are remembered, so as not to propose them again."""
OPENING_PER_GENE, MAX_OPENING = 20, 300
PLATEAU_RANKS = 5
MAX_VALUE = 1e100
"""Values are clipped to this, so that their squares are finite."""


@dataclass(frozen=True)
class SurrogateState(State):
    archive: Population
    """The evaluated candidates that the model is fitted to, best first."""
    tried: Genomes
    """The latest genomes that were asked for or told, which are not proposed again."""


S = TypeVar("S", bound=SurrogateState)


class Surrogate(InBatches[S]):
    """An algorithm that fits a model to the evaluations so far, and proposes what it favours."""

    opens = True
    learns_from_others = True

    hand_over: bool = Field(
        False, description="In a portfolio, stop early and leave the budget to the others"
    )

    def default_size(self, encoding: Encoding) -> int:
        return 2

    def patience(self, search: Search) -> int:
        return max((50 + 10 * search.encoding.dimension) // search.size, 3)

    def finished(self, state: S, search: Search) -> bool:
        is_short = (search.budget or np.inf) <= MAX_OPENING
        last = max(opening_length(search), (search.budget or 0) * is_short)
        return self.hand_over and search.spent() >= last

    def tell(self, state: S, scored: Population, search: Search) -> S:
        scored = scored.carrying(None)
        if not search.noisy:
            scored = scored[is_new(scored.genomes, state.archive.genomes)]
        combined = state.archive + scored
        if combined.costs is None:
            combined = combined.ranked()
        else:
            combined = by_fronts(combined, combined[:0], len(combined), rng=search.rng)
        archive = self.subsample(combined, search) if len(combined) > MAX_POINTS else combined
        state = mark_tried(state, scored.genomes)
        return replace(state, population=archive[: search.size], archive=archive)

    def subsample(self, ranked: Population, search: Search) -> Population:
        """The `MAX_POINTS` candidates that are most useful to the model, in the same order."""
        return ranked[:MAX_POINTS]


def opening_length(search: Search) -> int:
    """The evaluations after which a population does as well as a surrogate, in far less time."""
    return min(OPENING_PER_GENE * (search.encoding.dimension + 2), MAX_OPENING)


def mark_tried(state: S, genomes: Genomes) -> S:
    tried = np.concatenate((state.tried, genomes[is_new(genomes, state.tried)]))
    return replace(state, tried=tried[-MAX_TRIED:])


def first_untried(genomes: Genomes, state: SurrogateState) -> Genomes:
    """The first row that is new, or else the first row."""
    row = int(is_new(genomes, state.tried).argmax())
    return genomes[row : row + 1]


def are_scored(population: Population) -> Mask:
    """Which candidates have costs: they neither failed, nor violated a constraint function."""
    return np.asarray((costs_of(population) < np.inf).all(axis=1) & (population.violation < np.inf))


def has_plateaus(ranked: Population) -> bool:
    """Whether two of the best costs are equal, as where errors are counted or outputs rounded."""
    best_costs = ranked.cost[:PLATEAU_RANKS]
    return ranked.costs is None and bool(
        ((best_costs[1:] == best_costs[:-1]) & (best_costs[1:] < np.inf)).any()
    )


def known_violation(genomes: Genomes, search: Search) -> Floats:
    """Each genome's constraint violation, as far as it is known without an evaluation."""
    return np.asarray(np.nansum(search.constraint_values(genomes).clip(0, MAX_VALUE), axis=1))
