"""How well groups are separated: silhouettes, outlier groups and gaps in density."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.learn import Samples
from evoframe_cluster.geometry import as_labels, as_points, kernels, means, spread

MAX_PAIRS = 25_000_000
"""Above this many pairs of rows, a silhouette is averaged over a sample of at least `MIN_ROWS`."""
MIN_ROWS = 1000
OUTLIER_ROWS, OUTLIER_SHARE, OUTLIER_FRACTION_OF_MEAN = 2, 0.001, 0.2
"""A group of outliers has at most this many rows or this share of all, and is smaller than this
fraction of the mean group size."""


def sample_rows(rows: int, most: int, rng: Rng) -> Ints:
    """All the row numbers or, if there are more than `most`, a sorted random sample."""
    return np.sort(rng.choice(rows, most, replace=False)) if rows > most else np.arange(rows)


def distinct_rows(samples: Samples) -> Mask:
    """A mask that drops duplicate rows. Their zero distances would inflate any silhouette."""
    copies = Samples(samples.X, originals=samples.originals).copies  # without the target
    first = np.zeros(len(samples), bool)
    first[np.unique(copies, return_index=True)[1]] = True
    return first


def silhouette(points: Floats, labels: Ints, rng: Rng) -> float:
    """The mean silhouette coefficient. Each sampled row is measured against all points."""
    points, labels = as_points(points), as_labels(labels)
    rows = sample_rows(len(points), max(MAX_PAIRS // len(points), MIN_ROWS), rng)
    sizes, widths = np.bincount(labels), np.empty(len(rows))
    spread(
        lambda part: kernels.widths(points, labels, sizes, rows[part], widths[part]),
        len(rows),
        len(rows) * points.size,
    )
    return float(widths.mean())


def are_outliers(sizes: Ints) -> Mask:
    """Which groups are tiny, both in absolute terms and compared with the others."""
    few = sizes <= max(OUTLIER_ROWS, OUTLIER_SHARE * sizes.sum())
    tiny: Mask = few & (sizes < OUTLIER_FRACTION_OF_MEAN * sizes.mean())
    return tiny


def robust_silhouette(points: Floats, labels: Ints, rng: Rng) -> float:
    """The silhouette without the groups of outliers, whose rows count as 0.

    Otherwise, splitting one outlier from all other rows would be the best possible grouping.
    """
    kept = ~are_outliers(np.bincount(labels))[labels]
    if kept.all():
        return silhouette(points, labels, rng)
    return silhouette(points[kept], labels[kept], rng) * float(kept.mean())


def have_density_gaps(points: Floats, labels: Ints) -> bool:
    """Whether the density drops between at least half of the groups and their nearest neighbours.

    Splitting one skewed distribution into its bulk and its tail gives a high silhouette, but no
    such drop.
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
        along = (pair - centre) @ (centres[other] - centre) / (lengths[other] or 1)
        here, between, there = (np.sum(np.abs(along - at) < 0.25) for at in (0, 0.5, 1))
        valleys += int(between < min(here, there))
    return 2 * valleys >= len(groups)
