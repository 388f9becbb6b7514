"""The requests by which an algorithm has candidates scored."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from evoframe.arrays import Floats, Genomes
from evoframe.core.population import Population

T = TypeVar("T")


@dataclass(frozen=True)
class Improve:
    """An algorithm's request for local search. The answer holds the improved genomes, scored.

    Parameters
    ----------
    genomes : array
        A row for each starting point.
    slot : str
        The toolbox slot that holds the local search.
    settings : dict
        Keywords for the local search.

    Examples
    --------
    >>> def step(self, state, search):
    ...     improved = yield ef.Improve(state.population.genomes)
    ...     return ef.State(improved.ranked())
    """

    genomes: Genomes
    slot: str = "improve"
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Brood:
    """An algorithm's request to score offspring, after the toolbox's `improve` if there is one.

    The answer leaves out copies of each other and of the current population.

    Parameters
    ----------
    genomes : array
        A row for each child.
    traits : array, optional
        A row for each child, such as its mutation rate. It comes back with the score.

    Examples
    --------
    >>> def step(self, state, search):
    ...     children = yield ef.Brood(search.encoding.sample(search.size, search.rng))
    ...     return ef.State((state.population + children).ranked()[: search.size])
    """

    genomes: Genomes
    traits: Floats | None = None


Request: TypeAlias = Genomes | Brood | Improve
Rounds: TypeAlias = Generator[Request, Population, T]
"""Code that has candidates scored as `scored = yield genomes`, and in the end returns a T."""
