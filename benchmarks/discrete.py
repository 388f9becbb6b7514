"""Permutations and assignments, against textbook simulated annealing, and an ablation.

The optional argument is the number of seeds.
"""

import sys
import time

import numpy as np

import evoframe as ef
from common import verdict
from puzzles import ASSIGNMENTS, ORDERS, ours, scores

EVALUATIONS = 20_000


def textbook(cost, space, evaluations, seed):
    """One trial at a time, as the temperature falls from 30% to 0.5% of a typical cost change."""
    rng, n = np.random.default_rng(seed), space.length

    def neighbour(x):
        x, (i, j), kind = x.copy(), rng.choice(n, 2, replace=False), rng.integers(3)
        if not isinstance(space, ef.Permutation):
            values = getattr(space, "groups", 2)
            x[i] = (x[i] + rng.integers(1, values)) % values
        elif kind == 0:
            x[[i, j]] = x[[j, i]]
        else:
            stretch = x[min(i, j) : max(i, j) + 1]
            stretch[:] = stretch[::-1] if kind == 1 else np.roll(stretch, np.sign(i - j))
        return x

    current = space.decode(space.sample(1, rng))[0]
    best_cost = current_cost = cost(current[None])[0]
    typical = np.abs(cost(np.array([neighbour(current) for _ in range(100)])) - current_cost).mean()
    for temperature in typical * np.geomspace(0.3, 0.005, evaluations - 101):
        trial_cost = cost((trial := neighbour(current))[None])[0]
        if trial_cost < current_cost or rng.random() < np.exp(
            (current_cost - trial_cost) / temperature
        ):
            current, current_cost, best_cost = trial, trial_cost, min(best_cost, trial_cost)
    return best_cost


FOR_ALL = {
    "ours": ours(),
    "textbook annealing": textbook,
    "ega alone": ours("ega"),
    "any move alike": ours(part=("algorithms.move_choice.EXPLORATION", 0.9999)),
    "no quench": ours(part=("algorithms.anneal.QUENCH", 1e-9)),
    "no merging": ours(part=("lazy.kernels.merge_changes", lambda *arrays: None)),
}
FOR_ORDERS = {"no snapshots": ours(part=("algorithms.anneal.SNAPSHOTS", 0))}
FOR_ASSIGNMENTS = {
    "without p3": ours("ega+anneal"),
    "without anneal": ours("ega+p3"),
}


def overhead(puzzle, search):
    """The microseconds per evaluation that are not spent in the cost function."""
    (space, cost), inside = puzzle(np.random.default_rng(7)), []

    def timed_cost(x):
        began = time.perf_counter()
        costs = cost(x)
        inside.append(time.perf_counter() - began)
        return costs

    began = time.perf_counter()
    search(timed_cost, space, EVALUATIONS, 0)
    return 1e6 * (time.perf_counter() - began - sum(inside)) / EVALUATIONS


def main(seeds=4):
    for puzzles, more in (ORDERS, FOR_ORDERS), (ASSIGNMENTS, FOR_ASSIGNMENTS):
        searches = FOR_ALL | more
        table = scores(puzzles, searches.values(), range(seeds), EVALUATIONS)
        print("", *(puzzle.__name__ for puzzle in puzzles), "mean", sep=" | ")
        for name, row in zip(searches, table, strict=True):
            print(name, *(f"{score:.2f}" for score in (*row, row.mean())), sep=" | ")
        lead = (table[0] - table[1]).min()
        verdict("the least lead over the textbook's", f"{lead:.2f}", "-0.05 or more", lead >= -0.05)
    for puzzle in *ORDERS, *ASSIGNMENTS:
        own = min(overhead(puzzle, ours()) for _ in range(3))
        verdict(f"own time an evaluation, {puzzle.__name__}", f"{own:.0f} µs", "25 µs", own < 25)
    unheated = overhead(ASSIGNMENTS[-1], ours(part=("algorithms.anneal.MIN_NOVELTY", 0)))
    print(f"the last, without heating: {unheated:.0f} µs")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
