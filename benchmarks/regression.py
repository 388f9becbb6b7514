"""Symbolic regression: the Nguyen problems 1 to 8, against DEAP's own example."""

import operator
import random

import numpy as np
from deap import algorithms, base, creator, gp, tools

import evoframe as ef
from common import verdict

EVALUATIONS = 50_000
SEEDS = range(10)
FITTED, EXACT = 1e-20, 1e-10
"""Mean squared errors: a search stops at the first, and is exact if it tests below the second."""
NGUYEN = [
    (lambda x: x**3 + x**2 + x, -1, 1),
    (lambda x: x**4 + x**3 + x**2 + x, -1, 1),
    (lambda x: x**5 + x**4 + x**3 + x**2 + x, -1, 1),
    (lambda x: x**6 + x**5 + x**4 + x**3 + x**2 + x, -1, 1),
    (lambda x: np.sin(x**2) * np.cos(x) - 1, -1, 1),
    (lambda x: np.sin(x) + np.sin(x + x**2), -1, 1),
    (lambda x: np.log(x + 1) + np.log(x**2 + 1), 0, 2),
    (np.sqrt, 0, 4),
]


def divide(a, b):
    return np.where(np.abs(b) > 1e-9, a / b, 1.0)


def log(a):
    return np.where(np.abs(a) > 1e-9, np.log(np.abs(a)), 0.0)


PRIMITIVES = gp.PrimitiveSet("main", 1)
for function in np.add, np.subtract, np.multiply, divide:
    PRIMITIVES.addPrimitive(function, 2)
for function in np.sin, np.cos, np.exp, log:
    PRIMITIVES.addPrimitive(function, 1)
creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Individual", gp.PrimitiveTree, fitness=creator.Error)


def error_at(target, x):
    y = target(x)

    def error(tree):
        with np.errstate(all="ignore"):
            value = float(np.mean((gp.compile(tree, PRIMITIVES)(x) - y) ** 2))
        return value if value < 1e100 else 1e100

    return error


def ours(error, seed):
    space = ef.Tree(PRIMITIVES)
    return ef.minimize(error, space, seed=seed, max_evaluations=EVALUATIONS, stop_at=FITTED).best


def by_deap(error, seed):
    """With the settings of DEAP's examples/gp/symbreg.py. Unchanged children are not evaluated."""
    random.seed(seed)
    toolbox, limit = base.Toolbox(), gp.staticLimit(operator.attrgetter("height"), 17)
    toolbox.register("mate", limit(gp.cxOnePoint))
    toolbox.register("grow", gp.genFull, min_=0, max_=2)
    toolbox.register("mutate", limit(gp.mutUniform), expr=toolbox.grow, pset=PRIMITIVES)
    population = [creator.Individual(gp.genHalfAndHalf(PRIMITIVES, 1, 2)) for _ in range(300)]
    best, left = tools.HallOfFame(1), EVALUATIONS
    while True:
        for individual in population:
            if not individual.fitness.valid:
                individual.fitness.values, left = (error(individual),), left - 1
                best.update([individual])
                if not left or best[0].fitness.values[0] <= FITTED:
                    return best[0]
        population = algorithms.varAnd(tools.selTournament(population, 300, 3), toolbox, 0.5, 0.1)


def outcomes(search, target, low, high):
    """For each seed, whether the formula is exact, and its number of nodes."""
    test = error_at(target, np.linspace(low, high, 202)[1:-1])
    for seed in SEEDS:
        tree = search(error_at(target, np.random.default_rng(seed).uniform(low, high, 20)), seed)
        yield test(tree) < EXACT, len(tree)


def main():
    runs = []
    for number, problem in enumerate(NGUYEN, 1):
        runs.append([list(outcomes(search, *problem)) for search in (ours, by_deap)])
        (exact, size), (peer_exact, peer_size) = np.mean(runs[-1], axis=1)
        sizes = f"{size:.0f} and {peer_size:.0f} nodes"
        print(f"Nguyen {number}: exact {exact:.0%} and {peer_exact:.0%}, {sizes}", flush=True)
    (exact, size), (peer_exact, peer_size) = np.mean(runs, axis=(0, 2))
    verdict("exact beside DEAP", f"{exact:.0%} and {peer_exact:.0%}", "more", exact > peer_exact)
    verdict("nodes beside DEAP", f"{size:.0f} and {peer_size:.0f}", "fewer", size < peer_size)


if __name__ == "__main__":
    main()
