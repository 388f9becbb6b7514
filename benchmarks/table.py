"""What the table of evaluations costs with a cheap batch function, in time and in memory."""

import tempfile
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import psutil

import evoframe as ef
from common import side_by_side, verdict
from evoframe.engine.stage import Stage
from evoframe.evaluations.rows import Evaluations


def ones(bits):
    return bits.sum(axis=1)


def rastrigin(x):
    return (x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def bowls(x):
    return np.square(x).sum(axis=1), np.square(x - 1).sum(axis=1)


# Limited by generations, so that with and without the table it is the very same search.
SEARCHES = {
    "OneMax, 1,000 bits": (ones, ef.Bits(1000), ["maximize"], {"max_generations": 65}),
    "the same, population 200": (
        ones,
        ef.Bits(1000),
        ["maximize"],
        {"max_generations": 160, "population": 200},
    ),
    "Rastrigin, 10 reals": (
        rastrigin,
        ef.Reals(-5, 5, size=10),
        ["minimize"],
        {"max_generations": 500, "algorithm": "cma"},
    ),
    "the same by ega, 100 reals": (
        rastrigin,
        ef.Reals(-5, 5, size=100),
        ["minimize"],
        {"max_generations": 150, "algorithm": "ega"},
    ),
    "two objectives, 30 reals": (
        bowls,
        ef.Reals(-5, 5, size=30),
        ["minimize"] * 2,
        {"max_generations": 200},
    ),
}


def without_table():
    """There is no such option, so the engine is patched: it makes no rows, and keeps none."""
    stack, make = ExitStack(), Evaluations.of
    stack.enter_context(patch.object(Stage, "_keep", lambda *_: None))
    stack.enter_context(
        patch.object(
            Evaluations, "of", lambda n, scored, *rest: len(scored) or make(n, scored, *rest)
        )
    )
    return stack


def time_cost(name, function, space, directions, options):
    def search(seed, **more):
        return ef.optimize(
            function, space, directions, batch=True, seed=seed, **options, **more
        ).seconds

    def bare(seed):
        with without_table():
            return search(seed)

    def saved(seed):
        with tempfile.TemporaryDirectory() as out:
            return search(seed, out=out)

    (_, without), (_, kept), (_, on_disk) = side_by_side([bare, search, saved], range(15))
    more = kept / without - 1
    measured = f"{more:+.0%} of {without * 1000:.0f} ms; {on_disk / without - 1:+.0%} with a folder"
    verdict(f"the table: {name}", measured, "at most +15%", more <= 0.15)


def memory():
    sizes = []

    def record_memory(status):
        if status.evaluations > 200_000 * (1 + 9 * len(sizes)):
            sizes.append(psutil.Process().memory_info().rss)
        return len(sizes) == 2

    options = {
        "batch": True,
        "population": 500,
        "max_evaluations": 10**7,
        "observers": [record_memory],
    }
    ef.minimize(rastrigin, ef.Reals(-5, 5, size=100), algorithm="ega", seed=1, **options)
    growth = (sizes[1] - sizes[0]) / 1e6
    verdict("memory from 20 to 200 million genes", f"{growth:+.1f} MB", "flat", growth < 10)


def main():
    memory()
    for name, search in SEARCHES.items():
        time_cost(name, *search)


if __name__ == "__main__":
    main()
