"""A run stops when it has stalled or arrived, and not before."""

import numpy as np
import pytest

import evoframe as ef
from support import sphere

BOX = ef.Reals(-5, 5, size=3)


def rosenbrock(x):
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def after_a_penalty(function, calls, penalty=1e20):
    """The function, but for its first calls."""
    penalties = iter([penalty] * calls)
    return lambda x: next(penalties, None) or function(x)


def test_a_vast_box_does_not_end_a_run_that_is_gaining():
    result = ef.minimize(rosenbrock, ef.Reals(-1e6, 1e6, size=10), batch=True, seed=1)
    assert (result.stop_reason, result.fitness < 1e-6) == ("stalled", True)


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize(("space", "gap"), [(ef.Bits(1500), 0), (ef.Reals(-5, 5, size=12), 1e-6)])
def test_a_penalty_on_the_first_generation_has_no_say_in_stopping(space, gap, offset):
    function = after_a_penalty(lambda x: offset + sphere(x), calls=40)
    assert ef.minimize(function, space, seed=1).fitness <= offset + gap


def test_nor_has_it_with_several_objectives():
    def gap(calls):
        function = after_a_penalty(lambda x: (sphere(x), sphere(x - 1)), calls, (1e20, 1e20))
        space = ef.Reals(-500, 500, size=6)
        front = ef.optimize(function, space, ["minimize"] * 2, population=20, seed=1).front
        return np.median(np.sqrt(front.fitness).sum(axis=1)) / 6**0.5 - 1

    assert gap(calls=20) < 0.1


def test_an_endless_approach_to_zero_ends():
    result = ef.minimize(lambda x: x.sum(axis=1), ef.Reals(0, 1, size=2), batch=True, seed=1)
    bowl = ef.minimize(lambda x: (x * x).sum(axis=1), BOX, batch=True, algorithm="ega", seed=1)
    assert (result.fitness, 1e-200 < bowl.fitness < 1e-12) == (0, True)


def test_a_tolerance_is_used_beside_a_budget():
    result = ef.maximize(sum, ef.Bits(20), seed=1, max_evaluations=10**6, tolerance=0.01)
    assert (result.stop_reason, result.fitness) == ("stalled", 20)


@pytest.mark.parametrize("algorithm", ["cma", "ega", "sga"])
@pytest.mark.parametrize(("target", "easy"), [(0.1, False), (4, True)])
def test_under_noise_only_the_mean_reaches_a_target(rng, algorithm, target, easy):
    def noisy(x):
        return np.square(x - 1).sum(axis=1) + rng.normal(0, 2, len(x))

    for seed in range(3):
        options = {"algorithm": algorithm, "seed": seed, "stop_at": target, "max_evaluations": 3000}
        result = ef.minimize(noisy, BOX, batch=True, noisy=True, **options)
        assert result.stop_reason == "stop_at" or not easy
        if result.stop_reason == "stop_at":
            assert max(sphere(result.best - 1), result.fitness) <= target


@pytest.mark.parametrize(("size", "deviation", "gap"), [(1, 2, 0.2), (2, 30, 4), (3, 0, 1e-20)])
def test_under_noise_cma_uses_its_budget(rng, size, deviation, gap):
    def noisy(x):
        return np.square(x - 1).sum(axis=1) + rng.normal(0, deviation, len(x))

    space = ef.Reals(-5, 5, size=size)
    for seed in range(2):
        result = ef.minimize(noisy, space, batch=True, noisy=True, seed=seed, max_evaluations=8000)
        assert (result.evaluations, sphere(result.best - 1) < gap) == (8000, True)


def test_under_noise_a_tie_with_one_lucky_score_displaces_no_survivor(rng):
    def passes(bits):
        return rng.random(len(bits)) < bits.mean(axis=1)

    options = {"batch": True, "noisy": True, "seed": 1, "max_evaluations": 20_000}
    assert ef.maximize(passes, ef.Bits(20), **options).best.mean() >= 0.95
