"""The compiled loops of Pareto ranking. Import it as `evoframe.lazy.pareto`."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask
from evoframe.compiled import kernel


@kernel()
def fronts(costs: Floats, violation: Floats) -> Ints:
    """Each row's non-domination rank, from 0.

    A row with less violation dominates, and so does an earlier row with equal costs.
    """
    rows, objectives = costs.shape
    # In this order no row dominates an earlier one.
    order = np.arange(rows)
    for column in range(objectives - 1, -1, -1):
        order = order[np.argsort(costs[:, column][order], kind="mergesort")]
    order = order[np.argsort(violation[order], kind="mergesort")]
    columns, violations = costs[order].T.copy(), violation[order]
    depths, below = np.zeros(rows, np.int64), np.empty(rows, np.int64)
    for row in range(rows):
        for other in range(row):
            below[other] = depths[other] + 1
        for column in range(objectives):
            for other in range(row):
                dominates = (columns[column, other] <= columns[column, row]) | (
                    violations[other] < violations[row]
                )
                below[other] *= dominates
        for other in range(row):
            depths[row] = max(depths[row], below[other])
    return depths[np.argsort(order, kind="mergesort")]


@kernel()
def non_dominated(costs: Floats, violation: Floats, known: int) -> Mask:
    """A mask of the non-dominated rows. The first `known` are known not to dominate each other."""
    rows, objectives = costs.shape
    columns = costs.T.copy()
    kept: Mask = violation == violation.min()
    no_worse, no_better = np.empty(rows, np.bool_), np.empty(rows, np.bool_)
    for row in range(known, rows):
        if not kept[row]:
            continue
        for other in range(row):
            no_worse[other] = no_better[other] = kept[other]
        for column in range(objectives):
            own = columns[column, row]
            for other in range(row):
                no_worse[other] &= columns[column, other] <= own
                no_better[other] &= columns[column, other] >= own
        kept[row] = not no_worse[:row].any()
        for other in range(row * kept[row]):
            kept[other] &= not no_better[other]
    return kept


@kernel()
def best_first(costs: Floats, fronts: Ints, count: int, by_area: bool) -> Ints:
    """The `count` best rows in order: by front, and within a front the least crowded first.

    Crowding is measured by the crowding distance. With `by_area` and two objectives, it is measured
    by the area that a row alone dominates.
    """
    order = np.argsort(fronts, kind="mergesort")
    first, count = 0, min(count, len(order))
    while first < count:
        last = first + 1
        while last < len(order) and fronts[order[last]] == fronts[order[first]]:
            last += 1
        members = order[first:last].copy()
        spacing = _thin(costs[members], count - first, by_area and costs.shape[1] == 2)
        for place, member in enumerate(np.argsort(-spacing, kind="mergesort")):
            order[first + place] = members[member]
        first = last
    return order[:count]


@kernel()
def _thin(costs: Floats, count: int, by_area: bool) -> Floats:
    """Each row's spacing, after dropping the most crowded until `count` are left. Those get −1."""
    rows, objectives = costs.shape
    lower, upper = np.full((objectives, rows + 1), rows), np.full((objectives, rows + 1), rows)
    spans = np.empty(objectives)
    for column in range(objectives):
        order = np.argsort(costs[:, column].copy(), kind="mergesort")
        spans[column] = costs[order[-1], column] - costs[order[0], column]
        for place in range(1, rows):
            lower[column, order[place]] = order[place - 1]
            upper[column, order[place - 1]] = order[place]
    spacing = np.empty(rows)
    for row in range(rows):
        spacing[row] = _spacing(costs, lower, upper, spans, row, by_area)
    dropped = np.zeros(rows, np.bool_)
    for _ in range(rows - count):
        row = _most_crowded(spacing, dropped)
        dropped[row], spacing[row] = True, -1.0
        for column in range(objectives):
            below, above = lower[column, row], upper[column, row]
            upper[column, below], lower[column, above] = above, below
        for column in range(objectives):
            for neighbour in lower[column, row], upper[column, row]:
                if neighbour < rows:
                    spacing[neighbour] = _spacing(costs, lower, upper, spans, neighbour, by_area)
    return spacing


@kernel()
def _spacing(
    costs: Floats, lower: Ints, upper: Ints, spans: Floats, row: int, by_area: bool
) -> float:
    """A row's crowding distance or exclusive area, from its neighbours in each objective."""
    total, area = 0.0, 1.0
    for column in range(len(spans)):
        below, above = lower[column, row], upper[column, row]
        if spans[column] > 0:
            if max(below, above) == len(costs):
                return np.inf
            total += (costs[above, column] - costs[below, column]) / spans[column]
            area *= (costs[above, column] - costs[row, column]) / spans[column]
    return area if by_area else total


@kernel()
def _most_crowded(spacing: Floats, dropped: Mask) -> int:
    found = -1
    for row in range(len(spacing)):
        if not dropped[row] and (found < 0 or spacing[row] <= spacing[found]):
            found = row
    return found
