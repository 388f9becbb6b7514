"""How well groups stand apart, and whether data without any would do as well."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.learn import Samples
from evoframe_cluster.geometry import as_labels, as_points, kernels, means, spread
from evoframe_cluster.objective import Objective

MOST_PAIRS = 25_000_000
"""Past this many pairs of rows, a silhouette is the mean of a sample of at least `FEWEST_ROWS`."""
FEWEST_ROWS = 1000
REFERENCE_STARTS = 3
FLAG_LEVELS = 3
"""The values in a flag's or a category's column: two, and the one that fills its gaps."""
LEAST_MARGIN, DEVIATIONS = 0.03, 3
"""Clear groups beat the reference by this much, and by this many of its standard deviations."""
OUTLIER_ROWS, OUTLIER_SHARE, PART_OF_EVEN = 2, 0.001, 0.2


def some_rows(rows: int, most: int, rng: Rng) -> Ints:
    """All of the row numbers, or a random `most` of them, in order."""
    return np.sort(rng.choice(rows, most, replace=False)) if rows > most else np.arange(rows)


def first_copies(samples: Samples) -> Mask:
    """Each row once. Copies lie at no distance, and would make any slice look like a group."""
    copies = Samples(samples.X, originals=samples.originals).copies  # the classes never steer
    first = np.zeros(len(samples), bool)
    first[np.unique(copies, return_index=True)[1]] = True
    return first


def silhouette(points: Floats, labels: Ints, rng: Rng) -> float:
    """The mean width, from −1 to 1. Each row that is drawn is measured against all points."""
    points, labels = as_points(points), as_labels(labels)
    rows = some_rows(len(points), max(MOST_PAIRS // len(points), FEWEST_ROWS), rng)
    sizes, widths = np.bincount(labels), np.empty(len(rows))
    spread(
        lambda part: kernels.widths(points, labels, sizes, rows[part], widths[part]),
        len(rows),
        len(rows) * points.size,
    )
    return float(widths.mean())


def are_outliers(sizes: Ints) -> Mask:
    """Which groups hold next to nothing, both in themselves and beside the others."""
    few = sizes <= max(OUTLIER_ROWS, OUTLIER_SHARE * sizes.sum())
    tiny: Mask = few & (sizes < PART_OF_EVEN * sizes.mean())
    return tiny


def robust_silhouette(points: Floats, labels: Ints, rng: Rng) -> float:
    """The silhouette without the groups of outliers, whose rows count as 0.

    Otherwise one wild row against all the rest would be the best grouping there is.
    """
    kept = ~are_outliers(np.bincount(labels))[labels]
    if kept.all():
        return silhouette(points, labels, rng)
    return silhouette(points[kept], labels[kept], rng) * float(kept.mean())


def have_valleys(points: Floats, labels: Ints) -> bool:
    """Whether the rows thin out between at least half of the groups and their nearest neighbours.

    The head and the tail of one skewed cloud have a high silhouette, but nothing parts them.
    """
    sizes = np.bincount(labels)
    groups = np.flatnonzero(~are_outliers(sizes))
    if len(groups) < 2:
        return False
    centres, valleys = means(points, labels, len(sizes))[groups], 0
    for own, centre in enumerate(centres):
        lengths = np.square(centres - centre).sum(axis=1)
        lengths[own] = np.inf
        other = lengths.argmin()
        pair = points[(labels == groups[own]) | (labels == groups[other])]
        way = (pair - centre) @ (centres[other] - centre) / (lengths[other] or 1)
        here, between, there = (np.sum(np.abs(way - at) < 0.25) for at in (0, 0.5, 1))
        valleys += int(between < min(here, there))
    return 2 * valleys >= len(groups)


@dataclass(frozen=True)
class Reference:
    """Structureless data: an evenly filled box with the points' spread along each main axis.

    Such data has a silhouette too, and the fewer its dimensions the higher. Flags and categories
    part the rows into sheets. Groups that cut those up further are compared with a box in each.
    """

    sample: Floats
    size: int

    @classmethod
    def like(cls, points: Floats, rng: Rng) -> Self:
        return cls(points[some_rows(len(points), FEWEST_ROWS, rng)], len(points))

    def silhouettes(self, groups: int, draws: int, rng: Rng) -> Floats:
        """What each of several such data sets scores, when cut into this many groups."""
        size, values = min(self.size, max(FEWEST_ROWS, 2 * groups)), np.empty(draws)
        sides, flags = self._box_and_flags(groups)
        for draw in range(draws):
            box = rng.random((size, len(sides))) * sides
            points = np.hstack((box, flags[np.arange(size) % len(flags)]))
            objective = Objective(as_points(points), groups)
            starts = objective.encoding.sample(REFERENCE_STARTS, rng)
            groupings, sums = objective.k_means_step(starts, np.arange(len(starts)))
            values[draw] = robust_silhouette(objective.points, groupings[sums.argmin()], rng)
        return values

    def level_and_bar(self, groups: int, rng: Rng) -> tuple[float, float]:
        """Its usual silhouette, and the one that clear groups exceed."""
        values = self.silhouettes(groups, 20 if self.size < 200 else 6, rng)
        margin = max(LEAST_MARGIN, DEVIATIONS * float(values.std()))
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
