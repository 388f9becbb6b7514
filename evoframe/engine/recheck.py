"""Noticing on resume that the saved scores no longer hold, by scoring saved candidates again."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from itertools import count
from time import perf_counter
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from evoframe.arrays import Floats
from evoframe.engine.answers import MAX_VIOLATION
from evoframe.engine.constraints import Constraints
from evoframe.engine.pools import Pool
from evoframe.engine.scoring import Job, Scorer, blaming
from evoframe.engine.stopping import WITNESSES, Tally
from evoframe.errors import UsageError
from evoframe.operators.pareto import costs_of
from evoframe.population import Population
from evoframe.result import as_text

T = TypeVar("T")

LEAST_TRIES, MOST_TRIES, SECONDS = 6, 200, 1.0
"""A score that differs is tried again, as long as is cheap, to tell chance from an edit."""
REACH = 2
"""A random score fits if it lies within this many ranges of the new ones."""


class ResumeRefused(UsageError):
    """Going on would give a wrong result. The folder stays as it was."""


@dataclass
class Recheck:
    scorer: Scorer
    pool: Pool
    constraints: Constraints
    is_random: bool
    _numbers: Iterator[int] = field(default_factory=lambda: count(2**31))
    """Past those of the search, as a worker seeds its generators by the number."""

    def of_stage(self, tally: Tally, living: Population | None) -> None:
        """Refuse unless the constraints and the fitness function say what they did."""
        if tally.best is None:
            return
        scored = [tally.best, living, tally.witnesses, tally.front and tally.front.members]
        known = [part[part.violation == 0] for part in scored if part]
        if self.constraints:
            self._of_constraints(Population.join([*known, tally.barred_witnesses or known[0][:0]]))
        self._of_scores(tally.best, tally.witnesses or tally.best[:0])

    def of_journal(self, scored: Population) -> None:
        """The same for evaluations that were made before the first checkpoint."""
        self._of_scores(scored.best(), scored[:WITNESSES])

    def rescored(self, saved: T) -> T:
        """A state or a tally with today's scores for every candidate in it."""
        holder: Any = saved
        if isinstance(holder, Population) and len(holder):
            scores = np.array([self._score(holder[row : row + 1]) for row in range(len(holder))])
            holder = (
                Population.of(holder.genomes, scores[:, :-1], scores[:, -1])
                .carrying(holder.traits)
                .ranked()
            )
        elif is_dataclass(holder) and not isinstance(holder, Population | type):
            names = [each.name for each in fields(holder) if each.init]
            holder = replace(holder, **{n: self.rescored(getattr(holder, n)) for n in names})
        return cast(T, holder)

    def _of_constraints(self, saved: Population) -> None:
        saved = saved[saved.violation < MAX_VIOLATION]
        now = self.constraints.violations(saved.genomes)
        for row in np.flatnonzero(~np.isclose(now, saved.violation, 1e-6, 1e-12))[:1]:
            again = self.constraints.violations(saved.genomes[[row] * MOST_TRIES])
            if np.allclose(again, now[row], 1e-6, 1e-12):
                _refuse("A constraint", "violation", saved.violation[row], now[row])

    def _of_scores(self, best: Population, witnesses: Population) -> None:
        """The best and one witness must score as they did. Mostly that takes two calls."""
        scale = np.ptp(np.nan_to_num(_scores(best + witnesses), posinf=0, neginf=0), axis=0)
        if best.cost[0] < np.inf and not self.is_random:
            self._fits(best, scale, until_random=True)
            if np.array_equal(best.genomes, witnesses.genomes[:1]) and not self.is_random:
                witnesses = witnesses[1:]
        fits = (self._fits(witnesses[row : row + 1], scale) for row in range(len(witnesses)))
        if not any(fits) and len(witnesses) == WITNESSES:
            self._refuse_score(witnesses[:1], self._score(witnesses[:1]))

    def _fits(self, saved: Population, scale: Floats, until_random: bool = False) -> bool:
        before, began = _scores(saved)[0], perf_counter()
        tries: list[Floats] = []
        # Allow for rounding, without being blinded by an offset or by a terrible start.
        size = np.abs(np.nan_to_num(before, posinf=0, neginf=0))
        scale = np.where(scale > 0, scale, size)
        slack = 1e-5 * np.minimum(size, scale) + 1e-12 * size + 1e-9 * np.minimum(scale, 1)
        while len(tries) < LEAST_TRIES or (
            len(tries) < MOST_TRIES and perf_counter() - began < SECONDS and not self.is_random
        ):
            tries.append(self._score(saved))
            low, high = np.min(tries, axis=0), np.max(tries, axis=0)
            spread = np.subtract(high, low, where=high > low, out=np.zeros(len(low)))
            self.is_random |= bool((spread > slack).any())
            reach = slack + REACH * np.nan_to_num(spread, posinf=0)
            if ((low - reach <= before) & (before <= high + reach)).all():
                return True
            if until_random and self.is_random:
                return False
        if not self.is_random:
            self._refuse_score(saved, tries[0])
        return False

    def _score(self, saved: Population) -> Floats:
        barred = self.constraints.violations(saved.genomes)[0]
        if barred and saved.cost[0] == np.inf:
            return np.append(np.full(len(self.scorer.signs), np.inf), barred)
        job = Job(saved.genomes, numbers=np.array([next(self._numbers)]))
        ((_, _, outcome),) = self.pool.run(job, np.arange(1), lambda: True)
        for error in outcome.errors.values():
            if not self.scorer.skips(error):
                raise blaming(error, job.genomes, self.scorer.encoding)
        # A failure has one infinite cost, however many objectives there are.
        scores = np.resize(_scores(outcome.scored), len(self.scorer.signs) + 1)
        scores[-1] += barred
        return scores

    def _refuse_score(self, saved: Population, now: Floats) -> NoReturn:
        before, signs = _scores(saved)[0], self.scorer.signs
        if np.array_equal(before[:-1], now[:-1]):
            _refuse("The fitness function", "violation", before[-1], now[-1])
        _refuse("The fitness function", "fitness", signs * before[:-1], signs * now[:-1])


def _scores(population: Population) -> Floats:
    """A row for each candidate: its costs, and then its violation."""
    return np.column_stack((costs_of(population), population.violation))


def _refuse(culprit: str, what: str, before: Floats, now: Floats) -> NoReturn:
    raise ResumeRefused(
        f"Cannot resume: a saved candidate's {what} was {as_text(before)} and is now "
        f"{as_text(now)}. {culprit} has changed, or its data has. Undo that, or start a new run "
        "in another folder. To go on with the old scores all the same, turn the option recheck off."
    )
