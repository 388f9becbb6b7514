import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context

import numpy as np
import psutil
import pytest

import evoframe as ef
from evoframe.engine.evaluator import Evaluator, Job
from evoframe.engine.options import RunOptions
from evoframe.engine.pools import open_pool
from support import is_gone, same_run, wait_for

pytestmark = pytest.mark.usefixtures("no_report")

BOX = ef.Reals(-5, 5, size=3)
SHORT = {"seed": 1, "algorithm": "ega", "population": 10, "max_evaluations": 90}
ONE_PROCESS = {"timeout": 60}
"""A time-out moves evaluation to a worker, at half the start-up cost of `workers=2`."""


def bowl(centre=1.0):
    return lambda x: float(np.square(x - centre).sum())


def troubled(trouble):
    """A fitness function that calls `trouble` for one candidate, and works for all others."""
    return lambda x: trouble() if (x == 5).all() else float(np.square(x).sum())


def search(fitness, **options):
    return ef.minimize(fitness, BOX, initial=[[0, 1, 2], [5, 5, 5]], **SHORT | options)


def fail():
    raise ZeroDivisionError("the mesh collapsed")


@contextmanager
def local_cluster(**settings):
    distributed = pytest.importorskip("distributed")
    settings |= {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(threads_per_worker=2, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(n_workers=2) as client:
        yield client


def test_a_batch_is_split_among_processes_with_the_same_result(rng):
    weights = rng.random(70)
    options = {"algorithm": "ep", "batch": True, "seed": 1, "max_evaluations": 600}
    runs = [ef.maximize(lambda x: x @ weights, ef.Bits(70), workers=n, **options) for n in (1, 2)]
    assert same_run(*runs)


def test_local_search_runs_in_the_workers():
    home = os.getpid()

    class Polished(ef.find_problem("onemax")):
        elsewhere = False

        def improve(self, bits, seeds):
            assert (os.getpid() != home) == self.elsewhere
            bits[np.arange(len(bits)), seeds % 100] = 1
            return bits, bits.sum(axis=1)

    serial, spread = Polished(), Polished()
    spread.elsewhere = True
    assert same_run(ef.run(serial, **SHORT), ef.run(spread, workers=2, **SHORT))


@pytest.mark.parametrize(
    "make",
    [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, get_context("spawn"))],
    ids=["threads", "spawn"],
)
def test_an_executor_gives_the_serial_result_and_is_left_running(make):
    with make(2) as executor:
        assert same_run(search(bowl()), search(bowl(), executor=executor))
        assert executor.submit(abs, -1).result() == 1


def test_a_closure_is_sent_once_to_each_worker_and_gives_the_serial_result(tmp_path):
    log, fitness = tmp_path / "arrivals", bowl()

    class Cargo:
        def __init__(self):
            self.tons = 1

        def __setstate__(self, state):
            with log.open("a") as file:
                print(os.getpid(), file=file)

        def __call__(self, x):
            return fitness(x)

    assert same_run(search(Cargo(), workers=2), search(fitness))
    assert len(set(log.read_text().split())) == len(log.read_text().split()) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"executor": ThreadPoolExecutor(1), "timeout": 1}, "cannot end threads"),
        ({"executor": 4}, "takes a concurrent.futures.Executor"),
        ({"executor": ThreadPoolExecutor(1), "workers": 4}, "workers or an executor, not both"),
        ({"scheduler": "tcp://127.0.0.1:1", "workers": 4}, "workers or a scheduler, not both"),
        ({"workers": 2}, "cannot be sent to workers"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    lock = threading.Lock()
    with pytest.raises(ef.UsageError, match=message):
        search(lambda x: lock.locked(), **options)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_exception_stops_the_run_which_then_resumes_skipping_it(tmp_path, workers):
    with pytest.raises(ZeroDivisionError, match="the mesh collapsed") as caught:
        search(troubled(fail), workers=workers, out=tmp_path)
    assert caught.value.candidate.tolist() == [5, 5, 5]
    assert "in fail" in str(caught.getrepr(style="native"))
    assert workers > 1 or caught.value.result.best.tolist() == [0, 1, 2]
    resumed = search(troubled(fail), out=tmp_path, resume=True, on_error="skip")
    assert same_run(resumed, search(troubled(lambda: np.nan)))
    assert resumed.failures == 1


def test_an_exception_that_cannot_be_pickled_still_arrives():
    class Awkward(Exception):
        def __init__(self, code, place):
            super().__init__(f"code {code} at {place}")

    def trouble():
        raise Awkward(7, "the inlet")

    with pytest.raises(ef.EvaluationError, match="Awkward: code 7 at the inlet"):
        search(troubled(trouble), **ONE_PROCESS)


@pytest.mark.parametrize(
    ("trouble", "options", "logged"),
    [
        (fail, {}, "the mesh collapsed"),
        (lambda: time.sleep(600), {"timeout": 1.5}, "took over 1.5 seconds"),
        (lambda: os._exit(3), {"workers": 2}, "killed its process"),
        (sys.exit, ONE_PROCESS, "killed its process"),
    ],
    ids=["raises", "hangs", "dies", "exits"],
)
def test_a_skipped_failure_ranks_last_and_is_counted(tmp_path, trouble, options, logged):
    result = search(troubled(trouble), on_error="skip", out=tmp_path, **options)
    assert same_run(result, search(troubled(lambda: np.nan)))
    assert result.failures == 1
    lines = map(json.loads, (tmp_path / "evaluations.jsonl").read_text().splitlines())
    (line,) = [line for line in lines if line["error"]]
    assert logged in line["error"]
    assert line["candidate"] == [5, 5, 5]


def test_one_bad_row_does_not_fail_its_whole_batch():
    def cost(rows):
        return np.array([troubled(fail)(row) for row in rows])

    assert search(cost, batch=True, on_error="skip").failures == 1


def test_a_worker_that_dies_by_accident_costs_nothing(tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return 75.0

    assert same_run(search(troubled(die_once), workers=2), search(troubled(lambda: 75.0)))


def test_a_hung_worker_is_ended_with_what_it_started(tmp_path):
    def hang():
        simulator = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        (tmp_path / "pids").write_text(f"{os.getpid()} {simulator.pid}")
        simulator.wait()

    with pytest.raises(ef.EvaluationError, match="took over 2 seconds"):
        search(troubled(hang), timeout=2)
    wait_for(lambda: all(map(is_gone, (tmp_path / "pids").read_text().split())))


def test_dask_gives_the_serial_result_though_a_worker_is_killed(cluster):
    victim = min(cluster.run(os.getpid).values())

    def slow(x):
        time.sleep(0.01)
        return bowl()(x)

    def kill(status):
        if status.generation == 0:
            threading.Timer(0.015, psutil.Process(victim).kill).start()

    result = search(slow, executor=cluster, observers=[kill])
    assert is_gone(victim)
    assert same_run(result, search(bowl()))


def test_the_command_line_reaches_a_scheduler(cluster, cli):
    command = "run onemax --seed 1 --max-evaluations 300 --json"
    here = json.loads(cli(command)[1])
    there = json.loads(cli(command, "--scheduler", cluster.scheduler.address)[1])
    assert (there["fitness"], there["generations"]) == (here["fitness"], here["generations"])


def test_dask_skips_a_failure_and_refuses_a_timeout(cluster):
    assert search(troubled(fail), executor=cluster, on_error="skip").failures == 1
    with pytest.raises(ef.UsageError, match="drop the timeout"):
        search(bowl(), executor=cluster, timeout=1)


def test_a_candidate_fails_after_crashing_two_dask_workers(cluster, tmp_path):
    def die():
        (tmp_path / str(os.getpid())).touch()
        os._exit(1)

    cluster.wait_for_workers(2)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The Dask cluster has no workers")
        result = search(troubled(die), executor=cluster, on_error="skip")
    assert same_run(result, search(troubled(lambda: np.nan)))
    assert (result.failures, len(list(tmp_path.iterdir()))) == (1, 2)


def test_a_timeout_works_inside_a_dask_task(cluster):
    fitness, options = bowl(), SHORT | {"timeout": 60}
    task = cluster.submit(ef.minimize, fitness, ef.Reals(-5, 5, size=3), **options)
    assert task.result().fitness == ef.minimize(fitness, BOX, **SHORT).fitness


def test_a_cluster_of_threads_may_shrink_to_nothing_and_leaves_the_generators_alone():
    def slow(x):
        time.sleep(0.005)
        return bowl()(x)

    def shrink(status):
        if status.generation == 1:
            threading.Timer(0.01, client.cluster.scale, [0]).start()

    def grow(message, *_):
        said.append(str(message))
        client.cluster.scale(1)

    said = []
    with (
        local_cluster(n_workers=1, processes=False, protocol="tcp") as client,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("always", RuntimeWarning)
        warnings.showwarning = grow
        before = np.random.get_state()[1].tolist()  # noqa: NPY002
        result = search(slow, executor=client, observers=[shrink], max_evaluations=300)
        assert np.random.get_state()[1].tolist() == before  # noqa: NPY002
    assert any("has no workers. Waiting" in message for message in said)
    assert same_run(result, search(bowl(), max_evaluations=300))


def test_a_noisy_run_is_the_same_on_threaded_dask_workers_and_on_one_process(cluster):
    def noisy(x):
        time.sleep(0.001)
        return bowl()(x) + random.random()

    cluster.wait_for_workers(2)
    assert same_run(search(noisy, executor=cluster), search(noisy, **ONE_PROCESS))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_workers_share_out_the_cores_that_they_may_use(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 512)
    result = search(lambda x: float(psutil.Process().environ()["NUMBA_NUM_THREADS"]), **ONE_PROCESS)
    assert result.fitness <= len(os.sched_getaffinity(0))


@pytest.mark.parametrize("ending", ["kill", "interrupt", "segfault"])
def test_workers_leave_no_error_output_and_no_process(tmp_path, ending):
    if sys.platform == "win32":
        pytest.skip("needs signals")
    (tmp_path / "script.py").write_text(
        "import ctypes, os, pathlib, subprocess, sys, evoframe as ef\n"
        "print('ran', flush=True)\n"
        "def simulate(x):\n"
        "    child = subprocess.Popen(['sleep', '600'])\n"
        "    pathlib.Path(f'{os.getpid()}.pid').touch(); pathlib.Path(f'{child.pid}.pid').touch()\n"
        "    ctypes.string_at(0) if sys.argv[1] == 'segfault' else child.wait()\n"
        "try: ef.minimize(simulate, ef.Bits(50), workers=2, max_evaluations=2)\n"
        "except (KeyboardInterrupt, ef.EvaluationError): pass\n"
    )
    command, pipe = [sys.executable, "script.py", ending], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True) as parent:
        wait_for(lambda: len(list(tmp_path.glob("*.pid"))) >= 4)
        descendants = []
        if ending != "segfault":
            descendants = psutil.Process(parent.pid).children(recursive=True)
            parent.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGINT)
        assert parent.communicate(timeout=60) == ("ran\n", "")
    pids = [path.stem for path in tmp_path.glob("*.pid")] + [each.pid for each in descendants]
    wait_for(lambda: all(map(is_gone, pids)))


def test_a_worker_may_grow_without_being_restarted(tmp_path):
    def hoard(x):
        (tmp_path / str(os.getpid())).touch()
        if not kept:
            kept.append(np.ones(50_000_000))
            time.sleep(1.1)  # loky looks once a second
        return 0.0

    kept = []
    search(hoard, max_evaluations=10, **ONE_PROCESS)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(("seeds", "expected"), [(False, 2), (True, 1)])
def test_dask_threads_draw_concurrently_if_the_run_need_not_be_reproducible(
    cluster, seeds, expected
):
    def draw():
        return np.random.random()  # noqa: NPY002

    def seed_and_draw():
        np.random.seed(1)  # noqa: NPY002
        return draw()

    noise, inside = seed_and_draw if seeds else draw, []

    class Crowded(ef.Problem):
        def encoding(self):
            return BOX

        def evaluate_one(self, x):
            inside.append(noise())
            time.sleep(0.1)
            concurrent_calls = len(inside)
            inside.pop()
            return concurrent_calls

    with closing(open_pool(RunOptions(executor=cluster))) as pool:
        pool.repeatable = False
        pool.load(Evaluator(Crowded(), BOX, {}))
        pool.submit(Job(np.zeros((12, 3)), numbers=np.arange(12)))
        pieces = [piece for each in iter(lambda: pool.collect(lambda: True), []) for piece in each]
    assert max(outcome.scored.cost.max() for _, outcome in pieces) == expected
