"""Evaluating in this process."""

from collections.abc import Callable

from evoframe.engine.evaluator import Job
from evoframe.engine.pools.base import Piece, Pool

SLOW_SEARCH_SECONDS = 0.05
"""Quicker local searches are batched even with a folder, since they may use several cores."""


class SerialPool(Pool):
    """Evaluates one piece in each `collect`."""

    def __init__(self) -> None:
        super().__init__()
        self._finished: list[Piece] = []

    def collect(self, may_start: Callable[[], bool]) -> list[Piece]:
        if self._queue and may_start():
            part = self._take(self._piece_size(self._queue[0]))
            outcome = self.evaluator(part)
            is_whole = self.evaluator.problem.batched and not part.slot
            self._finished.append((part, outcome) if is_whole else self._settled(part, outcome))
        else:
            self._drop_queue()
        return self.drain()

    def drain(self) -> list[Piece]:
        pieces, self._finished = self._finished, []
        return pieces

    def _piece_size(self, job: Job) -> int:
        if job.slot:
            slow = self._seconds_each.get(job.slot, 0) >= SLOW_SEARCH_SECONDS
            return 1 if slow and self.durable else self._queued
        return self._queued if self.evaluator.problem.batched else self._chunk_size(None)
