"""The built-in algorithms and a toy problem, registered like those of any other plugin."""

from typing import Any

from pydantic import Field, PositiveInt

from evoframe.algorithms import (
    CMA,
    DE,
    EGA,
    EP,
    NSGA2,
    P3,
    SGA,
    SMS,
    SQP,
    Algorithm,
    Annealing,
    Bayes,
    Portfolio,
    TrustRegion,
)
from evoframe.arrays import Array
from evoframe.core.config import Config
from evoframe.encodings import Bits
from evoframe.plugin.hookspecs import hookimpl
from evoframe.plugin.problem import Problem


class OneMaxConfig(Config):
    size: PositiveInt = Field(100, description="How many bits")


class OneMax(Problem[OneMaxConfig]):
    """Set as many bits as possible: a toy problem for trying things out."""

    name = "onemax"
    direction = "maximize"

    def encoding(self) -> Bits:
        return Bits(self.config.size)

    def evaluate(self, bits: Array) -> Any:
        return bits.sum(axis=1)


@hookimpl
def evoframe_problems() -> list[type[Problem[Any]]]:
    return [OneMax]


@hookimpl
def evoframe_algorithms() -> list[type[Algorithm[Any]]]:
    return [EGA, SGA, EP, CMA, DE, SQP, Annealing, P3, NSGA2, Portfolio, SMS, Bayes, TrustRegion]
