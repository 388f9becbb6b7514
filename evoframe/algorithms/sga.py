"""Holland's simple genetic algorithm."""

from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import FixedRateGA
from evoframe.encodings import Bits, Encoding
from evoframe.operators import Operators

BIT_RATE = 0.005


class SGA(FixedRateGA):
    """Holland's simple GA: a roulette wheel, one-point crossover and no elitism.

    Parameters
    ----------
    pc : float
        The probability that a pair of parents is crossed.
    pm : float, optional
        The probability that a gene mutates. By default 0.005 for bits, and otherwise half a gene
        of a genome on average.

    Examples
    --------
    >>> ef.maximize(sum, ef.Bits(10), algorithm=ef.SGA(pm=0.02), seed=1).fitness
    10.0
    """

    name = "sga"
    keeps_survivors = False
    elitist = False

    pm: float | None = Field(
        None, ge=0, le=1, description="The mutation rate per gene; 0.005 for bits if not given"
    )

    def operators(self) -> Operators:
        return {
            "select": operators.proportional,
            "mate": operators.one_point,
            "mutate": operators.mutate_genes,
            "survive": operators.replace_worst,
        }

    def genome(self, encoding: Encoding) -> Encoding:
        return encoding.as_bits()

    def usual_pm(self, search: Search) -> float:
        return BIT_RATE if isinstance(search.encoding, Bits) else 0.5 / search.encoding.dimension
