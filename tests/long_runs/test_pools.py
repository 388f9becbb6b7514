"""The streaming interface that the engine sees."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import numpy as np
import pytest

import evoframe as ef
from evoframe.engine.evaluator import Evaluator, Job
from evoframe.engine.options import RunOptions
from evoframe.engine.pools import open_pool
from evoframe.engine.pools.prefetch import Prefetch
from support import is_gone, wait_for

LINE = ef.Reals(0, 10_000, size=1)


@contextmanager
def loaded(fitness, batch=False, **options):
    class Line(ef.Problem):
        def encoding(self):
            return LINE

    setattr(Line, "evaluate" if batch else "evaluate_one", staticmethod(fitness))
    with closing(open_pool(RunOptions(**options))) as pool:
        pool.load(Evaluator(Line(), LINE, {}, skip_errors=True))
        yield pool


def job(*numbers):
    """Each candidate is its own number."""
    return Job(np.array(numbers, float)[:, None], numbers=np.array(numbers))


def always():
    return True


def all_pieces(pool):
    return [piece for pieces in iter(lambda: pool.collect(always), []) for piece in pieces]


def scores(pieces):
    pairs = [zip(part.numbers, outcome.scored.cost, strict=True) for part, outcome in pieces]
    return sorted((int(number), float(cost)) for each in pairs for number, cost in each)


@pytest.fixture(params=["serial", "threads", "processes"])
def where(request):
    with ThreadPoolExecutor(2) as threads:
        yield {"threads": {"executor": threads}, "processes": {"workers": 2}}.get(request.param, {})


def test_every_row_of_several_jobs_comes_back_once(where):
    with loaded(lambda x: 2 * x[0], **where) as pool:
        assert pool.vacancies == pool.width
        for first in range(0, 300, 100):
            pool.submit(job(*range(first, first + 100)))
        assert pool.vacancies == 0
        assert scores(all_pieces(pool)) == [(n, 2 * n) for n in range(300)]
        assert pool.collect(always) == []


def test_what_may_not_start_is_dropped_and_what_runs_is_finished(where):
    with loaded(lambda x: x[0], **where) as pool:
        pool.submit(job(*range(50)))
        pieces = pool.collect(always)
        while more := pool.collect(lambda: False):
            pieces += more
        assert scores(pieces) == [(n, n) for n in range(pool.width)]
        assert pool.collect(always) == []


def test_with_a_folder_a_chunk_ends_at_an_evaluation_that_turns_out_slow(tmp_path):
    def fitness(x):
        time.sleep(0.03 * (x[0] == 500))
        return x[0]

    with loaded(fitness, out=tmp_path) as pool:
        pool.submit(job(*range(1000)))
        pieces = all_pieces(pool)
    assert 500 in [part.numbers[-1] for part, _ in pieces]
    assert [n for part, _ in pieces for n in part.numbers] == [*range(1000)]


def test_a_batch_reaches_the_serial_pool_uncut():
    with loaded(lambda x: x[:, 0], batch=True) as pool:
        pool.submit(whole := job(*range(1, 500)))
        ((part, _),) = pool.collect(always)
    assert part is whole


def test_with_a_folder_only_quick_evaluations_are_sent_in_chunks(where, tmp_path):
    with loaded(lambda x: time.sleep(0.0012) or 0.0, out=tmp_path, **where) as pool:
        pool.submit(job(*range(40)))
        assert len(all_pieces(pool)) == 40
    with loaded(lambda x: 0.0, out=tmp_path, **where) as pool:
        pool.submit(job(*range(5000)))
        assert len(all_pieces(pool)) < 2500


def test_with_a_folder_quick_evaluations_among_slow_ones_start_no_chunks(tmp_path):
    with loaded(lambda x: time.sleep(0.03 * (x[0] % 20 == 0)) or 0.0, out=tmp_path) as pool:
        pool.submit(job(*range(100)))
        assert len(all_pieces(pool)) == 100


def test_ctrl_c_loses_no_finished_piece():
    def interrupt_the_third():
        if len(pool.running) < 2:
            return True
        wait(pool.running)
        raise KeyboardInterrupt

    with ThreadPoolExecutor(3) as threads, loaded(lambda x: x[0], executor=threads) as pool:
        pool.submit(job(0, 1, 2))
        with pytest.raises(KeyboardInterrupt):
            pool.collect(interrupt_the_third)
        assert scores(pool.drain()) == [(0, 0), (1, 1)]
        assert pool.drain() == []


def test_a_slow_evaluation_holds_up_no_other():
    release = threading.Event()
    with (
        ThreadPoolExecutor(2) as threads,
        loaded(lambda x: float(x[0] or release.wait(60)), executor=threads) as pool,
    ):
        pool.submit(job(0))
        for number in range(1, 20):
            assert pool.vacancies >= 1
            pool.submit(job(number))
            assert scores(pool.collect(always)) == [(number, number)]
        release.set()
        assert scores(all_pieces(pool)) == [(0, 1)]


@pytest.mark.parametrize("options", [{}, {"timeout": 1}])
def test_in_a_stream_only_the_crashing_candidate_fails_and_no_other_is_repeated(tmp_path, options):
    def fitness(x):
        with (tmp_path / "calls").open("a") as file:
            print(int(x[0]), file=file)
        if x[0] == 30:
            os._exit(1)
        time.sleep(600 if options and x[0] == 40 else 0.002)
        return x[0]

    pieces, numbers = [], list(range(60))
    with loaded(fitness, workers=2, **options) as pool:
        while numbers or len(scores(pieces)) < 60:
            for _ in range(min(pool.vacancies, len(numbers))):
                pool.submit(job(numbers.pop(0)))
            pieces += pool.collect(always)
    failed = {30, 40} if options else {30}
    assert scores(pieces) == [(n, np.inf if n in failed else n) for n in range(60)]
    assert sorted(map(int, (tmp_path / "calls").read_text().split())) == sorted([*range(60), 30])


def test_a_process_that_dies_while_idle_is_replaced():
    with loaded(lambda x: os.getpid(), timeout=60) as pool:
        pool.submit(job(0))
        ((_, pid),) = scores(all_pieces(pool))
        os.kill(int(pid), signal.SIGTERM)
        wait_for(lambda: is_gone(int(pid)))
        pool.submit(job(1))
        ((_, other),) = scores(all_pieces(pool))
    assert pid != other < np.inf


def test_a_timeout_does_not_count_loading_the_problem():
    class Heavy:
        def __reduce__(self):
            return time.sleep, (1.5,)

    heavy = Heavy()
    with loaded(lambda x: float(heavy is None), timeout=1) as pool:
        pool.submit(job(0))
        assert scores(all_pieces(pool)) == [(0, 1)]


def test_refresh_sends_a_changed_problem_while_tasks_run():
    offset = [0]
    with loaded(lambda x: time.sleep(x[0]) or offset[0], workers=2, observers=[print]) as pool:
        pool.submit(job(0, 1))
        pieces = pool.collect(always)
        offset[0] = 7
        pool.refresh()
        pool.submit(job(0, 0, 0))
        assert [cost for _, cost in scores(pieces + all_pieces(pool))] == [0, 7, 7, 7, 0]


@pytest.mark.parametrize(
    ("seconds", "latency", "queues", "expected"),
    [(0.25, 0.0002, 1, 0), (0.25, 0.01, 2, 2), (0.25, 0.01, 16, 0), (0.01, 0.0005, 16, 16)],
)
def test_prefetching_follows_the_latency(seconds, latency, queues, expected):
    prefetch = Prefetch()
    prefetch.record(seconds, 1, latency)
    assert prefetch.tasks(16, queues) == expected


@pytest.mark.parametrize(("spread", "is_even"), [(0.05, True), (1, False)])
def test_run_times_are_even_only_if_their_spread_is_small(rng, spread, is_even):
    prefetch = Prefetch()
    for rows in rng.integers(1, 9, 50):
        prefetch.record(rows * rng.lognormal(-4, spread), rows, None)
    assert prefetch.is_even() == is_even
