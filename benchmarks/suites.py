"""IOHprofiler's functions, wrapped in a budget that is the same for every optimiser."""

from contextlib import suppress

import ioh
import numpy as np

EVALUATIONS = 10_000
SEEDS = range(5)


class StopSearch(BaseException):
    """The budget is spent, or the optimum is found. As a BaseException, no optimiser catches it."""


def best_of(optimiser, problem, seed, is_solved):
    """The best value that `optimiser(batch function, size, seed)` has evaluated."""

    def function(batch):
        rows = np.asarray(batch).tolist()[: EVALUATIONS - problem.state.evaluations]
        values = np.array(problem(rows))
        if problem.state.evaluations >= EVALUATIONS or is_solved(problem.state.current_best.y):
            raise StopSearch
        return values

    problem.reset()
    with suppress(StopSearch):
        optimiser(function, problem.meta_data.n_variables, seed)
    return problem.state.current_best.y


def pbo_medians(optimiser, instance, size, seeds=SEEDS):
    """For each of the 25 functions, the median of the best values. Higher is better."""
    medians = []
    for number in range(1, 26):
        problem = ioh.get_problem(number, instance, size, ioh.ProblemClass.PBO)
        # Stopping at a known optimum only saves time.
        optimum = problem.optimum.y if number <= 13 or number in (19, 20, 21, 23) else np.nan
        runs = [best_of(optimiser, problem, s, lambda y, o=optimum: y == o) for s in seeds]
        medians.append(np.median(runs))
    return np.array(medians)


def bbob_scores(optimiser, instance, size):
    """For each of the 24 functions, the fraction of 51 targets that the median error reaches."""
    targets, scores = 10 ** np.linspace(2, -8, 51), []
    for number in range(1, 25):
        problem = ioh.get_problem(number, instance, size)
        optimum = problem.optimum.y
        runs = [best_of(optimiser, problem, s, lambda y, o=optimum: y - o < 1e-8) for s in SEEDS]
        scores.append(np.mean(np.median(runs) - optimum <= targets))
    return np.array(scores)
