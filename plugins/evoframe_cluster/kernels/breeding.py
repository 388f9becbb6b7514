"""Initialisation, crossover and mutation. Random numbers come in as `draws`, uniform in [0, 1)."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask
from evoframe.compiled import kernel
from evoframe_cluster.kernels.geometry import assign, means, squared_distance


@kernel()
def all_means(points: Floats, groupings: Ints, out: Floats) -> None:
    for number in range(len(groupings)):
        centres, _ = means(points, groupings[number], out.shape[1])
        for group, feature in np.ndindex(centres.shape):
            out[number, group, feature] = centres[group, feature]


@kernel()
def kmeans_plus_plus(points: Floats, draws: Floats, groupings: Ints) -> None:
    """Greedy k-means++. `draws` is groupings × groups × the rows tried for each centre."""
    for number, labels in enumerate(groupings):
        first = int(draws[number, 0, 0] * len(points))
        errors = np.empty(len(points))
        for row in range(len(points)):
            labels[row], errors[row] = 0, squared_distance(points, row, points, first)
        for group in range(1, draws.shape[1]):
            _add_centre(points, labels, errors, group, draws[number, group])


@kernel()
def reassign(points: Floats, centres: Floats, disputed: Mask, groupings: Ints) -> None:
    """In each grouping, assign the rows on which the parents disagree to the nearest centre."""
    errors, rows = np.empty(len(points)), np.empty(len(points), np.int64)
    for number, labels in enumerate(groupings):
        count = 0
        for row in range(len(points)):
            rows[count] = row
            count += disputed[number, row]
        assign(points, rows[:count], centres[number], labels, errors)
        _fill_empty_groups(points, labels, centres.shape[1])


@kernel()
def relocate(points: Floats, groups: int, shortlists: Ints, draws: Floats, groupings: Ints) -> None:
    """In each grouping, remove the cheapest group on its shortlist, and restart it elsewhere."""
    errors, rows = np.empty(len(points)), np.empty(len(points), np.int64)
    for number, labels in enumerate(groupings):
        centres, sizes = means(points, labels, groups)
        group, count = _cheapest_to_merge(centres, sizes, shortlists[number]), 0
        for row in range(len(points)):
            errors[row] = squared_distance(points, row, centres, labels[row])
            rows[count] = row
            count += labels[row] == group
        centres[group, 0] = np.inf
        assign(points, rows[:count], centres, labels, errors)
        _add_centre(points, labels, errors, group, draws[number])
        _fill_empty_groups(points, labels, groups)


@kernel()
def _cheapest_to_merge(centres: Floats, sizes: Ints, shortlist: Ints) -> int:
    """The group on the shortlist that merges with another at the least cost, by Ward's formula."""
    least, chosen = np.inf, shortlist[0]
    for group in shortlist:
        for other in range(len(centres)):
            weight = sizes[group] * sizes[other] / (sizes[group] + sizes[other])
            cost = weight * squared_distance(centres, group, centres, other)
            if other != group and cost < least:
                least, chosen = cost, group
    return int(chosen)


@kernel()
def _add_centre(points: Floats, labels: Ints, errors: Floats, group: int, draws: Floats) -> None:
    """Start a group at the best of a few rows, drawn in proportion to their squared `errors`."""
    total = errors.sum()
    distances, kept, least = np.empty(len(points)), np.empty(len(points)), np.inf
    for draw in draws:
        site, rest = 0, draw * total - errors[0]
        while rest >= 0 and site < len(points) - 1:
            site += 1
            rest -= errors[site]
        remaining = 0.0
        for row in range(len(points)):
            distances[row] = squared_distance(points, row, points, site)
            remaining += min(distances[row], errors[row])
        if remaining < least:
            distances, kept, least = kept, distances, remaining
    for row in range(len(points)):
        if kept[row] < errors[row]:
            labels[row], errors[row] = group, kept[row]


@kernel()
def _fill_empty_groups(points: Floats, labels: Ints, groups: int) -> None:
    """Restart each empty group at a row far from its own mean. The row's duplicates go with it."""
    for _ in range(groups):
        sizes = np.zeros(groups, np.int64)
        for label in labels:
            sizes[label] += 1
        empty = sizes.argmin()
        if sizes[empty]:
            return
        centres, errors = means(points, labels, groups)[0], np.empty(len(points))
        for row in range(len(points)):
            errors[row] = squared_distance(points, row, centres, labels[row])
        _add_centre(points, labels, errors, int(empty), np.full(1, 0.5))
