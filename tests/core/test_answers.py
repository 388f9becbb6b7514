"""Whatever the user's functions return is read rightly, or refused."""

import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from support import Counted, same_run, sphere

BOX = ef.Reals(-5, 5, size=10)  # cma's first batch is square
SHORT = {"seed": 1, "max_evaluations": 200}


def spheres(batch):
    return np.square(batch).sum(axis=1)


class Batched(ef.Problem):
    def encoding(self):
        return BOX

    def evaluate(self, batch):
        return spheres(batch)


RULES = {
    "two genes": (lambda x: 1 - x[0] - x[1], lambda X: 1 - X[:, 0] - X[:, 1]),
    "a slice": (lambda x: 0.5 - x[:3], lambda X: 0.5 - X[:, :3]),
    "mirrored": (lambda x: x[::-1] - x - 3, lambda X: X[:, ::-1] - X - 3),
    "about the mean": (lambda x: x.mean() - x - 2, lambda X: X.mean(1, keepdims=True) - X - 2),
    "a product": (lambda x: 9 - x @ x.T, lambda X: 9 - np.einsum("ij,ij->i", X, X)),
    "a loop": (lambda x: 2 - sum(x), lambda X: [2 - np.sum(x) for x in X]),
    "either": (lambda x: 2 - x.sum(axis=-1),) * 2,
}


@pytest.mark.parametrize("form", [0, 1], ids=["of one", "of a batch"])
@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
def test_beside_a_batch_fitness_a_constraint_may_take_either_form(rules, form):
    ranking = SHORT | {"algorithm": "cma"}  # The two forms round differently, which sqp would see.
    plain = ef.minimize(sphere, BOX, constraints=[rules[0]], **ranking)
    options = ranking | {"constraints": [rules[form]]}
    for result in ef.minimize(spheres, BOX, batch=True, **options), ef.run(Batched, **options):
        assert result.feasible
        assert np.max(rules[0](result.best)) <= 0
        assert same_run(result, plain)


def test_a_constraint_that_takes_either_form_gets_batches():
    rule = Counted(RULES["either"][0])
    ef.minimize(spheres, BOX, batch=True, constraints=[rule], **SHORT)
    assert sum(map(np.size, rule.values)) > 5 * len(rule.values)


@pytest.mark.parametrize(
    "function",
    [lambda x: sum(x**2), lambda X: ef.Score(spheres(X), [1 - column for column in X.T])],
    ids=["fitness", "violations"],
)
def test_a_square_batch_hides_no_confusion_of_rows_and_columns(function):
    with pytest.raises(ef.UsageError, match="for each of"):
        ef.minimize(function, BOX, batch=True, **SHORT)


@pytest.mark.parametrize("make", [list, np.array])
def test_an_answer_is_read_before_it_is_refilled(make):
    def refilling(function):
        def refilled(x):
            buffer[:] = function(x)
            return buffer

        buffer = make(function(np.zeros(10)))
        return refilled

    def search(wrap):
        both = wrap(lambda x: (sphere(x), sphere(x - 1)))
        rule = wrap(lambda x: (0.5 - x[0], 0.5 - x[1]))
        return ef.optimize(both, BOX, ["minimize"] * 2, constraints=[rule], **SHORT)

    assert same_run(search(refilling), search(lambda function: function))


@pytest.mark.parametrize(
    ("function", "batch"),
    [
        (lambda x: np.ma.masked if x[0] < 0 else 1 + sphere(x), False),
        (lambda x: ef.Score(1 + sphere(x), np.ma.masked if x[0] < 0 else 0), False),
        (lambda X: np.ma.masked_where(X[:, 0] < 0, 1 + spheres(X)), True),
        (lambda X: [np.ma.masked if x[0] < 0 else 1 + sphere(x) for x in X], True),
    ],
)
def test_a_masked_value_is_a_failure(function, batch):
    result = ef.minimize(function, BOX, batch=batch, **SHORT)
    assert (result.best[0] >= 0, result.failures > 0) == (True, True)
    assert result.fitness == 1 + sphere(result.best)


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize(
    ("function", "batch"),
    [
        (lambda x: 10**18 + sum(x), False),
        (lambda x: 10**30 + int(sum(x)), False),
        (lambda x: [Fraction(10**18 + int(sum(x)))], False),
        (lambda X: 10**18 + X.sum(axis=1), True),
    ],
)
def test_an_integer_that_would_be_rounded_is_refused(function, batch, on_error):
    with pytest.raises(ef.UsageError, match="cannot hold exactly"):
        ef.minimize(function, ef.Bits(40), batch=batch, on_error=on_error, **SHORT)


@pytest.mark.parametrize("penalty", [sys.maxsize, 10**30, 10**18 - 1, 2**70])
def test_a_huge_integer_may_be_a_penalty(penalty):
    assert ef.minimize(lambda x: penalty if x[0] else sum(x), ef.Bits(9), seed=1).fitness == 0


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize(
    "amounts",
    [lambda x: [x[0] > 1, x[1]], lambda x: x[0] > 1 and x[0], lambda x: (0.5, bool(x[0] > 1))],
)
def test_true_and_false_are_no_amounts(amounts, on_error):
    with pytest.raises(ef.UsageError, match="True or False"):
        ef.minimize(sphere, BOX, constraints=[amounts], on_error=on_error, **SHORT)
    with pytest.raises(ef.UsageError, match="True or False"):
        ef.minimize(lambda x: ef.Score(0, amounts(x)), BOX, on_error=on_error, **SHORT)


FAILURES = {
    "None": lambda: None,
    "text": lambda: "diverged",
    "error": lambda: 1 / 0,
    "nested": lambda: ef.minimize(sphere, BOX, max_evaluations=-1),
}


@pytest.mark.parametrize("place", ["function", "batch", "constraint", "batch constraint"])
@pytest.mark.parametrize("fail", FAILURES.values(), ids=FAILURES)
def test_skipping_ranks_any_failure_last(fail, place):
    def flaky(x):
        return -1.0 + sphere(x) / 1000 if x[0] > 0 else fail()

    def each(batch):
        return [flaky(x) for x in batch]

    function, more = {
        "function": (flaky, {}),
        "batch": (each, {"batch": True}),
        "constraint": (sphere, {"constraints": [flaky]}),
        "batch constraint": (spheres, {"batch": True, "constraints": [each]}),
    }[place]
    result = ef.minimize(function, BOX, on_error="skip", **more, **SHORT)
    assert (result.evaluations, result.feasible) == (200, True)
    assert (result.best[0] > 0, result.failures > 0) == (True, True)
    with pytest.raises((ef.UsageError, ZeroDivisionError)) as caught:
        ef.minimize(function, BOX, **more, **SHORT)
    assert np.min(caught.value.candidate[..., 0]) <= 0


def test_a_constraint_that_always_raises_is_named_as_the_cause():
    with pytest.raises(ef.UsageError, match="gave a score: ZeroDivisionError"):
        ef.minimize(sphere, ef.Bits(5), constraints=[lambda x: 1 / 0], on_error="skip")


@pytest.mark.parametrize(
    "told",
    [
        lambda values: dict(enumerate(values)),
        set,
        lambda values: pd.Series(values).sort_values(),
        lambda values: pd.DataFrame([values]),
        ef.Score,
        lambda values: [[values[-1]]] * len(values),
    ],
    ids=["dict", "set", "sorted series", "frame", "one Score", "one list"],
)
def test_tell_refuses_values_that_it_cannot_match_with_candidates(told):
    optimizer = ef.Optimizer(BOX, seed=1)
    values = list(map(sphere, optimizer.ask()))
    with pytest.raises(ef.UsageError, match="tell"):
        optimizer.tell(told(values))
    optimizer.tell(pd.Series(values))
    assert optimizer.result.fitness == min(values)


def test_tell_reads_a_generators_answers_as_they_come():
    def answers(buffer):
        for candidate in asked:
            buffer[0] = sphere(candidate)
            yield buffer

    optimizer = ef.Optimizer(BOX, seed=1)
    asked = optimizer.ask()
    optimizer.tell(answers([0.0]))
    assert optimizer.result.fitness == sphere(optimizer.result.best) == min(map(sphere, asked))


@pytest.mark.parametrize(("answer", "stops"), [(17, False), ("no", False), (np.True_, True)])
def test_only_true_from_an_observer_stops_a_run(answer, stops):
    result = ef.minimize(sphere, BOX, observers=[lambda status: answer], **SHORT)
    assert (result.stop_reason == "observer") == stops
