"""What a search has achieved so far, and when that is enough."""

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
from evoframe.evaluations.front import Archive, compromise

STALL_TOLERANCE = 1e-4
MOST_BARREN = 1000
"""Generations in a row that find nothing to evaluate and gain nothing, before any run gives up."""
BARRED_GENERATION = 50
WITNESSES = 3
CLIFF = 1000
"""A step this many times the cost that it reaches has only left a penalty or a terrible start."""
RESOLUTION = 1e-15
"""A smaller move, as a share of the range, is no progress. That ends an endless approach to 0."""


@dataclass
class Tally:
    generation: int = -1
    evaluations: int = 0
    failures: int = 0
    best: Population | None = None
    front: Archive | None = None
    seen: Population | None = None
    """Everything scored so far, kept only where the space is tiny."""
    first_cost: float = math.inf
    """The cost from which the gain so far is measured."""
    leaders: Population | None = None
    """The best, or the front's leaders, when progress was last made."""
    idle: float = 0
    barren: float = 0
    barred: int = 0
    """The candidates that broke a constraint, and so were not evaluated."""
    noise: float = 0.0
    """In a noisy run, a running mean of how far a new score lies from a candidate's mean."""
    assured_cost: float = math.inf
    """In a noisy run, what the best's mean is known to reach."""
    confirmations: int = 0
    """The evaluations spent on that knowledge."""
    witnesses: Population | None = None
    """The first candidates scored, which no luck has chosen. By them resume notices an edit."""
    barred_witnesses: Population | None = None
    """The same for the constraints: the first and the latest that broke them."""

    def offer(self, scored: Population, size: int) -> None:
        """Keep the best of these, or with several objectives those that none beats."""
        if len(scored) and self.front is not None:
            self.front = self.front.joined_by(scored, size)
            self.best = compromise(self.front.trade_offs)
        elif len(scored):
            best = scored.best()
            if self.best is None or best.key() < self.best.key():
                self.best = Population(best.genomes.copy(), best.cost, best.violation)

    def close_generation(self, before: "Tally", limits: "Limits", encoding: Encoding) -> None:
        self.generation += 1
        evaluated, barred = self.evaluations - before.evaluations, self.barred - before.barred
        if evaluated and math.isinf(limits.patience):  # nothing hangs on progress, so save the time
            self.idle = self.barren = 0
            return
        leaders = self.best and (self.front.leaders(self.leaders) if self.front else self.best)
        if leaders and self._progressed(leaders, limits.tolerance, encoding):
            self.leaders, self.idle, self.barren = leaders, 0, 0
        else:
            self.idle += max(evaluated / limits.generation_size, 1)
            self.barren = 0 if evaluated else self.barren + max(barred / BARRED_GENERATION, 1)

    def _progressed(self, leaders: Population, tolerance: float, encoding: Encoding) -> bool:
        (violation, cost), former = leaders.key(), self.leaders
        old_violation, old_cost = before = former.key() if former else (math.inf, math.inf)
        if not former or violation != old_violation or not math.isfinite(old_cost):
            self.first_cost = cost
            return (violation, cost) < before and violation <= old_violation * (1 - tolerance)
        if self.front:
            gained = self.front.advance(former, leaders) > tolerance
        else:
            # Relative to the gain so far where that is less, so that an offset hides no progress.
            gained = old_cost - cost > tolerance * min(abs(old_cost), self.first_cost - old_cost)
            if old_cost - cost > CLIFF * abs(cost):
                self.first_cost = cost
        return gained and (encoding.discrete or _has_moved(former, leaders, encoding))


def _has_moved(before: Population, after: Population, encoding: Encoding) -> bool:
    pairs = np.stack((before.genomes, after.genomes), axis=1)
    return any(encoding.diversity(pair) * encoding.length > RESOLUTION for pair in pairs)


@dataclass(frozen=True)
class Limits:
    """One stage's limits."""

    evaluations: float = math.inf
    generations: float = math.inf
    seconds: float = math.inf
    target_cost: float | None = None
    patience: float = math.inf
    tolerance: float = 0.0
    out_of_patience: str = "patience"
    generation_size: float = math.inf
    """A generation with more evaluations than this tries the patience as several do."""
    noisy: bool = False

    def before_round(self, tally: Tally) -> str | None:
        """The reason, if there is one, to evaluate nothing more."""
        if self.target_cost is not None and tally.best is not None:
            violation, cost = tally.best.key()
            if not violation and (tally.assured_cost if self.noisy else cost) <= self.target_cost:
                return "stop_at"
        return "max_evaluations" if tally.evaluations >= self.evaluations else None

    def before_generation(self, tally: Tally) -> str | None:
        if reason := self.before_round(tally):
            return reason
        if tally.generation >= self.generations:
            return "max_generations"
        if tally.idle >= self.patience:
            return self.out_of_patience
        return "stalled" if tally.barren >= MOST_BARREN and math.isinf(self.generations) else None


def resolve(
    user: dict[str, Any],
    plan: dict[str, Any],
    defaults: RunOptions,
    patience: int | None,
    signs: Floats,
    search: Search,
) -> Limits:
    """A stage's limits, from its part of the user's, the plan's, the problem's and the algorithm's.

    The user's and the plan's always hold. The others stand in when the user has set no end,
    and the algorithm, unlike a trainer, has none of its own.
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
        out_of_patience="patience" if "patience" in user else "stalled",
        generation_size=math.inf if "patience" in user else search.size,
        noisy=search.noisy,
    )
