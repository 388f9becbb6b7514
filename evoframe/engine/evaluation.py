"""Getting a job's scores: from what was paid for before, or else from a pool."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from evoframe.arrays import Ints
from evoframe.core.population import Population
from evoframe.encodings.stand_ins import for_saving
from evoframe.engine import journal
from evoframe.engine.evaluator import Evaluator, Job, Outcome, blaming, in_a_line, unscored
from evoframe.engine.journal import Entry
from evoframe.engine.loop import fitness_of
from evoframe.engine.pools import Pool
from evoframe.storage.folder import Folder

SLOW = 0.002
SLOW_PER_GENE = 2e-5
"""Seconds from which an evaluation is journalled. Writing it takes under a fiftieth of that."""


class Journalling:
    """Numbers a stage's evaluations. The same number always stands for the same candidate."""

    def __init__(
        self,
        evaluator: Evaluator,
        pool: Pool,
        folder: Folder | None,
        stage: int,
        known: Iterable[Entry],
    ) -> None:
        self.evaluator, self.pool, self.folder, self.stage = evaluator, pool, folder, stage
        self.known = {entry.number: entry for entry in known}
        """Evaluations of an earlier process, which this one has yet to come to."""
        self.recent: list[tuple[Ints, Job, Population]] = []
        """The numbers, jobs and scores of this generation, for the checkpoint."""
        self.has_scored = False
        self.undelivered: list[tuple[Job, Population]] = []
        """The part of a job that was scored when something went wrong."""
        self.first_error: str | None = None
        self.recheck: Callable[[Population], None] | None = None
        """Is shown the first known evaluations before they are used, and may refuse them."""
        self._saved_form = for_saving(evaluator.encoding)

    def evaluate(self, job: Job, first: int, in_time: Callable[[], bool]) -> Population:
        """The job's scores, or those of its first rows if time runs out."""
        done: list[Ints] = []
        for rows, part, scored in self._pieces(job, first, in_time):
            self.has_scored = True
            if self.folder:
                self.recent.append((first + rows, part, scored))
            self.undelivered.append((part, scored))
            done.append(rows)
        pieces, self.undelivered = [scored for _, scored in self.undelivered], []
        if len(pieces) == 1 and len(done[0]) == len(job):
            return pieces[0]
        if not pieces:
            return unscored(job.genomes[:0])
        return Population.join(pieces)[np.concatenate(done).argsort()]

    def since(self, number: int) -> list[Entry]:
        """All that is known of the evaluations from this one on."""
        entries = [entry for entry in self.known.values() if entry.number >= number]
        for numbers, job, scored in self.recent:
            rows = np.flatnonzero(numbers >= number).tolist()
            entries += [Entry.of(int(numbers[row]), job, scored, row) for row in rows]
        return entries

    def _pieces(
        self, job: Job, first: int, in_time: Callable[[], bool]
    ) -> Iterator[tuple[Ints, Job, Population]]:
        todo = np.arange(len(job))
        job = Job(job.genomes, job.slot, job.seeds, job.settings, first + todo)
        if self.known:
            rows, scored = self._recall(job, first)
            if self.recheck and (scored.cost < np.inf).any():
                recheck, self.recheck = self.recheck, None
                recheck(scored[scored.cost < np.inf])
            yield rows, job[rows], scored
            todo = np.setdiff1d(todo, rows)
        for rows, part, outcome in self.pool.run(job, todo, in_time):
            rows = rows[: len(outcome.scored)]
            fatal = [
                row for row, error in outcome.errors.items() if not self.evaluator.skips(error)
            ]
            self._write_down(first + rows, part, outcome, fatal)
            if fatal:
                yield rows[: fatal[0]], part, outcome.scored[: fatal[0]]
                raise blaming(
                    outcome.errors[fatal[0]], part.genomes[fatal], self.evaluator.encoding
                )
            yield rows, part, outcome.scored

    def _recall(self, job: Job, first: int) -> tuple[Ints, Population]:
        found = {
            row: entry
            for row in range(len(job))
            if (entry := self.known.get(first + row))
            and entry.checksum == journal.checksum(job, row)
        }
        rows = np.array(list(found), np.int64)
        genomes, violation = job.genomes[rows], np.empty(len(rows))
        costs = np.empty((len(rows), len(self.evaluator.signs)))
        for place, entry in enumerate(found.values()):
            costs[place], violation[place] = entry.costs, entry.violation
            if entry.improved is not None:
                genomes[place] = entry.improved
        return rows, Population.of(genomes, costs, violation)

    def next_generation(self, evaluations: int) -> None:
        """Forget what the new boundary holds."""
        self.recent = []
        if self.known:
            self.known = {n: entry for n, entry in self.known.items() if n >= evaluations}

    def _write_down(self, numbers: Ints, job: Job, outcome: Outcome, fatal: list[int]) -> None:
        scored, errors = outcome.scored, outcome.errors
        if fatal and not isinstance(errors[fatal[0]], Exception):  # Ctrl-C is no evaluation
            scored, errors = scored[: fatal[0]], {r: e for r, e in errors.items() if r < fatal[0]}
        if errors and self.first_error is None:
            self.first_error = in_a_line(next(iter(errors.values())))
        seconds = outcome.seconds / len(outcome.scored)
        slow = seconds >= SLOW + SLOW_PER_GENE * job.genomes.shape[1]
        if self.folder is None or not (slow or errors):
            return
        candidates = self._saved_form.candidates(scored.genomes)
        lines = []
        for row in range(len(scored)) if slow else errors:
            readable = {
                "candidate": candidates[row],
                "value": fitness_of(scored[row : row + 1], self.evaluator.signs),
                "violation": scored.violation[row],
                "error": in_a_line(errors[row]) if row in errors else None,
                "seconds": round(seconds, 4),
            }
            entry = Entry.of(int(numbers[row]), job, scored, row)
            lines.append(journal.line(self.stage, entry, readable, replayable=row not in fatal))
        self.folder.append_to_journal("".join(lines))
