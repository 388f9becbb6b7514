import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import evoframe as ef
from support import ALGORITHMS, Counted, python, same_run, sphere, wait_for

pytestmark = pytest.mark.usefixtures("no_report")

BOX = ef.Reals(-5, 5, size=4)
RECHECKS = 2
"""The calls by which each resume makes sure that the function is the same."""
SCRIPT = """
import itertools, sys, time, evoframe as ef, evoframe.api.finishing

evoframe.api.finishing.write_report = lambda *_: None
pause, numbers = float(sys.argv[2]), itertools.count()

def cost(x):
    with open("calls", "a") as log: print(x.tolist(), file=log)
    time.sleep(100 if pause and next(numbers) == 60 else pause)  # where it waits for a signal
    return (x * x).sum()

def stop(status):
    if status.generation == int(sys.argv[1]): raise KeyboardInterrupt

ef.minimize(cost, ef.Reals(-5, 5, size=4), algorithm="ega", population=8, seed=1,
            max_generations=20, out="run", resume=True, observers=[stop])
"""


def uninterrupted():
    return ef.minimize(sphere, BOX, algorithm="ega", population=8, seed=1, max_generations=20)


def interrupted_at(*calls):
    f = Counted(sphere)

    def fitness(x):
        if len(f.values) in pending:
            pending.remove(len(f.values))
            raise KeyboardInterrupt
        return f(x)

    pending = list(calls)
    return fitness


def test_a_run_resumed_in_new_processes_equals_an_uninterrupted_one(tmp_path):
    for stop in 7, 13:
        assert "To go on" in python("-c", SCRIPT, stop, 0, cwd=tmp_path).stderr
    assert python("-c", SCRIPT, -1, 0, cwd=tmp_path).returncode == 0
    resumed = ef.load(tmp_path / "run")  # in a process that never saw the script
    assert same_run(resumed, uninterrupted())
    assert len((tmp_path / "calls").read_text().splitlines()) == resumed.evaluations + 2 * RECHECKS


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_in_mid_generation_repeats_no_finished_evaluation(tmp_path, name):
    calls = tmp_path / "calls"
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, "-1", "0.005"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: calls.exists() and len(calls.read_text().splitlines()) > 60)
        with pytest.raises(ef.UsageError, match="in use by another process"):
            ef.minimize(sphere, BOX, out=tmp_path / "run", resume=True)
        process.send_signal(getattr(signal, name))
    assert process.returncode != 0
    assert python("-c", SCRIPT, -1, 0, cwd=tmp_path).returncode == 0
    resumed = ef.load(tmp_path / "run")
    assert same_run(resumed, uninterrupted())
    assert len(calls.read_text().splitlines()) <= resumed.evaluations + 1 + RECHECKS


@pytest.mark.parametrize("algorithm", ["auto", *ALGORITHMS.values()], ids=["auto", *ALGORITHMS])
@pytest.mark.parametrize(
    "extra",
    [{}, {"noisy": True}, {"constraints": [lambda x: x[0]]}],
    ids=["plain", "noisy", "bound"],
)
def test_every_algorithm_resumes_exactly_from_any_evaluation(tmp_path, algorithm, extra):
    options = {"algorithm": algorithm, "seed": 1, "population": 10, "max_evaluations": 400} | extra
    fitness = interrupted_at(0, 3, 57, 58, 251)
    for _ in range(5):
        with pytest.raises(ef.Interrupted):
            ef.minimize(fitness, BOX, out=tmp_path, resume=True, **options)
    resumed = ef.minimize(fitness, BOX, out=tmp_path, resume=True, **options)
    assert same_run(resumed, ef.minimize(sphere, BOX, **options))


def test_a_plan_resumes_without_repeating_its_finished_stages(tmp_path):
    class Staged(ef.Problem):
        def encoding(self):
            return BOX

        def plan(self, stages):
            first = stages.search(self, share=0.5)
            return stages.search(self, initial=[first.best])

    def run(fitness, **options):
        problem = Staged()
        problem.evaluate_one = fitness
        return ef.run(problem, seed=1, max_evaluations=400, **options)

    with pytest.raises(ef.Interrupted):
        run(interrupted_at(300), out=tmp_path)
    rest = Counted(sphere)
    assert same_run(run(rest, out=tmp_path, resume=True), run(sphere))
    assert len(rest.values) <= 100 + 50


def test_a_plan_with_different_stages_is_refused_and_loses_nothing(tmp_path):
    class Thrifty(ef.find_problem("onemax")):
        def plan(self, stages):
            if stages.evaluations_left > 100:
                stages.search(self, share=0.5, label="warm-up")
            return stages.search(self)

    ef.run(Thrifty, max_evaluations=100, out=tmp_path)
    before = (tmp_path / "run.json").read_text()
    with pytest.raises(ef.UsageError, match="would be 'thrifty warm-up'"):
        ef.run(Thrifty, max_evaluations=200, out=tmp_path, resume=True)
    assert (tmp_path / "run.json").read_text() == before


def test_an_interruption_carries_the_best_so_far():
    with pytest.raises(ef.Interrupted, match="The best after") as caught:
        ef.minimize(interrupted_at(200), BOX, seed=1)
    result = caught.value.result
    assert (result.stop_reason, result.fitness) == ("interrupted", sphere(result.best))


def test_an_observer_may_hold_a_lock(tmp_path):
    class Watcher:
        lock, generations = threading.Lock(), 0

        @ef.hookimpl
        def evoframe_generation(self, status):
            with self.lock:
                self.generations += 1

    watcher = Watcher()
    ef.minimize(lambda x: x[0], BOX, out=tmp_path, max_generations=3, observers=[watcher])
    assert watcher.generations == 4


def test_a_finished_run_takes_a_larger_budget(cli):
    cli("run onemax --size 300 --seed 1 --max-evaluations 333 --out a")
    assert json.loads(cli("resume a --json")[1])["evaluations"] == 333
    assert cli("resume a --max-evaluations 900")[0] == 0
    assert same_run(ef.load("a"), ef.run("onemax", size=300, seed=1, max_evaluations=900))


def test_slow_evaluations_can_all_be_read(tmp_path):
    f = Counted(lambda x: time.sleep(0.003) or sphere(x))
    ef.minimize(f, BOX, out=tmp_path, max_evaluations=30)
    lines = list(map(json.loads, (tmp_path / "evaluations.jsonl").read_text().splitlines()))
    assert [line["value"] for line in lines] == f.values
    np.testing.assert_array_equal([line["candidate"] for line in lines], f.candidates)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 2}, "seed was 1"),
        ({"size": 41}, "size was 40"),
        ({"population": 7}, "population"),
        ({"algorithm": "sga"}, "algorithm"),
        ({"algorithm": ef.EGA(pm=0.5)}, "algorithm"),
        ({"noisy": True}, "noisy"),
        ({"constraints": [sum]}, "constraints"),
    ],
)
def test_a_changed_search_is_refused_by_name(tmp_path, change, cause):
    ef.run("onemax", size=40, seed=1, max_generations=1, out=tmp_path)
    before = (tmp_path / "run.json").read_bytes()
    with pytest.raises(ef.UsageError, match=cause):
        ef.resume(tmp_path, **change)
    assert (tmp_path / "run.json").read_bytes() == before


@pytest.mark.parametrize("name", ["run.json", "checkpoint.npz"])
@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_damaged_folder_is_refused_by_name(tmp_path, name, keep):
    ef.run("onemax", max_generations=1, out=tmp_path)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(keep * len(whole))])
    with pytest.raises(ef.UsageError, match=f"{name} is damaged"):
        ef.resume(tmp_path, max_generations=2)


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    with pytest.raises(ef.UsageError, match="format 99"):
        ef.load(tmp_path)


def test_a_functions_run_is_resumed_by_its_script(tmp_path):
    ef.minimize(sphere, BOX, max_generations=1, out=tmp_path)
    with pytest.raises(ef.UsageError, match="with resume=True"):
        ef.resume(tmp_path)


def test_a_full_disk_costs_neither_the_last_checkpoint_nor_the_result(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    ef.run("onemax", seed=1, max_generations=2, out=tmp_path)
    before = (tmp_path / "checkpoint.npz").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.warns(RuntimeWarning, match="No space left"):
        result = ef.resume(tmp_path, max_generations=5)
    monkeypatch.undo()
    assert result.generations == 5
    assert (tmp_path / "checkpoint.npz").read_bytes() == before
    assert same_run(ef.resume(tmp_path, max_generations=5), result)


def test_opening_a_folder_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (tmp_path / "sprung",)

    ef.run("onemax", max_generations=1, out=tmp_path)
    np.savez(tmp_path / "result.npz", json=np.array([Trap()]))
    with pytest.raises(ef.UsageError, match="damaged"):
        ef.load(tmp_path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("limit", [{"max_evaluations": 100}, {"stop_at": 10}])
def test_limits_that_would_undo_progress_are_refused(tmp_path, limit):
    whole = ef.run("onemax", seed=1, max_evaluations=200, out=tmp_path)
    with pytest.raises(ef.UsageError, match="has made 200 evaluations"):
        ef.resume(tmp_path, **limit)
    assert same_run(ef.load(tmp_path), whole)
    assert same_run(ef.resume(tmp_path), whole)


def test_a_run_that_an_earlier_release_finished_still_gives_its_objects(tmp_path):
    space, options = ef.Choice([abs, max, min], size=6), {"out": tmp_path, "resume": True}
    first = ef.maximize(lambda chosen: chosen.count(abs), space, seed=1, **options)
    manifest = json.loads((tmp_path / "run.json").read_text())
    manifest["versions"]["evoframe"] = "0.0.1"
    (tmp_path / "run.json").write_text(json.dumps(manifest))
    again = ef.maximize(lambda chosen: chosen.count(abs), space, seed=1, **options)
    assert again.best == first.best == [abs] * 6
    assert json.loads((tmp_path / "run.json").read_text()) == manifest
