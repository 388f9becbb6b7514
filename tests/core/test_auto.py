"""What `auto` chooses."""

import json

import pytest

import evoframe as ef
from support import sphere

BOX = ef.Reals(-5, 5, size=3)
RANDOM_PAIRS = {"select": ef.operators.uniform}


class Sorted(ef.Reals):
    """Stands for a subclass with rules of its own."""


@pytest.mark.parametrize(
    ("space", "options", "chosen"),
    [
        (BOX, {}, "cma+de+sqp"),
        (ef.Record(a=ef.Shares(3), b=ef.Reals(1, 9, log=True)), {}, "cma+de+sqp"),
        (ef.Reals(0, 1, size=201), {}, "cma+de"),
        (ef.Record(a=BOX, b=ef.Choice(["x", "y"])), {}, "cma+ega+sqp"),
        (ef.Integers(0, 99, size=3), {}, "cma+ega"),
        (ef.Record(a=ef.Reals(0, 1, size=30), b=ef.Permutation(3)), {}, "ega+anneal"),
        (ef.Bits(30), {}, "ega+anneal+p3"),
        (ef.Bits(30), {"noisy": True}, "ega"),
        (ef.Choice([1, 2, 3], size=9), {"noisy": True, "max_evaluations": 100}, "ega"),
        (ef.Bits(30), {"max_evaluations": 100}, "anneal"),
        (ef.Integers(0, 1, size=30), {}, "ega+anneal+p3"),
        (ef.Permutation(9), {}, "anneal"),
        (Sorted(0, 1, size=3), {}, "ega+anneal"),
        (BOX, {"noisy": True}, "cma"),
        (BOX, {"toolbox": RANDOM_PAIRS}, "ega"),
        (BOX, {"max_evaluations": 30, "max_generations": 30}, "bayes+trust"),
        (BOX, {"max_evaluations": 2000}, "cma+de+sqp+anneal"),
    ],
)
@pytest.mark.costly
def test_the_result_says_what_was_chosen(space, options, chosen):
    def digits(candidate):
        return sum(map(ord, repr(candidate)))

    # Every member of a portfolio has a turn before any has a second one.
    options = {"seed": 1, "max_generations": 8} | options
    assert ef.minimize(digits, space, **options).algorithm == chosen


@pytest.mark.costly
def test_a_surrogate_hands_over_when_a_run_is_extended(tmp_path, no_report):
    options = {"seed": 1, "out": tmp_path, "resume": True}
    ef.minimize(sphere, ef.Reals(-1, 2), max_evaluations=20, **options)
    result = ef.minimize(sphere, ef.Reals(-1, 2), max_evaluations=600, **options)
    assert result.algorithm == "bayes+trust+cma+de+sqp"
    assert result.history["by_bayes"][-1] + result.history["by_trust"][-1] < 70


def test_a_small_budget_gets_a_small_population():
    def first(**options):
        return ef.minimize(sum, ef.Permutation(20), noisy=True, **options).history["nevals"][0]

    assert (first(max_evaluations=60), first(max_evaluations=600)) == (10, 50)
    assert first(max_evaluations=60, population=30) == 30
    assert first(max_evaluations=60, algorithm="ega") == 50


def test_a_larger_budget_keeps_the_population_that_the_run_began_with(tmp_path, no_report):
    for budget in 100, 2000:
        options = {"seed": 1, "max_evaluations": budget, "out": tmp_path, "resume": True}
        result = ef.minimize(sphere, ef.FixedPoint(4), toolbox=RANDOM_PAIRS, **options)
    assert (result.evaluations, len(result.population)) == (2000, 10)
    assert json.loads((tmp_path / "run.json").read_text())["search"]["population"] == 10


@pytest.mark.costly
def test_a_surrogate_for_several_objectives_gives_a_whole_front():
    directions = ["minimize"] * 2
    result = ef.optimize(
        lambda x: (x, 1 - x), ef.Reals(0, 1), directions, seed=1, max_evaluations=20
    )
    assert (result.algorithm, len(result.front)) == ("bayes", 20)
