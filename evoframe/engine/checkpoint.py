"""What a run saves of itself, and how often."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from evoframe.engine import journal
from evoframe.engine.journal import Entry
from evoframe.engine.loop import Ending
from evoframe.engine.stage import Bookmark
from evoframe.storage import archive
from evoframe.storage.folder import CHECKPOINT, JOURNAL, Folder


@dataclass(frozen=True)
class Finished:
    ending: Ending
    seconds: float
    outdated: bool = False
    """Whether an earlier release of the problem gave its scores."""


@dataclass(frozen=True)
class Checkpoint:
    """The stages that are over for good, and the last one, which a larger budget may continue."""

    finished: list[Finished] = field(default_factory=list)
    bookmark: Bookmark | None = None
    seconds: float = 0.0
    titles: list[str] = field(default_factory=list)
    """Each stage's problem and label, by which a plan that takes another course is noticed."""
    latest: Any = None
    """The result so far, which `load` gives while the run is unfinished."""


def reopen(folder: Folder) -> tuple[Checkpoint, dict[int, list[Entry]]]:
    """The last checkpoint, and by stage the journalled evaluations that came after it."""
    path, saved = folder.path / CHECKPOINT, Checkpoint()
    if path.exists() or (folder.holds_run and folder.record().get("finished")):
        saved = archive.restore(Checkpoint, archive.read(path))
    evaluations = saved.bookmark.boundary.tally.evaluations if saved.bookmark else 0
    return saved, journal.read(folder.path / JOURNAL, (len(saved.finished), evaluations))


class Paced:
    """Does a chore when it is due: no more than once a second, nor for over 0.5% of the time."""

    LEAST_PAUSE = 1.0
    SHARE = 0.005

    def __init__(self, chore: Callable[[], object], at_once: bool = False) -> None:
        self.chore = chore
        self.due = perf_counter() + (0 if at_once else self.LEAST_PAUSE)

    def __call__(self) -> None:
        if (began := perf_counter()) >= self.due:
            self.chore()
            ended = perf_counter()
            self.due = ended + max((ended - began) / self.SHARE, self.LEAST_PAUSE)
