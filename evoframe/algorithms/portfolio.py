"""Several algorithms on one budget, most of which goes to those that improve on the best so far."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field, field_serializer

from evoframe.algorithms.base import InBatches, Search, State, SteadyState
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.frozen import replace
from evoframe.core.plain import plain
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.encodings import Encoding
from evoframe.operators import Operators, is_new

ELITE_SIZE = 50
"""How many of the best candidates are kept, to seed the members that start late."""

MAX_WEIGHT = 12
"""A member that keeps improving gets this many times the evaluations of one that does not."""
MEMORY = 0.03
"""Credit decays by 1/e while the member uses about this fraction of all evaluations so far."""
MIN_GAIN = 1e-6
"""A smaller relative improvement earns no credit."""
MEMBER, WIDTH, OWN = range(3)
"""The traits: which member asked, how many traits it gave, and then those traits."""


@dataclass(frozen=True)
class MemberRecord:
    """One member's own state, and the portfolio's account of it."""

    name: str
    state: Any = None
    """None until its first turn."""
    evaluations: int = 0
    clock: float = 0.0
    """The sum of its requests, each over its weight at the time. The lowest clock goes next."""
    credit: float = 0.0
    """1 just after it has found a new best, and then decaying to 0."""
    best: tuple[float, float] = math.inf, math.inf
    """The violation and cost of its best candidate."""


@dataclass(frozen=True)
class PortfolioState(State):
    seats: tuple[MemberRecord, ...]
    """One for each member, in the same order."""

    def log(self) -> dict[str, float]:
        return {f"by_{record.name}": record.evaluations for record in self.seats}

    def with_seat(self, number: int, **changes: Any) -> "PortfolioState":
        seats = list(self.seats)
        seats[number] = replace(seats[number], **changes)
        return replace(self, seats=tuple(seats))


class Portfolio(InBatches[PortfolioState]):
    """Several algorithms in turns, with more turns for those that improve on the best so far.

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
        """The sum of its members' patiences, measured in evaluations."""
        searches = [(member, _search_of(member, search)) for member in self.members]
        return (
            sum((member.patience(own) or 0) * own.size for member, own in searches) // search.size
        )

    def finished(self, state: PortfolioState, search: Search) -> bool:
        return all(self._has_finished(state, number, search) for number in range(len(state.seats)))

    def what_ran(self, history: Mapping[str, Floats]) -> str:
        ran = [m.name for m in self.members if np.any(history.get(f"by_{m.name}", 0))]
        return "+".join(ran) or self.name

    def begin(self, search: Search) -> PortfolioState:
        if search.noisy:
            raise UsageError("A portfolio would follow lucky scores. Under noise, use cma or ega.")
        for member in self.members:  # An unsuitable member is to raise before any evaluation.
            member.begin(_search_of(member, search))
        return PortfolioState(
            search.empty_population(), tuple(MemberRecord(m.name) for m in self.members)
        )

    def step(self, state: PortfolioState, search: Search) -> Rounds[PortfolioState]:
        """Run generations of one member, until it has evaluated a population's worth."""
        number = self._turn_order(state, search)[0]
        member, own, batches = self.members[number], state.seats[number].state, list[Population]()
        while sum(map(len, batches)) < search.size and len(batches) < search.size:
            if own is None:
                rounds = member.start(self._starting_search(member, state, search))
            elif batches and member.finished(own, _search_of(member, search)):
                break
            else:
                rounds = member.step(own, _search_of(member, search))
            population = own.population if own else state.population[:0]
            own, scored = yield from _run_recorded(rounds, population, search)
            batches.append(scored)
        scored = Population.join(batches)
        state = self._charge(state.with_seat(number, state=own), number, len(scored), search)
        return self._broadcast(state, scored, number, search)

    def ask(
        self, state: PortfolioState, count: int, pending: int, search: Search
    ) -> tuple[PortfolioState, Brood]:
        genomes, traits = [search.initial[:0]], np.zeros((count, OWN + _max_traits(search)))
        row = 0
        while row < count:
            state, number, room = self._next_available(state, search)
            member, wanted = self.members[number], int(min(count - row, room, search.size))
            own, brood = member.ask(
                state.seats[number].state, wanted, pending + row, _search_of(member, search)
            )
            state = self._charge(state.with_seat(number, state=own), number, wanted, search)
            given = np.empty((wanted, 0)) if brood.traits is None else brood.traits
            traits[row : row + wanted, :OWN] = number, given.shape[1]
            traits[row : row + wanted, OWN : OWN + given.shape[1]] = given
            genomes.append(brood.genomes)
            row += wanted
        return state, Brood(np.concatenate(genomes), traits)

    def tell(self, state: PortfolioState, scored: Population, search: Search) -> PortfolioState:
        if (traits := scored.traits) is None:
            return self._broadcast(state, scored, None, search)
        for number in np.unique(traits[:, MEMBER]).astype(int).tolist():
            rows, member = traits[:, MEMBER] == number, self.members[number]
            given = traits[rows, OWN : OWN + int(traits[rows, WIDTH][0])]
            told = scored[rows].carrying(given if given.shape[1] else None)
            own = member.tell(state.seats[number].state, told, _search_of(member, search))
            state = self._broadcast(state.with_seat(number, state=own), told, number, search)
        return state

    # Scheduling

    def _turn_order(self, state: PortfolioState, search: Search) -> list[int]:
        """The members that may have a turn, by their clocks. Those with no weight come last."""
        numbers = range(len(self.members))
        running = [n for n in numbers if not self._has_finished(state, n, search)] or list(numbers)
        running = [n for n in running if self.members[n].opens] or running
        return sorted(
            running, key=lambda n: (not self._share(state, n, search), state.seats[n].clock)
        )

    def _next_available(
        self, state: PortfolioState, search: Search
    ) -> tuple[PortfolioState, int, float]:
        """The next member that is not waiting for results, and how many genomes it can propose.

        The state is returned too, because the member may have had to be started.
        """
        order = self._turn_order(state, search)
        for number in order:
            member = self.members[number]
            if (own := state.seats[number].state) is None:
                starting = self._starting_search(member, state, search)
                own = member.begin(starting)
                is_given = len(search.initial) or not any(s.evaluations for s in state.seats)
                if known := starting.known or (is_given and state.population):
                    own = member.tell(own, known, starting)
                state = state.with_seat(number, state=own)
            if room := member.room(own, _search_of(member, search)):
                return state, number, room
        return state, order[0], math.inf

    def _has_finished(self, state: PortfolioState, number: int, search: Search) -> bool:
        member, own = self.members[number], state.seats[number].state
        return bool(
            own and len(own.population) and member.finished(own, _search_of(member, search))
        )

    def _share(self, state: PortfolioState, number: int, search: Search) -> float:
        member, own = self.members[number], state.seats[number].state
        return 1.0 if own is None else float(member.share(own, _search_of(member, search)))

    def _charge(
        self, state: PortfolioState, number: int, asked: int, search: Search
    ) -> PortfolioState:
        """Advance the member's clock for the genomes that it asked for, and decay its credit."""
        record = state.seats[number]
        weight = (self._share(state, number, search) or 1) * MAX_WEIGHT**record.credit
        # Members that were held back do not get their missed turns later.
        seats = tuple(replace(each, clock=max(each.clock, record.clock)) for each in state.seats)
        decay = math.exp(-asked / (MEMORY * search.spent() + 10 * search.size))
        return replace(state, seats=seats).with_seat(
            number, clock=record.clock + max(asked, 1) / weight, credit=record.credit * decay
        )

    def _update_credit(
        self, state: PortfolioState, number: int, found: tuple[float, float], count: int
    ) -> PortfolioState:
        """Credit a member for a new best. It need not beat those that build on its results."""
        record = state.seats[number]
        violation, cost = min(
            state.seats[other].best
            for other, member in enumerate(self.members)
            if other == number or not member.learns_from_others or self._builds_on(number, other)
        )
        has_improved = found < (violation, cost - MIN_GAIN * abs(cost)) and violation < math.inf
        return state.with_seat(
            number,
            evaluations=record.evaluations + count,
            credit=1.0 if has_improved else record.credit,
            best=min(record.best, found),
        )

    # Sharing results between members

    def _builds_on(self, number: int, other: int) -> bool:
        """Whether member `number` is told the results of member `other`.

        If both learn from others, only the later one is told, unless `other` is a surrogate that
        opens the search.
        """
        source = self.members[other]
        is_ahead = other < number or source.opens or not source.learns_from_others
        return bool(self.members[number].learns_from_others and is_ahead)

    def _starting_search(self, member: Any, state: PortfolioState, search: Search) -> Search:
        """Members start independently, unless they follow a surrogate or learn from others."""
        own = _search_of(member, search)
        follows = member.learns_from_others or any(other.opens for other in self.members)
        if follows and any(record.state for record in state.seats) and state.population:
            return replace(own, known=state.population, initial=search.initial[:0])
        return own

    def _broadcast(
        self, state: PortfolioState, scored: Population, source: int | None, search: Search
    ) -> PortfolioState:
        """Pass results to the members that build on them, and update the credit and the elite."""
        if not len(scored := scored.carrying(None)):
            return state
        for number, (member, record) in enumerate(zip(self.members, state.seats, strict=True)):
            is_told = number != source and (source is None or self._builds_on(number, source))
            if is_told and record.state and not self._has_finished(state, number, search):
                own = member.tell(record.state, scored, _search_of(member, search))
                state = state.with_seat(number, state=own)
        kept, best = state.population, scored.best()
        if source is not None:
            state = self._update_credit(state, source, best.key(), len(scored))
        if len(kept) < (size := max(ELITE_SIZE, search.size)) or best.key() < kept.key(-1):
            combined = kept + scored[is_new(scored.genomes, kept.genomes)]
            state = replace(state, population=combined[combined.order()[:size]])
        return state


def _search_of(member: Any, search: Search) -> Search:
    """The search as a member sees it: with its default population, if that is the larger."""
    size = member.default_size(search.encoding)
    return replace(search, size=size) if size > search.size else search


def _max_traits(search: Search) -> int:
    """Enough columns for the traits of any member. The widest are cma's: a point and a step."""
    return 2 * search.encoding.length + 8


def _run_recorded(
    rounds: Rounds[Any], population: Population, search: Search
) -> Rounds[tuple[Any, Population]]:
    """Run a member's generator. Returns its result, and all candidates that it had evaluated."""
    parts = [search.empty_population()]
    try:
        request = next(rounds)
        while True:
            if isinstance(request, Brood):
                # Drop duplicates of this member's population. The engine would use the portfolio's.
                new = is_new(search.encoding.canonical(request.genomes), population.genomes)
                scored = yield search.improving(request.genomes[new])
                parts.append(
                    scored.carrying(None if request.traits is None else request.traits[new])
                )
            else:
                parts.append((yield request))
            request = rounds.send(parts[-1])
    except StopIteration as end:
        return end.value, Population.join(parts)
