"""Local processes that belong to the run."""

import math
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from multiprocessing import current_process
from time import perf_counter
from typing import Any
from weakref import WeakSet

from evoframe.engine.evaluator import Job
from evoframe.engine.pools import process_tree, worker
from evoframe.engine.pools.remote import Fate, RemotePool

LOADING_POLL_SECONDS = 0.02

_starting = threading.Lock()


class Process:
    """A loky executor of one process, since a death breaks the whole executor.

    loky starts it afresh, without running the user's script again.
    """

    def __init__(self, siblings: int) -> None:
        from loky import ProcessPoolExecutor, cpu_count

        threads = max(cpu_count() // siblings, 1)  # it heeds affinity, and a container's quota
        defaults = {"NUMBA_NUM_THREADS": str(threads), "PYTHONFAULTHANDLER": ""}
        env = {name: os.environ.get(name, value) for name, value in defaults.items()}
        env["LOKY_MAX_MEMORY_LEAK_SIZE"] = str(sys.maxsize)  # it would take the problem for a leak
        with _starting, _as_no_daemon():
            _start_quiet_tracker()
            self.executor = ProcessPoolExecutor(
                1, initializer=_prepare, initargs=(os.getpid(),), env=env
            )
            self._pid: Future[int] = self.executor.submit(os.getpid)
        self.token = ""
        self.loading: Future[Any] = self._pid
        self.tasks: list[Future[Any]] = []
        """The one that is running comes first."""
        self.deadline = math.inf

    def load(self, token: str, payload: bytes) -> None:
        """Start loading the problem. If that fails, so does the next task."""
        if token != self.token:
            self.token, self.loading = token, self.executor.submit(worker.install, token, payload)

    def end(self) -> None:
        self.executor.shutdown(kill_workers=True)
        if self._pid.done() and not self._pid.exception():
            process_tree.kill_group(self._pid.result())


class ProcessPool(RemotePool):
    def __init__(self, workers: int, timeout: float | None) -> None:
        super().__init__()
        self.width = self.queues = workers
        self.timeout = timeout
        self._processes: list[Process] = []
        self._never_started: WeakSet[Future[Any]] = WeakSet()
        """Tasks that were waiting behind the one with which a process died."""

    def close(self) -> None:
        super().close()
        while self._processes:
            self._processes.pop().end()

    def _send_problem(self) -> None:
        super()._send_problem()
        self._replenish()
        for process in self._processes:
            if not process.tasks:
                with suppress(BrokenExecutor):  # `_submit` replaces it
                    process.load(self.token, self.payload)

    def _submit(self, part: Job, payload: bytes | None) -> Future[Any]:
        self._replenish()
        process = min(self._processes, key=lambda each: len(each.tasks))
        try:
            process.load(self.token, self.payload)
            future: Future[Any] = process.executor.submit(_score, self.token, part, payload)
        except BrokenExecutor:  # it died before it was given this one
            self._end(process)
            return self._submit(part, payload)
        process.tasks.append(future)
        process.deadline = math.inf
        return future

    def _wait(self, seconds: float) -> list[Future[Any]]:
        if self.timeout is not None:
            seconds = min(seconds, self._enforce(self.timeout))
        return super()._wait(seconds)

    def _accept(self, future: Future[Any]) -> bool:
        if process := self._process_of(future):
            process.tasks.remove(future)
        return super()._accept(future)

    def _enforce(self, timeout: float) -> float:
        """End the evaluations that are overdue, and tell how long it is until the next can be."""
        soonest = math.inf
        for process in [each for each in self._processes if each.tasks]:
            if process.deadline == math.inf and process.loading.done():
                process.deadline = perf_counter() + timeout  # so start-up and loading are free
            left = process.deadline - perf_counter()
            soonest = min(soonest, max(left, 0) if left < math.inf else LOADING_POLL_SECONDS)
            if left <= 0 and not (future := process.tasks[0]).done():
                self._fail(future, f"The evaluation took over {timeout:g} seconds.")
                self._end(process)
        return soonest

    def _fate(self, future: Future[Any], error: BaseException) -> Fate:
        if process := self._process_of(future):
            if isinstance(error, BrokenExecutor):
                self._end(process)
            else:
                process.tasks.remove(future)
        if future in self._never_started:
            return Fate.RESEND
        return Fate.DIED if isinstance(error, BrokenExecutor) else Fate.RAISE

    def _cancel(self, future: Future[Any]) -> None:
        if process := self._process_of(future):
            self._end(process)

    def _process_of(self, future: Future[Any]) -> Process | None:
        return next((each for each in self._processes if future in each.tasks), None)

    def _end(self, process: Process) -> None:
        process.end()
        self._processes.remove(process)
        self._never_started.update([task for task in process.tasks if task.exception()][1:])

    def _replenish(self) -> None:
        while len(self._processes) < self.width:
            self._processes.append(Process(self.width))


def _prepare(parent: int) -> None:
    from evoframe.engine.pools.process_state import state_lock

    process_tree.lead(parent)
    state_lock.restores = False


def _score(token: str, job: Job, payload: bytes | None) -> bytes | None:
    try:
        return worker.score(token, job, payload)
    except worker.WorkerDied:  # the fitness called `sys.exit`
        process_tree.kill_own()
        raise


def _start_quiet_tracker() -> None:
    """loky's tracker frees the semaphores of a killed run. It need not warn that it does."""
    from loky.backend import resource_tracker

    sys.warnoptions.append("ignore:resource_tracker")  # the tracker is started with these
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()


@contextmanager
def _as_no_daemon() -> Iterator[None]:
    """A daemon, like a Dask worker, may leave no orphans. Ours end when their parent does."""
    process = current_process()
    was_daemon, process.daemon = process.daemon, False
    try:
        yield
    finally:
        process.daemon = was_daemon
