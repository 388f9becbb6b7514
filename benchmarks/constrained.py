"""pymoo's constrained CEC 2006 problems, against SLSQP and SciPy's differential evolution."""

from contextlib import suppress
from unittest.mock import patch

import numpy as np
from pymoo.problems import get_problem
from scipy.optimize import NonlinearConstraint, differential_evolution, minimize

import evoframe as ef
from common import digits_gained, verdict
from suites import StopSearch

EVALUATIONS, SEEDS, EQUALITY_TOLERANCE = 10_000, range(2), 1e-4
NUMBERS = [number for number in range(1, 25) if number not in (20, 22)]
"""For problems 20 and 22, hardly any feasible point is known."""
ROUNDED = 4, 5, 7, 9, 10, 19


class Task:
    """Counts distinct points, and ends a search when the budget is spent or the optimum reached."""

    def __init__(self, number, digits=None):
        self.problem, self.digits = get_problem(f"g{number}"), digits
        self.optimum = float(np.ravel(self.problem.pareto_front())[0])
        self.seen, self.error = {}, np.inf

    def outputs(self, x):
        parts = self.problem.evaluate(np.atleast_2d(x), return_values_of=["F", "G", "H"])
        rounded = np.vectorize(lambda value: float(f"{value:.{self.digits}g}"), [float])
        return [rounded(part) if self.digits else part for part in parts]

    def __call__(self, x):
        if (key := x.tobytes()) not in self.seen:
            cost, inequalities, equalities = self.seen[key] = [part[0] for part in self.outputs(x)]
            if (inequalities <= 0).all() and (np.abs(equalities) <= EQUALITY_TOLERANCE).all():
                self.error = min(self.error, (cost[0] - self.optimum) / abs(self.optimum))
            if len(self.seen) >= EVALUATIONS or self.error <= 1e-4:
                raise StopSearch
        return self.seen[key]

    @property
    def score(self):
        """From 0 for infeasible or 10% off, to 1 for within 0.01%."""
        return digits_gained(10 * self.error)


def ours(task, seed, algorithm="auto", form="score"):
    def function(x):
        cost, inequalities, equalities = task(x)
        if form == "absolute":
            return ef.Score(cost[0], [*inequalities, *(np.abs(equalities) - EQUALITY_TOLERANCE)])
        return ef.Score(cost[0], inequalities, equalities) if form == "score" else cost[0]

    options = {"seed": seed, "max_evaluations": EVALUATIONS, "algorithm": algorithm}
    if form == "functions":
        options["constraints"] = [lambda x: task.outputs(x)[1]] * bool(task.problem.n_ieq_constr)
        options["equalities"] = [lambda x: task.outputs(x)[2]] * bool(task.problem.n_eq_constr)
    box = ef.Reals(task.problem.xl, task.problem.xu)
    ef.minimize(lambda rows: list(map(function, rows)), box, batch=True, **options)


def slsqp(task, seed):
    rng, low, span = np.random.default_rng(seed), task.problem.xl, task.problem.xu - task.problem.xl
    constraints = [
        {"type": "ineq", "fun": lambda u: -1e-8 - task(low + span * u)[1]},
        {"type": "eq", "fun": lambda u: task(low + span * u)[2]},
    ]
    while True:
        start = rng.random(len(low))
        size = 1 + abs(task(low + span * start)[0][0])
        minimize(
            lambda u, size=size: task(low + span * u)[0][0] / size,
            start,
            method="SLSQP",
            bounds=[(0, 1)] * len(low),
            constraints=constraints,
            tol=1e-10,
        )


def scipy_de(task, seed):
    constraint = NonlinearConstraint(
        lambda x: [*task(x)[1], *(abs(task(x)[2]) - EQUALITY_TOLERANCE)], -np.inf, 0
    )
    bounds = list(zip(task.problem.xl, task.problem.xu, strict=True))
    differential_evolution(lambda x: task(x)[0][0], bounds, constraints=constraint, rng=seed, tol=0)


def one_width(task, seed):
    with patch("evoframe.algorithms.descent.WIDTHS", (1e-8,)):
        ours(task, seed)


SEARCHES = {
    "ours": ours,
    "SLSQP from random starts": slsqp,
    "SciPy's evolution": scipy_de,
    "ours, constraints as functions": lambda *given: ours(*given, form="functions"),
    "ours, equalities as abs(h) - 1e-4": lambda *given: ours(*given, form="absolute"),
    "ours, without sqp": lambda *given: ours(*given, algorithm="cma+de"),
    "ours, without wider differences": one_width,
}


def mean_score(search, numbers, digits):
    scores = []
    for number in numbers:
        for seed in SEEDS:
            with suppress(StopSearch), np.errstate(all="ignore"):
                search(task := Task(number, digits), seed)
            scores.append(task.score)
    return np.mean(scores)


def main():
    scores = []
    for name, search in SEARCHES.items():
        exact, rounded = mean_score(search, NUMBERS, None), mean_score(search, ROUNDED, 5)
        scores.append((len(NUMBERS) * exact + len(ROUNDED) * rounded) / len([*NUMBERS, *ROUNDED]))
        print(f"{name}: {exact:.2f}; with outputs of five digits {rounded:.2f}", flush=True)
    measured, peer = f"{scores[0]:.2f} and {max(scores[1:3]):.2f}", max(scores[1:3])
    verdict("all beside the best peer", measured, "0.90, and no lower", scores[0] >= max(0.9, peer))


if __name__ == "__main__":
    main()
