"""Prefetching: how many tasks to send before a worker is free for them."""

import math
from collections import deque
from statistics import fmean, median_low

NEGLIGIBLE_LATENCY = 0.02
"""A latency below this fraction of a task's time is not worth hiding."""
COSTLY_LATENCY = 0.1
QUICK_SECONDS = 0.1
"""A task that waits behind a slower one in a worker's own queue may get stuck there.

So tasks that take longer than this are prefetched only if the latency exceeds `COSTLY_LATENCY`.
"""
REMEASURE_TASKS = 2000
EVEN_RATIO = 1.6
"""Run times count as even if the slowest is less than this many times the fastest."""


class Prefetch:
    """Compares the round-trip latency to a worker with the time that a task takes.

    Prefetching hides that latency, but a candidate that waits was proposed from older results.
    """

    def __init__(self) -> None:
        self._task_seconds: deque[float] = deque(maxlen=64)
        self._row_seconds: deque[float] = deque(maxlen=64)
        self._latencies: deque[float] = deque(maxlen=15)
        self.finished = 0

    def record(self, task_seconds: float, rows: int, latency: float | None) -> None:
        """Record a finished task. Its latency is known only if it went to a free worker."""
        self.finished += 1
        self._task_seconds.append(task_seconds)
        self._row_seconds.append(task_seconds / rows)
        if self.finished % REMEASURE_TASKS == 0:  # prefetched tasks give no new latencies
            self._latencies.clear()
        if latency is not None:
            self._latencies.append(latency)

    def is_even(self) -> bool:
        """Whether the latest evaluations took about the same time, apart from a few outliers."""
        times = sorted(self._row_seconds)
        outliers = len(times) // 16
        return len(times) >= 8 and times[-1 - outliers] < EVEN_RATIO * times[outliers]

    def tasks(self, width: int, queues: int) -> int:
        """How many tasks to prefetch: per queue, twice what it finishes during one round trip."""
        if not self._latencies:
            return 0
        seconds = max(fmean(self._task_seconds), 1e-7)
        share = median_low(self._latencies) / seconds
        could_be_stuck = queues == width > 1 and seconds > QUICK_SECONDS
        if share < (COSTLY_LATENCY if could_be_stuck else NEGLIGIBLE_LATENCY):
            return 0
        return queues * math.ceil(width / queues * min(2 * share, 1))
