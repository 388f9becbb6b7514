"""A grouping whose operators work on the group centres, after Gribel and Vidal's HG-means."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe_cluster.genome import Grouping, best_matching
from evoframe_cluster.geometry import as_labels, kernels, means, nearest, spread

CENTRE_TRIALS = 3
"""How many rows are tried as the position of each new centre."""
SHORTLIST = 3
"""How many groups are drawn for a relocation. The one that is cheapest to remove is moved."""
RELOCATIONS = 0.7, 2.0
"""The bounds of the self-adaptive mutation rate, in relocated centres per offspring."""


class CentredGrouping(Grouping):
    """A grouping of points. New genomes come from k-means++, ready for the k-means step."""

    points: Any = Field(repr=False, description="A row of float64 coordinates for each gene")

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.groups)

    @property
    def neighbours(self) -> int:
        return 10 * self.groups  # relocations, not changes of single genes

    @property
    def mutation_rates(self) -> tuple[float, float]:
        low, high = RELOCATIONS
        return low / self.groups, min(high / self.groups, 1.0)

    def sample(self, count: int, rng: Rng) -> Genomes:
        draws = rng.random((count, self.groups, CENTRE_TRIALS))
        labels = np.empty((count, self.size), np.int64)
        work = draws.size * self.points.size
        spread(
            lambda part: kernels.kmeans_plus_plus(self.points, draws[part], labels[part]),
            count,
            work,
        )
        return self.repair(labels).astype(self.dtype)

    def hartigan(self, groupings: Ints, tolerance: float = 0.0) -> Ints:
        """Each grouping after local search by Hartigan's k-means."""
        labels = as_labels(groupings)
        work = 10 * len(labels) * self.points.size * self.groups
        spread(
            lambda part: kernels.hartigan(self.points, labels[part], self.groups, tolerance),
            len(labels),
            work,
        )
        return labels if self.smallest == 1 else self.repair(labels)

    def rows_to_move(self, genome: Genomes, group: int) -> Ints:
        centre = means(self.points, genome, self.groups)[group]
        return nearest(self.points, centre[None])[1].argsort(kind="stable")

    def operators(self) -> dict[str, Any]:
        return {"mate": exchange_centres, "mutate": relocate_centres}


def exchange_centres(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: CentredGrouping, rng: Rng
) -> Genomes:
    """Crossover: pair up the parents' centres, and give each offspring one of every pair.

    A row on which the parents agree keeps its group. The others join the offspring's nearest
    centre.
    """
    from scipy.spatial.distance import cdist

    points, groups, pairs = encoding.points, encoding.groups, len(mothers)
    labels = as_labels(np.concatenate((mothers, fathers)))
    centres = np.empty((2 * pairs, groups, points.shape[1]))
    work = 4 * len(labels) * points.size
    spread(lambda part: kernels.all_means(points, labels[part], centres[part]), len(labels), work)

    disputed = np.zeros(labels.shape, bool)
    swaps = rng.random((pairs, groups, 1)) < 0.5
    for mother in np.flatnonzero(rng.random(pairs) < rates):
        father = mother + pairs
        numbers = best_matching(cdist(centres[father], centres[mother]))
        labels[father] = numbers[labels[father]]
        disputed[mother] = disputed[father] = labels[mother] != labels[father]
        both = np.array((centres[mother], centres[father, numbers.argsort()]))
        centres[mother], centres[father] = np.where(swaps[mother], both[::-1], both)
    spread(
        lambda part: kernels.reassign(points, centres[part], disputed[part], labels[part]),
        len(labels),
        work,
    )
    return encoding.repair(labels)


def relocate_centres(
    genomes: Genomes, rates: Floats, *, encoding: CentredGrouping, rng: Rng
) -> Genomes:
    """Mutation: remove a group that is cheap to lose, and restart it at a row far from any centre.

    Each rate is the probability that a centre moves.
    """
    labels, groups = as_labels(genomes), encoding.groups
    moves = rng.binomial(groups if groups > 1 else 0, rates)
    for done in range(moves.max(initial=0)):
        labels[moves > done] = _relocate_one(labels[moves > done], encoding, rng)
    return encoding.repair(labels)


def _relocate_one(labels: Ints, encoding: CentredGrouping, rng: Rng) -> Ints:
    points, groups, count = encoding.points, encoding.groups, len(labels)
    shortlists, draws = (
        rng.integers(groups, size=(count, SHORTLIST)),
        rng.random((count, CENTRE_TRIALS)),
    )
    spread(
        lambda part: kernels.relocate(points, groups, shortlists[part], draws[part], labels[part]),
        count,
        16 * count * points.size,
    )
    return labels
