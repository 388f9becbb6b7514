"""Several algorithms on one budget, which goes mostly to those that find new bests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field, field_serializer

from evoframe.algorithms.base import InBatches, Search, State, SteadyState
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.encodings import Encoding
from evoframe.operators import Operators, is_new

KEPT = 50
"""The best candidates of all members. One that starts after the opening sets out from them."""

GREATEST_WEIGHT = 12
"""A member that keeps finding new bests gets this many times an idle one's evaluations."""
MEMORY = 0.03
"""The share of all evaluations so far in which the credit for a new best fades, if it gets them."""
TRIFLE = 1e-6
"""A smaller gain, as a share of the cost, earns no credit."""
MEMBER, WIDTH, OWN = range(3)
"""The traits: which member asked, how many traits it gave, and from there on those."""


@dataclass(frozen=True)
class Seat:
    """One member's part in the search."""

    name: str
    state: Any = None
    """None until its first turn."""
    evaluations: int = 0
    clock: float = 0.0
    """What it has asked for, divided by its weight at the time. The one that lags has the turn."""
    credit: float = 0.0
    """From 0 to 1: how lately it has found a new best."""
    best: tuple[float, float] = math.inf, math.inf
    """The least violation and cost that it has had scored."""


@dataclass(frozen=True)
class PortfolioState(State):
    seats: tuple[Seat, ...]

    def log(self) -> dict[str, float]:
        return {f"by_{seat.name}": seat.evaluations for seat in self.seats}

    def with_seat(self, number: int, **changes: Any) -> "PortfolioState":
        seats = list(self.seats)
        seats[number] = replace(seats[number], **changes)
        return replace(self, seats=tuple(seats))


class Portfolio(InBatches[PortfolioState]):
    """Several algorithms in turns, with more turns for those that find new bests.

    Parameters
    ----------
    members : list of str or Algorithm
        The algorithms, by name or with their options. By default, those that "auto" picks.

    Examples
    --------
    >>> def bowl(x):
    ...     return ((x - 2) ** 2).sum()
    >>> space = ef.Reals(-5, 5, size=3)
    >>> both = ef.Portfolio(members=[ef.CMA(sigma=0.05), "sqp"])
    >>> ef.minimize(bowl, space, algorithm=both, max_evaluations=1000, seed=1).algorithm
    'cma+sqp'
    """

    name = "portfolio"

    members: tuple[Any, ...] = Field(
        (), description="The algorithms, by name or with their options; else those of auto"
    )

    @field_serializer("members")
    def _by_name(self, members: tuple[Any, ...]) -> list[Any]:
        return [
            {"name": each.name, **plain(each.given())} if isinstance(each, SteadyState) else each
            for each in members
        ]

    @property
    def generational_slots(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(slot for member in self.members for slot in member.generational_slots)

    def operators(self) -> Operators:
        return {slot: op for m in reversed(self.members) for slot, op in m.operators().items()}

    def slots(self, search: Search) -> set[str]:
        return {slot for member in self.members for slot in member.slots(search) or ()}

    def default_size(self, encoding: Encoding) -> int:
        return int(min(member.default_size(encoding) for member in self.members))

    def patience(self, search: Search) -> int:
        """In all, the evaluations that its members would wait for on their own."""
        owns = [(member, _search_of(member, search)) for member in self.members]
        return sum((member.patience(own) or 0) * own.size for member, own in owns) // search.size

    def finished(self, state: PortfolioState, search: Search) -> bool:
        return all(self._has_finished(state, number, search) for number in range(len(state.seats)))

    def what_ran(self, history: Mapping[str, Floats]) -> str:
        ran = [m.name for m in self.members if np.any(history.get(f"by_{m.name}", 0))]
        return "+".join(ran) or self.name

    def begin(self, search: Search) -> PortfolioState:
        if search.noisy:
            raise UsageError("A portfolio would follow lucky scores. Under noise, use cma or ega.")
        for member in self.members:  # so that one which is unfit refuses before any work is done
            member.begin(_search_of(member, search))
        return PortfolioState(search.empty_population(), tuple(Seat(m.name) for m in self.members))

    def step(self, state: PortfolioState, search: Search) -> Rounds[PortfolioState]:
        """Generations of one member, until it has asked for a population's worth."""
        number = self._due(state, search)[0]
        member, own, batches = self.members[number], state.seats[number].state, list[Population]()
        while sum(map(len, batches)) < search.size and len(batches) < search.size:
            if own is None:
                rounds = member.start(self._starting(member, state, search))
            elif batches and member.finished(own, _search_of(member, search)):
                break
            else:
                rounds = member.step(own, _search_of(member, search))
            living = own.population if own else state.population[:0]
            own, scored = yield from _observed(rounds, living, search)
            batches.append(scored)
        scored = Population.join(batches)
        state = self._charged(state.with_seat(number, state=own), number, len(scored), search)
        return self._shared(state, scored, number, search)

    def ask(
        self, state: PortfolioState, count: int, pending: int, search: Search
    ) -> tuple[PortfolioState, Brood]:
        genomes, traits = [search.initial[:0]], np.zeros((count, OWN + _widest(search)))
        row = 0
        while row < count:
            state, number, room = self._with_room(state, search)
            member, wanted = self.members[number], int(min(count - row, room, search.size))
            own, brood = member.ask(
                state.seats[number].state, wanted, pending + row, _search_of(member, search)
            )
            state = self._charged(state.with_seat(number, state=own), number, wanted, search)
            given = np.empty((wanted, 0)) if brood.traits is None else brood.traits
            traits[row : row + wanted, :OWN] = number, given.shape[1]
            traits[row : row + wanted, OWN : OWN + given.shape[1]] = given
            genomes.append(brood.genomes)
            row += wanted
        return state, Brood(np.concatenate(genomes), traits)

    def tell(self, state: PortfolioState, scored: Population, search: Search) -> PortfolioState:
        if (traits := scored.traits) is None:
            return self._shared(state, scored, None, search)
        for number in np.unique(traits[:, MEMBER]).astype(int).tolist():
            rows, member = traits[:, MEMBER] == number, self.members[number]
            given = traits[rows, OWN : OWN + int(traits[rows, WIDTH][0])]
            told = scored[rows].carrying(given if given.shape[1] else None)
            own = member.tell(state.seats[number].state, told, _search_of(member, search))
            state = self._shared(state.with_seat(number, state=own), told, number, search)
        return state

    # Whose turn it is

    def _due(self, state: PortfolioState, search: Search) -> list[int]:
        """The members that may have a turn, the one that lags most first."""
        numbers = range(len(self.members))
        going = [n for n in numbers if not self._has_finished(state, n, search)] or list(numbers)
        going = [n for n in going if self.members[n].opens] or going
        return sorted(
            going, key=lambda n: (not self._share(state, n, search), state.seats[n].clock)
        )

    def _with_room(
        self, state: PortfolioState, search: Search
    ) -> tuple[PortfolioState, int, float]:
        """The first that is due and waits for no scores, begun if need be, and its room."""
        due = self._due(state, search)
        for number in due:
            member = self.members[number]
            if (own := state.seats[number].state) is None:
                starting = self._starting(member, state, search)
                own = member.begin(starting)
                is_given = len(search.initial) or not any(s.evaluations for s in state.seats)
                if known := starting.known or (is_given and state.population):
                    own = member.tell(own, known, starting)
                state = state.with_seat(number, state=own)
            if room := member.room(own, _search_of(member, search)):
                return state, number, room
        return state, due[0], math.inf

    def _has_finished(self, state: PortfolioState, number: int, search: Search) -> bool:
        member, own = self.members[number], state.seats[number].state
        return bool(
            own and len(own.population) and member.finished(own, _search_of(member, search))
        )

    def _share(self, state: PortfolioState, number: int, search: Search) -> float:
        member, own = self.members[number], state.seats[number].state
        return 1.0 if own is None else float(member.share(own, _search_of(member, search)))

    def _charged(
        self, state: PortfolioState, number: int, asked: int, search: Search
    ) -> PortfolioState:
        seat = state.seats[number]
        weight = (self._share(state, number, search) or 1) * GREATEST_WEIGHT**seat.credit
        # Those that have been waiting do not catch up on it.
        seats = tuple(replace(each, clock=max(each.clock, seat.clock)) for each in state.seats)
        fading = math.exp(-asked / (MEMORY * search.spent() + 10 * search.size))
        return replace(state, seats=seats).with_seat(
            number, clock=seat.clock + max(asked, 1) / weight, credit=seat.credit * fading
        )

    def _credited(
        self, state: PortfolioState, number: int, found: tuple[float, float], count: int
    ) -> PortfolioState:
        """A member need not beat those that build on its finds."""
        seat = state.seats[number]
        violation, cost = min(
            state.seats[other].best
            for other, member in enumerate(self.members)
            if other == number or not member.learns_from_others or self._builds_on(number, other)
        )
        has_gained = found < (violation, cost - TRIFLE * abs(cost)) and violation < math.inf
        return state.with_seat(
            number,
            evaluations=seat.evaluations + count,
            credit=1.0 if has_gained else seat.credit,
            best=min(seat.best, found),
        )

    # What members learn of each other

    def _builds_on(self, number: int, other: int) -> bool:
        """Of two that learn from others, only the later one hears the other, unless they open."""
        source = self.members[other]
        is_ahead = other < number or source.opens or not source.learns_from_others
        return bool(self.members[number].learns_from_others and is_ahead)

    def _starting(self, member: Any, state: PortfolioState, search: Search) -> Search:
        """Rivals start apart. One that follows an opening, or learns from others, knows all."""
        own = _search_of(member, search)
        follows = member.learns_from_others or any(other.opens for other in self.members)
        if follows and any(seat.state for seat in state.seats) and state.population:
            return replace(own, known=state.population, initial=search.initial[:0])
        return own

    def _shared(
        self, state: PortfolioState, scored: Population, source: int | None, search: Search
    ) -> PortfolioState:
        if not len(scored := scored.carrying(None)):
            return state
        for number, (member, seat) in enumerate(zip(self.members, state.seats, strict=True)):
            listens = number != source and (source is None or self._builds_on(number, source))
            if listens and seat.state and not self._has_finished(state, number, search):
                own = member.tell(seat.state, scored, _search_of(member, search))
                state = state.with_seat(number, state=own)
        kept, best = state.population, scored.best()
        if source is not None:
            state = self._credited(state, source, best.key(), len(scored))
        if len(kept) < (most := max(KEPT, search.size)) or best.key() < kept.key(-1):
            everyone = kept + scored[is_new(scored.genomes, kept.genomes)]
            state = replace(state, population=everyone[everyone.order()[:most]])
        return state


def _search_of(member: Any, search: Search) -> Search:
    """The portfolio's population is the least that a member has."""
    size = member.default_size(search.encoding)
    return replace(search, size=size) if size > search.size else search


def _widest(search: Search) -> int:
    """Room for the traits of any member: cma's are a point and a step."""
    return 2 * search.encoding.length + 8


def _observed(
    rounds: Rounds[Any], living: Population, search: Search
) -> Rounds[tuple[Any, Population]]:
    """What a member's rounds return, and all that they had scored."""
    parts = [search.empty_population()]
    try:
        request = next(rounds)
        while True:
            if isinstance(request, Brood):  # The engine would drop copies of any member's.
                new = is_new(search.encoding.canonical(request.genomes), living.genomes)
                scored = yield search.improving(request.genomes[new])
                parts.append(
                    scored.carrying(None if request.traits is None else request.traits[new])
                )
            else:
                parts.append((yield request))
            request = rounds.send(parts[-1])
    except StopIteration as end:
        return end.value, Population.join(parts)
