"""What the algorithms for costly functions share: the scores to model, and when to hand over."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from pydantic import Field

from evoframe.algorithms.base import InBatches, Search, State
from evoframe.arrays import Floats, Genomes, Mask
from evoframe.core.population import Population
from evoframe.encodings import Encoding
from evoframe.operators import is_new
from evoframe.operators.pareto import by_fronts

MOST_POINTS = 200
"""A model's time grows with the cube of its points."""
MOST_TRIED = 2000
OPENING, LONGEST_OPENING = 20, 300
LEADERS = 5
LARGEST = 1e100
"""Values are cut off here, so that their squares are finite."""


@dataclass(frozen=True)
class SurrogateState(State):
    archive: Population
    """The scores that are modelled, best first."""
    tried: Genomes
    """The latest genomes that were asked for or told, which are not proposed again."""


S = TypeVar("S", bound=SurrogateState)


class Surrogate(InBatches[S]):
    """An algorithm that fits a model to all scores, and proposes what the model favours."""

    opens = True
    learns_from_others = True

    hand_over: bool = Field(
        False, description="Finish when others would do better, and leave a portfolio to them"
    )

    def default_size(self, encoding: Encoding) -> int:
        return 2

    def patience(self, search: Search) -> int:
        return max((50 + 10 * search.encoding.dimension) // search.size, 3)

    def finished(self, state: S, search: Search) -> bool:
        is_short = (search.budget or np.inf) <= LONGEST_OPENING
        last = max(opening(search), (search.budget or 0) * is_short)
        return self.hand_over and search.spent() >= last

    def tell(self, state: S, scored: Population, search: Search) -> S:
        scored = scored.carrying(None)
        if not search.noisy:
            scored = scored[is_new(scored.genomes, state.archive.genomes)]
        everyone = state.archive + scored
        if everyone.costs is None:
            everyone = everyone.ranked()
        else:
            everyone = by_fronts(everyone, everyone[:0], len(everyone), rng=search.rng)
        archive = self.thinned(everyone, search) if len(everyone) > MOST_POINTS else everyone
        state = having_tried(state, scored.genomes)
        return replace(state, population=archive[: search.size], archive=archive)

    def thinned(self, ranked: Population, search: Search) -> Population:
        """The `MOST_POINTS` that the model needs most, in the same order."""
        return ranked[:MOST_POINTS]


def opening(search: Search) -> int:
    """The evaluations after which a population does as well as a model, in far less time."""
    return min(OPENING * (search.encoding.dimension + 2), LONGEST_OPENING)


def having_tried(state: S, genomes: Genomes) -> S:
    tried = np.concatenate((state.tried, genomes[is_new(genomes, state.tried)]))
    return replace(state, tried=tried[-MOST_TRIED:])


def first_untried(genomes: Genomes, state: SurrogateState) -> Genomes:
    """The first row that is new, or else the first row."""
    row = int(is_new(genomes, state.tried).argmax())
    return genomes[row : row + 1]


def are_scored(population: Population) -> Mask:
    """Those that neither failed, nor were turned away by a constraint that is a function."""
    costs = population.cost[:, None] if population.costs is None else population.costs
    return np.asarray((costs < np.inf).all(axis=1) & (population.violation < np.inf))


def has_plateaus(ranked: Population) -> bool:
    """Whether two of the best costs are equal, as where errors are counted or outputs rounded."""
    leading = ranked.cost[:LEADERS]
    return ranked.costs is None and bool(
        ((leading[1:] == leading[:-1]) & (leading[1:] < np.inf)).any()
    )


def known_violation(genomes: Genomes, search: Search) -> Floats:
    """By how much each breaks the constraints, as far as that is known without evaluating it."""
    return np.asarray(np.nansum(search.constraint_values(genomes).clip(0, LARGEST), axis=1))
