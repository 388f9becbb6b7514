"""What each slot of the toolbox takes and returns. No operator writes to its arguments."""

from collections.abc import Callable
from typing import Any, Protocol

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.core.requests import Rounds


class Select(Protocol):
    """The slot `select`, which chooses parents.

    Parameters
    ----------
    ranked : Population
        The candidates, best first.
    pairs : int
        How many pairs of parents to choose.

    Examples
    --------
    >>> def from_the_better_half(ranked, pairs, *, rng):
    ...     return rng.integers((len(ranked) + 1) // 2, size=2 * pairs)
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"select": from_the_better_half}, seed=1).fitness
    20.0
    """

    def __call__(self, ranked: Population, pairs: int, /, *, rng: Rng) -> Ints:
        """Row numbers of `pairs` mothers, followed by those of their mates."""


class Mate(Protocol):
    """The slot `mate`, which holds the crossover.

    Parameters
    ----------
    mothers, fathers : array
        A genome for each pair.
    rates : array
        Each pair's probability of being crossed.

    Examples
    --------
    >>> import numpy as np
    >>> def swap_odd_genes(mothers, fathers, rates, *, encoding, rng):
    ...     crossed = rng.random(len(rates)) < rates
    ...     swap = crossed[:, None] & (np.arange(encoding.length) % 2 == 1)
    ...     return np.vstack([np.where(swap, fathers, mothers), np.where(swap, mothers, fathers)])
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"mate": swap_odd_genes}, seed=1).fitness
    20.0
    """

    def __call__(
        self, mothers: Genomes, fathers: Genomes, rates: Floats, /, *, encoding: Encoding, rng: Rng
    ) -> Genomes:
        """A child of each mother, then one of each father. A pair crosses at its own rate."""


class Mutate(Protocol):
    """The slot `mutate`, which holds the mutation.

    Parameters
    ----------
    genomes : array
        A row for each child.
    rates : array
        For each row, the probability that any one gene changes.

    Examples
    --------
    >>> def flip(genomes, rates, *, encoding, rng):
    ...     return genomes ^ (rng.random(genomes.shape) < rates[:, None])
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"mutate": flip}, seed=1).fitness
    20.0
    """

    def __call__(
        self, genomes: Genomes, rates: Floats, /, *, encoding: Encoding, rng: Rng
    ) -> Genomes:
        """A mutated copy. Each row has its own rate, the probability that any one gene changes."""


class Survive(Protocol):
    """The slot `survive`, which chooses the next population.

    Parameters
    ----------
    parents, children : Population
    count : int
        The most that may survive.

    Examples
    --------
    >>> def best_of_all(parents, children, count, *, rng):
    ...     return (children + parents).ranked()[:count]
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"survive": best_of_all}, seed=1).fitness
    20.0
    """

    def __call__(
        self, parents: Population, children: Population, count: int, /, *, rng: Rng
    ) -> Population:
        """The next population, of at most `count`, best first."""


class Climb(Protocol):
    """The slot `climb`: a local search that has its trials scored by yielding them.

    Parameters
    ----------
    start : Population
        The one candidate to start from.
    trials : int
        About how many candidates to yield at a time.

    Examples
    --------
    >>> def try_random_ones(start, trials, *, encoding, rng):
    ...     scored = yield encoding.sample(trials, rng)
    ...     return (start + scored).best()
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"climb": try_random_ones}, seed=1).fitness
    20.0
    """

    def __call__(
        self, start: Population, trials: int, /, *, encoding: Encoding, rng: Rng
    ) -> Rounds[Population]:
        """One candidate no worse than `start`, found in rounds of about `trials` candidates."""


class Adapt(Protocol):
    """The slot `adapt`, which varies the rates that children inherit.

    Parameters
    ----------
    rates : array
        A row for each child, and a column for each rate.
    low, high : array
        Each rate's bounds.

    Examples
    --------
    >>> def jitter(rates, low, high, *, rng):
    ...     return (rates * rng.uniform(0.8, 1.25, rates.shape)).clip(low, high)
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"adapt": jitter}, seed=1).fitness
    20.0
    """

    def __call__(self, rates: Floats, low: Floats, high: Floats, /, *, rng: Rng) -> Floats:
        """The rates that children inherit from these, a column for each rate, within bounds."""


class LocalSearch(Protocol):
    """Any other slot, such as `improve`: a local search that scores its own trials.

    Parameters
    ----------
    candidates
        A batch of decoded candidates.
    seeds : array
        One for each candidate.

    Examples
    --------
    >>> def set_first_bit(candidates, seeds):
    ...     candidates[:, 0] = 1
    ...     return candidates, candidates.sum(axis=1)
    >>> ef.maximize(sum, ef.Bits(20), toolbox={"improve": set_first_bit}, seed=1).fitness
    20.0
    """

    def __call__(self, candidates: Any, seeds: Ints, /) -> tuple[Any, Any]:
        """Better candidates and their fitness. Both sets are decoded, a row per candidate.

        It runs where evaluation runs. A row's random numbers must come from its seed.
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
