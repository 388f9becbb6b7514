"""cma on integers, categories and real numbers together, against CatCMA, and an ablation.

Each task is a BBOB function with some variables on a grid through its optimum. A categorical
variable is such a grid with its values shuffled. The optional argument is the number of seeds.
"""

import sys
from contextlib import suppress
from functools import partial
from itertools import count

import ioh
import numpy as np

import evoframe as ef
from common import digits_gained, score_row, verdict
from suites import StopSearch

FUNCTIONS = 2, 3, 6, 8, 11, 13, 14, 17
SHAPES = {
    "mostly whole": ((2, 3, 5, 9, 9, 17), (), 2, 1500),
    "all kinds": ((3, 9, 17), (4, 6, 10), 3, 2000),
    "few values": ((3,) * 16, (), 8, 2500),
    "whole only": ((15,) * 12, (), 0, 1200),
    "choices only": ((), (6,) * 10, 0, 1200),
}
"""The levels of each integer and of each category, the number of reals, and the budget."""
PARTS = {
    "no chances for choices": ("mixed.MAX_CATEGORIES", 0),
    "no margin": ("mixed.with_margin", lambda gaussian, *_: gaussian),
    "no screening": ("screening.MAX_GENES", 0),
    "the usual population": ("cma_base.SCREENED_FACTOR", 1),
    "nothing held": ("cma_base.SETTLED", np.inf),
}


class Task:
    def __init__(self, number, whole, choices, reals, budget):
        self.whole, self.choices, self.reals, self.budget = whole, choices, reals, budget
        self.levels, rng = np.array(whole + choices), np.random.default_rng(number)
        self.problem = ioh.get_problem(number, 7, len(self.levels) + reals)
        self.ticks = [np.arange(n) for n in whole] + [rng.permutation(n) for n in choices]
        self.optimum = rng.integers(self.levels)
        shape = budget, len(self.levels)
        guesses = [
            np.hstack((rng.integers(self.levels, size=shape), rng.uniform(-5, 5, (budget, reals))))
            for _ in range(3)
        ]
        self.random_gap = max(np.median([self.gaps(x).min() for x in guesses]), 1e-6)

    def gaps(self, x):
        x, best = np.array(x, float), self.problem.optimum
        for i, ticks in enumerate(self.ticks):
            x[:, i] = best.x[i] + (ticks[x[:, i].astype(int)] - self.optimum[i]) * 8 / len(ticks)
        return np.array(self.problem(x.tolist())) - best.y

    def score(self, search, seed):
        """The orders of magnitude gained over random search, as a fraction of three."""
        seen = []

        def function(x):
            seen.extend(gaps := self.gaps(x))
            return gaps

        with suppress(StopSearch):
            search(self, function, seed, lambda: len(seen) >= self.budget)
        return digits_gained(min(seen[: self.budget]) / self.random_gap)


def ours(algorithm):
    def search(task, function, seed, _):
        parts = [ef.Integers(0, n - 1) for n in task.whole]
        parts += [ef.Choice(list(range(n))) for n in task.choices]
        parts += [ef.Reals(-5, 5)] * task.reals
        ef.minimize(
            lambda x: function(np.column_stack(list(x.values()))),
            ef.Record(**{f"x{i}": part for i, part in enumerate(parts)}),
            algorithm=algorithm,
            batch=True,
            seed=seed,
            max_evaluations=task.budget,
            stop_at=task.random_gap / 1000,
            progress=False,
        )

    return search


def catcma(task, function, seed, is_spent):
    from cmaes import CatCMAwM

    def row(one):
        choices = None if one.c is None else one.c.argmax(axis=1)
        return np.concatenate([part for part in (one.z, choices, one.x) if part is not None])

    for restart in count():
        strategy = CatCMAwM(
            x_space=[[-5, 5]] * task.reals or None,
            z_space=[list(range(n)) for n in task.whole] or None,
            c_space=list(task.choices) or None,
            seed=seed + 1000 * restart,
        )
        while not (task.reals + len(task.whole) and strategy.should_stop()):
            asked = [strategy.ask() for _ in range(strategy.population_size)]
            gaps = function([row(one) for one in asked])
            if is_spent() or gaps.min() < task.random_gap / 1000:
                raise StopSearch
            strategy.tell(list(zip(asked, gaps, strict=True)))


def main(seeds=5):
    tasks = [[Task(number, *shape) for number in FUNCTIONS] for shape in SHAPES.values()]
    row = partial(score_row, tasks, seeds)
    print("", *SHAPES, "mean", sep=" | ")
    mine, peer = row("auto", ours("auto")), row("CatCMA", catcma)
    verdict("auto beside CatCMA", f"{mine:.2f} and {peer:.2f}", "no lower", mine >= peer)
    for algorithm in "cma", "ega":
        row(algorithm, ours(algorithm))
    for name, part in PARTS.items():
        row(name, ours("cma"), part)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
