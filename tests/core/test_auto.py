"""What `auto` chooses."""

import json

import pytest

import evoframe as ef
from support import sphere

BOX = ef.Reals(-5, 5, size=3)


class Sorted(ef.Reals):
    """Stands for a subclass with rules of its own."""


@pytest.mark.parametrize(
    ("space", "options", "chosen"),
    [
        (BOX, {}, "cma"),
        (ef.Record(a=BOX, b=ef.Reals(1, 9, log=True)), {}, "cma"),
        (ef.Record(a=BOX, b=ef.Choice(["x", "y"])), {}, "cma"),
        (ef.Record(a=BOX, b=ef.Integers(0, 9, size=3)), {}, "ega"),
        (ef.Record(a=ef.Reals(0, 1, size=30), b=ef.Permutation(3)), {}, "ega"),
        (ef.Bits(30), {}, "ega"),
        (ef.Integers(0, 99, size=3), {}, "ega"),
        (ef.Permutation(9), {}, "ega"),
        (Sorted(0, 1, size=3), {}, "ega"),
        (BOX, {"noisy": True}, "cma"),
        (BOX, {"toolbox": {"select": ef.operators.uniform}}, "ega"),
    ],
)
def test_the_result_says_what_was_chosen(space, options, chosen):
    assert ef.minimize(lambda x: 0, space, max_generations=1, **options).algorithm == chosen


def test_a_small_budget_gets_a_small_population():
    def first(**options):
        return ef.minimize(sum, ef.Permutation(20), **options).history["nevals"][0]

    assert (first(max_evaluations=60), first(max_evaluations=600)) == (10, 50)
    assert first(max_evaluations=60, population=30) == 30
    assert first(max_evaluations=60, algorithm="ega") == 50


def test_a_larger_budget_keeps_the_population_that_the_run_began_with(tmp_path):
    for budget in 100, 2000:
        options = {"seed": 1, "max_evaluations": budget, "out": tmp_path, "resume": True}
        result = ef.minimize(sphere, ef.FixedPoint(4), **options)
    assert (result.evaluations, len(result.population)) == (2000, 10)
    assert json.loads((tmp_path / "run.json").read_text())["search"]["population"] == 10
