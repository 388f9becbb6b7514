"""Reading a run's saved state, and keeping its folder up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter

from evoframe.arrays import Floats
from evoframe.engine.stage import Stage
from evoframe.evaluations.history import as_csv
from evoframe.evaluations.rows import CANDIDATE, Evaluations
from evoframe.storage.checkpoint import Checkpoint, read_checkpoint
from evoframe.storage.folder import CHECKPOINT, HISTORY, JOURNAL, MANIFEST, Folder
from evoframe.storage.journal import Journal, read_journal
from evoframe.storage.manifest import Manifest
from evoframe.storage.old_evaluations import EarlierEvaluations


@dataclass(frozen=True)
class Saved:
    checkpoint: Checkpoint = field(default_factory=Checkpoint.empty)
    rows: dict[int, Evaluations] = field(default_factory=dict)
    """Each stage's table."""

    @property
    def seconds(self) -> float:
        ends = (float(rows.ended.max(initial=0)) for rows in self.rows.values())
        return max([self.checkpoint.seconds, *ends])


class Saver:
    """Writes nothing to a resumed run's folder until `begin`, so a refused resume is harmless."""

    def __init__(
        self, folder: Folder, manifest: Manifest, former: Manifest | None, journal_size: int = 0
    ) -> None:
        """`former` is the manifest that the folder has, if the run is resumed."""
        self.folder, self.manifest, self.former = folder, manifest, former
        self.has_begun = former is None
        self.unfinished = replace(manifest, versions=(former or manifest).versions)
        """The manifest while running. It names the old releases until a new checkpoint is saved."""
        self.journal, self._had_journal = Journal(folder, journal_size), folder.size(JOURNAL) > 0

    def read(self) -> Saved:
        """The saved checkpoint and evaluations."""
        if self.former is None:
            return Saved()
        checkpoint, rows = read_checkpoint(self.folder, self.former.finished), {}
        if self.folder.size(JOURNAL):
            tables, self.journal.complete_size = read_journal(self.folder.path / JOURNAL)
            for number, table in tables.items():
                table.rows.details.pop(CANDIDATE, None)
                rows[number] = table.rows
        return Saved(checkpoint, rows)

    def attach(self, stage: Stage) -> None:
        """Have a stage's evaluations journalled as they arrive."""
        number, encoding = stage.setup.number, stage.search.encoding
        stage.on_kept = partial(self.journal.append, number, stage.heading, encoding)
        if self.former and not self._had_journal:
            direction = self.former.search.direction
            earlier = EarlierEvaluations(self.folder, number, encoding, direction)
            for rows in earlier.with_genomes():
                stage.learn(rows)
            stage.saved_among = earlier.among

    def begin(self) -> None:
        """Mark the folder as that of an unfinished run."""
        if not self.has_begun:
            manifest = replace(self.unfinished, result=self.former.result if self.former else None)
            self.has_begun = self.folder.write({MANIFEST: manifest.as_text()})

    def save(self, checkpoint: Checkpoint) -> bool:
        is_whole = self.journal.flush(sync=True)
        if not self.folder.write({CHECKPOINT: checkpoint}):
            return False
        if self.has_begun and self.unfinished.versions != self.manifest.versions:
            self.unfinished, self.has_begun = self.manifest, False
            self.begin()
        return is_whole

    def save_history(self, history: dict[str, Floats]) -> None:
        if CHECKPOINT not in self.folder.faults:
            self.folder.write({HISTORY: as_csv(history)})


class Throttled:
    """Runs a task at most once a second, and for at most 0.5% of the time."""

    MIN_PAUSE = 1.0
    SHARE = 0.005

    def __init__(self, task: Callable[[], object]) -> None:
        self.task = task
        self.due = perf_counter() + self.MIN_PAUSE

    def __call__(self) -> None:
        if (began := perf_counter()) >= self.due:
            self.task()
            ended = perf_counter()
            self.due = ended + max((ended - began) / self.SHARE, self.MIN_PAUSE)
