"""Evaluating in this process."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from evoframe.arrays import Ints
from evoframe.engine.evaluator import Evaluator, Job, Outcome

Pieces: TypeAlias = Iterator[tuple[Ints, Job, Outcome]]


class Pool:
    """Serves a run, one stage after another. Subclasses evaluate elsewhere."""

    piece_seconds = 0.004
    """Quick evaluations go in pieces that take about this long. Slow ones go alone."""

    def load(self, evaluator: Evaluator) -> None:
        """Get ready for a stage."""
        self.evaluator, self._seconds_each = evaluator, self.piece_seconds

    def run(self, job: Job, rows: Ints, in_time: Callable[[], bool]) -> Pieces:
        """Score the job's `rows` piece by piece, as long as there is time to start another."""
        together = job.slot or self.evaluator.problem.batched
        while len(rows) and in_time():
            size = len(rows) if together else self._timely_size()
            piece, rows = rows[:size], rows[size:]
            part = job if len(piece) == len(job) else job[piece]
            yield piece, part, self._timed(self.evaluator(part))

    def close(self) -> None:
        """End whatever was started."""

    def _timely_size(self) -> int:
        return max(int(self.piece_seconds / self._seconds_each), 1)

    def _timed(self, outcome: Outcome) -> Outcome:
        # Pieces grow gradually, since one quick evaluation does not make all of them quick.
        each = outcome.seconds / len(outcome.scored)
        self._seconds_each = max(each, self._seconds_each / 2, 1e-7)
        return outcome
