"""How many tasks to send before a worker is free for them."""

import math
from collections import deque
from statistics import fmean, median_low

NEGLIGIBLE = 0.02
"""A latency of this share of a task's time is not worth hiding."""
COSTLY = 0.1
QUICK_SECONDS = 0.1
"""A slower task gets another queued behind it alone only if the latency is costly."""
REMEASURE_TASKS = 2000
EVEN = 1.6


class Prefetch:
    """Compares the latency of a trip to a worker and back with the time that a task takes.

    A prefetched task hides that latency, but its candidate grows stale as it waits.
    """

    def __init__(self) -> None:
        self._task_seconds: deque[float] = deque(maxlen=64)
        self._row_seconds: deque[float] = deque(maxlen=64)
        self._latencies: deque[float] = deque(maxlen=15)
        self.finished = 0

    def record(self, task_seconds: float, rows: int, latency: float | None) -> None:
        """A finished task. Its latency is known only if a worker was free when it was sent."""
        self.finished += 1
        self._task_seconds.append(task_seconds)
        self._row_seconds.append(task_seconds / rows)
        if self.finished % REMEASURE_TASKS == 0:  # or an old figure could stand for ever
            self._latencies.clear()
        if latency is not None:
            self._latencies.append(latency)

    def is_even(self) -> bool:
        """Whether the latest evaluations, but for a few, took about the same time."""
        times = sorted(self._row_seconds)
        few = len(times) // 16
        return len(times) >= 8 and times[-1 - few] < EVEN * times[few]

    def tasks(self, width: int, queues: int) -> int:
        """For each queue, twice the tasks that it finishes during one trip, on average."""
        if not self._latencies:
            return 0
        seconds = max(fmean(self._task_seconds), 1e-7)
        share = median_low(self._latencies) / seconds
        could_be_stuck = queues == width > 1 and seconds > QUICK_SECONDS
        if share < (COSTLY if could_be_stuck else NEGLIGIBLE):
            return 0
        return queues * math.ceil(width / queues * min(2 * share, 1))
