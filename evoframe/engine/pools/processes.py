"""Local processes that belong to the run."""

import os
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from evoframe.engine.pools import worker
from evoframe.engine.pools.remote import RemotePool
from evoframe.engine.scoring import Job, Scorer


class Lane:
    """A loky executor of one process, so that a hang or a crash costs no other evaluation."""

    def __init__(self, threads: int) -> None:
        from loky import ProcessPoolExecutor

        self.executor = ProcessPoolExecutor(
            1,
            initializer=worker.follow,
            initargs=(os.getpid(),),
            env={"NUMBA_NUM_THREADS": os.environ.get("NUMBA_NUM_THREADS", str(threads))},
        )
        self.process: int | None = None
        self.future: Future[Any] | None = None

    def end(self) -> None:
        if self.process is not None:
            worker.end_group(self.process)
        self.executor.shutdown(kill_workers=True)


class ProcessPool(RemotePool):
    queued = 1

    def __init__(self, workers: int, timeout: float | None) -> None:
        super().__init__()
        self.width, self.timeout = workers, timeout
        self._lanes: list[Lane] = []

    def load(self, scorer: Scorer) -> None:
        super().load(scorer)
        self._add_lanes()
        self._install(self._lanes)

    def close(self) -> None:
        while self._lanes:
            self._lanes.pop().end()

    def _submit(self, part: Job, parcel: bytes | None) -> Future[Any]:
        self._install(self._add_lanes())
        lane = next(lane for lane in self._lanes if lane.future not in self.running)
        try:
            future: Future[Any] = lane.executor.submit(worker.score, self.token, part, parcel)
        except BrokenExecutor:  # it died while idle
            self._drop(lane)
            return self._submit(part, parcel)
        lane.future = future
        return future

    def _survives(self, error: BaseException, future: Future[Any]) -> bool:
        if died := isinstance(error, BrokenExecutor | SystemExit):
            self._end(future)
        return died

    def _end(self, future: Future[Any]) -> None:
        self._drop(next(lane for lane in self._lanes if lane.future is future))

    def _drop(self, lane: Lane) -> None:
        self._lanes.remove(lane)
        lane.end()

    def _add_lanes(self) -> list[Lane]:
        threads = max((os.cpu_count() or 1) // self.width, 1)
        new = [Lane(threads) for _ in range(self.width - len(self._lanes))]
        self._lanes += new
        return new

    def _install(self, lanes: list[Lane]) -> None:
        """Wait for the problem to be loaded, so that no evaluation's time includes that."""
        futures = [lane.executor.submit(worker.install, self.token, self.parcel) for lane in lanes]
        for lane, future in zip(lanes, futures, strict=True):
            lane.process = future.result()
