"""CEC 2011's real-world problems, against minionpy's differential evolution and BIPOP-CMA-ES."""

from unittest.mock import patch

import minionpy
import numpy as np

import evoframe as ef
from common import digits_gained, verdict

EVALUATIONS, SEEDS = 20_000, range(2)
NUMBERS = 1, 2, 5, 6, 7, 11, 13, 14, 15, 16, 18, 21, 22
"""The problems of up to 120 variables that are quick to evaluate."""
WITHOUT_ONE = "de+sqp+anneal", "cma+sqp+anneal", "cma+de+anneal", "cma+de+sqp"


def ours(algorithm):
    def search(function, low, high, seed):
        options = {"algorithm": algorithm, "seed": seed, "max_evaluations": EVALUATIONS}
        ef.minimize(function, ef.Reals(low, high), batch=True, **options)

    return search


def by_minionpy(name):
    def search(function, low, high, seed):
        def on_unit_cube(places):
            return function(low + (high - low) * np.array(places)).tolist()

        options = {"x0": [[0.5] * len(low)], "algo": name, "maxevals": EVALUATIONS, "seed": seed}
        minionpy.Minimizer(on_unit_cube, [(0, 1)] * len(low), **options).optimize()

    return search


def equal_turns(*given):
    with patch("evoframe.algorithms.portfolio.MAX_WEIGHT", 1):
        ours("auto")(*given)


def random_search(function, low, high, seed):
    function(np.random.default_rng(seed).uniform(low, high, (EVALUATIONS // 4, len(low))))


SEARCHES = {
    "ours": ours("auto"),
    "ARRDE": by_minionpy("ARRDE"),
    "BIPOP-CMA-ES": by_minionpy("BIPOP_aCMAES"),
    "ours, with equal turns": equal_turns,
    **{f"ours, {names}": ours(names) for names in WITHOUT_ONE},
}


def best_of(search, number, seed):
    problem, values = minionpy.CEC2011Functions(number), []

    def function(x):
        new = np.nan_to_num(problem(x.tolist()), nan=1e30)
        values.extend(new.tolist())
        return new

    search(function, np.array(problem.lb), np.array(problem.ub), seed)
    return min(values[:EVALUATIONS])


def scores(number):
    """By how many orders of magnitude each search beats random search, as a fraction of three.

    The error is the gap to the best of all runs.
    """
    bests = np.array(
        [[best_of(each, number, seed) for seed in SEEDS] for each in SEARCHES.values()]
    )
    gap = best_of(random_search, number, 0) - bests.min()
    # Penalties can make random search so bad that every search would look perfect.
    gap = min(gap, abs(bests.min())) if abs(bests.min()) > 1000 else gap
    return digits_gained((bests - bests.min()) / gap).mean(axis=1)


def main():
    table = np.array([scores(number) for number in NUMBERS])
    for name, column in zip(SEARCHES, table.T, strict=True):
        print(f"{name}: {column.mean():.2f} |", *(f"{score:.1f}" for score in column))
    mine, *peers = table.mean(axis=0)[:3]
    measured = f"{mine:.2f} and {max(peers):.2f}"
    verdict("mean score beside the best peer", measured, "no lower", mine >= max(peers))


if __name__ == "__main__":
    main()
