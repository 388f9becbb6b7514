"""The base class of pools with workers: it sends them pieces of jobs, and collects the results."""

import math
import os
import pickle
import uuid
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from queue import Empty, SimpleQueue
from threading import Lock
from time import perf_counter
from typing import Any

from evoframe.core.errors import EvaluationError
from evoframe.engine.evaluator import BLAS_ROWS, Evaluator, Job, Outcome
from evoframe.engine.pools import worker
from evoframe.engine.pools.base import CHUNK_SECONDS, Piece, Pool
from evoframe.engine.pools.prefetch import Prefetch
from evoframe.engine.pools.reachability import BUNDLED, package_of

POLL_SECONDS = 0.5
LONG_CHUNK_SECONDS = 0.1
"""Without a folder, chunks are long enough to hide the round trip to a worker."""


class Failure(Enum):
    """Why a task returned no outcome, and so what to do about it."""

    RESEND = "it never started"
    DIED = "its worker died, so each of its candidates is retried alone"
    RAISE = "the run cannot go on"


@dataclass
class Task:
    part: Job
    sent_at: float
    measures_latency: bool
    """Whether it went to a free worker that had the problem, so that its delay is all latency."""
    is_retry: bool
    """Whether a worker has died with this candidate before."""
    outcome: Outcome | None = None


class RemotePool(Pool):
    timeout: float | None = None
    same_machine = True
    initializer: Any = None
    """The function with which the user prepares each worker, if there is one."""
    isolated = True
    """Whether each worker runs one task at a time, so that a crash identifies the task."""
    queues = 1
    """How many separate queues the tasks wait in, once they are sent."""

    def __init__(self) -> None:
        super().__init__()
        self.running: dict[Future[Any], Task] = {}
        self._done: SimpleQueue[Future[Any]] = SimpleQueue()
        self._finished: dict[Future[Any], Piece] = {}
        self._to_retry: deque[Job] = deque()
        """Single candidates whose worker died. Each counts as failed only if that happens again."""
        self._retry: Future[Any] | None = None
        self._streaming = False
        """Whether jobs arrive while others run, so that the pool never falls idle."""
        self._is_even = False
        """Whether run times are so even that a job can be split among the workers in advance."""
        self._prefetch, self._prefetched = Prefetch(), 0
        self._returned_at = self._caller_seconds = 0.0
        self._arriving = Lock()
        self._save: Callable[[Job, Outcome], None] | None = None

    def load(self, evaluator: Evaluator) -> None:
        self._cancel_all()
        super().load(evaluator)
        self._prefetch, self._prefetched = Prefetch(), 0
        self._send_problem()

    def on_arrival(self, save: Callable[[Job, Outcome], None] | None) -> None:
        with self._arriving:  # wait for any running call of the previous callback
            self._save = save

    def refresh(self) -> None:
        watched = self.observed and package_of(self.evaluator.problem) not in BUNDLED
        if watched and self._pack() != self.payload:
            self._send_problem()

    def submit(self, job: Job) -> None:
        super().submit(job)
        self._streaming = bool(self.running)
        self._is_even = not self._streaming and self._prefetch.is_even()

    def collect(self, may_start: Callable[[], bool]) -> list[Piece]:
        self._caller_seconds = perf_counter() - self._returned_at if self.running else 0.0
        while not self._finished:
            self._start_tasks(may_start)
            if not self.running:
                self._drop_queue()
                break
            for future in self._wait(POLL_SECONDS):
                if future in self.running:
                    self._handle_done(future)
        if self.timeout is None:  # a time-out counts from when a task is sent, so do not prefetch
            self._prefetched = self._prefetch.tasks(self.width, self.queues)
        self._returned_at = perf_counter()
        return self._take_finished()

    def drain(self) -> list[Piece]:
        for future in list(self.running):
            if future.done() and not future.cancelled() and not future.exception():
                with suppress(Exception):  # `collect` raises it, if it is called again
                    self._accept(future)
        return self._take_finished()

    @property
    def vacancies(self) -> int:
        if self._is_paused():
            return 0
        return max(self._capacity() - len(self.running) - self._queued, 0)

    def close(self) -> None:
        super().close()
        self._cancel_all()

    # For subclasses

    @abstractmethod
    def _submit(self, part: Job, payload: bytes | None) -> Future[Any]:
        """Send a piece to a worker, with the problem if `payload` is given."""

    def _send_problem(self) -> None:
        self.token = uuid.uuid4().hex
        self.payload = self._pack()

    def _pack(self) -> bytes:
        from evoframe.engine.pools.payload import pack

        worker.local_evaluators[self.token, os.getpid()] = self.evaluator
        return pack(self.evaluator, self.same_machine, self.initializer, self.repeatable)

    def _wait(self, seconds: float) -> list[Future[Any]]:
        """The tasks that have finished, as soon as there is one or the time is up."""
        try:
            first = self._done.get(timeout=seconds)
        except Empty:  # Ctrl-C may have lost a future that was already taken from the queue
            return [future for future in self.running if future.done()]
        return [first, *(self._done.get() for _ in range(self._done.qsize()))]

    def _classify(self, future: Future[Any], error: BaseException) -> Failure:
        return Failure.DIED if isinstance(error, worker.WorkerDied) else Failure.RAISE

    def _cancel(self, future: Future[Any]) -> None:
        """Stop a task, as far as this pool can."""
        future.cancel()

    # Starting

    def _start_tasks(self, may_start: Callable[[], bool]) -> None:
        # A retry skips `may_start`, which has already allowed this candidate once.
        if self._to_retry and self._may_retry():
            self._start(self._to_retry.popleft(), is_retry=True)
        if self._is_paused():
            return
        while self._queue and self._has_room() and may_start():
            self._start(self._take(self._piece_size(self._queue[0])))

    def _may_retry(self) -> bool:
        """Retry on an idle pool if possible: the first crash may have been for lack of memory."""
        if self._streaming and self.isolated:
            return self._retry not in self.running and len(self.running) < self.width
        return not self.running

    def _is_paused(self) -> bool:
        """Whether new tasks must wait, so that a retry has its worker to itself."""
        is_due = self._streaming and bool(self._to_retry)
        return not self.isolated and (is_due or self._retry in self.running)

    def _has_room(self) -> bool:
        # A generation's last tasks are not prefetched: they go to whichever worker is free first.
        is_tail = self._queued <= self.width and not (self._streaming or self._is_even)
        return len(self.running) < (self.width if is_tail else self._capacity())

    def _capacity(self) -> int:
        is_retrying = self._to_retry or self._retry in self.running
        return self.width + (0 if is_retrying else self._prefetched)

    def _piece_size(self, job: Job) -> int:
        if self.timeout is not None:
            return 1
        share = math.ceil(len(job) / self.width)
        if self.evaluator.problem.batched and not job.slot:
            return share if share < BLAS_ROWS else math.ceil(share / BLAS_ROWS) * BLAS_ROWS
        size = self._chunk_size(job.slot, CHUNK_SECONDS if self.durable else LONG_CHUNK_SECONDS)
        if self._is_even:
            return math.ceil(share / math.ceil(share / size))
        return min(size, math.ceil(self._queued / (2 * self.width)))

    def _start(self, part: Job, is_retry: bool = False, payload: bytes | None = None) -> None:
        is_free = len(self.running) < self.width and self._prefetch.finished > 0
        task = Task(part, perf_counter(), is_free, is_retry)
        future = self._submit(part, payload)
        self.running[future] = task
        if is_retry:
            self._retry = future
        future.add_done_callback(partial(self._on_done, task))

    # Finishing

    def _on_done(self, task: Task, future: Future[Any]) -> None:
        if self._save and not future.cancelled():
            with suppress(Exception):  # `collect` deals with it
                self._outcome_of(task, future)
        self._done.put(future)

    def _outcome_of(self, task: Task, future: Future[Any]) -> Outcome | None:
        """The task's outcome, unpickled and saved once. None if the worker lacked the problem."""
        with self._arriving:
            if task.outcome is None and (answer := future.result()) is not worker.NOT_LOADED:
                task.outcome = pickle.loads(answer) if isinstance(answer, bytes) else answer
                if self._save:
                    self._save(task.part, task.outcome)
            return task.outcome

    def _handle_done(self, future: Future[Any]) -> None:
        error = future.exception()
        if error is None and self._accept(future):
            return
        failure = Failure.RESEND if error is None else self._classify(future, error)
        if failure is Failure.DIED and self.running[future].is_retry:
            self._fail(future, "The evaluation killed its process.")
            return
        task = self.running.pop(future)
        if failure is Failure.DIED:
            self._to_retry.extend(task.part[row : row + 1] for row in range(len(task.part)))
        elif failure is Failure.RESEND:
            self._start(task.part, task.is_retry, None if error else self.payload)
        elif error:
            raise error

    def _accept(self, future: Future[Any]) -> bool:
        """Keep a task's outcome, if it has one. Ctrl-C at any line cannot lose or duplicate it."""
        task = self.running[future]
        if (outcome := self._outcome_of(task, future)) is None:
            return False
        self._finished[future] = self._settled(task.part, outcome)
        del self.running[future]
        latency = perf_counter() - task.sent_at - outcome.seconds + self._caller_seconds
        rows = len(outcome.scored)
        self._prefetch.record(outcome.seconds, rows, latency if task.measures_latency else None)
        return True

    def _fail(self, future: Future[Any], cause: str) -> None:
        task = self.running[future]
        outcome = Outcome.failed(task.part, EvaluationError(cause), perf_counter() - task.sent_at)
        self._finished[future] = task.part, outcome
        del self.running[future]

    def _take_finished(self) -> list[Piece]:
        pieces, self._finished = list(self._finished.values()), {}
        return pieces

    def _cancel_all(self) -> None:
        for future in self.running:
            self._cancel(future)
        self.running.clear()
        self._finished.clear()
        self._to_retry.clear()
