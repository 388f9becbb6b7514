"""The base classes of algorithms: fixed options, a state that is data, and a step."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from evoframe.arrays import Floats, Genomes, Rng
from evoframe.core.config import Config
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Improve, Rounds
from evoframe.encodings import Encoding
from evoframe.operators import Operators, Toolbox, is_new


@dataclass(frozen=True)
class State:
    """All that changes in a search. Subclasses add arrays, JSON values and dataclasses of them.

    A generation returns a new state and leaves the old one as it was: its arrays may be read-only.

    Parameters
    ----------
    population : Population
        The current candidates, best first.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class Cooling(ef.State):
    ...     temperature: float
    ...
    ...     def log(self):  # a column of the history
    ...         return {"temperature": self.temperature}
    """

    population: Population
    """The current candidates, best first."""

    def log(self) -> dict[str, float]:
        """The algorithm's own columns in the history."""
        return {}


def _unconstrained(genomes: Genomes) -> Floats:
    return np.empty((len(genomes), 0))


@dataclass(frozen=True)
class Search:
    """What the engine passes to an algorithm's methods. It stays the same throughout a stage.

    Attributes
    ----------
    problem, encoding, toolbox
        What is searched, and the operators to do it with.
    rng : numpy.random.Generator
        The only source of randomness. The engine saves it with the state.
    size : int
        The population's size.
    initial, known
        The user's starting genomes, and the scores that they already had.
    noisy : bool
        Whether a candidate's score varies from call to call.
    budget, generations : int or None
        The limits when the search began, for schedules.

    Examples
    --------
    >>> def step(self, state, search):
    ...     scored = yield search.encoding.sample(search.size, search.rng)
    ...     return ef.State((state.population + scored).best())
    """

    problem: Any
    """The `Problem`, for an algorithm that is written for one kind of problem."""
    encoding: Encoding
    toolbox: Toolbox
    rng: Rng
    """The only source of randomness. The engine saves it with the state."""
    size: int
    """How many candidates the population holds."""
    initial: Genomes
    """The genomes that the user wants to start from. Often there are none."""
    noisy: bool
    budget: int | None
    """The evaluations allowed when the search began, for schedules. Resuming never changes it."""
    generations: int | None = None
    """The same for generations."""
    known: Population | None = None
    """Scores that the user had before the run, best first. Asking for these costs nothing."""
    spent: Callable[[], int] = int
    """Gives the evaluations that the search has made so far."""
    has_constraint_functions: bool = False
    """Whether there are constraint functions. A candidate that violates one is not evaluated."""
    constraint_values: Callable[[Genomes], Floats] = _unconstrained
    """Gives a row for each genome and a column for each constraint, which is met at 0 or less.

    An equality is two of those. Constraints that are functions come first, and are known for any
    genome. Those of a `Score` are NaN for one that is not in the table, and have no columns until
    the first is. It costs no evaluation.
    """

    def is_constrained(self, scored: Population) -> bool:
        """Whether there are constraints, as far as the first of these candidates shows."""
        return self.has_constraint_functions or self.constraint_values(scored.genomes[:1]).size > 0

    def first_genomes(self) -> Genomes:
        """The initial genomes, filled up with the best known ones, and then with random ones."""
        genomes = self.initial
        if self.known:
            known = self.known.genomes[self.known.violation < np.inf][: self.size]
            known = known[is_new(known, genomes)][: max(self.size - len(genomes), 0)]
            genomes = np.concatenate((genomes, known))
        missing = max(self.size - len(genomes), 0)
        return np.concatenate((genomes, self.encoding.sample(missing, self.rng)))

    def empty_population(self) -> Population:
        """An empty population, which can be joined to any other."""
        none = np.empty(0)
        return Population(self.initial[:0], none, none, repeats=none if self.noisy else None)

    def improving(self, genomes: Genomes) -> Genomes | Improve:
        """A request to score every one of the genomes, by way of `improve` if there is one."""
        return Improve(genomes) if hasattr(self.toolbox, "improve") else genomes


S = TypeVar("S", bound=State)


def with_record(state: S, scored: Population) -> S:
    """Update a state whose population is the best so far. Unchanged, it is the same object."""
    best = scored.best()
    if state.population and state.population.key() <= best.key():
        return state
    return replace(state, population=best.carrying(None))


class Algorithm(Config, Generic[S]):
    """The base class of algorithms. A subclass's pydantic fields are its options.

    Write `start` and `step` as generators. They have genomes scored by `scored = yield genomes`,
    and return the next `State`. The engine does the counting, stopping, saving and resuming.

    Examples
    --------
    >>> class RandomSearch(ef.Algorithm[ef.State]):
    ...     name = "random"
    ...
    ...     def start(self, search):
    ...         return ef.State((yield search.first_genomes()).ranked())
    ...
    ...     def step(self, state, search):
    ...         scored = yield search.encoding.sample(search.size, search.rng)
    ...         return ef.State((state.population + scored).ranked()[: search.size])
    >>> ef.maximize(sum, ef.Bits(6), algorithm=RandomSearch(), seed=1).fitness
    6.0
    """

    name: ClassVar[str]
    keeps_survivors: ClassVar[bool] = True
    """Whether candidates outlive a generation, and so must be scored anew in a noisy run."""
    several_objectives: ClassVar[bool | None] = False
    """Whether it is for several objectives, and ranks by `Population.costs`. None is for either."""

    @abstractmethod
    def start(self, search: Search) -> Rounds[S]:
        """Generation 0. Raise `UsageError` here, before yielding, for a problem that is unfit."""

    @abstractmethod
    def step(self, state: S, search: Search) -> Rounds[S]:
        """One generation, or one epoch."""

    def operators(self) -> Operators:
        """The default for each toolbox slot that the algorithm calls."""
        return {}

    def slots(self, search: Search) -> Collection[str] | None:
        """The toolbox's slots that this search calls. An operator given for another is refused.

        With None, the engine watches the first generation for those that `operators` lacks.
        """
        return None

    def genome(self, encoding: Encoding) -> Encoding:
        """The form in which to search the problem's candidates."""
        return encoding

    def default_size(self, encoding: Encoding) -> int:
        """The population, where neither the user nor the problem gives one."""
        return 50

    def patience(self, search: Search) -> int | None:
        """After how many generations without progress a run with no budget has stalled.

        None suits an algorithm that ends by itself.
        """
        return max(60, 12 * search.encoding.neighbours // search.size)

    def finished(self, state: S, search: Search) -> bool:
        """Whether there is nothing left to do, as when a trainer's epochs are over."""
        return False

    def what_ran(self, history: Mapping[str, Floats]) -> str:
        """The result's `algorithm`."""
        return self.name

    @classmethod
    def state_type(cls) -> type[State]:
        """The state's class, taken from the brackets in `Algorithm[...]`."""
        for base in cls.__mro__:
            for argument in getattr(base, "__pydantic_generic_metadata__", {}).get("args", ()):
                if isinstance(argument, type) and issubclass(argument, State):
                    return argument
        return State


class SteadyState(Algorithm[S]):
    """An algorithm that can also search without waiting for a generation to be scored.

    `asynchronous=True` and `Optimizer.ask(n)` call `begin`, `ask` and `tell` in place of `start`
    and `step`, and may hand them a state that those have made. `InBatches` needs only the three.

    Examples
    --------
    >>> isinstance(ef.CMA(), ef.SteadyState)
    True
    >>> len(ef.Optimizer(ef.Reals(0, 1, size=3), algorithm=ef.CMA()).ask(2))
    2
    """

    generational_slots: ClassVar[tuple[str, ...]] = ()
    """The toolbox's slots that `step` calls, and `ask` and `tell` do not."""
    learns_from_others: ClassVar[bool] = False
    """Whether a portfolio tells it the scores of the other members' candidates too."""
    opens: ClassVar[bool] = False
    """Whether it runs first in a portfolio. The other members wait until it is `finished`."""

    @abstractmethod
    def begin(self, search: Search) -> S:
        """The state before anything is scored. Its population is empty."""

    @abstractmethod
    def ask(self, state: S, count: int, pending: int, search: Search) -> tuple[S, Brood]:
        """`count` genomes to score next, while `pending` earlier ones are still being scored."""

    @abstractmethod
    def tell(self, state: S, scored: Population, search: Search) -> S:
        """The state with these scores taken in. They come in any order, and some never come.

        Each carries the traits that `ask` gave it. Those that it never asked for come in calls of
        their own, with no traits. One may equal a candidate of the population.
        """

    def share(self, state: S, search: Search) -> float:
        """In a portfolio, its weight for the next evaluations: 1 is usual, and 0 is none."""
        return 1.0

    def room(self, state: S, search: Search) -> float:
        """In a portfolio, how many genomes `ask` can usefully give before more scores come."""
        return math.inf


class InBatches(SteadyState[S]):
    """An algorithm whose generation is `ask` and `tell`, once or a few times.

    Write `begin`, `ask` and `tell`. It then runs in generations, asynchronously and in portfolios.

    Examples
    --------
    >>> class RandomSearch(ef.InBatches[ef.State]):
    ...     name = "random"
    ...
    ...     def begin(self, search):
    ...         return ef.State(search.empty_population())
    ...
    ...     def ask(self, state, count, pending, search):
    ...         return state, ef.Brood(search.encoding.sample(count, search.rng))
    ...
    ...     def tell(self, state, scored, search):
    ...         return ef.State((state.population + scored).best())
    >>> ef.maximize(sum, ef.Bits(6), algorithm=RandomSearch(), seed=1).fitness
    6.0
    """

    keeps_survivors = False
    rounds: ClassVar[int] = 1
    """The rounds in a generation. Closing a generation costs as much as a small round."""

    def batch(self, state: S, search: Search) -> int:
        """How many genomes the next round has."""
        return search.size

    def slots(self, search: Search) -> Collection[str]:
        return {*self.operators(), "improve"}

    def start(self, search: Search) -> Rounds[S]:
        state = self.begin(search)
        if search.known:
            state = self.tell(state, search.known, search)
        if len(search.initial):
            state = self.tell(state, (yield search.improving(search.initial)), search)
        return (yield from self.step(state, search))

    def step(self, state: S, search: Search) -> Rounds[S]:
        for _ in range(self.rounds):
            state, brood = self.ask(state, self.batch(state, search), 0, search)
            scored = yield search.improving(brood.genomes)
            state = self.tell(state, scored.carrying(brood.traits), search)
        return state
