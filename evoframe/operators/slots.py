"""What each slot of the toolbox takes and returns. No operator writes to its arguments."""

from collections.abc import Callable
from typing import Any, Protocol

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.core.requests import Rounds


class Select(Protocol):
    def __call__(self, ranked: Population, pairs: int, /, *, rng: Rng) -> Ints:
        """Row numbers of `pairs` mothers, followed by those of their mates."""


class Mate(Protocol):
    def __call__(
        self, mothers: Genomes, fathers: Genomes, rates: Floats, /, *, encoding: Encoding, rng: Rng
    ) -> Genomes:
        """A child of each mother, then one of each father. A pair crosses at its own rate."""


class Mutate(Protocol):
    def __call__(
        self, genomes: Genomes, rates: Floats, /, *, encoding: Encoding, rng: Rng
    ) -> Genomes:
        """A mutated copy. Each row has its own rate, the chance that any one gene changes."""


class Survive(Protocol):
    def __call__(
        self, parents: Population, children: Population, count: int, /, *, rng: Rng
    ) -> Population:
        """The next population, of at most `count`, best first."""


class Climb(Protocol):
    def __call__(
        self, start: Population, trials: int, /, *, encoding: Encoding, rng: Rng
    ) -> Rounds[Population]:
        """One candidate no worse than `start`, found in rounds of about `trials` candidates."""


class Adapt(Protocol):
    def __call__(self, rates: Floats, low: Floats, high: Floats, /, *, rng: Rng) -> Floats:
        """The rates that children inherit from these, a column for each rate, within bounds."""


class LocalSearch(Protocol):
    def __call__(self, candidates: Any, seeds: Ints, /) -> tuple[Any, Any]:
        """Better candidates and their fitness. Both sets are decoded, a row per candidate.

        It runs where evaluation runs. All chance in a row must come from that row's seed.
        """


class Toolbox(Protocol):
    """A `deap.base.Toolbox`, as the algorithms see it. It may hold other slots too."""

    select: Select
    mate: Mate
    mutate: Mutate
    survive: Survive
    climb: Climb
    adapt: Adapt

    def __getattr__(self, slot: str) -> Callable[..., Any]: ...
