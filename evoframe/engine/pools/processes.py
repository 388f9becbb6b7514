"""Local processes that belong to the run."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing import current_process
from multiprocessing.connection import wait
from time import perf_counter
from typing import Any

from evoframe.engine.evaluator import Job
from evoframe.engine.pools import worker
from evoframe.engine.pools.base import Piece
from evoframe.engine.pools.remote import RemotePool
from evoframe.engine.pools.worker import WorkerDied

MOST_HANDLES = 60
"""Windows cannot wait on more than 63 at once."""
GLANCE_SECONDS = 0.001

_starting = threading.Lock()


class Lane:
    """One process and its pipe, so that a hang or a crash costs no other evaluation.

    loky starts it afresh without running the user's script again. Its executor would add a
    millisecond to every call.
    """

    def __init__(self, threads: int) -> None:
        from loky.backend import get_context

        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        env = {"NUMBA_NUM_THREADS": os.environ.get("NUMBA_NUM_THREADS", str(threads))}
        with _as_no_daemon():
            self.process = context.Process(target=worker.serve, args=(theirs, os.getpid()), env=env)
            self.process.start()
        theirs.close()
        self.future: Future[Any] | None = None
        self.token, self.began = "", 0.0

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        self.future, self.began = Future(), perf_counter()
        with suppress(OSError):  # it has died, which `collect` will report
            self.pipe.send((function, arguments))
        return self.future

    def collect(self, seconds: float | None) -> None:
        """Settle the future, if the answer comes in that time or the process has died."""
        assert self.future is not None
        if not wait([self.pipe, self.process.sentinel], seconds):
            return
        answer: Any = WorkerDied()
        with suppress(EOFError, OSError):
            answer = self.pipe.recv() if self.pipe.poll() else answer
        failed = isinstance(answer, BaseException)
        (self.future.set_exception if failed else self.future.set_result)(answer)

    def end(self) -> None:
        worker.end_tree(self.process.pid)
        self.process.join()
        self.pipe.close()


class ProcessPool(RemotePool):
    prefetches = False

    def __init__(self, workers: int, timeout: float | None) -> None:
        super().__init__()
        self.width, self.timeout = workers, timeout
        self._lanes: list[Lane] = []

    def _send_problem(self) -> None:
        super()._send_problem()
        self._add_lanes()
        self._install([lane for lane in self._lanes if lane.future not in self.running])

    def close(self) -> None:
        super().close()
        while self._lanes:
            self._lanes.pop().end()

    def drain(self) -> list[Piece]:
        self._wait(0)
        return super().drain()

    def _submit(self, part: Job, parcel: bytes | None) -> Future[Any]:
        self._add_lanes()
        lane = next(lane for lane in self._lanes if lane.future not in self.running)
        self._install([lane] * (lane.token != self.token))
        return lane.submit(worker.score, self.token, part, parcel)

    def _wait(self, seconds: float) -> list[Future[Any]]:
        busy = [lane for lane in self._lanes if lane.future in self.running]
        busy = [lane for lane in busy if lane.future and not lane.future.done()]
        ends = [end for lane in busy for end in (lane.pipe, lane.process.sentinel)]
        ready = wait_for_any(ends, min(seconds, 0.05) if self._done.empty() else 0)
        for lane in busy:
            assert lane.future is not None
            if lane.pipe in ready or lane.process.sentinel in ready:
                lane.collect(0)
            elif self.timeout and perf_counter() > lane.began + self.timeout:
                lane.future.set_exception(TimeoutError())
            if lane.future.done() and lane.future.exception():
                self._cancel(lane.future)
        return super()._wait(0)

    def _cancel(self, future: Future[Any]) -> None:
        for lane in [lane for lane in self._lanes if lane.future is future]:
            lane.end()
            self._lanes.remove(lane)

    def _add_lanes(self) -> list[Lane]:
        from loky import cpu_count  # it heeds the affinity, and a container's quota

        had = len(self._lanes)
        while len(self._lanes) < self.width:
            self._lanes.append(Lane(threads=max(cpu_count() // self.width, 1)))
        return self._lanes[had:]

    def _install(self, lanes: list[Lane]) -> None:
        """Wait for the problem to be loaded, so that no evaluation's time includes that."""
        futures = [lane.submit(worker.install, self.token, self.parcel) for lane in lanes]
        for lane, future in zip(lanes, futures, strict=True):
            lane.collect(None)
            lane.token = self.token
            with suppress(WorkerDied):  # its first evaluation will find that, and replace it
                future.result()


def wait_for_any(ends: list[Any], seconds: float) -> list[Any]:
    """`multiprocessing.connection.wait` for any number of pipes and processes."""
    if sys.platform != "win32" or len(ends) <= MOST_HANDLES:
        return wait(ends, seconds)
    groups = [ends[first : first + MOST_HANDLES] for first in range(0, len(ends), MOST_HANDLES)]
    deadline = perf_counter() + seconds
    while True:
        ready = [end for group in groups for end in wait(group, GLANCE_SECONDS)]
        if ready or perf_counter() >= deadline:
            return ready


@contextmanager
def _as_no_daemon() -> Iterator[None]:
    """A daemon, like a Dask worker, may leave no orphans. Ours end when their parent does."""
    with _starting:
        process = current_process()
        was_daemon, process.daemon = process.daemon, False
        try:
            yield
        finally:
            process.daemon = was_daemon
