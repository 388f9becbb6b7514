"""What a search has achieved so far. The names of the fields are part of the saved format."""

import math
from dataclasses import dataclass

import numpy as np

from evoframe.core.population import Population
from evoframe.evaluations.front import Archive, compromise


@dataclass
class Progress:
    """No field has a default, so that a field missing from a checkpoint is an error."""

    generation: int
    evaluations: int
    failures: int
    next_number: int
    """The evaluation number of the next candidate."""
    trusted_from: int
    """Evaluations before this one were made by an earlier release of the problem."""
    best: Population | None
    front: Archive | None
    infeasible: int
    """The candidates that broke a constraint, and so were not evaluated."""
    infeasible_samples: Population | None
    """Some of those candidates: all in a tiny space, or else the first and the latest."""
    reference_cost: float
    """The cost from which the gain so far is measured."""
    leaders: Population | None
    """The best, or the front's leaders, when progress was last made."""
    idle_generations: float
    """The generations since then."""
    empty_generations: float
    """Of those, the latest in a row that found nothing to evaluate."""
    noise: float
    """In a noisy run, a running mean of how far a new score lies from a candidate's mean."""
    confirmed_cost: float
    """In a noisy run, a cost that the best candidate's mean is confirmed to reach."""
    confirmations: int
    """The evaluations spent on confirming it."""

    @classmethod
    def at_start(cls, front: Archive | None = None) -> "Progress":
        return cls(-1, 0, 0, 0, 0, None, front, 0, None, math.inf, None, 0, 0, 0.0, math.inf, 0)

    @property
    def has_scored(self) -> bool:
        nothing = (0, math.inf), (math.inf, math.inf)
        return self.best is not None and self.best.key() not in nothing

    def count(self, scored: Population) -> None:
        self.evaluations += len(scored.cost)
        if np.count_nonzero(scored.violation):
            self.failures += int(np.count_nonzero(scored.violation == np.inf))

    def offer(self, scored: Population, size: int) -> None:
        """Update the best so far, or with several objectives the non-dominated set."""
        if not len(scored.cost):
            return
        if self.front is not None:
            self.front = self.front.joined_by(scored, size)
            self.best = compromise(self.front.trade_offs)
            return
        row = int(scored.order()[0] if np.count_nonzero(scored.violation) else scored.cost.argmin())
        if self.best is None or scored.key(row) < self.best.key():
            best = slice(row, row + 1)
            self.best = Population(
                scored.genomes[best].copy(), scored.cost[best], scored.violation[best]
            )
