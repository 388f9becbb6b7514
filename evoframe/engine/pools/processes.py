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
from evoframe.engine.pools.remote import Failure, RemotePool

LOADING_POLL_SECONDS = 0.02

_starting = threading.Lock()


class Process:
    """One worker process, in its own loky executor, because a crash breaks a whole executor.

    loky starts a fresh interpreter, without running the user's script again.
    """

    def __init__(self, workers: int) -> None:
        from loky import ProcessPoolExecutor, cpu_count

        threads = max(cpu_count() // workers, 1)  # loky respects affinity and container quotas
        defaults = {"NUMBA_NUM_THREADS": str(threads), "PYTHONFAULTHANDLER": ""}
        env = {name: os.environ.get(name, value) for name, value in defaults.items()}
        env["LOKY_MAX_MEMORY_LEAK_SIZE"] = str(sys.maxsize)  # or large problems count as leaks
        with _starting, _not_daemonic():
            _start_quiet_tracker()
            self.executor = ProcessPoolExecutor(
                1, initializer=_initialise_worker, initargs=(os.getpid(),), env=env
            )
            self._pid: Future[int] = self.executor.submit(os.getpid)
        self.token = ""
        self.loading: Future[Any] = self._pid
        self.tasks: list[Future[Any]] = []
        """The running task comes first."""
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
        """Tasks that were still queued when their process died."""

    def close(self) -> None:
        super().close()
        while self._processes:
            self._processes.pop().end()

    def _send_problem(self) -> None:
        super()._send_problem()
        self._start_missing()
        for process in self._processes:
            if not process.tasks:
                with suppress(BrokenExecutor):  # `_submit` replaces it
                    process.load(self.token, self.payload)

    def _submit(self, part: Job, payload: bytes | None) -> Future[Any]:
        self._start_missing()
        process = min(self._processes, key=lambda each: len(each.tasks))
        try:
            process.load(self.token, self.payload)
            future: Future[Any] = process.executor.submit(_score, self.token, part, payload)
        except BrokenExecutor:  # it died before this task, so no candidate is at fault
            self._end(process)
            return self._submit(part, payload)
        process.tasks.append(future)
        process.deadline = math.inf
        return future

    def _wait(self, seconds: float) -> list[Future[Any]]:
        if self.timeout is not None:
            seconds = min(seconds, self._enforce_timeout(self.timeout))
        return super()._wait(seconds)

    def _accept(self, future: Future[Any]) -> bool:
        if process := self._process_of(future):
            process.tasks.remove(future)
        return super()._accept(future)

    def _enforce_timeout(self, timeout: float) -> float:
        """Kill overdue evaluations, and return the seconds until the next deadline."""
        soonest = math.inf
        for process in [each for each in self._processes if each.tasks]:
            if process.deadline == math.inf and process.loading.done():
                process.deadline = perf_counter() + timeout  # start-up and loading do not count
            left = process.deadline - perf_counter()
            soonest = min(soonest, max(left, 0) if left < math.inf else LOADING_POLL_SECONDS)
            if left <= 0 and not (future := process.tasks[0]).done():
                self._fail(future, f"The evaluation took over {timeout:g} seconds.")
                self._end(process)
        return soonest

    def _classify(self, future: Future[Any], error: BaseException) -> Failure:
        if process := self._process_of(future):
            if isinstance(error, BrokenExecutor):
                self._end(process)
            else:
                process.tasks.remove(future)
        if future in self._never_started:
            return Failure.RESEND
        return Failure.DIED if isinstance(error, BrokenExecutor) else Failure.RAISE

    def _cancel(self, future: Future[Any]) -> None:
        if process := self._process_of(future):
            self._end(process)

    def _process_of(self, future: Future[Any]) -> Process | None:
        return next((each for each in self._processes if future in each.tasks), None)

    def _end(self, process: Process) -> None:
        process.end()
        self._processes.remove(process)
        self._never_started.update([task for task in process.tasks if task.exception()][1:])

    def _start_missing(self) -> None:
        while len(self._processes) < self.width:
            self._processes.append(Process(self.width))


def _initialise_worker(parent: int) -> None:
    from evoframe.engine.pools.process_state import state_lock

    process_tree.start_group(parent)
    state_lock.restores = False


def _score(token: str, job: Job, payload: bytes | None) -> bytes | None:
    try:
        return worker.score(token, job, payload)
    except worker.WorkerDied:  # the fitness called `sys.exit`
        process_tree.kill_self()
        raise


def _start_quiet_tracker() -> None:
    """Start loky's resource tracker without its warning about a killed run's semaphores."""
    from loky.backend import resource_tracker

    sys.warnoptions.append("ignore:resource_tracker")  # the tracker is started with these
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()


@contextmanager
def _not_daemonic() -> Iterator[None]:
    """Let a daemonic process, such as a Dask worker, start children.

    Python forbids that to prevent orphans, but our workers exit when their parent does.
    """
    process = current_process()
    was_daemon, process.daemon = process.daemon, False
    try:
        yield
    finally:
        process.daemon = was_daemon
