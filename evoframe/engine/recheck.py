"""Noticing on resume that the saved scores no longer hold, by scoring saved candidates again."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from itertools import chain, count
from time import perf_counter
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.text import as_text
from evoframe.engine.answers import MAX_VIOLATION
from evoframe.engine.constraints import Constraints
from evoframe.engine.evaluator import Evaluator, Job, blaming
from evoframe.engine.pools import Pool
from evoframe.engine.stopping import WITNESSES, Tally
from evoframe.operators import is_new
from evoframe.operators.pareto import costs_of, scores_of

T = TypeVar("T")

FEW_TRIES = 6
"""A score that differs is tried again, to tell chance from an edit."""
MANY_TRIES, SECONDS = 3000, 1.0
"""Where only one score differs, rare luck may have given it. Look for that while it is cheap."""
FAR = 3
"""In ranges. Witnesses that are all this far off tell of an edit, even if the best still fits."""
BATCH = 8
"""A matrix product rounds otherwise for one row than for many."""


class ResumeRefused(UsageError):
    """Going on would give a wrong result. The folder stays as it was."""


@dataclass
class Recheck:
    evaluator: Evaluator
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
            scores = np.vstack([self._score(holder[row : row + 1]) for row in range(len(holder))])
            fresh = Population.of(holder.genomes, scores[:, :-1], scores[:, -1])
            holder = fresh.carrying(holder.traits).ranked()
        elif is_dataclass(holder) and not isinstance(holder, Population | type):
            names = [each.name for each in fields(holder) if each.init]
            holder = replace(holder, **{n: self.rescored(getattr(holder, n)) for n in names})
        return cast(T, holder)

    def _of_constraints(self, saved: Population) -> None:
        saved = saved[saved.violation < MAX_VIOLATION]
        now = self.constraints.violations(saved.genomes)
        for row in np.flatnonzero(~np.isclose(now, saved.violation, 1e-6, 1e-12))[:1]:
            again = self.constraints.violations(saved.genomes[[row] * FEW_TRIES**2])
            if np.allclose(again, now[row], 1e-6, 1e-12):
                _refuse("A constraint", "violation", saved.violation[row], now[row])

    def _of_scores(self, best: Population, witnesses: Population) -> None:
        """The best and one witness must score as they did. Mostly that takes two calls."""
        scale = np.ptp(np.nan_to_num(scores_of(best + witnesses), posinf=0, neginf=0), axis=0)
        saved = best[best.cost < np.inf] + witnesses[is_new(witnesses.genomes, best.genomes)]
        each = [saved[row : row + 1] for row in range(len(saved))]
        gaps = [self._gap(one, scale, FEW_TRIES) for one in each[:2]]
        misfits = [one for one, gap in zip(each, gaps, strict=False) if gap > 1]
        if self.is_random:  # luck or a heavy tail explains some misfits, but not all
            later = chain(gaps[1:], (self._gap(one, scale, FEW_TRIES) for one in each[2:]))
            differs = len(each) >= WITNESSES and all(
                gap > (1 if gaps[0] > 1 else FAR) for gap in later
            )
        elif len(misfits) == 1:
            differs = self._gap(misfits[0], scale, MANY_TRIES) > 1 and not self.is_random
        else:
            differs = bool(misfits)
        if differs:
            self._refuse_score(misfits[0], self._score(misfits[0])[0])

    def _gap(self, saved: Population, scale: Floats, most: int) -> float:
        """How far the saved score lies from new ones, in their ranges. Tries end when it is 1."""
        before, deadline = scores_of(saved)[0], perf_counter() + SECONDS
        # Allow for rounding, without being blinded by an offset or by a terrible start.
        size = np.abs(np.nan_to_num(before, posinf=0, neginf=0))
        scale = np.where(scale > 0, scale, size)
        slack = 1e-5 * np.minimum(size, scale) + 1e-12 * size + 1e-7 * np.minimum(scale, 1)
        tries = self._score(saved)
        while True:
            low, high = tries.min(axis=0), tries.max(axis=0)
            spread = np.subtract(high, low, where=high > low, out=np.zeros(len(low)))
            self.is_random |= bool((spread > slack).any())
            reach = slack + np.nan_to_num(spread, posinf=0)
            with np.errstate(all="ignore"):
                outside = np.where(before < low, low - before, before - high)
                gap = np.where((before < low) | (before > high), outside / reach, 0).max()
            if gap <= 1 or len(tries) >= (most if perf_counter() < deadline else FEW_TRIES):
                return float(gap)
            more = self._score(saved, BATCH if self.evaluator.problem.batched else 1)
            tries = np.vstack((tries, more))

    def _score(self, saved: Population, times: int = 1) -> Floats:
        """A row of today's costs and violation for each time that one candidate is scored."""
        scores = np.full((times, len(self.evaluator.signs) + 1), np.inf)
        barred = scores[:, -1] = self.constraints.violations(saved.genomes)[0]
        if barred and saved.cost[0] == np.inf:
            return scores
        numbers = np.fromiter(self._numbers, np.int64, times)
        job = Job(saved.genomes.repeat(times, axis=0), numbers=numbers)
        for rows, part, outcome in self.pool.run(job, np.arange(times), lambda: True):
            for error in outcome.errors.values():
                if not self.evaluator.skips(error):
                    raise blaming(error, part.genomes[:1], self.evaluator.encoding)
            scores[rows, :-1] = costs_of(outcome.scored)
            scores[rows, -1] += outcome.scored.violation
        return scores

    def _refuse_score(self, saved: Population, now: Floats) -> NoReturn:
        before, signs = scores_of(saved)[0], self.evaluator.signs
        if np.array_equal(before[:-1], now[:-1]):
            _refuse("The fitness function", "violation", before[-1], now[-1])
        _refuse("The fitness function", "fitness", signs * before[:-1], signs * now[:-1])


def _refuse(culprit: str, what: str, before: Floats, now: Floats) -> NoReturn:
    raise ResumeRefused(
        f"Cannot resume: a saved candidate's {what} was {as_text(before)} and is now "
        f"{as_text(now)}. {culprit} has changed, or its data has. Undo that, or start a new run "
        "in another folder. To go on with the old scores all the same, turn the option recheck off."
    )
