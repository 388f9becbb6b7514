"""The compiled loops of Pareto ranking. Import it as `evoframe.lazy.pareto`."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask
from evoframe.compiled import kernel


@kernel()
def fronts(costs: Floats, violation: Floats) -> Ints:
    """Each row's front, from 0. Less violation dominates, and so does an equal, earlier row."""
    rows, objectives = costs.shape
    # In this order no row dominates an earlier one.
    order = np.arange(rows)
    for column in range(objectives - 1, -1, -1):
        order = order[np.argsort(costs[:, column][order], kind="mergesort")]
    order = order[np.argsort(violation[order], kind="mergesort")]
    columns, broken = costs[order].T.copy(), violation[order]
    depths, below = np.zeros(rows, np.int64), np.empty(rows, np.int64)
    for row in range(rows):
        for other in range(row):
            below[other] = depths[other] + 1
        for column in range(objectives):
            for other in range(row):
                beats = (columns[column, other] <= columns[column, row]) | (
                    broken[other] < broken[row]
                )
                below[other] *= beats
        for other in range(row):
            depths[row] = max(depths[row], below[other])
    return depths[np.argsort(order, kind="mergesort")]


@kernel()
def non_dominated(costs: Floats, violation: Floats, known: int) -> Mask:
    """The first front, given that the first `known` rows are one among themselves."""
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
    """The `count` best rows in order: by front, and within one those with most room first.

    Room is the crowding distance. `by_area`, for two objectives, it is what a row alone dominates.
    """
    order = np.argsort(fronts, kind="mergesort")
    first, count = 0, min(count, len(order))
    while first < count:
        last = first + 1
        while last < len(order) and fronts[order[last]] == fronts[order[first]]:
            last += 1
        members = order[first:last].copy()
        room = _thin(costs[members], count - first, by_area and costs.shape[1] == 2)
        for place, member in enumerate(np.argsort(-room, kind="mergesort")):
            order[first + place] = members[member]
        first = last
    return order[:count]


@kernel()
def _thin(costs: Floats, count: int, by_area: bool) -> Floats:
    """Each row's room, after the most crowded were dropped one by one. The dropped have −1."""
    rows, objectives = costs.shape
    lower, upper = np.full((objectives, rows + 1), rows), np.full((objectives, rows + 1), rows)
    spans = np.empty(objectives)
    for column in range(objectives):
        order = np.argsort(costs[:, column].copy(), kind="mergesort")
        spans[column] = costs[order[-1], column] - costs[order[0], column]
        for place in range(1, rows):
            lower[column, order[place]], upper[column, order[place - 1]] = (
                order[place - 1],
                order[place],
            )
    room = np.empty(rows)
    for row in range(rows):
        room[row] = _room(costs, lower, upper, spans, row, by_area)
    dropped = np.zeros(rows, np.bool_)
    for _ in range(rows - count):
        row = _most_crowded(room, dropped)
        dropped[row], room[row] = True, -1.0
        for column in range(objectives):
            below, above = lower[column, row], upper[column, row]
            upper[column, below], lower[column, above] = above, below
        for column in range(objectives):
            for neighbour in lower[column, row], upper[column, row]:
                if neighbour < rows:
                    room[neighbour] = _room(costs, lower, upper, spans, neighbour, by_area)
    return room


@kernel()
def _room(costs: Floats, lower: Ints, upper: Ints, spans: Floats, row: int, by_area: bool) -> float:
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
def _most_crowded(room: Floats, dropped: Mask) -> int:
    found = -1
    for row in range(len(room)):
        if not dropped[row] and (found < 0 or room[row] <= room[found]):
            found = row
    return found
