"""The portfolio, and its members `sqp`, `de` and `anneal`."""

import numpy as np
import pytest
from scipy.optimize import minimize

import evoframe as ef
from evoframe.algorithms.local_model import quadratic_program
from support import Counted, same_run, sphere

BOX = ef.Reals(-4, 5, size=4)
ALGORITHMS = "de", "sqp", "anneal", "cma+de+sqp+anneal", "ega+sqp"
both_ways = pytest.mark.parametrize("asynchronous", [False, True])


def rosenbrock(x):
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def rastrigin(x):
    return float(((x - 1) ** 2 + 10 - 10 * np.cos(2 * np.pi * x)).sum())


def on_ball(x):
    return sphere(x) - 4


def below_half(x):
    return x[0] - 0.5


OPTIMUM = -0.5 - 3 * np.sqrt(3.75 / 3)
"""The minimum of -sum(x), subject to `on_ball` = 0 and `below_half` ≤ 0."""


@pytest.mark.parametrize("seed", range(5))
def test_the_quadratic_program_agrees_with_scipys(seed):
    rng = np.random.default_rng(seed)
    root, slope, planes = rng.normal(size=(4, 4)), rng.normal(size=4), rng.normal(size=(6, 4))
    curvature, limits = root @ root.T + 0.1 * np.eye(4), planes @ rng.normal(size=4) + 0.1
    step, multipliers = quadratic_program(curvature, slope, planes, limits)
    constraint = {"type": "ineq", "fun": lambda d: limits - planes @ d}
    theirs = minimize(
        lambda d: d @ curvature @ d / 2 + slope @ d, step + 1, constraints=constraint, tol=1e-12
    )
    np.testing.assert_allclose(step, theirs.x, atol=1e-5)
    np.testing.assert_allclose(curvature @ step + slope + multipliers @ planes, 0, atol=1e-8)
    assert (
        quadratic_program(curvature, slope, np.r_[planes, -planes], np.r_[limits, -limits - 1])
        is None
    )


@both_ways
@pytest.mark.parametrize("form", ["score", "functions", "both", "rounded"])
def test_an_optimum_on_a_curved_equality_is_found(form, asynchronous):
    def function(x):
        cost = float(f"{-x.sum():.5g}") if form == "rounded" else -x.sum()
        if form == "functions":
            return cost
        return ef.Score(cost, below_half(x), None if form == "both" else on_ball(x))

    constraints = {"constraints": [below_half]} if form == "functions" else {}
    constraints |= {"equalities": [on_ball]} if form in ("functions", "both") else {}
    options = {"seed": 1, "max_evaluations": 3000, "stop_at": OPTIMUM + 2e-4}
    result = ef.minimize(function, BOX, asynchronous=asynchronous, **constraints, **options)
    assert (result.stop_reason, result.feasible) == ("stop_at", True)


def test_a_constrained_mixed_integer_problem_is_solved():
    space = ef.Record(plates=ef.Integers(1, 40), radius=ef.Reals(1, 50), length=ef.Reals(1, 50))

    def tank(design):
        plates, radius, length = design.values()
        return ef.Score(
            plates * radius * length + 9 * radius, [radius - 2.5 * plates, 900 - radius**2 * length]
        )

    best = min(plates * 900 / (2.5 * plates) + 22.5 * plates for plates in range(2, 20))
    result = ef.minimize(tank, space, seed=1, max_evaluations=8000, stop_at=best + 1e-4)
    assert result.fitness == pytest.approx(best, 1e-6)


@both_ways
@pytest.mark.parametrize(("algorithm", "function"), [("sqp", rosenbrock), ("de", rastrigin)])
def test_each_member_solves_its_kind_of_problem(algorithm, function, asynchronous):
    options = {"max_evaluations": 8000, "stop_at": 1e-8, "asynchronous": asynchronous}
    assert (
        ef.minimize(function, BOX, algorithm=algorithm, seed=1, **options).stop_reason == "stop_at"
    )


@both_ways
def test_transfer_moves_solve_a_problem_with_a_fixed_total(asynchronous):
    prices = np.linspace(1, 2, 30)

    def cost(loads):
        return np.square(loads) @ prices + 1000 * np.abs(loads.sum(axis=-1) - 60)

    options = {"batch": True, "seed": 1, "max_evaluations": 5000, "asynchronous": asynchronous}
    result = ef.minimize(cost, ef.Reals(0, 9, size=30), algorithm="anneal", **options)
    assert result.fitness == pytest.approx(60**2 / (1 / prices).sum(), 0.01)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_resumed_run_equals_an_uninterrupted_one(algorithm, tmp_path, no_report):
    options = {"algorithm": algorithm, "seed": 1, "constraints": [below_half]}
    for generations in 3, 11, 30:
        resumed = ef.minimize(
            rastrigin, BOX, max_generations=generations, out=tmp_path, resume=True, **options
        )
    assert same_run(resumed, ef.minimize(rastrigin, BOX, max_generations=30, **options))


@both_ways
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_failures_and_known_scores_are_handled(algorithm, asynchronous):
    function = Counted(lambda x: np.nan if x[1] > 2 else np.inf if x[2] < -2 else sphere(x - 1))
    known = [(np.full(4, 1.1), sphere(np.full(4, 0.1))), (np.full(4, 3.0), np.nan)]
    options = {"known": known, "asynchronous": asynchronous, "max_evaluations": 1500}
    result = ef.minimize(function, BOX, algorithm=algorithm, seed=1, **options)
    assert result.fitness < 1e-3
    assert len({x.tobytes() for x in function.candidates} - {known[0][0].tobytes()}) == 1500


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_scores_may_come_late_or_never(algorithm, rng):
    optimizer = ef.Optimizer(BOX, algorithm=algorithm, seed=1)
    waiting = []
    for _ in range(300):
        waiting += optimizer.ask(6)
        told = [waiting.pop(rng.integers(len(waiting))) for _ in range(min(len(waiting), 6))]
        told = told[: 5 + (rng.random() > 0.03)]
        optimizer.tell([sphere(x - 1) for x in told], told)
    assert optimizer.result.fitness < 1e-3


def test_the_budget_goes_to_the_member_that_improves():
    result = ef.minimize(
        sphere, ef.Reals(-4, 5, 40), algorithm="sga+cma", seed=1, max_evaluations=4000
    )
    assert result.algorithm == "sga+cma"
    assert result.history["by_cma"][-1] > 4 * result.history["by_sga"][-1] > 0


def test_members_keep_their_options_in_a_folder(cli, no_report):
    assert cli("run onemax --algorithm ega+ep --max-evaluations 300 --out runs/a")[0] == 0
    assert ef.resume("runs/a", max_evaluations=600).algorithm == "ega+ep"
    portfolio = ef.Portfolio(members=[ef.EGA(pm=0.5), "ep"])
    ef.run("onemax", algorithm=portfolio, max_evaluations=300, out="runs/b")
    assert ef.resume("runs/b", max_evaluations=600).evaluations == 600


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (BOX, {"algorithm": "cma+cma"}, "once"),
        (BOX, {"algorithm": "cma+nsga2"}, "nsga2 cannot be in a portfolio"),
        (BOX, {"algorithm": "cma+dee"}, "de"),
        (BOX, {"algorithm": "cma+de", "noisy": True}, "lucky scores"),
        (ef.Bits(9), {"algorithm": "ega+de"}, "numbers between bounds"),
        (ef.Integers(0, 9), {"algorithm": "sqp"}, "real numbers"),
    ],
)
def test_an_unsuitable_algorithm_raises_before_any_evaluation(space, options, message):
    function = Counted(sphere)
    with pytest.raises(ef.UsageError, match=message):
        ef.minimize(function, space, **options)
    assert not function.candidates
