"""The requests by which an algorithm has candidates scored."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from evoframe.arrays import Floats, Genomes
from evoframe.core.population import Population

T = TypeVar("T")


@dataclass(frozen=True)
class Improve:
    """Asks for genomes to be improved as they are scored, by the local search in a toolbox slot.

    `settings` are passed to the local search as keywords. The answer holds the improved genomes.
    """

    genomes: Genomes
    slot: str = "improve"
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Brood:
    """Asks for new candidates to be scored, and improved too if the toolbox has `improve`.

    The answer leaves out those that equal a living candidate or each other. The rest carry their
    row of `traits`.
    """

    genomes: Genomes
    traits: Floats | None = None


Request: TypeAlias = Genomes | Brood | Improve
Rounds: TypeAlias = Generator[Request, Population, T]
"""Code that has candidates scored as `scored = yield genomes`, and in the end returns a T."""
