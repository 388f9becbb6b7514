"""The null model for silhouettes: what data without any groups would score."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Rng
from evoframe_cluster.geometry import as_points
from evoframe_cluster.objective import Objective
from evoframe_cluster.separation import MIN_ROWS, robust_silhouette, sample_rows

K_MEANS_STARTS = 3
FLAG_LEVELS = 3
"""The most values in a binary or one-hot column: two, and the one that fills missing values."""
MIN_MARGIN, DEVIATIONS = 0.03, 3
"""Clear groups beat the reference by this much, and by this many of its standard deviations."""


@dataclass(frozen=True)
class Reference:
    """Unstructured data: uniform in a box with the points' variance along each principal axis.

    Such data has a positive silhouette too, and the fewer its dimensions the higher. Binary and
    categorical columns split the rows into layers, one per combination of values. If there are more
    groups than layers, those columns are kept and each layer is filled uniformly.
    """

    sample: Floats
    size: int

    @classmethod
    def like(cls, points: Floats, rng: Rng) -> Self:
        return cls(points[sample_rows(len(points), MIN_ROWS, rng)], len(points))

    def silhouettes(self, groups: int, draws: int, rng: Rng) -> Floats:
        """The silhouette of each of `draws` such data sets, clustered into this many groups."""
        size, values = min(self.size, max(MIN_ROWS, 2 * groups)), np.empty(draws)
        sides, flags = self._box_and_flags(groups)
        for draw in range(draws):
            box = rng.random((size, len(sides))) * sides
            points = np.hstack((box, flags[np.arange(size) % len(flags)]))
            objective = Objective(as_points(points), groups)
            starts = objective.encoding.sample(K_MEANS_STARTS, rng)
            groupings, sums = objective.k_means_step(starts, np.arange(len(starts)))
            values[draw] = robust_silhouette(objective.points, groupings[sums.argmin()], rng)
        return values

    def mean_and_threshold(self, groups: int, rng: Rng) -> tuple[float, float]:
        """The mean silhouette of unstructured data, and the threshold that clear groups exceed."""
        values = self.silhouettes(groups, 20 if self.size < 200 else 6, rng)
        margin = max(MIN_MARGIN, DEVIATIONS * float(values.std()))
        return float(values.mean()), float(values.mean()) + margin

    def _box_and_flags(self, groups: int) -> tuple[Floats, Floats]:
        """The box's sides and the columns that are kept, in units of its longest side."""
        centred = self.sample - self.sample.mean(axis=0)
        levels = np.array([len(np.unique(column)) for column in centred.T])
        kept = (levels > 1) & (levels <= FLAG_LEVELS)
        if levels.max() <= FLAG_LEVELS or len(np.unique(centred[:, kept], axis=0)) >= groups:
            kept[:] = False
        sides = np.linalg.svd(centred[:, ~kept], compute_uv=False) * np.sqrt(12 / len(centred))
        if not sides[0]:
            return np.ones(1), centred[:, kept]
        return sides / sides[0], centred[:, kept] / sides[0]
