"""The basic evolutionary loop, with truncation selection."""

from pydantic import Field, PositiveInt

from evoframe import operators
from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import FixedRateGA
from evoframe.operators import Operators


class EP(FixedRateGA):
    """The basic loop: evaluate, keep the best μ, recombine, mutate.

    Parameters
    ----------
    pc : float
        The probability that a pair of parents is crossed.
    pm : float, optional
        The probability that a gene mutates. By default, one gene of a genome mutates on average.
    mu : int, optional
        How many candidates are kept as parents. By default, a quarter of the population.

    Examples
    --------
    >>> ef.maximize(sum, ef.Bits(20), algorithm=ef.EP(mu=5), seed=1).fitness
    20.0
    """

    name = "ep"

    mu: PositiveInt | None = Field(
        None, description="How many parents are kept; a quarter of the population if not given"
    )

    def operators(self) -> Operators:
        return {
            "select": operators.uniform,
            "mate": operators.annular,
            "mutate": operators.mutate_genes,
            "survive": operators.total_elitism,
        }

    def usual_pm(self, search: Search) -> float:
        return search.encoding.mutation_rates[0]

    def kept(self, search: Search) -> int:
        return self.mu or max(search.size // 4, 2)
