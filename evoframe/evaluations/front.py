"""The archive of non-dominated candidates among all that a search has evaluated."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.core.population import Population
from evoframe.lazy import pareto
from evoframe.operators.hypervolume import hypervolume_subset
from evoframe.operators.outliers import are_penalised, clip_outliers, outliers
from evoframe.operators.pareto import by_fronts, costs_of, finite_costs, unit_costs

ARCHIVE_FACTOR = 10
"""The archive holds this many populations, since a dropped member can dominate no newcomer."""
MAX_GENES = 1_000_000
"""The archive's limit in genes, which matters for long genomes."""
MAX_RANKED = 5000
"""Of more candidates than this, only the non-dominated are ranked, as ranking is quadratic."""
RAYS_KEPT, RAYS_SHOWN = 2, 100
"""Rays per candidate: the archive is thinned often and roughly, the result once and accurately."""


@dataclass(frozen=True)
class Archive:
    members: Population

    def joined_by(self, scored: Population, size: int) -> "Archive":
        """Add the non-dominated candidates of `scored`, and drop the members that they dominate."""
        members = self.members + scored.carrying(None)
        members = members[
            pareto.non_dominated(costs_of(members), members.violation, len(self.members))
        ]
        size = front_size(size)
        capacity = max(min(ARCHIVE_FACTOR * size, MAX_GENES // members.genomes.shape[1]), 2 * size)
        return Archive(
            _thin(members, capacity // 2, RAYS_KEPT) if len(members) > capacity else members
        )

    def shown(self, size: int) -> Population:
        """The result's front: at most `size` by hypervolume, sorted by the first objective."""
        return _thin(self.trade_offs, front_size(size), RAYS_SHOWN).ranked()

    @cached_property
    def trade_offs(self) -> Population:
        """The members, without failed designs that the user's function gave a huge cost."""
        return _without(self.members, are_penalised(costs_of(self.members)))

    def leaders(self, former: Population | None) -> Population:
        """The best in each objective and in their mean, among the members and former leaders."""
        contenders = self.trade_offs
        if former and former.key()[0] == contenders.key()[0] and former.key()[1] < np.inf:
            contenders = former + contenders
        scaled = self._scaled(contenders)
        return contenders[np.append(scaled.argmin(axis=0), scaled.mean(axis=1).argmin())]

    def advance(self, former: Population, leaders: Population) -> float:
        """How far the leaders are ahead of the former ones, as a fraction of the front's extent."""
        gains = self._scaled(former) - self._scaled(leaders)
        return float(np.append(gains.diagonal(), gains[-1].mean()).mean())

    def _scaled(self, population: Population) -> Floats:
        with np.errstate(over="ignore"):
            return (costs_of(population) / self._extent).clip(-1e300, 1e300)

    @cached_property
    def _extent(self) -> Floats:
        return _ranges(finite_costs(self.trade_offs))


def front_size(population: int) -> int:
    """The size of the result's front: the population's, or 100 for a surrogate's tiny one."""
    return population if population > 2 else 100


def compromise(members: Population) -> Population:
    """The member nearest to the ideal point, with each objective scaled by its range."""
    row = nearest_to_ideal(costs_of(members))
    return members[row : row + 1]


def nearest_to_ideal(costs: Floats, weights: Floats | float = 1.0) -> int:
    """The row with the smallest weighted sum of squared, scaled costs. Outliers are left out."""
    rows = np.arange(len(costs))
    if (is_outlier := outliers(costs)).any() and not (has_outlier := is_outlier.any(axis=1)).all():
        rows, costs = rows[~has_outlier], costs[~has_outlier]
    return int(rows[(weights * np.square(unit_costs(clip_outliers(costs)))).sum(axis=1).argmin()])


def best_first(scored: Population, size: int) -> Population:
    """The candidates, best first. With several objectives, at most `size` of them, by fronts."""
    if scored.costs is None:
        return scored.ranked()
    scored = (
        Archive(scored[:0]).joined_by(scored, size).members if len(scored) > MAX_RANKED else scored
    )
    return by_fronts(scored[:0], scored, front_size(size), rng=None)  # type: ignore[arg-type]


def _thin(members: Population, count: int, rays_each: int) -> Population:
    return members[hypervolume_subset(finite_costs(members), count, rays_each)]


def _without(members: Population, rows: Any) -> Population:
    """The members without these rows, unless that would leave none."""
    return members[~rows] if 0 < np.count_nonzero(rows) < len(members) else members


def _ranges(costs: Floats) -> Floats:
    spans = np.ptp(costs, axis=0)
    ranges: Floats = np.where(spans > 0, spans, np.abs(costs[0]) + (costs[0] == 0))
    return ranges
