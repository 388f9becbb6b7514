"""One search, generation by generation. It evaluates nothing itself: it yields jobs."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoframe.algorithms import Algorithm, State
from evoframe.arrays import Floats, Genomes
from evoframe.core.errors import PluginError
from evoframe.core.plain import is_data, plain
from evoframe.core.population import Population
from evoframe.engine.noise import confirm_target, most_trusted
from evoframe.engine.rounds import Cut, Jobs, Referee
from evoframe.engine.stopping import Tally
from evoframe.evaluations.front import Archive
from evoframe.evaluations.history import History
from evoframe.lazy import kernels
from evoframe.operators.pareto import costs_of

DIVERSITY_SAMPLE = 8


@dataclass(frozen=True)
class Boundary:
    """Everything about a search between two generations. From here it goes on exactly as it did."""

    state: Any
    rng: dict[str, Any]
    tally: Tally


@dataclass(frozen=True)
class Ending:
    """What is kept of a search that has stopped."""

    tally: Tally
    genomes: Genomes
    history: dict[str, Floats]
    stop_reason: str

    @property
    def has_scored(self) -> bool:
        best = self.tally.best
        return best is not None and best.key() not in ((0, math.inf), (math.inf, math.inf))


class Loop:
    def __init__(
        self,
        algorithm: Algorithm[Any],
        referee: Referee,
        signs: Floats,
        state: State | None = None,
        history: History | None = None,
    ) -> None:
        self.algorithm, self.referee, self.signs, self.state = algorithm, referee, signs, state
        self.search, self.tally = referee.search, referee.tally
        self.history = history or History()
        self.boundary = self._boundary()

    def rescore(self, rescored: Callable[[Any], Any]) -> None:
        """Go on from the same candidates and counts, with the scores that `rescored` gives."""
        self.state, tally = rescored(self.state), self.tally
        vars(tally).update(vars(rescored(replace(tally, leaders=None))))
        if tally.front:
            tally.front = Archive(self.referee.none).joined_by(
                tally.front.members, self.search.size
            )
        if self.state:
            tally.offer(self.state.population, self.search.size)
        self.boundary = self._boundary()

    def jobs(self, after_generation: Callable[[dict[str, float]], str | None]) -> Jobs[str]:
        """Search until there is a reason to stop, and return it. The callback may give one too."""
        outside_reason = None
        while not (reason := self._reason_to_stop() or outside_reason):
            try:
                state = yield from self._generation()
            except Cut as cut:
                return str(cut)
            outside_reason = after_generation(self._close(state))
        return reason

    def ending(self, stop_reason: str) -> Ending:
        """The search as it stands. A generation that was cut short counts, if it got anywhere."""
        tally, history = copy(self.tally), History(self.history.columns())
        living = self.state.population if self.state else None
        last = self.boundary.tally
        if tally.best is not None and tally.best is not last.best:
            living = tally.best + living[:-1] if living else tally.best
        if living and (tally.evaluations > last.evaluations or tally.best is not last.best):
            tally.generation = last.generation + 1
            history = History(self.history.columns(tally.generation))
            history.append(self._record(tally, living))
        genomes = living.genomes if living else self.search.initial[:0]
        return Ending(replace(tally, seen=None), genomes, history.columns(), stop_reason)

    def _reason_to_stop(self) -> str | None:
        if self.state is None:
            return None
        if reason := self.referee.limits.before_generation(self.tally):
            return reason
        if self.referee.exhausted:
            return "exhausted"
        return "finished" if self.algorithm.finished(self.state, self.search) else None

    def _generation(self) -> Jobs[State]:
        state = self.state
        if state is None:
            living, rounds = None, self.algorithm.start(self.search)
        else:
            if self.search.noisy and self.algorithm.keeps_survivors:
                survivors = yield from self.referee.rescore(state.population)
                state = replace(state, population=survivors)
            living, rounds = state.population, self.algorithm.step(state, self.search)
        try:
            request = next(rounds)
            while True:
                request = rounds.send((yield from self.referee.answer(request, living)))
        except StopIteration as end:
            following: State = end.value
        if self.tally.evaluations == self.boundary.tally.evaluations:
            yield from self.referee.explore()
        if self.search.noisy:
            yield from self._judge_by_means(following.population)
        return following

    def _judge_by_means(self, living: Population) -> Jobs[None]:
        """Under noise the answer is among the living, unless none of them is feasible."""
        tally = self.tally
        if tally.best and living.best().key()[0] > tally.best.key()[0]:
            return
        if tally.front:
            tally.front = Archive(self.referee.none)
            tally.offer(living, self.search.size)
        else:
            tally.best = yield from confirm_target(most_trusted(living, tally.noise), self.referee)

    def _close(self, state: State) -> dict[str, float]:
        if self.state is None:
            self._check_is_data(state)
        _freeze(state)
        self.state, tally = state, self.tally
        tally.close_generation(self.boundary.tally, self.referee.limits, self.search.encoding)
        record = self._record(tally, state.population)
        self.history.append(record)
        self.boundary = self._boundary()
        return record

    def _boundary(self) -> Boundary:
        return Boundary(self.state, dict(self.search.rng.bit_generator.state), copy(self.tally))

    def _record(self, tally: Tally, living: Population) -> dict[str, float]:
        least, mean, greatest, spread = kernels.summarise(
            living.cost.copy(), living.violation.copy()
        )
        if self.signs[0] < 0:
            least, mean, greatest = -greatest, -mean, -least
        sample = living.genomes[:: max(len(living) // DIVERSITY_SAMPLE, 1)]
        return {
            "gen": tally.generation,
            "nevals": tally.evaluations - self.boundary.tally.evaluations,
            "evaluations": tally.evaluations,
            **self._bests(tally),
            "min": least,
            "avg": mean,
            "max": greatest,
            "std": spread,
            "diversity": self.search.encoding.diversity(sample),
            **(self.state.log() if self.state else {}),
        }

    def _bests(self, tally: Tally) -> dict[str, float]:
        if tally.front is None:
            return {"best": fitness_of(tally.best, self.signs)}
        values = fitness_columns(tally.front.trade_offs, self.signs)
        bests = (self.signs * (self.signs * values).min(axis=0)).tolist()
        later = {f"best_{number}": best for number, best in enumerate(bests[1:], 2)}
        return {"best": bests[0], **later, "front": min(len(values), self.search.size)}

    def _check_is_data(self, state: Any) -> None:
        name, declared = type(self.algorithm).__name__, self.algorithm.state_type()
        if type(state) is not declared:
            raise PluginError(
                f"{name} must return the state named in its brackets, {declared.__name__}, "
                f"not {type(state).__name__}."
            )
        if not is_data(plain(state, {})):
            raise PluginError(f"{name}'s state may hold only arrays, JSON values and dataclasses.")


def fitness_of(best: Population | None, signs: Floats) -> Any:
    """The first row's fitness, a float or a tuple of them. NaN where the function gave none."""
    if best is None:
        return math.nan
    if len(signs) > 1:
        return tuple(fitness_columns(best[:1], signs)[0].tolist())
    violation, cost = best.key()
    return math.nan if violation and cost == math.inf else signs.item(0) * cost


def fitness_columns(population: Population, signs: Floats) -> Floats:
    unscored = (population.violation > 0) & (population.cost == math.inf)
    return np.where(unscored[:, None], math.nan, signs * costs_of(population))


def _freeze(holder: Any) -> None:
    """Make the state's arrays read-only: the last boundary must stay as it was."""
    for value in vars(holder).values():
        if isinstance(value, np.ndarray):
            value.setflags(write=False)
        elif hasattr(value, "__dataclass_fields__") and hasattr(value, "__dict__"):
            _freeze(value)
