"""The Pareto front of all that a search has scored."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.core.population import Population
from evoframe.lazy import pareto
from evoframe.operators.hypervolume import greatest_subset
from evoframe.operators.pareto import (
    are_marked,
    by_fronts,
    costs_of,
    finite_costs,
    made_finite,
    outliers,
    unit_costs,
)

KEPT = 10
"""In populations. Far more are kept than are shown, since a forgotten one beats no newcomer."""
MOST_GENES = 1_000_000
MOST_RANKED = 5000
RAYS_KEPT, RAYS_SHOWN = 2, 100
"""For each candidate: the archive is thinned often and roughly, the answer once and with care."""


@dataclass(frozen=True)
class Archive:
    members: Population

    def joined_by(self, scored: Population, size: int) -> "Archive":
        """With those of `scored` that nothing beats, and without those that they beat."""
        members = self.members + scored.carrying(None)
        members = members[
            pareto.non_dominated(costs_of(members), members.violation, len(self.members))
        ]
        size = front_size(size)
        most = max(min(KEPT * size, MOST_GENES // members.genomes.shape[1]), 2 * size)
        return Archive(_thinned(members, most // 2, RAYS_KEPT) if len(members) > most else members)

    def shown(self, size: int) -> Population:
        """At most `size` trade-offs of great hypervolume, from the best in the first objective."""
        return _thinned(self.trade_offs, front_size(size), RAYS_SHOWN).ranked()

    @cached_property
    def trade_offs(self) -> Population:
        """The members, but for failed designs that a huge cost marks."""
        return _without(self.members, are_marked(costs_of(self.members)))

    def leaders(self, former: Population | None) -> Population:
        """The best in each objective and in their mean, of the members and the former leaders."""
        rivals = self.trade_offs
        if former and former.key()[0] == rivals.key()[0] and former.key()[1] < np.inf:
            rivals = former + rivals
        scaled = self._scaled(rivals)
        return rivals[np.append(scaled.argmin(axis=0), scaled.mean(axis=1).argmin())]

    def advance(self, former: Population, leaders: Population) -> float:
        """How far the leaders are ahead of the former ones, as a share of the front's extent."""
        gains = self._scaled(former) - self._scaled(leaders)
        return float(np.append(gains.diagonal(), gains[-1].mean()).mean())

    def _scaled(self, population: Population) -> Floats:
        with np.errstate(over="ignore"):
            return (costs_of(population) / self._extent).clip(-1e300, 1e300)

    @cached_property
    def _extent(self) -> Floats:
        return _ranges(finite_costs(self.trade_offs))


def front_size(population: int) -> int:
    """A population of one or two, as a surrogate has, says nothing of the front that is wanted."""
    return population if population > 2 else 100


def compromise(members: Population) -> Population:
    """The member nearest to the best of every objective, each scaled by its range."""
    row = nearest_to_ideal(costs_of(members))
    return members[row : row + 1]


def nearest_to_ideal(costs: Floats, weights: Floats | float = 1.0) -> int:
    """The row with the least weighted sum of squared, scaled costs. Outliers have no say."""
    rows = np.arange(len(costs))
    if (far := outliers(costs)).any() and not (is_far := far.any(axis=1)).all():
        rows, costs = rows[~is_far], costs[~is_far]
    return int(rows[(weights * np.square(unit_costs(made_finite(costs)))).sum(axis=1).argmin()])


def best_first(scored: Population, size: int) -> Population:
    """Ranked. With several objectives, at most `size` of them, by fronts."""
    if scored.costs is None:
        return scored.ranked()
    scored = (
        Archive(scored[:0]).joined_by(scored, size).members if len(scored) > MOST_RANKED else scored
    )
    return by_fronts(scored[:0], scored, front_size(size), rng=None)  # type: ignore[arg-type]


def _thinned(members: Population, count: int, rays_each: int) -> Population:
    return members[greatest_subset(finite_costs(members), count, rays_each)]


def _without(members: Population, rows: Any) -> Population:
    """Unless that is all of them."""
    return members[~rows] if 0 < np.count_nonzero(rows) < len(members) else members


def _ranges(costs: Floats) -> Floats:
    spans = np.ptp(costs, axis=0)
    ranges: Floats = np.where(spans > 0, spans, np.abs(costs[0]) + (costs[0] == 0))
    return ranges
