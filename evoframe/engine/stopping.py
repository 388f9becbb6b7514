"""Termination: the limits of a stage, and when it has stalled."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.algorithms import Search
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.encodings import Encoding
from evoframe.engine.options import BUDGETS, LIMITS, RunOptions
from evoframe.evaluations.progress import Progress

STALL_TOLERANCE = 1e-4
MAX_EMPTY = 1000
"""Any run stops after this many generations in a row with no evaluation and no progress."""
WASTED_PER_GENERATION = 50
"""This many infeasible or repeated candidates count as one such generation."""
CLIFF = 1000
"""A gain of this many times the new cost is an escape from a penalty, and sets no scale."""
RESOLUTION = 1e-15
"""A smaller move, as a share of the range, is no progress. That ends an endless approach to 0."""


@dataclass(frozen=True)
class Limits:
    """One stage's limits."""

    evaluations: float = math.inf
    generations: float = math.inf
    seconds: float = math.inf
    target_cost: float | None = None
    patience: float = math.inf
    tolerance: float = 0.0
    is_users_patience: bool = False
    noisy: bool = False

    def before_evaluating(self, progress: Progress) -> str | None:
        """The stop reason, if nothing more may be evaluated."""
        if self.target_cost is not None and progress.best is not None:
            violation, cost = progress.best.key()
            cost = progress.confirmed_cost if self.noisy else cost
            if not violation and cost <= self.target_cost:
                return "stop_at"
        return "max_evaluations" if progress.evaluations >= self.evaluations else None

    def before_generation(self, progress: Progress) -> str | None:
        if reason := self.before_evaluating(progress):
            return reason
        if progress.generation >= self.generations:
            return "max_generations"
        if progress.idle_generations >= self.patience:
            return "patience" if self.is_users_patience else "stalled"
        is_stuck = progress.empty_generations >= MAX_EMPTY and math.isinf(self.generations)
        return "stalled" if is_stuck else None


def note_idleness(
    progress: Progress,
    before: Progress,
    size: float,
    repeats: int,
    limits: Limits,
    encoding: Encoding,
) -> None:
    """Update the count of idle generations. One larger than `size` counts as several."""
    evaluated = progress.evaluations - before.evaluations
    # Without a patience the gain does not matter, so it is not computed.
    if (evaluated and math.isinf(limits.patience)) or _has_gained(progress, limits, encoding):
        progress.idle_generations = progress.empty_generations = 0
        return
    progress.idle_generations += 1 if limits.is_users_patience else max(evaluated / size, 1)
    tried = max((progress.infeasible - before.infeasible + repeats) / WASTED_PER_GENERATION, 1)
    progress.empty_generations = 0 if evaluated else progress.empty_generations + tried


def _has_gained(progress: Progress, limits: Limits, encoding: Encoding) -> bool:
    """Whether the best has improved by the tolerance. If so, it becomes the reference."""
    front, former, tolerance = progress.front, progress.leaders, limits.tolerance
    leaders = progress.best and (front.leaders(former) if front else progress.best)
    if not leaders:
        return False
    violation, cost = leaders.key()
    old_violation, old_cost = before = former.key() if former else (math.inf, math.inf)
    if not former or violation != old_violation or not math.isfinite(old_cost):
        progress.reference_cost = cost
        gained = (violation, cost) < before and violation <= old_violation * (1 - tolerance)
    else:
        if front:
            gained = front.advance(former, leaders) > tolerance
        else:
            # Relative to the gain so far where that is less, so that an offset hides no progress.
            scale = min(abs(old_cost), progress.reference_cost - old_cost)
            gained = old_cost - cost > tolerance * scale
            if old_cost - cost > CLIFF * abs(cost):
                progress.reference_cost = cost
        gained = gained and (encoding.discrete or _has_moved(former, leaders, encoding))
    if gained:
        progress.leaders = leaders
    return gained


def _has_moved(before: Population, after: Population, encoding: Encoding) -> bool:
    pairs = np.stack((before.genomes, after.genomes), axis=1)
    return any(encoding.diversity(pair) * encoding.dimension > RESOLUTION for pair in pairs)


def resolve(
    user: dict[str, Any],
    plan: dict[str, Any],
    defaults: RunOptions,
    patience: int | None,
    signs: Floats,
    search: Search,
) -> Limits:
    """A stage's limits, from those of the user, the plan, the problem and the algorithm.

    The user's and the plan's always apply. The others apply only if the user has set no limit, and
    the algorithm does not end by itself, as a trainer does.
    """
    if len(signs) > 1 and "stop_at" in user | plan:
        raise UsageError(
            "stop_at is for one objective. With several, give a budget or an observer."
        )
    open_ended = not any(name in user for name in (*BUDGETS, "patience"))
    limits = (defaults.only(LIMITS) if open_ended and patience else {}) | plan | user
    for name in set(BUDGETS) & plan.keys() & user.keys():
        limits[name] = min(plan[name], user[name])
    if open_ended or ("tolerance" in user and "patience" not in user):
        patience = limits.get("patience", patience)
        # Someone who names a target wants it reached, but not a run that never ends.
        limits["patience"] = patience and patience * (10 if "stop_at" in user else 1)
        limits.setdefault("tolerance", STALL_TOLERANCE)
    return Limits(
        evaluations=limits.get("max_evaluations", math.inf),
        generations=limits.get("max_generations", math.inf),
        seconds=limits.get("max_seconds", math.inf),
        target_cost=signs.item(0) * limits["stop_at"] if "stop_at" in limits else None,
        patience=limits.get("patience") or math.inf,
        tolerance=limits.get("tolerance", 0.0),
        is_users_patience="patience" in user,
        noisy=search.noisy,
    )
