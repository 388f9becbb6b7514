"""Deb's non-dominated sorting genetic algorithm."""

from evoframe import operators
from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import FixedRateGA
from evoframe.encodings import Encoding
from evoframe.operators import Operators


class NSGA2(FixedRateGA):
    """NSGA-II, for several objectives: it spreads its population along their trade-offs."""

    name = "nsga2"
    several_objectives = True

    def operators(self) -> Operators:
        return {
            "select": operators.tournament,
            "mate": operators.simulated_binary,
            "mutate": operators.mutate_genes,
            "survive": operators.by_fronts,
        }

    def default_size(self, encoding: Encoding) -> int:
        return 100

    def usual_pm(self, search: Search) -> float:
        return 1 / search.encoding.dimension
