"""Warm starts: known scores guide the search, may be its result, and use no budget."""

import numpy as np
import pytest

import evoframe as ef
from support import Counted, same_run, sphere

pytestmark = pytest.mark.usefixtures("no_report")

BOX = ef.Reals(-5, 5, size=4)
BOTH = ["minimize", "minimize"]


def bowl(x):
    return sphere(x - 3)


def bowls(x):
    return bowl(x), sphere(x)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("space", [BOX, ef.Integers(-9, 9, size=6)])
@pytest.mark.parametrize("form", ["pairs", "result", "folder"])
def test_a_warm_start_repeats_no_evaluation(tmp_path, form, space, asynchronous):
    before, f = Counted(bowl), Counted(bowl)
    first = ef.minimize(before, space, seed=1, max_evaluations=120, out=tmp_path)
    forms = {"pairs": zip(before.candidates, before.values, strict=True), "result": first}
    options = {"known": forms.get(form, tmp_path), "asynchronous": asynchronous}
    result = ef.minimize(f, space, seed=1, max_evaluations=120, **options)
    assert result.evaluations == len(f.values) == 120
    assert len(np.unique(before.candidates + f.candidates, axis=0)) == 240
    assert result.fitness == min(before.values + f.values)
    assert np.median(f.values[:30]) < np.median(before.values[:30]) / 2
    assert result.table().known.tolist() == [True] * 120 + [False] * 120


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_known_candidate_may_be_the_answer_at_no_cost(tmp_path, asynchronous):
    f, known = Counted(bowl), [([3, 3, 3, 3], -1.0)]
    for budget in 30, 60:
        options = {"out": tmp_path, "resume": True, "asynchronous": asynchronous}
        result = ef.minimize(f, BOX, known=known, max_evaluations=budget, **options)
    assert (result.fitness, result.best.tolist(), len(result.table())) == (-1, [3] * 4, 61)
    assert 0 not in f.values
    reached = ef.minimize(f, BOX, known=known, stop_at=0, asynchronous=asynchronous)
    assert (reached.evaluations, reached.stop_reason) == (0, "stop_at")


def test_a_known_initial_candidate_is_not_evaluated():
    f = Counted(sum)
    ef.maximize(f, ef.Bits(20), initial=[[1] * 20], known=[([1] * 20, 20)], max_evaluations=50)
    assert 20 not in f.values


def test_a_space_that_is_all_known_needs_no_call():
    result = ef.minimize(abs, ef.Integers(-2, 2), known=[(n, abs(n)) for n in range(-2, 3)])
    assert (result.best, result.evaluations, result.stop_reason) == (0, 0, "exhausted")


def test_the_new_runs_constraints_and_direction_apply_to_known_scores():
    first = ef.minimize(
        lambda x: ef.Score(x[0], equalities=x[1]), BOX, equality_tolerance=9, max_evaluations=50
    )
    table = first.table()
    options = {"known": first, "stop_at": -99, "equality_tolerance": 2}
    result = ef.maximize(sum, BOX, constraints=[lambda x: x[0] - 1], **options)
    assert (
        result.fitness == table.fitness[(table.fitness <= 1) & (table.equality_1.abs() <= 2)].max()
    )


def test_a_violation_is_kept_when_the_table_lacks_the_constraint_values(monkeypatch):
    monkeypatch.setattr("evoframe.evaluations.log.MAX_DETAILS", 10)
    first = ef.minimize(lambda x: ef.Score(x[0], 1 - x[0]), BOX, seed=1, max_evaluations=200)
    assert ef.minimize(sum, BOX, known=first, stop_at=99).fitness == first.fitness >= 1


def test_a_front_keeps_what_was_known():
    first = ef.optimize(bowls, BOX, BOTH, seed=1, max_evaluations=2000)
    later = ef.optimize(bowls, BOX, BOTH, seed=2, max_evaluations=20, population=100, known=first)
    assert (later.front.fitness.min(axis=0) <= first.front.fitness.min(axis=0)).all()
    assert len(later.front) == 100


def test_repeated_scores_count_as_their_mean():
    known = [(0, 1.0), (0, 3.0), (0, np.nan), (1, ef.Score(9, extras={"by": "hand"}))]
    table = ef.minimize(abs, ef.Integers(0, 1), known=known).table()
    assert (table.fitness.tolist(), table.by[1]) == ([2, 9], "hand")


def test_a_resumed_run_reads_known_scores_from_its_folder(tmp_path):
    def search(budget, **more):
        return ef.run(
            "onemax", algorithm="ega", seed=1, population=8, max_evaluations=budget, **more
        )

    first = search(100)
    search(5, known=first, out=tmp_path)
    assert same_run(ef.resume(tmp_path, max_evaluations=99), search(99, known=first))


def test_the_space_may_have_grown():
    def space(high, *metals):
        return ef.Record(size=ef.Integers(0, high), metal=ef.Choice(metals))

    f = Counted(lambda x: x["size"] + len(x["metal"]))
    first = ef.minimize(f, space(3, "tin", "iron"))
    result = ef.minimize(f, space(4, "steel", "iron", "tin"), known=first)
    assert (result.evaluations, result.best) == (7, {"size": 0, "metal": "tin"})


@pytest.mark.parametrize(
    ("earlier", "now"),
    [
        (ef.Reals(-9, 9, size=4), BOX),
        (ef.Reals(-5, 5, size=3), BOX),
        (ef.Bits(4), BOX),
        (ef.Record(a=BOX), ef.Record(b=BOX)),
        (ef.Choice(["a", "b"]), ef.Choice(["a", "c"])),
    ],
)
def test_another_space_is_refused_before_anything_is_written(tmp_path, earlier, now):
    first, f = (
        ef.minimize(lambda x: 0, earlier, seed=1, max_evaluations=60, out=tmp_path / "a"),
        Counted(id),
    )
    for known in first, tmp_path / "a":
        with pytest.raises(ef.UsageError, match="another space"):
            ef.minimize(f, now, known=known, out=tmp_path / "b")
    assert (f.values, (tmp_path / "b").exists()) == ([], False)


@pytest.mark.parametrize(
    ("known", "cause"),
    [
        ([([9, 0, 0, 0], 1)], "not valid"),
        ([[0, 0, 0, 0]], "not a pair"),
        ([([0, 0, 0, 0], "low")], "numbers are needed"),
        ([([0, 0, 0, 0], (1, 2))], "one number"),
        ({"a": 1}, "not a dict"),
        ("nowhere", "not a run folder"),
    ],
)
def test_invalid_known_scores_get_a_clear_error(known, cause):
    with pytest.raises(ef.UsageError, match=cause):
        ef.minimize(bowl, BOX, known=known)


def test_named_objectives_are_matched_by_name():
    def search(f, *names, **more):
        return ef.optimize(f, BOX, dict.fromkeys(names, "minimize"), max_evaluations=5, **more)

    first = search(lambda x: (x[0] + 100, x[1]), "mass", "cost")
    assert search(lambda x: (x[1], x[0] + 100), "cost", "mass", known=first).table().mass.min() > 90
    with pytest.raises(ef.UsageError, match="has the objectives"):
        search(bowls, "cost", "time", known=first)


def test_objects_that_look_alike_are_not_taken_for_each_other(tmp_path):
    plus, minus = (lambda n: n), (lambda n: -n)
    first = ef.minimize(lambda f: f(2), ef.Choice([plus, minus]), out=tmp_path)
    assert ef.minimize(lambda f: f(2), ef.Choice([minus, plus]), known=first).best is minus
    with pytest.raises(ef.UsageError, match="cannot be told apart"):
        ef.minimize(lambda f: f(2), ef.Choice([minus, plus]), known=tmp_path)


@pytest.mark.parametrize("change", [{"seed": 2}, {"scale": "none"}, {"data": "sklearn:iris"}])
def test_a_table_problems_scores_hold_only_for_the_same_rows(change):
    from sklearn.datasets import load_iris

    table = load_iris(as_frame=True).frame[::2]
    options = {"data": table, "hidden": [2], "seed": 1, "max_evaluations": 30}
    first = ef.run("weights", **options)
    assert ef.run("weights", **options, known=first).fitness <= first.fitness
    with pytest.raises(ef.UsageError, match="other options or data"):
        ef.run("weights", **options | change, known=first)


def test_a_mean_violation_is_kept_through_a_chain_of_warm_starts():
    known = [(0, ef.Score(-1, [-5])), (0, ef.Score(-3, [1])), (1, 7)]
    first = ef.minimize(abs, ef.Integers(0, 1), known=known)
    assert ef.minimize(abs, ef.Integers(0, 1), known=first).best == first.best == 1


def test_a_corrected_score_is_refused_on_resume(tmp_path):
    options = {"max_evaluations": 9, "out": tmp_path, "resume": True}
    ef.minimize(bowl, BOX, known=[([0] * 4, -36)], **options)
    with pytest.raises(ef.UsageError, match="another score"):
        ef.minimize(bowl, BOX, known=[([0] * 4, 36)], **options)


def test_another_number_of_objectives_is_refused():
    with pytest.raises(ef.UsageError, match="1 objective, and this one has 2"):
        ef.optimize(bowls, BOX, BOTH, known=ef.minimize(bowl, BOX, max_evaluations=9))


def test_the_command_line_takes_a_folder(cli):
    cli("run onemax --size 5 --out first")
    status, out, _ = cli("run onemax --size 5 --known first")
    assert (status, "0 evaluations" in out) == (0, True)
    assert "another space" in cli("run onemax --size 6 --known first")[2]
