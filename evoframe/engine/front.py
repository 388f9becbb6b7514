"""The Pareto front of all that a search has scored."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats
from evoframe.lazy import pareto
from evoframe.operators.pareto import costs_of, finite_costs, thinned
from evoframe.population import Population

KEPT = 10
"""In populations. Far more are kept than are shown, since a forgotten one beats no newcomer."""
MOST_GENES = 1_000_000


@dataclass(frozen=True)
class Archive:
    members: Population
    origin: Floats | None = None
    """The least and the range of each cost when there first were feasible members, as two rows."""
    records: Floats | None = None
    """On that scale, the least of each cost so far, and of their mean."""

    def joined_by(self, scored: Population, size: int) -> "Archive":
        """With those of `scored` that nothing beats, and without those that they beat."""
        members = self.members + scored.carrying(None)
        members = members[pareto.unbeaten(costs_of(members), members.violation, len(self.members))]
        most = max(min(KEPT * size, MOST_GENES // members.genomes.shape[1]), 2 * size)
        if len(members) > most:
            members = thinned(members, most // 2)
        costs = costs_of(members)
        costs = costs[(members.violation == 0) & np.isfinite(costs).all(axis=1)]
        if not len(costs):
            return Archive(members, self.origin, self.records)
        origin = (
            np.array([costs.min(axis=0), _ranges(costs)]) if self.origin is None else self.origin
        )
        scaled = (costs - origin[0]) / origin[1]
        records = np.append(scaled.min(axis=0), scaled.mean(axis=1).min())
        if self.records is not None:
            records = np.minimum(records, self.records)
        return Archive(members, origin, records)

    def standing(self) -> tuple[float, float]:
        """A violation and a cost that fall as long as the front advances."""
        return self.members.key()[0], np.inf if self.records is None else float(self.records.mean())


def compromise(members: Population) -> Population:
    """The member nearest to the best of every objective, each scaled by its range."""
    costs = finite_costs(members)
    row = np.square((costs - costs.min(axis=0)) / _ranges(costs)).sum(axis=1).argmin()
    return members[row : row + 1]


def _ranges(costs: Floats) -> Floats:
    spans = np.ptp(costs, axis=0)
    ranges: Floats = np.where(spans > 0, spans, np.abs(costs[0]) + (costs[0] == 0))
    return ranges
