"""What one search groups, into how many groups, and how it scores a grouping."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Ints
from evoframe_cluster import class_metrics
from evoframe_cluster.centres import CentredGrouping
from evoframe_cluster.genome import Grouping
from evoframe_cluster.geometry import sums_of_squares

POPULATION = 10
WORK = 1e9
"""Points × groups × features × evaluations, which a search with no budget tries to stay within."""
OVERHEAD = 4
"""Comparing two distances takes as long as this many features of one."""


@dataclass(frozen=True, eq=False)
class Objective:
    points: Floats
    groups: int
    metric: str = "sse"
    near: Floats | None = None
    """For a class metric, the points' closeness to the map's neurons."""
    min_size: int | None = None
    bare: bool = False

    @property
    def smallest(self) -> int:
        """The fewest members of a group. A class metric is at its best with groups of one."""
        half_share = len(self.points) // (2 * self.groups)
        return self.min_size or (1 if self.metric == "sse" else max(half_share, 1))

    @cached_property
    def encoding(self) -> Grouping:
        size, groups = len(self.points), self.groups
        if self.bare:
            return Grouping(size, groups, smallest=self.smallest)
        return CentredGrouping(size, groups, smallest=self.smallest, points=self.points)

    def scores(self, groupings: Ints) -> Floats:
        if self.near is None:
            return sums_of_squares(self.points, groupings, self.groups)
        scores = [class_metrics.score(self.metric, self.near, g, self.groups) for g in groupings]
        return np.array(scores)

    def k_means_step(self, groupings: Ints, seeds: Ints) -> tuple[Ints, Floats]:
        """The local search. It follows the sum of squares, whichever metric then judges."""
        assert isinstance(self.encoding, CentredGrouping)
        settled = self.encoding.settle(groupings)
        return settled, self.scores(settled)

    def on(self, rows: Ints) -> Self:
        """The same for some of the points."""
        near = None if self.near is None else self.near[rows]
        min_size = self.min_size and max(self.min_size * len(rows) // len(self.points), 1)
        return replace(self, points=self.points[rows], near=near, min_size=min_size)

    def effort(self, rough: bool) -> dict[str, Any]:
        """The run options. A `rough` search need only show whether this many groups suit."""
        (size, features), groups = self.points.shape, self.groups
        neurons = 0 if self.near is None else self.near.shape[1]
        if self.bare:
            affordable = 4 * WORK / (size * (features + OVERHEAD + groups * neurons / 8))
            most = int(np.clip(affordable, 5_000, 200_000))
            return {"algorithm": "ega", "max_evaluations": most // 10 if rough else most}
        affordable = WORK / (size * groups * (features + OVERHEAD))
        most = int(np.clip(affordable, min(40 + 6 * groups, 400), 2_000))
        return {
            "algorithm": ef.EGA(selection="random"),
            "population": POPULATION,
            "patience": 3 + groups // 5 if rough else min(20 + 2 * groups, 100),
            "tolerance": 1e-3 if rough else 1e-6,
            "max_evaluations": max(most // 5, 2 * POPULATION) if rough else most,
            "stop_at": 0.0 if self.near is None else None,
        }
