"""A free worker gets its next candidate at once, and a kill loses and repeats nothing."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

import evoframe as ef
from evoframe.engine import results
from support import Counted, same_run, sphere, wait_for

pytestmark = pytest.mark.usefixtures("no_report")

BOX = ef.Reals(-5, 5, size=4)


@pytest.fixture
def threads():
    with ThreadPoolExecutor(4) as executor:
        yield executor


@pytest.mark.parametrize(
    ("space", "directions"),
    [(BOX, ["minimize"]), (ef.Bits(60), ["minimize"]), (BOX, ["minimize", "maximize"])],
    ids=["cma", "ega", "nsga2"],
)
def test_one_slow_evaluation_holds_no_other_up(threads, space, directions):
    numbers, released = count(), threading.Event()

    def first_is_stuck(x):
        number = next(numbers)
        assert number or released.wait(60)
        if number == 399:
            released.set()
        return [sphere(x - n) for n in range(len(directions))]

    options = {"executor": threads, "asynchronous": True, "max_evaluations": 400}
    result = ef.optimize(first_is_stuck, space, directions, **options)
    table = result.table()
    assert (result.evaluations, next(numbers), result.failures) == (400, 400, 0)
    assert len(np.unique(np.stack(table.candidate), axis=0)) == 400
    assert result.history["evaluations"][-1] == 400
    assert result.history["best"][-1] == table.iloc[:, 1].min() < result.history["best"][0]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "stalled"),
        ({"stop_at": 0.01}, "stop_at"),
        ({"max_generations": 3}, "max_generations"),
        ({"max_seconds": 0.2}, "max_seconds"),
        ({"patience": 3}, "patience"),
        ({"observers": [lambda status: status.generation == 2]}, "observer"),
    ],
)
def test_it_stops_as_any_run_and_keeps_what_was_under_way(threads, options, reason):
    f = Counted(lambda x: round(sphere(x), 3))
    result = ef.minimize(f, BOX, executor=threads, asynchronous=True, **options)
    assert (result.stop_reason, result.evaluations) == (reason, len(f.values))
    assert result.fitness == min(f.values)
    assert result.generations <= options.get("max_generations", np.inf)


@pytest.mark.parametrize("algorithm", ["cma", "ega"])
def test_under_noise_a_lucky_score_does_not_win(rng, algorithm):
    options = {"algorithm": algorithm, "noisy": True, "seed": 1, "max_evaluations": 3000}
    result = ef.minimize(lambda x: sphere(x) + rng.normal(), BOX, asynchronous=True, **options)
    assert sphere(result.best) < 1
    assert result.fitness > result.table().fitness.min() + 0.5


def test_constraints_that_nothing_meets_end_the_run():
    result = ef.minimize(sphere, BOX, constraints=[lambda x: 1], asynchronous=True)
    assert (result.feasible, result.evaluations, result.stop_reason) == (False, 0, "stalled")


def test_a_users_climb_operator_is_not_silently_dropped():
    with pytest.raises(ef.UsageError, match="own 'climb'"):
        ef.maximize(sum, ef.Bits(9), toolbox={"climb": ef.operators.hill_climb}, asynchronous=True)


def test_a_run_can_become_asynchronous_and_then_stays_so(tmp_path):
    f, options = Counted(sphere), {"out": tmp_path, "resume": True, "recheck": False}
    for budget, more in (45, {}), (90, {"asynchronous": True}), (300, {}):
        result = ef.minimize(f, BOX, max_evaluations=budget, **options, **more)
    assert len(np.unique(f.candidates, axis=0)) == len(f.values) == result.evaluations == 300
    assert json.loads((tmp_path / "run.json").read_text())["limits"]["asynchronous"]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_threads_that_outlive_an_error_are_not_wasted(threads, tmp_path, asynchronous):
    numbers, finished = count(), []

    def tenth_fails(x):
        time.sleep(0.03 * (1 if next(numbers) != 9 else 1 / 0))
        finished.append(x)
        return sphere(x)

    with pytest.raises(ZeroDivisionError):
        ef.minimize(tenth_fails, BOX, executor=threads, asynchronous=asynchronous, out=tmp_path)
    threads.shutdown()
    assert ef.load(tmp_path).evaluations == len(finished)


def test_a_score_is_saved_while_the_coordinator_is_busy(threads, tmp_path):
    f = Counted(lambda x: time.sleep(0.01 * (1 + (x[0] > 0))) or sphere(x))

    def slow_observer(status):
        wait_for(lambda: len(ef.load(tmp_path).table()) > status.evaluations, seconds=20)
        return True

    options = {
        "executor": threads,
        "asynchronous": True,
        "observers": [slow_observer],
        "out": tmp_path,
    }
    assert ef.minimize(f, BOX, **options).evaluations == len(ef.load(tmp_path).table())


def test_workers_that_mostly_idle_get_advice(monkeypatch):
    def uneven(x):
        time.sleep(0.02 * (x[0] > 0))
        return 0

    monkeypatch.setattr(results, "NOTICEABLE_SECONDS", 0)
    with ThreadPoolExecutor(32) as executor:
        result = ef.minimize(uneven, BOX, executor=executor, seed=1, max_generations=3)
    assert (result.workers, 0 < result.busy < 0.25) == (32, True)
    assert "asynchronous=True" in result.notes[0]
    assert ef.minimize(uneven, BOX, max_generations=0).busy is None


SCRIPT = """
import itertools, os, sys, time, evoframe as ef, evoframe.api.finishing
from concurrent.futures import ThreadPoolExecutor
evoframe.api.finishing.write_report = lambda *_: None
numbers = itertools.count()
def costly(x):
    with open("calls", "a") as file:
        file.write(f"{x.tolist()}\\n")
    time.sleep(0.003 if next(numbers) < 25 or os.path.exists("go") else 200)
    return ef.Score(float(x @ x), extras={"first": x[0]})
ef.minimize(costly, ef.Reals(-5, 5, size=4), seed=1, max_evaluations=60, out="run", resume=True,
            algorithm="cma", recheck=False,
            executor=ThreadPoolExecutor(3), asynchronous=sys.argv[1] == "True")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_killed_run_loads_reports_and_repeats_only_what_was_under_way(
    cli, tmp_path, asynchronous
):
    def calls():
        return (
            (tmp_path / "calls").read_text().splitlines() if (tmp_path / "calls").exists() else []
        )

    command = [sys.executable, "-c", SCRIPT, str(asynchronous)]
    with subprocess.Popen(command) as process:
        wait_for(lambda: len(calls()) >= 28)  # all three are stuck, so 25 have finished
        wait_for(lambda: ef.load("run").evaluations == 25)
        process.send_signal(signal.SIGKILL)
    killed, before = ef.load("run"), calls()
    table = killed.table()
    assert (len(table), killed.fitness) == (25, table.fitness.min())
    assert (table["first"] == np.stack(table.candidate)[:, 0]).all()
    assert killed.history["evaluations"][-1] == 25
    assert cli("report run")[0] == 0

    (tmp_path / "go").touch()
    subprocess.run(command, check=True)
    later, result = calls()[len(before) :], ef.load("run")
    assert (len(later), len(result.table())) == (35, 60)
    assert not {str(x.tolist()) for x in table.candidate} & set(later)
    if not asynchronous:
        assert same_run(
            result, ef.minimize(lambda x: x @ x, BOX, seed=1, max_evaluations=60, algorithm="cma")
        )
