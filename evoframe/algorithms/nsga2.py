"""Deb's non-dominated sorting genetic algorithm."""

from evoframe import operators
from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import FixedRateGA
from evoframe.encodings import Encoding
from evoframe.operators import Operators


class NSGA2(FixedRateGA):
    """NSGA-II, for several objectives: it spreads its population along the Pareto front.

    Parameters
    ----------
    pc : float
        The probability that a pair of parents is crossed.
    pm : float, optional
        The probability that a gene mutates. By default, one gene of a genome mutates on average.

    Examples
    --------
    >>> def cost_and_gain(bits):
    ...     return bits.sum(), bits @ [1, 2, 4]
    >>> directions = {"cost": "minimize", "gain": "maximize"}
    >>> len(ef.optimize(cost_and_gain, ef.Bits(3), directions, algorithm=ef.NSGA2(), seed=1).front)
    4
    """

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
