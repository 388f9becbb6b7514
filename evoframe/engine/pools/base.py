"""The interface of a pool: jobs go in, and evaluated pieces of them come out as they finish."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable
from typing import TypeAlias

from evoframe.engine.evaluator import Evaluator, Job, Outcome

Piece: TypeAlias = tuple[Job, Outcome]
"""Some rows of a submitted job, known by their `numbers`, and their outcome."""

CHUNK_SECONDS = 0.004
"""Quick evaluations go in chunks that take about this long."""
SLOW_SECONDS = 0.001
"""In a run with a folder, an evaluation this slow goes alone, so that it is saved at once."""
OVERDUE_SECONDS = 0.02
"""In such a run, a chunk returns early if one of its evaluations turns out to be slow."""


class Pool(ABC):
    """Evaluates the jobs of one run, stage after stage."""

    width = 1
    """How many evaluations can run at once."""
    can_end_tasks = True
    durable = False
    """Whether the run has a folder, so that finished evaluations must not wait for others."""
    repeatable = True
    """Whether a seeded run must repeat. An asynchronous one depends on timing anyway."""
    observed = False
    """Whether the user has observers, which may change what the fitness reads."""

    def __init__(self) -> None:
        self._queue: deque[Job] = deque()
        self._taken = 0
        """The rows of the queue's first job that have been started."""
        self._queued = 0
        """The queued rows that have not been started."""
        self._seconds_each: dict[str | None, float] = {}
        """The estimated time of an evaluation, by toolbox slot. None stands for the fitness."""
        self._alone: Counter[str | None] = Counter()
        """How many more evaluations run singly, because a slow one was seen among quick ones."""

    def load(self, evaluator: Evaluator) -> None:
        """Prepare for a stage. Outstanding work of the previous one is dropped."""
        self.evaluator = evaluator
        self._seconds_each.clear()
        self._alone.clear()
        self._drop_queue()

    def on_arrival(self, save: Callable[[Job, Outcome], None] | None) -> None:  # noqa: B027
        """Have `save` called as each piece arrives, in whichever thread, before it is collected."""

    def refresh(self) -> None:  # noqa: B027
        """Send the problem to the workers again, if an observer has changed it."""

    def submit(self, job: Job) -> None:
        """Queue a job. It starts in `collect`."""
        if rows := len(job):
            self._queue.append(job)
            self._queued += rows

    @abstractmethod
    def collect(self, may_start: Callable[[], bool]) -> list[Piece]:
        """Start pieces while `may_start()`, wait for one to finish, and return all that have.

        The list is empty only if nothing is running and nothing may start. The queue is then
        dropped.
        """

    @abstractmethod
    def drain(self) -> list[Piece]:
        """The pieces that have finished, without waiting, starting or raising."""

    @property
    def vacancies(self) -> int:
        """How many more candidates it takes to keep every worker busy."""
        return max(self.width - self._queued, 0)

    def close(self) -> None:
        """Stop all work and workers."""
        self._drop_queue()

    def _take(self, size: int) -> Job:
        """Up to `size` rows from the front of the queue."""
        job, first = self._queue[0], self._taken
        rows = len(job)
        end = min(first + size, rows)
        self._queued -= end - first
        self._taken = end % rows
        if end == rows:
            self._queue.popleft()
        part = job if end - first == rows else job[first:end]
        if self.durable:
            part.seconds = OVERDUE_SECONDS
        return part

    def _settled(self, part: Job, outcome: Outcome) -> Piece:
        """The finished piece. Rows that a chunk left undone return to the front of the queue."""
        done = len(outcome.scored)
        if done < len(part) and all(map(self.evaluator.skips, outcome.errors.values())):
            if self._taken:
                self._queue[0], self._taken = self._queue[0][self._taken :], 0
            self._queue.appendleft(part[done:])
            self._queued += len(part) - done
            part = part[:done]
        self._record_time(part, outcome)
        return part, outcome

    def _drop_queue(self) -> None:
        self._queue.clear()
        self._taken = self._queued = 0

    def _chunk_size(self, slot: str | None, seconds: float = CHUNK_SECONDS) -> int:
        """How many evaluations take about that long."""
        each = self._seconds_each.get(slot, seconds)
        if self.durable and (each >= SLOW_SECONDS or self._alone[slot]):
            return 1
        return max(int(seconds / each), 1)

    def _record_time(self, part: Job, outcome: Outcome) -> None:
        # Chunks grow gradually, since one quick evaluation does not make all of them quick.
        before = self._seconds_each.get(part.slot, CHUNK_SECONDS)
        self._seconds_each[part.slot] = max(outcome.seconds / len(outcome.scored), before / 2, 1e-7)
        # Running singly costs under `SLOW_SECONDS` each, so less in all than the slow one took.
        earned = int(outcome.seconds / SLOW_SECONDS) if outcome.seconds > 2 * CHUNK_SECONDS else 0
        self._alone[part.slot] = max(self._alone[part.slot] - 1, earned)
