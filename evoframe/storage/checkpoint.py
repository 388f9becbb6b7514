"""checkpoint.npz: the state of each stage. The field names are part of the saved format."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Genomes
from evoframe.evaluations.progress import Progress
from evoframe.storage import archive, migrations, old_checkpoint
from evoframe.storage.folder import CHECKPOINT, FORMAT, Folder


@dataclass(frozen=True)
class Pending:
    """Candidates that were sent for evaluation, and have no result yet."""

    numbers: list[int]
    genomes: Genomes
    traits: list[Any]

    @classmethod
    def of(cls, pending: dict[int, tuple[Genomes, Any]]) -> "Pending | None":
        if not pending:
            return None
        genomes, traits = zip(*pending.values(), strict=True)
        listed = [None if each is None else np.asarray(each).tolist() for each in traits]
        return cls(list(pending), np.array(genomes), listed)

    def by_number(self) -> dict[int, tuple[Genomes, Any]]:
        return dict(zip(self.numbers, zip(self.genomes, self.traits, strict=True), strict=True))


@dataclass(frozen=True)
class Snapshot:
    """The state of one stage. Later evaluations are in the journal."""

    title: str
    """The stage's problem and label, to detect a plan that runs different stages on resume."""
    budget: int | None
    generations: int | None
    progress: Progress
    history: dict[str, Floats]
    state: Any
    """The algorithm's state. A stage that has stopped keeps only the population."""
    rng: dict[str, Any]
    steady: bool
    pending: Pending | None
    queued: Genomes | None
    stop_reason: str | None
    seconds: float


@dataclass
class WorkerTime:
    workers: int
    """The largest number of workers at any one time."""
    available: float
    busy: float


@dataclass(frozen=True)
class Checkpoint:
    format: int
    stages: list[Snapshot]
    """The finished stages, and then the last one, which a larger budget may continue."""
    seconds: float
    worker_time: WorkerTime
    latest: Any
    """The result so far, which `load` gives while the run is unfinished."""
    listed: int
    """How many of the last stage's evaluations `latest` includes."""

    @classmethod
    def empty(cls) -> "Checkpoint":
        return cls(FORMAT, [], 0.0, WorkerTime(1, 0.0, 0.0), None, 0)


def read_checkpoint(folder: Folder, is_needed: bool) -> Checkpoint:
    """The folder's checkpoint, in the current format. It may be missing unless `is_needed`."""
    path = folder.path / CHECKPOINT
    if not (is_needed or path.exists()):
        saved = old_checkpoint.from_text_log(folder)
        return archive.restore(Checkpoint, saved) if saved else Checkpoint.empty()
    return archive.restore(Checkpoint, migrations.checkpoint(archive.read(path), folder), str(path))
