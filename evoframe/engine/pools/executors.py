"""Workers that belong to the user, and are left running: any executor, or a Dask cluster."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from typing import Any, Self

from evoframe.arrays import Ints
from evoframe.engine.pools import worker
from evoframe.engine.pools.remote import RemotePool
from evoframe.engine.pools.serial import Pieces
from evoframe.engine.scoring import Job, Scorer
from evoframe.errors import EvaluationError, UsageError

ASSUMED_WORKERS = 128
CONNECT_SECONDS = 10
WORKER_SECONDS = 600


class ExecutorPool(RemotePool):
    def __init__(self, executor: Executor) -> None:
        super().__init__()
        self.executor = executor
        # The interface does not tell its size, but the common executors all keep it here.
        self.width = getattr(executor, "_max_workers", None) or ASSUMED_WORKERS

    def _submit(self, part: Job, parcel: bytes | None) -> Future[Any]:
        return self.executor.submit(worker.score, self.token, part, parcel)

    def _survives(self, error: BaseException, future: Future[Any]) -> bool:
        if isinstance(error, BrokenExecutor):
            raise EvaluationError(
                "A worker died, which breaks this executor. With workers= it would be replaced."
            ) from error
        return False


class ThreadPool(ExecutorPool):
    """Threads share the problem, so nothing is pickled."""

    def _pack(self, scorer: Scorer) -> bytes:
        return b""

    def _submit(self, part: Job, parcel: bytes | None) -> Future[Any]:
        return self.executor.submit(self.scorer, part)


class DaskPool(ExecutorPool):
    def __init__(self, client: Any, own: bool = False) -> None:
        super().__init__(client.get_executor(pure=False))
        self._client, self._own, self.token = client, own, ""

    @classmethod
    def connect(cls, address: str) -> Self:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError('A scheduler needs Dask: pip install "evoframe[dask]"') from None
        try:
            return cls(Client(address, timeout=CONNECT_SECONDS, set_as_default=False), own=True)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from error

    def load(self, scorer: Scorer) -> None:
        self._forget()
        super().load(scorer)
        try:
            self._client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise UsageError("The Dask scheduler has no workers. Start one, and resume.") from None
        # Workers that join later, or that this misses, ask for the problem when they need it.
        self._client.run(worker.install, self.token, self.parcel, on_error="ignore")

    def run(self, job: Job, rows: Ints, in_time: Callable[[], bool]) -> Pieces:
        self.width = max(sum(self._client.nthreads().values()), 1)
        return super().run(job, rows, in_time)

    def close(self) -> None:
        super().close()
        self._forget()
        if self._own:
            self._client.close()

    def _survives(self, error: BaseException, future: Future[Any]) -> bool:
        from distributed import KilledWorker

        return isinstance(error, KilledWorker)

    def _forget(self) -> None:
        if self.token:
            with suppress(OSError, RuntimeError):  # the cluster is gone, and its memory with it
                self._client.run(worker.forget, self.token, on_error="ignore")
