"""cma under noise, against pycma, and an ablation. The optional argument is the number of seeds.

A run's score is the orders of magnitude by which its answer's true error is below that of a random
search without noise, as a fraction of three.
"""

import sys
from functools import partial

import ioh
import numpy as np

import evoframe as ef
from common import digits_gained, score_row, verdict

FUNCTIONS = 1, 2, 7, 9, 11, 13, 14, 18
KINDS = {
    "20% of the value": (8, 4000, lambda y, gap, rng: 0.2 * (y + 1) * rng.normal(size=len(y))),
    "2% of the value": (12, 3000, lambda y, gap, rng: 0.02 * (y + 1) * rng.normal(size=len(y))),
    "constant": (4, 6000, lambda y, gap, rng: gap / 2 * rng.normal(size=len(y))),
    "outliers": (6, 1500, lambda y, gap, rng: gap / 20 * rng.standard_cauchy(len(y))),
}
"""The dimension, the budget and the noise."""
PARTS = {
    "the usual population": ("cma_base.NOISY_SIZE", 0),
    "no step away from the worst": ("cma_noise.REPULSION", 0),
    "any width": ("cma_noise.WIDE_SIGMA", 100),
}


class Task:
    def __init__(self, number, size, budget, noise):
        self.problem = ioh.get_problem(number, 5, size)
        self.size, self.budget, self.noise = size, budget, noise
        guesses = np.random.default_rng(number).uniform(-5, 5, (3, budget, size))
        self.random_gap = np.median([self.gaps(x).min() for x in guesses])

    def gaps(self, x):
        return np.array(self.problem(np.asarray(x).tolist())) - self.problem.optimum.y

    def score(self, search, seed):
        rng = np.random.default_rng([seed, 1])

        def function(x):
            gaps = self.gaps(x)
            return gaps + self.noise(gaps, self.random_gap, rng)

        gap = self.gaps([search(self, function, seed)])[0]
        return digits_gained(gap / self.random_gap)


def ours(task, function, seed):
    options = {"seed": seed, "max_evaluations": task.budget, "progress": False}
    box = ef.Reals(-5, 5, size=task.size)
    return ef.minimize(function, box, algorithm="cma", batch=True, noisy=True, **options).best


def pycma(task, function, seed):
    """With four times the default population, and its mean as the answer."""
    import cma

    options = {"bounds": [-5, 5], "seed": seed + 1, "verbose": -9, "popsize_factor": 4}
    strategy = cma.CMAEvolutionStrategy(np.zeros(task.size), 2.5, options)
    for _ in range(task.budget // strategy.popsize):
        x = strategy.ask()
        strategy.tell(x, function(x).tolist())
    return strategy.result.xfavorite


def main(seeds=5):
    tasks = [[Task(number, *kind) for number in FUNCTIONS] for kind in KINDS.values()]
    row = partial(score_row, tasks, seeds)
    print("", *KINDS, "mean", sep=" | ")
    mine, peer = row("cma", ours), row("pycma", pycma)
    verdict("cma beside pycma", f"{mine:.2f} and {peer:.2f}", "no lower", mine >= peer)
    for name, part in PARTS.items():
        row(name, ours, part)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
