"""What one search groups, into how many groups, and how it scores a grouping."""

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
WORK = 1e9
"""Points × groups × features × evaluations, which a search with no budget tries to stay within."""
OVERHEAD = 4
"""Comparing two distances takes as long as this many features of one."""
LARGE_PASS = 1e6
"""Past this much work in one pass over the points, few candidates can be settled in full."""
HASTE = 1e-4
"""A hasty k-means step ends when a pass gains no more than this share of the sum of squares."""

Phase: TypeAlias = Literal["trial", "hasty", "polish", "whole"]
"""A trial need only show whether this many groups suit. Large data is searched in haste and then
polished, since the last rows take ever more passes to settle. Other data is searched in one go."""


@dataclass(frozen=True, eq=False)
class Objective:
    points: Floats
    groups: int
    metric: str = "sse"
    near: Floats | None = None
    """For a class metric, the points' closeness to the map's neurons."""
    min_size: int | None = None
    bare: bool = False
    phase: Phase = "whole"

    @property
    def is_large(self) -> bool:
        return not self.bare and self.groups > 1 and self._pass_work > LARGE_PASS

    @property
    def smallest(self) -> int:
        """The fewest members of a group. A class metric is at its best with groups of one."""
        half_share = len(self.points) // (2 * self.groups)
        return self.min_size or (1 if self.metric == "sse" else max(half_share, 1))

    @cached_property
    def encoding(self) -> Grouping:
        size, groups = len(self.points), self.groups
        if self.bare:
            return Grouping(size=size, groups=groups, smallest=self.smallest)
        return CentredGrouping(size=size, groups=groups, smallest=self.smallest, points=self.points)

    def scores(self, groupings: Ints) -> Floats:
        if self.near is None:
            return sums_of_squares(self.points, groupings, self.groups)
        scores = [class_metrics.score(self.metric, self.near, g, self.groups) for g in groupings]
        return np.array(scores)

    def k_means_step(self, groupings: Ints, seeds: Ints) -> tuple[Ints, Floats]:
        """The local search. It follows the sum of squares, whichever metric then judges."""
        assert isinstance(self.encoding, CentredGrouping)
        hasty = self.phase in ("trial", "hasty") and self.is_large
        settled = self.encoding.settle(groupings, HASTE * hasty)
        return settled, self.scores(settled)

    def on(self, rows: Ints) -> Self:
        """The same for some of the points."""
        near = None if self.near is None else self.near[rows]
        min_size = self.min_size and max(self.min_size * len(rows) // len(self.points), 1)
        return replace(self, points=self.points[rows], near=near, min_size=min_size)

    def effort(self) -> dict[str, Any]:
        """The run options for a user who gives none."""
        (size, features), groups, trial = self.points.shape, self.groups, self.phase == "trial"
        neurons = 0 if self.near is None else self.near.shape[1]
        if self.bare:
            affordable = 4 * WORK / (size * (features + OVERHEAD + groups * neurons / 8))
            most = int(np.clip(affordable, 5_000, 200_000))
            return {"algorithm": "ega", "max_evaluations": most // 10 if trial else most}
        affordable = WORK / self._pass_work
        most = int(np.clip(affordable, min(40 + 6 * groups, 400), 2_000))
        if trial:
            most = max(most // 5, 2 * POPULATION)
        elif self.phase == "polish":
            most = int(np.clip(affordable / 10, 2, most))
        return {
            "algorithm": ef.EGA(selection="random"),
            "population": POPULATION,
            "patience": 3 + groups // 5 if trial else min(20 + 2 * groups, 100),
            "tolerance": 1e-3 if trial else HASTE if self.phase == "hasty" else 1e-6,
            "max_evaluations": most,
            "stop_at": 0.0 if self.near is None else None,
        }

    @property
    def _pass_work(self) -> int:
        size, features = self.points.shape
        return int(size * self.groups * (features + OVERHEAD))
