"""The defaults on 25 pseudo-Boolean functions, against four frameworks and a (1+1) EA."""

import logging
import random

import numpy as np

import evoframe as ef
from common import timed, verdict
from suites import EVALUATIONS, pbo_medians

CASES = (53, 64), (8, 81)
"""Pairs of an instance and a number of bits. Past 50, an instance also shuffles the bits."""
POPULATION = 100
GENERATIONS = 10_000
"""More than the budget allows: `suites` ends each run."""


def ours(function, size, seed):
    ef.maximize(function, ef.Bits(size), batch=True, seed=seed, max_evaluations=EVALUATIONS)


def deap_simple(function, size, seed):
    from deap import algorithms, base, tools

    class FitnessMax(base.Fitness):
        weights = (1.0,)

    class Bits(list):
        def __init__(self, bits, values=()):
            super().__init__(bits)
            self.fitness = FitnessMax(values)

    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("clone", lambda bits: Bits(bits, bits.fitness.values))
    toolbox.register("evaluate", lambda bits: function([bits]))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=2 / size)
    toolbox.register("select", tools.selTournament, tournsize=3)
    population = [Bits(random.choices((0, 1), k=size)) for _ in range(POPULATION)]
    algorithms.eaSimple(population, toolbox, 0.5, 0.2, GENERATIONS, verbose=False)


def pymoo_ga(function, size, seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    class Negated(Problem):
        def _evaluate(self, bits, out):
            out["F"] = -function(bits.astype(int))

    ga = GA(
        POPULATION,
        sampling=BinaryRandomSampling(),
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(),
        eliminate_duplicates=True,
    )
    minimize(Negated(n_var=size, xl=0, xu=1, vtype=bool), ga, ("n_gen", GENERATIONS), seed=seed)


def pygad_ga(function, size, seed):
    import pygad

    pygad.GA(
        num_generations=GENERATIONS,
        sol_per_pop=POPULATION,
        num_parents_mating=POPULATION // 2,
        num_genes=size,
        fitness_func=lambda ga, batch, rows: function(batch),
        fitness_batch_size=POPULATION,
        gene_space=[0, 1],
        gene_type=int,
        mutation_num_genes=1,
        random_seed=seed,
        suppress_warnings=True,
    ).run()


def evotorch_ga(function, size, seed):
    import torch
    from evotorch import Problem
    from evotorch.algorithms import GeneticAlgorithm
    from evotorch.operators import TwoPointCrossOver

    logging.getLogger("evotorch").setLevel(logging.ERROR)
    torch.manual_seed(seed)
    problem = Problem(
        "max",
        lambda batch: torch.tensor(function(batch.numpy())),
        solution_length=size,
        dtype=torch.int8,
        eval_dtype=torch.float64,
        initial_bounds=(0, 1),
        vectorized=True,
        seed=seed,
    )
    operators = [
        TwoPointCrossOver(problem, tournament_size=3),
        lambda batch: batch ^ (torch.rand(batch.shape) < 1 / size),
    ]
    search = GeneticAlgorithm(problem, operators=operators, popsize=POPULATION, re_evaluate=False)
    search.run(GENERATIONS)


def one_plus_one(function, size, seed):
    rng = np.random.default_rng(seed)
    parent = rng.integers(2, size=(1, size))
    value = function(parent)
    while True:
        flips = rng.random(size) < 1 / size
        if flips.any() and (tried := function(parent ^ flips)) >= value:
            parent, value = parent ^ flips, tried


def main():
    optimisers = ours, deap_simple, pymoo_ga, pygad_ga, evotorch_ga, one_plus_one
    for instance, size in CASES:
        runs = [timed(lambda o=o, c=(instance, size): pbo_medians(o, *c)) for o in optimisers]
        seconds, (mine, *peers) = zip(*runs, strict=True)
        print(*(f"{o.__name__} {s:.0f} s" for o, s in zip(optimisers, seconds, strict=True)))
        for whom, rivals in ("four frameworks", peers[:4]), ("five peers", peers):
            lost = np.flatnonzero(mine < np.max(rivals, axis=0) - 1e-9) + 1
            won = np.count_nonzero(mine > np.max(rivals, axis=0) + 1e-9)
            what = f"instance {instance}, {size} bits, beside the best of {whom}"
            measured = f"level or above on {25 - len(lost)} (above on {won}); below on {lost}"
            verdict(what, measured, 23, 25 - len(lost) >= 23)


if __name__ == "__main__":
    main()
