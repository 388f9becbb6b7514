"""Detecting on resume that the fitness has changed, by evaluating saved candidates again."""

from dataclasses import fields, is_dataclass, replace
from itertools import chain, count
from time import perf_counter
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.text import as_text
from evoframe.engine.answers import MAX_VIOLATION
from evoframe.engine.evaluator import Job, blaming
from evoframe.engine.pools import Pool
from evoframe.engine.stage import Stage
from evoframe.evaluations.front import Archive
from evoframe.evaluations.rows import KNOWN
from evoframe.operators import is_new
from evoframe.operators.pareto import costs_of, scores_of

T = TypeVar("T")

CONTROLS = 3
"""The first evaluations are used as controls, since selection has not biased them."""
FEW_TRIES = 6
"""A score that differs is evaluated again, to tell noise from a changed function."""
MANY_TRIES, SECONDS = 3000, 1.0
"""If only one score differs, it may have been a rare outcome. Look for that while it is cheap."""
FAR = 3
"""If all controls are this many noise ranges off, the function has changed, whatever the best."""
BATCH = 8
"""A matrix product rounds differently for one row than for many."""


class ResumeRefused(UsageError):
    """Going on would give a wrong result. The folder stays as it was."""


def going_back(made: int, allowed: int) -> ResumeRefused:
    return ResumeRefused(
        f"The run has made {made:,} evaluations, and these limits would end it at {allowed:,}. "
        "Limits count from its start, so give wider ones."
    )


class Recheck:
    def __init__(self, stage: Stage, pool: Pool | None) -> None:
        """Without a pool, only the constraints can be checked."""
        self.stage, self.pool, self.is_random = stage, pool, stage.search.noisy
        self.evaluator, self.constraints = stage.evaluator, stage.constraints
        self._numbers = count(2**31)
        """Beyond the search's own, since a worker seeds its generators by the evaluation number."""

    def check(self, rescore: bool) -> None:
        """Raise if the constraints or the fitness have changed, or with `rescore`, update them."""
        try:
            self._check()
        except ResumeRefused:
            if not rescore:
                raise
            self._rescore()

    def _check(self) -> None:
        stage, progress = self.stage, self.stage.progress
        rows = stage.rows()
        if 0 < progress.next_number <= progress.trusted_from or not (progress.best or len(rows)):
            return
        evaluated = rows[rows.numbers >= progress.trusted_from].in_order().scored
        evaluated = evaluated[evaluated.cost < np.inf]
        best = progress.best or evaluated[:0]
        if not best or not is_new(best.genomes, rows[rows.numbers == KNOWN].genomes)[0]:
            best = evaluated and evaluated.best()  # a known score is taken on trust
        if self.constraints:
            current = stage.state.population if stage.state else None
            parts = best, current, evaluated[:CONTROLS], progress.front and progress.front.members
            feasible = [part[part.violation == 0] for part in parts if part]
            infeasible = (progress.infeasible_samples or stage.none)[: 2 * CONTROLS]
            self._of_constraints(Population.join([*feasible, infeasible]))
        if best and self.pool:
            self._of_scores(best, evaluated[:CONTROLS])

    def _rescore(self) -> None:
        """Continue from the same candidates and counts, with new scores."""
        stage, progress = self.stage, self.stage.progress
        stage.count_unreplayed()
        stage.state = self.rescored(stage.state)
        vars(progress).update(vars(self.rescored(replace(progress, leaders=None))))
        if progress.front:
            progress.front = Archive(stage.none).joined_by(
                progress.front.members, stage.search.size
            )
        if stage.state:
            progress.offer(stage.state.population, stage.search.size)
        progress.trusted_from = progress.next_number
        stage.log.distrust(progress.next_number)

    def rescored(self, saved: T) -> T:
        """A state or the progress, with every candidate in it evaluated again."""
        holder: Any = saved
        if isinstance(holder, Population) and len(holder):
            scores = np.vstack([self._score(holder[row : row + 1]) for row in range(len(holder))])
            fresh = Population.of(holder.genomes, scores[:, :-1], scores[:, -1])
            holder = fresh.carrying(holder.traits).ranked()
        elif type(holder) is tuple:
            holder = tuple(map(self.rescored, holder))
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

    def _of_scores(self, best: Population, controls: Population) -> None:
        """The best and one control must score as before. If calls are slow, only the best."""
        scale = np.ptp(np.nan_to_num(scores_of(best + controls), posinf=0, neginf=0), axis=0)
        saved = best[best.cost < np.inf] + controls[is_new(controls.genomes, best.genomes)]
        each = [saved[row : row + 1] for row in range(len(saved))]
        # A best of about 0 stays there under many edits.
        is_enough = self.stage.log.is_slow and abs(best.cost[0]) > 1e-4 * scale[0]
        gaps = [self._gap(one, scale, FEW_TRIES) for one in each[: 1 if is_enough else 2]]
        misfits = [one for one, gap in zip(each, gaps, strict=False) if gap > 1]
        if self.is_random:  # luck or a heavy tail explains some misfits, but not all
            later = chain(gaps[1:], (self._gap(one, scale, FEW_TRIES) for one in each[len(gaps) :]))
            differs = len(each) >= CONTROLS and all(
                gap > (1 if gaps[0] > 1 else FAR) for gap in later
            )
        elif len(misfits) == 1:
            differs = self._gap(misfits[0], scale, MANY_TRIES) > 1 and not self.is_random
        else:
            differs = bool(misfits)
        if differs:
            self._refuse_score(misfits[0], self._score(misfits[0])[0])

    def _gap(self, saved: Population, scale: Floats, most: int) -> float:
        """How far the saved score lies from new ones, in units of their range. 1 is a fit."""
        before, deadline = scores_of(saved)[0], perf_counter() + SECONDS
        # Allow for rounding, without being blinded by an offset or by a terrible start.
        size = np.abs(np.nan_to_num(before, posinf=0, neginf=0))
        scale = np.where(scale > 0, scale, size)
        slack = 1e-5 * np.minimum(size, scale) + 1e-12 * size + 1e-7 * np.minimum(scale, 1)
        tries, calls = self._score(saved), 1  # the rows of a batch may share their noise
        while True:
            low, high = tries.min(axis=0), tries.max(axis=0)
            spread = np.subtract(high, low, where=high > low, out=np.zeros(len(low)))
            self.is_random |= bool((spread > slack).any())
            reach = slack + np.nan_to_num(spread, posinf=0)
            with np.errstate(all="ignore"):
                outside = np.where(before < low, low - before, before - high)
                gap = np.where((before < low) | (before > high), outside / reach, 0).max()
            if gap <= 1 or calls >= (most if perf_counter() < deadline else FEW_TRIES):
                return float(gap)
            rows = BATCH if self.evaluator.problem.batched and calls % FEW_TRIES == 3 else 1
            tries, calls = np.vstack((tries, self._score(saved, rows))), calls + 1

    def _score(self, saved: Population, times: int = 1) -> Floats:
        """Evaluate one candidate `times` times. Each row has the costs and the violation."""
        scores = np.full((times, len(self.evaluator.signs) + 1), np.inf)
        violation = scores[:, -1] = self.constraints.violations(saved.genomes)[0]
        if violation and saved.cost[0] == np.inf:
            return scores
        numbers = np.fromiter(self._numbers, np.int64, times)
        assert self.pool is not None
        self.pool.submit(Job(saved.genomes.repeat(times, axis=0), numbers=numbers))
        while pieces := self.pool.collect(lambda: True):
            for part, outcome in pieces:
                for error in outcome.errors.values():
                    if not self.evaluator.skips(error):
                        raise blaming(error, part.genomes[:1], self.evaluator.encoding)
                scores[part.numbers - numbers[0], :-1] = costs_of(outcome.scored)
                scores[part.numbers - numbers[0], -1] += outcome.scored.violation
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
