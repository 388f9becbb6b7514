"""Where evaluation runs."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from evoframe.arrays import Ints
from evoframe.engine.scoring import Job, Outcome, Scorer

Pieces: TypeAlias = Iterator[tuple[Ints, Job, Outcome]]

PIECE_SECONDS = 0.004
"""Quick evaluations go in pieces that take about this long. Slow ones go alone."""


class Pool:
    """Evaluates in this process. Subclasses evaluate elsewhere."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.seconds_each = PIECE_SECONDS

    def run(self, job: Job, rows: Ints, in_time: Callable[[], bool]) -> Pieces:
        """Score the job's `rows` piece by piece, as long as there is time to start another."""
        together = job.slot or self.scorer.problem.batched
        while len(rows) and in_time():
            size = len(rows) if together else self.piece_size(PIECE_SECONDS)
            piece, rows = rows[:size], rows[size:]
            part = job if len(piece) == len(job) else job[piece]
            yield piece, part, self.timed(self.scorer(part))

    def close(self) -> None:
        """End whatever was started."""

    def piece_size(self, seconds: float) -> int:
        return max(int(seconds / self.seconds_each), 1)

    def timed(self, outcome: Outcome) -> Outcome:
        # Pieces grow gradually, since one quick evaluation does not make all of them quick.
        self.seconds_each = max(outcome.seconds / len(outcome.scored), self.seconds_each / 2, 1e-7)
        return outcome
