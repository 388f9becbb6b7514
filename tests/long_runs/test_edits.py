"""Resume detects an edited function, and accepts an unchanged one."""

import time
from functools import partial

import numpy as np
import pytest

import evoframe as ef
from support import Counted, same_run, sphere

BOX = ef.Reals(-5, 5, size=3)


@pytest.fixture
def search(tmp_path, no_report):
    def minimize(function, space=BOX, **options):
        options = {"seed": 1, "max_evaluations": 1500, "out": tmp_path, "resume": True} | options
        return ef.optimize(function, space, options.pop("directions", ["minimize"]), **options)

    return minimize


def bowl(x, centre=0, offset=0, steepness=1):
    return offset + steepness * sphere(x - centre)


def edits(**change):
    return [(partial(bowl, **change), partial(bowl, **change | edit)) for edit in EDITS]


EDITS = [{"centre": 4}, {"centre": 0.01}, {"steepness": 2}]


@pytest.mark.parametrize(("before", "after"), [*edits(), *edits(offset=1e9)])
def test_an_edited_function_is_refused_and_the_folder_is_kept(search, before, after):
    first = search(before)
    saved = {path: path.read_bytes() for path in first.out.iterdir()}
    for budget in 1500, 3000:
        with pytest.raises(ef.UsageError, match="The fitness function has changed"):
            search(after, max_evaluations=budget)
        assert {path: path.read_bytes() for path in first.out.iterdir()} == saved
    assert same_run(search(before), first)


@pytest.mark.parametrize(
    ("before", "after", "options"),
    [
        (lambda x: ef.Score(x[0], 1 - x[0]), lambda x: ef.Score(x[0], 2 - x[0]), {}),
        (lambda x: (x[0], -x[0]), lambda x: (x[0], x[1]), {"directions": ["minimize"] * 2}),
        (lambda x: x[:, 0], lambda x: x[:, 1], {"batch": True}),
        (sphere, partial(bowl, centre=1), {"noisy": True}),
        (sphere, lambda x: np.nan, {}),
    ],
    ids=["violation", "second objective", "batch", "called noisy", "no score"],
)
def test_an_edit_of_any_other_kind_of_function_is_refused(search, before, after, options):
    search(before, max_evaluations=300, **options)
    with pytest.raises(ef.UsageError, match="has changed"):
        search(after, max_evaluations=300, **options)


@pytest.mark.parametrize("least", [0.5, 2])
def test_a_constraint_that_is_looser_or_tighter_is_refused(search, least):
    search(sphere, constraints=[lambda x: 1 - x[0]])
    with pytest.raises(ef.UsageError, match="A constraint has changed"):
        search(sphere, constraints=[lambda x: least - x[0]])
    assert search(sphere, constraints=[lambda x: -x[0] + 1]).fitness == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "make",
    [
        lambda order: ef.Choice([[np.sin, lambda x: 0, lambda x: 1][n] for n in order]),
        lambda order: ef.Choice([[1, True, 1.0][n] for n in order]),
        lambda order: ef.Choice([range(n) for n in order]),
        lambda order: ef.Record(**{"abc"[n]: ef.Reals(0, 1) for n in order}),
    ],
    ids=["functions", "equal values", "objects", "record"],
)
def test_another_order_of_options_or_parts_is_refused(search, make):
    search(lambda x: 0, make([0, 1, 2]), max_evaluations=3)
    with pytest.raises(ef.UsageError, match="Cannot resume"):
        search(lambda x: 0, make([2, 1, 0]), max_evaluations=3)
    assert search(lambda x: 0, make([0, 1, 2]), max_evaluations=3).evaluations == 3


def test_scores_that_only_the_journal_holds_are_checked_too(search, tmp_path):
    def slow(x):
        time.sleep(0.003)
        if len(f.values) == 4:
            raise KeyboardInterrupt
        return f(x)

    f = Counted(sphere)
    with pytest.raises(ef.Interrupted):
        search(slow)
    (tmp_path / "checkpoint.npz").unlink()
    with pytest.raises(ef.UsageError, match="has changed"):
        search(partial(bowl, centre=1))


NOISES = {
    "normal": lambda rng: rng.normal(),
    "heavy tails": lambda rng: rng.standard_cauchy(),
    "whole": lambda rng: rng.integers(2),
    "rare luck": lambda rng: -10 * (rng.random() < 0.01),
    "failing": lambda rng: np.nan if rng.random() < 0.3 else 0,
}


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_a_random_function_resumes(search, rng, noise, noisy):
    for budget in range(100, 700, 100):
        result = search(lambda x: sphere(x) + noise(rng), noisy=noisy, max_evaluations=budget)
    assert result.evaluations == 600


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("edit", [{"offset": 1}, {"steepness": 2}])
def test_a_random_function_that_has_moved_far_is_refused(search, rng, edit, noisy):
    search(lambda x: sphere(x) + rng.normal(0, 0.1), noisy=noisy)
    with pytest.raises(ef.UsageError, match="has changed"):
        search(lambda x: bowl(x, **edit) + rng.normal(0, 0.1), noisy=noisy)


@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_a_function_whose_crash_was_fixed_resumes(search, on_error):
    def crashing(x):
        return 1 / 0 if sphere(x) < 0.01 else sphere(x)

    if on_error == "raise":
        with pytest.raises(ZeroDivisionError):
            search(crashing)
    else:
        search(crashing, on_error="skip", max_evaluations=300)
    assert search(sphere).fitness < 1e-6


def test_the_check_takes_two_calls_and_can_be_skipped(search):
    first, f = search(sphere), Counted(sphere)
    assert (same_run(search(f, recheck=False), first), len(f.values)) == (True, 0)
    assert (same_run(search(f), first), len(f.values)) == (True, 2)


def test_rounding_that_depends_on_the_batch_is_no_edit(search, rng):
    X = rng.normal(size=(200, 3)).astype(np.float32)
    y = X @ np.float32([0.3, 1.1, -2.7])

    def misses(weights):
        return np.squeeze(np.abs(weights.astype(np.float32) @ X.T - y).mean(axis=1))

    assert search(misses, batch=True, population=5).fitness < 1e-5
    assert search(misses, batch=True, population=5, max_evaluations=1600).evaluations == 1600


def test_a_run_keeps_the_algorithm_that_auto_picked_for_it(search, monkeypatch):
    search(sphere, max_evaluations=100)
    monkeypatch.setattr("evoframe.engine.choice.MAX_REALS", 0)
    for budget in 200, 300:
        result = search(sphere, max_evaluations=budget)
        assert (result.algorithm, result.evaluations) == ("cma+de+sqp", budget)
