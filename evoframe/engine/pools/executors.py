"""The workers of an executor, which belongs to the user and is left running."""

from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any

from evoframe.core.errors import EvaluationError
from evoframe.engine.evaluator import Job
from evoframe.engine.pools import worker
from evoframe.engine.pools.remote import Failure, RemotePool

ASSUMED_WORKERS = 128


class ExecutorPool(RemotePool):
    can_end_tasks = False

    def __init__(self, executor: Executor) -> None:
        super().__init__()
        self.executor = executor
        # `Executor` has no public size, but the common executors all have this attribute.
        self.width = getattr(executor, "_max_workers", None) or ASSUMED_WORKERS
        self.initializer = getattr(executor, "_initializer", None)

    def _submit(self, part: Job, payload: bytes | None) -> Future[Any]:
        return self.executor.submit(worker.score, self.token, part, payload)

    def _classify(self, future: Future[Any], error: BaseException) -> Failure:
        if isinstance(error, BrokenExecutor):
            raise EvaluationError(
                "A worker died, which breaks this executor. With workers= it would be replaced."
            ) from error
        return super()._classify(future, error)


class ThreadPool(ExecutorPool):
    """Threads share the problem, so nothing is pickled."""

    def _pack(self) -> bytes:
        return b""

    def _submit(self, part: Job, payload: bytes | None) -> Future[Any]:
        return self.executor.submit(self.evaluator, part)
