"""Handing pieces of a job to workers, and collecting them as they finish."""

import os
import pickle
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from evoframe.arrays import Ints
from evoframe.core.errors import EvaluationError
from evoframe.engine.evaluator import BLAS_ROWS, Evaluator, Job, Outcome, unscored
from evoframe.engine.pools import worker
from evoframe.engine.pools.reach import BUNDLED, package_of
from evoframe.engine.pools.serial import Pieces, Pool

POLL_SECONDS = 0.5
QUICK_SECONDS = 0.5
"""Slower evaluations are not queued: one could be stuck behind another, or start too late."""


@dataclass(frozen=True)
class Task:
    rows: Ints
    part: Job
    began: float


class RemotePool(Pool, ABC):
    piece_seconds = 0.04
    timeout: float | None = None
    width: int
    """How many evaluations can run at once."""
    queued = 2
    """The quick tasks in flight for each of those, so that no worker waits for its next."""
    observed = False
    """Whether the user has observers, which may change what the fitness reads."""
    same_machine = True
    initializer: Any = None
    """The function with which the user prepares each worker, if there is one."""

    def __init__(self) -> None:
        self.running: dict[Future[Any], Task] = {}

    def load(self, evaluator: Evaluator) -> None:
        super().load(evaluator)
        self._measured = False
        self.token = uuid.uuid4().hex
        self.parcel = self._pack(evaluator)

    def run(self, job: Job, rows: Ints, in_time: Callable[[], bool]) -> Pieces:
        if self.observed and self._is_outdated():
            self.load(self.evaluator)
        suspects: list[int] = []
        total = len(rows)
        while True:
            while len(rows) and len(self.running) < self._window(len(rows)) and in_time():
                size = self._size(job, len(rows), total)
                self._start(rows[:size], job[rows[:size]])
                rows = rows[size:]
            if not self.running:
                break
            task, outcome = self._next_finished()
            if outcome is None:
                suspects += task.rows.tolist()
            else:
                self._measured = True
                yield task.rows, task.part, self._timed(outcome)
        # A worker may die of anything. A candidate is blamed only if it kills one again, alone.
        for row in np.array(sorted(suspects), np.int64)[:, None]:
            self._start(row, job[row])
            task, outcome = self._next_finished()
            yield row, task.part, outcome or _failed(task, "The evaluation killed its process.")

    def close(self) -> None:
        for future in self.running:
            self._end(future)
        self.running.clear()

    @abstractmethod
    def _submit(self, part: Job, parcel: bytes | None) -> Future[Any]:
        """Send a piece to a worker, with the problem if `parcel` is given."""

    def _wait(self, seconds: float) -> set[Future[Any]]:
        """The tasks that have finished, as soon as there is one or the time is up."""
        return wait(self.running, seconds, FIRST_COMPLETED).done

    def _survives(self, error: BaseException, future: Future[Any]) -> bool:
        """Whether the error only means that a worker died, and the pool can go on."""
        return False

    def _end(self, future: Future[Any]) -> None:
        """Stop a task, as far as this pool can."""
        future.cancel()

    def _pack(self, evaluator: Evaluator) -> bytes:
        from evoframe.engine.pools.parcel import pack

        worker.at_home[self.token, os.getpid()] = evaluator
        return pack(evaluator, self.same_machine, self.initializer)

    def _is_outdated(self) -> bool:
        bundled = package_of(self.evaluator.problem) in BUNDLED
        return not bundled and self._pack(self.evaluator) != self.parcel

    def _window(self, left: int) -> int:
        quick = self._measured and self._seconds_each < QUICK_SECONDS and self.timeout is None
        # The last ones wait too, for whichever worker is really free.
        return self.width * (self.queued if quick and left > self.width else 1)

    def _size(self, job: Job, left: int, total: int) -> int:
        if self.timeout is not None:
            return 1
        if self.evaluator.problem.batched and not job.slot:
            share = -(-total // self.width)
            return share if share < BLAS_ROWS else -(-share // BLAS_ROWS) * BLAS_ROWS
        return min(self._timely_size(), -(-left // (2 * self.width)))

    def _start(self, rows: Ints, part: Job, parcel: bytes | None = None) -> None:
        future = self._submit(part, parcel)
        self.running[future] = Task(rows, part, perf_counter())

    def _next_finished(self) -> tuple[Task, Outcome | None]:
        """A task and its outcome, or None if its worker died."""
        while True:
            oldest = next(iter(self.running))
            left = self.running[oldest].began + (self.timeout or np.inf) - perf_counter()
            done = self._wait(min(max(left, 0), POLL_SECONDS))
            if left <= 0 and not done:
                self._end(oldest)
                task = self.running.pop(oldest)
                return task, _failed(task, f"The evaluation took over {self.timeout:g} seconds.")
            if not done:
                continue
            future = next(future for future in self.running if future in done)
            task = self.running.pop(future)
            if error := future.exception():
                if self._survives(error, future):
                    return task, None
                raise error
            if (answer := future.result()) is not worker.UNLOADED:
                return task, pickle.loads(answer) if isinstance(answer, bytes) else answer
            self._start(task.rows, task.part, self.parcel)


def _failed(task: Task, cause: str) -> Outcome:
    seconds = perf_counter() - task.began
    return Outcome(unscored(task.part.genomes), {0: EvaluationError(cause)}, seconds)
