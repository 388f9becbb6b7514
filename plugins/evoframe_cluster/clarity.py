"""How well groups stand apart, and whether data without any would do as well."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe_cluster.geometry import as_labels, as_points, kernels, means, spread
from evoframe_cluster.objective import Objective

MOST_PAIRS = 25_000_000
"""Past this many pairs of rows, a silhouette is the mean of a sample of at least `FEWEST_ROWS`."""
FEWEST_ROWS = 1000
REFERENCE_STARTS = 3
LEAST_MARGIN, DEVIATIONS = 0.03, 3
"""Clear groups beat the reference by this much, and by this many of its standard deviations."""
OUTLIER_ROWS, OUTLIER_SHARE, PART_OF_EVEN = 2, 0.001, 0.2


def some_rows(rows: int, most: int, rng: Rng) -> Ints:
    """All of the row numbers, or a random `most` of them, in order."""
    return np.sort(rng.choice(rows, most, replace=False)) if rows > most else np.arange(rows)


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


def clarity(points: Floats, labels: Ints, rng: Rng) -> float:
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

    Such data has a silhouette too, and the fewer its dimensions the higher.
    """

    sides: Floats
    size: int

    @classmethod
    def like(cls, points: Floats, rng: Rng) -> Self:
        sample = points[some_rows(len(points), FEWEST_ROWS, rng)]
        spreads = np.linalg.svd(sample - sample.mean(axis=0), compute_uv=False)
        return cls(spreads / spreads[0] if spreads[0] else np.ones(1), len(points))

    def silhouettes(self, groups: int, draws: int, rng: Rng) -> Floats:
        """What each of several such data sets scores, when cut into this many groups."""
        size, values = min(self.size, max(FEWEST_ROWS, 2 * groups)), np.empty(draws)
        for draw in range(draws):
            objective = Objective(rng.random((size, len(self.sides))) * self.sides, groups)
            starts = objective.encoding.sample(REFERENCE_STARTS, rng)
            groupings, sums = objective.k_means_step(starts, np.arange(len(starts)))
            values[draw] = clarity(objective.points, groupings[sums.argmin()], rng)
        return values

    def level_and_bar(self, groups: int, rng: Rng) -> tuple[float, float]:
        """Its usual silhouette, and the one that clear groups exceed."""
        values = self.silhouettes(groups, 20 if self.size < 100 else 6, rng)
        margin = max(LEAST_MARGIN, DEVIATIONS * float(values.std()))
        return float(values.mean()), float(values.mean()) + margin
