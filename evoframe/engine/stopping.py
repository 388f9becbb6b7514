"""What a search has achieved so far, and when that is enough."""

import math
from dataclasses import dataclass
from typing import Any

from evoframe.arrays import Floats
from evoframe.engine.front import Archive, compromise
from evoframe.engine.options import BUDGETS, LIMITS, RunOptions
from evoframe.errors import UsageError
from evoframe.population import Population

STALL_TOLERANCE = 1e-4
MOST_BARREN = 1000
"""Generations in a row that find nothing to evaluate and gain nothing, before any run gives up."""
BARRED_GENERATION = 50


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
    mark: tuple[float, float] = (math.inf, math.inf)
    """The best's violation and cost when progress was last made."""
    idle: float = 0
    barren: float = 0
    barred: int = 0
    """The candidates that broke a constraint, and so were not evaluated."""
    noise: float = 0.0
    """In a noisy run, a running mean of how far a new score lies from a candidate's mean."""

    def offer(self, scored: Population, size: int) -> None:
        """Keep the best of these, or with several objectives those that none beats."""
        if len(scored) and self.front is not None:
            self.front = self.front.joined_by(scored, size)
            self.best = compromise(self.front.members)
        elif len(scored):
            best = scored.best()
            if self.best is None or best.key() < self.best.key():
                self.best = Population(best.genomes.copy(), best.cost, best.violation)

    def close_generation(self, before: "Tally", limits: "Limits") -> None:
        self.generation += 1
        evaluated, barred = self.evaluations - before.evaluations, self.barred - before.barred
        standing = self.best and (self.front.standing() if self.front else self.best.key())
        if standing and self._progressed(*standing, limits.tolerance):
            self.mark, self.idle, self.barren = standing, 0, 0
        else:
            self.idle += max(evaluated / limits.generation_size, 1)
            self.barren = 0 if evaluated else self.barren + max(barred / BARRED_GENERATION, 1)

    def _progressed(self, violation: float, cost: float, tolerance: float) -> bool:
        marked_violation, marked_cost = self.mark
        if violation != marked_violation or not math.isfinite(marked_cost):
            self.first_cost = cost
            return (violation, cost) < self.mark and violation <= marked_violation * (1 - tolerance)
        # Relative to the lesser of the value and the gain so far, so that neither an offset nor a
        # terrible start hides real progress. The last term ends an endless approach to zero.
        gained = self.first_cost - marked_cost
        return marked_cost - cost > tolerance * (min(abs(marked_cost), gained) + 1e-11 * gained)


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

    def before_round(self, tally: Tally) -> str | None:
        """The reason, if there is one, to evaluate nothing more."""
        target, best = self.target_cost, tally.best
        if target is not None and best is not None and best.key() <= (0, target):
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
    size: int,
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
    if open_ended:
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
        generation_size=math.inf if "patience" in user else size,
    )
