"""Ask and tell: any count, in any order, from any process."""

import errno
import os
import pickle
import time

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from support import python, same_run, sphere

pytestmark = pytest.mark.usefixtures("no_report")

BOX = ef.Reals(-5, 5, size=4)
SEARCHES = {
    "cma": (sphere, BOX, "minimize"),
    "ega": (sum, ef.Bits(40), "maximize"),
    "nsga2": (lambda x: (sphere(x), sphere(x - 1)), BOX, ["minimize"] * 2),
}
each_search = pytest.mark.parametrize(("f", "space", "directions"), SEARCHES.values(), ids=SEARCHES)


def scores(f, candidates):
    return [f(candidate) for candidate in candidates]


def rows(optimizer):
    return optimizer.result.table()


@each_search
def test_batches_told_in_pieces_give_the_same_run_as_optimize(f, space, directions, rng):
    optimizer = ef.Optimizer(space, directions, seed=1, max_evaluations=300)
    while not optimizer.done:
        todo = optimizer.ask()
        some = [todo[n] for n in rng.permutation(len(todo))[: rng.integers(1, len(todo) + 1)]]
        optimizer.tell(scores(f, some), some)
    directions = [directions] if isinstance(directions, str) else directions
    assert same_run(
        optimizer.result, ef.optimize(f, space, directions, seed=1, max_evaluations=300)
    )


@each_search
def test_ask_takes_any_count_and_tell_any_order(f, space, directions, rng):
    algorithm = (
        "ega" if directions == "maximize" else "auto"
    )  # p3's late starts would be random again
    optimizer = ef.Optimizer(space, directions, algorithm=algorithm, seed=1, max_evaluations=600)
    told, waiting = [], []
    while not optimizer.done:
        count = int(rng.integers(1, 20))
        todo = optimizer.ask(count)
        assert len(todo) == min(count, 600 - len(told) - len(waiting))
        waiting += todo
        np.testing.assert_equal(optimizer.pending, waiting)
        some = [waiting.pop(rng.integers(len(waiting))) for _ in range(len(waiting) // 2 + 1)]
        optimizer.tell(scores(f, some), some)
        told += some
    result, table = optimizer.result, rows(optimizer)
    assert len(np.unique(told, axis=0)) == result.evaluations == len(table) == 600
    assert (optimizer.pending, optimizer.ask(3), result.stop_reason) == ([], [], "max_evaluations")
    values = table.filter(regex="fitness|objective").to_numpy()
    np.testing.assert_array_equal(values.squeeze(), scores(f, table.candidate))
    gains = values[-100:].mean() - values[:100].mean()
    assert gains > 5 if directions == "maximize" else gains < -3


def test_a_candidate_that_is_never_told_blocks_nothing():
    optimizer = ef.Optimizer(BOX, seed=1)
    lost = optimizer.ask(1)
    for _ in range(100):
        todo = optimizer.ask(8)
        optimizer.tell(scores(sphere, todo), todo)
    np.testing.assert_equal(optimizer.pending, lost)
    assert optimizer.result.fitness < 1e-4


@each_search
def test_candidates_that_were_never_asked_for_count(f, space, directions, rng):
    optimizer, own = ef.Optimizer(space, directions, seed=1), space.candidates(space.sample(5, rng))
    todo = optimizer.ask()
    optimizer.tell(scores(f, [*own, todo[1]]), [*own, todo[1]])
    assert (optimizer.result.evaluations, len(optimizer.pending)) == (6, len(todo) - 1)
    optimizer.tell(scores(f, optimizer.ask()))
    assert len(rows(optimizer)) == len(todo) + 5


def test_a_good_candidate_from_outside_guides_the_search():
    optimizer = ef.Optimizer(ef.Bits(200), "maximize", seed=1, population=8)
    optimizer.tell([195], [[1] * 195 + [0] * 5])
    for _ in range(6):
        todo = optimizer.ask(8)
        optimizer.tell(scores(sum, todo))
    assert np.median(scores(sum, todo)) > 150


def test_constraints_apply_to_a_candidate_that_was_not_asked_for():
    optimizer = ef.Optimizer(ef.Reals(0, 1), constraints=[lambda x: 0.5 - x])
    optimizer.tell([0.1, 0.9], [0.1, 0.9])
    assert (optimizer.result.best, rows(optimizer).feasible.tolist()) == (0.9, [False, True])
    assert min(optimizer.ask(30)) >= 0.5


def test_a_small_space_is_handed_out_once():
    optimizer = ef.Optimizer(ef.Integers(0, 9), constraints=[lambda n: n - 6])
    todo = optimizer.ask(20)
    assert (sorted(todo), optimizer.ask(1)) == ([*range(7)], [])
    optimizer.tell(todo)
    assert (optimizer.done, optimizer.result.stop_reason) == (True, "exhausted")


@each_search
@pytest.mark.parametrize("count", [None, 7])
@pytest.mark.parametrize("way", ["pickle", "folder"])
def test_a_copy_continues_like_the_original(f, space, directions, count, way, tmp_path):
    options = {"seed": 1, "max_evaluations": 50, "constraints": [lambda x: x[0] + x[1] - 1.5]}
    saved = {"out": tmp_path, "resume": True} if way == "folder" else {}

    def copied(optimizer):
        if way == "pickle":
            return pickle.loads(pickle.dumps(optimizer))
        return ef.Optimizer(space, directions, **options, **saved)

    original, copy = (ef.Optimizer(space, directions, **options, **more) for more in ({}, saved))
    while not original.done:
        np.testing.assert_equal((copy := copied(copy)).ask(count), original.ask(count))
        np.testing.assert_equal((copy := copied(copy)).pending, original.pending)
        some = original.pending[::-2]
        for optimizer in original, copy:
            optimizer.tell(scores(f, some), some)
    assert (copied(copy).done, same_run(copy.result, original.result)) == (True, True)
    pd.testing.assert_frame_equal(rows(copied(copy)), rows(original))
    if way == "folder":
        assert same_run(ef.load(tmp_path), original.result)


def test_another_process_can_continue_and_the_stale_optimizer_raises(tmp_path):
    optimizer = ef.Optimizer(ef.Reals(0, 1), out=tmp_path, resume=True)
    todo = optimizer.ask(4)
    script = f"""
import evoframe as ef, os
optimizer = ef.Optimizer(ef.Reals(0, 1), out={str(tmp_path)!r}, resume=True)
optimizer.tell([ef.Score(5, extras={{"by": "night shift"}})], optimizer.pending[2:3])
os._exit(0)
"""
    assert python("-c", script).stderr == ""
    with pytest.raises(ef.UsageError, match="Another process"):
        optimizer.tell([1], todo[:1])
    again = ef.Optimizer(ef.Reals(0, 1), out=tmp_path, resume=True)
    assert again.pending == [*todo[:2], todo[3]]
    table = ef.load(tmp_path).table()
    assert table[["candidate", "fitness", "by"]].to_numpy().tolist() == [
        [todo[2], 5, "night shift"]
    ]


def test_a_folder_keeps_every_score_beyond_the_table_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("evoframe.evaluations.log.MAX_GENES", 40)
    optimizer = ef.Optimizer(BOX, out=tmp_path)
    optimizer.tell(scores(sphere, optimizer.ask(100)))
    assert len(rows(ef.Optimizer(BOX, out=tmp_path, resume=True))) == 100


def test_a_folder_locked_by_a_run_cannot_be_opened(tmp_path):
    def intrude(status):
        with pytest.raises(ef.UsageError, match="in use"):
            ef.Optimizer(BOX, out=tmp_path, resume=True)
        return True

    assert ef.minimize(sphere, BOX, out=tmp_path, observers=[intrude]).stop_reason == "observer"


@pytest.mark.parametrize("count", [None, 5])
def test_a_finished_optimizer_continues_with_a_larger_budget(tmp_path, count):
    for budget in 12, 30:
        optimizer = ef.Optimizer(BOX, max_evaluations=budget, out=tmp_path, resume=True)
        while not optimizer.done:
            optimizer.tell(scores(sphere, optimizer.ask(count)))
        loaded = ef.load(tmp_path)
        assert (loaded.evaluations, loaded.stop_reason) == (budget, "max_evaluations")


def test_reopening_keeps_the_limits_and_rejects_an_edited_constraint(tmp_path):
    options = {"out": tmp_path, "resume": True}
    optimizer = ef.Optimizer(BOX, constraints=[lambda x: x[0]], max_evaluations=6, **options)
    optimizer.tell(scores(sphere, optimizer.ask(9)))
    assert ef.Optimizer(BOX, constraints=[lambda x: x[0]], **options).done
    with pytest.raises(ef.UsageError, match="A constraint has changed"):
        ef.Optimizer(BOX, constraints=[lambda x: -x[0]], **options)


def test_ask_returns_nothing_after_the_time_limit():
    optimizer = ef.Optimizer(BOX, max_seconds=0.2)
    todo = optimizer.ask(2)
    time.sleep(0.2)
    optimizer.tell(scores(sphere, todo))
    assert (optimizer.ask(1), optimizer.result.stop_reason) == ([], "max_seconds")


def test_a_data_frame_is_taken_and_a_rounded_candidate_gets_a_warning():
    optimizer = ef.Optimizer(ef.Record(heat=ef.Reals(20, 90), tool=ef.Choice(["a", "b"])))
    sheet = pd.DataFrame(optimizer.ask(4))
    optimizer.tell([1, 2], sheet[2:])
    with pytest.warns(UserWarning, match="rounded"):
        optimizer.tell([3], sheet[:1].round(2))
    assert optimizer.pending == sheet[:2].to_dict("records")


def test_pending_candidates_outlast_a_change_of_budget(tmp_path):
    todo = ef.Optimizer(BOX, population=8, max_evaluations=3, out=tmp_path).ask()
    optimizer = ef.Optimizer(BOX, population=8, max_evaluations=50, out=tmp_path, resume=True)
    np.testing.assert_equal(optimizer.pending, todo)
    optimizer.tell(scores(sphere, todo))
    assert rows(optimizer).fitness.tolist() == scores(sphere, todo)


@pytest.mark.parametrize("count", [None, 6])
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda todo: ([1, 2], [todo[1], todo[0]]), "told twice"),
        (lambda todo: ([1, 2], [todo[1], todo[1]]), "told twice"),
        (lambda todo: ([1, 2], [todo[1], [9, 0, 0, 0]]), "not valid"),
        (lambda todo: ([1, 2], [todo[1], [0, 0]]), "must give rows of 4 numbers"),
        (lambda todo: ([1], todo[1:3]), "each of 2 candidates"),
        (lambda todo: ([1, 2],), "give those as candidates"),
        (lambda todo: ([1, ef.Score(2, extras={"f": print})], todo[1:3]), "extra 'f'"),
        (lambda todo: ([1, None], todo[1:3]), "numbers are needed"),
        (lambda todo: (1.0, todo[1]), "takes a list"),
    ],
)
def test_an_invalid_tell_records_nothing(tmp_path, call, cause, count):
    optimizer = ef.Optimizer(BOX, seed=1, out=tmp_path)
    todo = optimizer.ask(count)
    optimizer.tell([0], todo[:1])
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ef.UsageError, match=cause):
        optimizer.tell(*call(todo))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
    optimizer.tell(scores(sphere, todo[1:]))
    assert optimizer.result.evaluations == len(todo)


@pytest.mark.parametrize("count", [-1, 2.5, "8", True, 10**9])
def test_ask_rejects_an_invalid_count(count):
    with pytest.raises(ef.UsageError, match="takes a count"):
        ef.Optimizer(BOX).ask(count)


def test_a_noisy_optimizer_accepts_repeated_candidates():
    optimizer = ef.Optimizer(BOX, noisy=True)
    todo = optimizer.ask(1)
    optimizer.tell([1, 2, 3], todo * 3)
    assert (rows(optimizer).fitness.tolist(), optimizer.pending) == ([1, 2, 3], [])


def test_a_call_that_cannot_be_saved_says_so_and_is_saved_later(tmp_path, monkeypatch):
    def full(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    optimizer = ef.Optimizer(BOX, out=tmp_path)
    todo = optimizer.ask(3)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.warns(RuntimeWarning), pytest.raises(ef.UsageError, match="No space"):
            optimizer.tell([1], todo[:1])
    optimizer.tell([2], todo[1:2])
    assert rows(ef.Optimizer(BOX, out=tmp_path, resume=True)).fitness.tolist() == [1, 2]


def test_an_algorithm_that_needs_whole_generations_says_so():
    class Guessing(ef.Algorithm[ef.State]):
        name = "guessing"

        def start(self, search):
            return ef.State((yield search.first_genomes()).ranked())

        def step(self, state, search):
            return self.start(search)

    optimizer = ef.Optimizer(BOX, algorithm=Guessing())
    with pytest.raises(ef.UsageError, match=r"cannot serve ask\(n\)"):
        optimizer.ask(3)
    optimizer.tell(scores(sphere, optimizer.ask()))
    assert optimizer.result.evaluations == 50
