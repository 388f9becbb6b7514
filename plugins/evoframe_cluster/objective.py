"""The objective of one search: the points, the number of groups, the metric and the budget."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Ints
from evoframe_cluster import class_metrics
from evoframe_cluster.centres import CentredGrouping
from evoframe_cluster.genome import Grouping
from evoframe_cluster.geometry import sums_of_squares

POPULATION = 10
DEFAULT_WORK = 1e9
"""The default budget aims to keep points × groups × features × evaluations below this."""
OVERHEAD = 4
"""Comparing two distances takes as long as this many features of one."""
LARGE_PASS = 1e6
"""Above this much work per pass over the points, running k-means to convergence on every candidate
is too slow."""
COARSE_TOLERANCE = 1e-4
"""A coarse k-means step stops when a pass improves the sum of squares by at most this fraction."""

Phase: TypeAlias = Literal["trial", "coarse", "polish", "whole"]
"""A trial is a short search that scores one number of groups. Large data gets a coarse search and
then a polish, since the last few rows take many passes to converge. Other data gets one whole
search."""


@dataclass(frozen=True, eq=False)
class Objective:
    points: Floats
    groups: int
    metric: str = "sse"
    closeness: Floats | None = None
    """For a class metric, 1 / distance from each point to each of the map's neurons."""
    min_size: int | None = None
    bare: bool = False
    phase: Phase = "whole"

    @property
    def is_large(self) -> bool:
        return not self.bare and self.groups > 1 and self._pass_work > LARGE_PASS

    @property
    def smallest(self) -> int:
        """The minimum group size. Without one, a class metric would prefer groups of one row."""
        half_mean_size = len(self.points) // (2 * self.groups)
        return self.min_size or (1 if self.metric == "sse" else max(half_mean_size, 1))

    @cached_property
    def encoding(self) -> Grouping:
        size, groups = len(self.points), self.groups
        if self.bare:
            return Grouping(size=size, groups=groups, smallest=self.smallest)
        return CentredGrouping(size=size, groups=groups, smallest=self.smallest, points=self.points)

    def scores(self, groupings: Ints) -> Floats:
        if self.closeness is None:
            return sums_of_squares(self.points, groupings, self.groups)
        scores = [
            class_metrics.score(self.metric, self.closeness, g, self.groups) for g in groupings
        ]
        return np.array(scores)

    def k_means_step(self, groupings: Ints, seeds: Ints) -> tuple[Ints, Floats]:
        """The local search. It lowers the sum of squares, even if the fitness is a class metric."""
        assert isinstance(self.encoding, CentredGrouping)
        coarse = self.phase in ("trial", "coarse") and self.is_large
        improved = self.encoding.hartigan(groupings, COARSE_TOLERANCE * coarse)
        return improved, self.scores(improved)

    def subset(self, rows: Ints) -> Self:
        """This objective on a subset of the points."""
        closeness = None if self.closeness is None else self.closeness[rows]
        min_size = self.min_size and max(self.min_size * len(rows) // len(self.points), 1)
        return replace(self, points=self.points[rows], closeness=closeness, min_size=min_size)

    def default_options(self) -> dict[str, Any]:
        """The default run options."""
        (size, features), groups, trial = self.points.shape, self.groups, self.phase == "trial"
        neurons = 0 if self.closeness is None else self.closeness.shape[1]
        if self.bare:
            affordable = 4 * DEFAULT_WORK / (size * (features + OVERHEAD + groups * neurons / 8))
            budget = int(np.clip(affordable, 5_000, 200_000))
            return {"algorithm": "ega", "max_evaluations": budget // 10 if trial else budget}
        affordable = DEFAULT_WORK / self._pass_work
        budget = int(np.clip(affordable, min(40 + 6 * groups, 400), 2_000))
        if trial:
            budget = max(budget // 5, 2 * POPULATION)
        elif self.phase == "polish":
            budget = int(np.clip(affordable / 10, 2, budget))
        return {
            "algorithm": ef.EGA(selection="random"),
            "population": POPULATION,
            "patience": 3 + groups // 5 if trial else min(20 + 2 * groups, 100),
            "tolerance": 1e-3 if trial else COARSE_TOLERANCE if self.phase == "coarse" else 1e-6,
            "max_evaluations": budget,
            "stop_at": 0.0 if self.closeness is None else None,
        }

    @property
    def _pass_work(self) -> int:
        size, features = self.points.shape
        return int(size * self.groups * (features + OVERHEAD))
