"""The workers of a Dask cluster."""

import asyncio
import warnings
from collections import Counter
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from time import perf_counter
from typing import Any, Self

from evoframe.core.errors import EvaluationError, UsageError
from evoframe.engine.evaluator import Job
from evoframe.engine.pools import worker
from evoframe.engine.pools.remote import POLL_SECONDS, Failure, RemotePool

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 600
LOOPBACK = "://127.", "://[::1]", "://localhost", "inproc://"


class DaskPool(RemotePool):
    """Pins each task to a worker. Otherwise Dask retries a crashing task on worker after worker."""

    def __init__(self, client: Any, owns_client: bool = False) -> None:
        super().__init__()
        self._client, self._owns_client, self.token = client, owns_client, ""
        self._tasks: dict[Future[Any], tuple[str, Any]] = {}
        """The worker's address and Dask's future, for each task in flight."""
        self._threads: dict[str, int] = {}
        self._refreshed_at = 0.0

    @classmethod
    def connect(cls, address: str) -> Self:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError('A scheduler needs Dask: pip install "evoframe[dask]"') from None
        try:
            return cls(
                Client(address, timeout=CONNECT_SECONDS, set_as_default=False), owns_client=True
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from error

    def _send_problem(self) -> None:
        self._unload_problem()
        self._refresh_workers()
        self._await_workers()
        self.same_machine = all(any(host in at for host in LOOPBACK) for at in self._threads)
        super()._send_problem()
        # A worker that misses this broadcast answers NOT_LOADED, and then gets the problem.
        self._client.run(worker.receive, self.token, self.payload, on_error="ignore")

    def close(self) -> None:
        super().close()
        self._unload_problem()
        if self._owns_client:
            self._client.close()

    def _submit(self, part: Job, payload: bytes | None) -> Future[Any]:
        self._await_workers()
        self._tasks = {future: self._tasks[future] for future in self.running}
        busy = Counter(address for address, _ in self._tasks.values())
        address = min(self._threads, key=lambda at: busy[at] / self._threads[at])
        task = self._client.submit(
            worker.score, self.token, part, payload, workers=[address], pure=False
        )
        future: Future[Any] = Future()
        self._tasks[future] = address, task
        asyncio.run_coroutine_threadsafe(self._fetch(task, future), self._client.loop.asyncio_loop)
        return future

    async def _fetch(self, task: Any, future: Future[Any]) -> None:
        # The client's own executor fails on a result that was lost with its worker.
        with suppress(InvalidStateError):  # the future was cancelled or failed meanwhile
            try:
                future.set_result(await self._client.gather(task, asynchronous=True))
            except (CancelledError, asyncio.CancelledError):
                future.set_exception(EvaluationError("The Dask cluster cancelled an evaluation."))
            except Exception as error:
                future.set_exception(error)

    def _wait(self, seconds: float) -> list[Future[Any]]:
        if perf_counter() > self._refreshed_at + POLL_SECONDS:
            self._refresh_workers()
        return super()._wait(seconds)

    def _classify(self, future: Future[Any], error: BaseException) -> Failure:
        from distributed import KilledWorker

        self._refresh_workers()
        return Failure.DIED if isinstance(error, KilledWorker) else super()._classify(future, error)

    def _cancel(self, future: Future[Any]) -> None:
        future.cancel()
        with suppress(Exception):  # the cluster is gone, and its tasks with it
            self._tasks[future][1].cancel()

    def _refresh_workers(self) -> None:
        """Refresh the list of workers, and resolve the tasks of those that have left."""
        try:
            self._threads, self._refreshed_at = self._client.nthreads(), perf_counter()
        except (OSError, RuntimeError, AttributeError) as error:  # the last: a closed client
            raise EvaluationError("The Dask scheduler is gone. Start it, and resume.") from error
        self.width = max(sum(self._threads.values()), 1)
        self.queues = max(len(self._threads), 1)
        self.isolated = self.width == self.queues
        for future, (address, task) in self._tasks.items():
            if address not in self._threads and not future.done():
                with suppress(InvalidStateError):
                    if self._was_retired(address):
                        future.set_result(worker.NOT_LOADED)  # resent, and not counted as a crash
                    else:
                        future.set_exception(worker.WorkerDied())
                task.cancel()

    def _was_retired(self, address: str) -> bool:
        events = [event for _, event in self._client.get_events(address) if isinstance(event, dict)]
        removals = [event for event in events if event.get("action") == "remove-worker"]
        return bool(removals and removals[-1].get("expected"))

    def _await_workers(self) -> None:
        if self._threads:
            return
        message = f"The Dask cluster has no workers. Waiting up to {WORKER_WAIT_SECONDS} s for one."
        warnings.warn(message, RuntimeWarning, stacklevel=1)
        deadline = perf_counter() + WORKER_WAIT_SECONDS
        while not self._threads:
            demand = self._client.submit(int, pure=False)  # a task makes an adaptive cluster grow
            try:
                with suppress(CancelledError):  # `_refresh_workers` raises if the scheduler is gone
                    demand.result(max(deadline - perf_counter(), 0))
            except TimeoutError:
                raise UsageError(
                    "The Dask cluster has no workers. Start one, and resume."
                ) from None
            self._refresh_workers()

    def _unload_problem(self) -> None:
        if self.token:
            with suppress(Exception):  # the cluster is gone, and its memory with it
                self._client.run(worker.forget, self.token, on_error="ignore")
