"""Constraints, starting points, noise, and ask and tell."""

import numpy as np
import pytest

import evoframe as ef
from support import ALGORITHMS, Counted, same_run, sphere

BOX = ef.Reals(-5, 5, size=3)


@pytest.mark.parametrize("algorithm", ["auto", "ega"])
def test_a_candidate_that_violates_a_constraint_is_never_evaluated(algorithm):
    f = Counted(sphere)
    constraints = [lambda x: 1 - x[0], lambda x: 2 - x[1]]
    result = ef.minimize(f, BOX, constraints=constraints, algorithm=algorithm, seed=1)
    assert (np.array(f.candidates)[:, :2] >= [1, 2]).all()
    assert result.evaluations == len(f.values)
    assert result.feasible
    assert result.fitness == pytest.approx(5, abs=0.01)


def test_where_nothing_is_feasible_the_least_total_violation_wins():
    constraints = [lambda x: 6 - x[0], lambda x: 7 + x[1]]
    result = ef.minimize(sphere, BOX, constraints=constraints, seed=1, max_evaluations=500)
    assert (result.feasible, result.evaluations) == (False, 0)
    assert result.violation == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("batch", [False, True])
def test_a_score_ranks_the_feasible_first(batch):
    def f(x):
        return ef.Score(x.sum(axis=-1), violations=x.sum(axis=-1) - 7)

    result = ef.maximize(f, ef.Bits(40), batch=batch, seed=1)
    assert (result.fitness, result.feasible) == (7, True)


def test_a_constraint_that_returns_true_or_false_is_refused():
    with pytest.raises(ef.UsageError, match="returned True or False"):
        ef.minimize(sphere, BOX, constraints=[lambda x: x[0] > 1])


@pytest.mark.parametrize("algorithm", ["auto", *ALGORITHMS.values()], ids=["auto", *ALGORITHMS])
def test_initial_candidates_are_scored_first(algorithm):
    result = ef.minimize(sphere, BOX, initial=[[0, 0, 0]], algorithm=algorithm, max_evaluations=1)
    assert result.fitness == 0


def test_with_noise_survivors_are_reevaluated_and_luck_does_not_win(rng):
    f = Counted(lambda x: x.sum() + rng.normal(0, 2))
    result = ef.maximize(f, ef.Bits(30), noisy=True, seed=1, max_evaluations=8000)
    assert len(np.unique(f.candidates, axis=0)) < 0.6 * len(f.values)
    assert result.best.sum() >= 29
    assert result.fitness == pytest.approx(result.best.sum(), abs=2)
    assert max(f.values) > result.fitness + 3


@pytest.mark.parametrize("limits", [{}, {"max_evaluations": 333}])
def test_ask_and_tell_make_the_same_run_as_maximize(limits):
    optimizer = ef.Optimizer(ef.Bits(40), "maximize", seed=1, **limits)
    while not optimizer.done:
        optimizer.tell([sum(x) for x in optimizer.ask()])
    assert same_run(optimizer.result, ef.maximize(sum, ef.Bits(40), seed=1, **limits))
    assert optimizer.ask() == []


def test_a_wrong_tell_loses_nothing():
    optimizer = ef.Optimizer(BOX, seed=1)
    asked = optimizer.ask()
    with pytest.raises(ef.UsageError, match="no result until"):
        _ = optimizer.result
    with pytest.raises(ef.UsageError, match=f"each of {len(asked)} candidates, not 1"):
        optimizer.tell([1.0])
    with pytest.raises(ef.UsageError, match="where numbers are needed"):
        optimizer.tell(["x"] * len(asked))
    np.testing.assert_array_equal(optimizer.ask(), asked)
    optimizer.tell(map(sphere, asked))
    assert optimizer.result.fitness == min(map(sphere, asked))


def test_an_optimizer_refuses_options_that_it_would_ignore():
    with pytest.raises(ef.UsageError, match="takes no workers="):
        ef.Optimizer(BOX, workers=2)
