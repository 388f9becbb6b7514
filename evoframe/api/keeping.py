"""What a run leaves in its folder besides the checkpoint, and reading it again."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.engine import Stages
from evoframe.engine.checkpoint import Checkpoint
from evoframe.evaluations.history import as_csv
from evoframe.plugin.problem import overrides
from evoframe.plugin.registry import find_problem
from evoframe.plugin.result import Result
from evoframe.report.cards import Card
from evoframe.storage import archive
from evoframe.storage.folder import (
    CHECKPOINT,
    HISTORY,
    MODEL,
    PANELS,
    RECORD,
    REPORT,
    RESULT,
    Folder,
)


def keep_answer(
    saved: Result, folder: Folder, record: dict[str, Any], derived: tuple[str, ...]
) -> bool:
    """Write the files that must agree, all or none, and remove those `derived` from older ones."""
    files = {} if saved.model is None else {MODEL: saved.model}
    files[RESULT] = replace(saved, model=None)
    return folder.write(files | _progress(saved, record | {"finished": True}), derived)


def keep_unfinished(
    result: Result | None,
    stages: Stages,
    folder: Folder,
    record: dict[str, Any],
    former: dict[str, Any] | None,
) -> None:
    """Save a run that has no answer to keep. If nothing new is saved, the folder is as it was."""
    if stages.save(result) and result is not None:
        folder.write(_progress(stages.as_saved(result), record))
    elif former and not stages.has_saved:
        folder.write({RECORD: former})


def _progress(result: Result, record: dict[str, Any]) -> dict[str, Any]:
    summary = result.summary() | {"best": plain(result.best)}
    del summary["out"]
    return {HISTORY: as_csv(result.history), RECORD: record | {"result": summary}}


def load(folder: str | os.PathLike[str], /) -> Result:
    """The result that a run left in `folder`, with its model if it has one. Runs no saved code.

    Of an unfinished run it is the latest state, which has no model.
    """
    source = Folder(folder)
    if latest := _latest_result(source):
        return replace(latest, out=source.as_given)
    result = _finished_result(source)
    if (source.path / MODEL).exists():
        kind = find_problem(result.problem)
        if overrides(kind, "model"):
            result = replace(result, model=kind.load_model(archive.read(source.path / MODEL)))
    return replace(result, out=source.as_given)


def rewrite_report(folder: Folder) -> Path:
    """Write report.html from what the folder holds. It needs neither the data nor the plugin."""
    if _latest_result(folder):
        raise _unfinished(folder)
    result = _finished_result(folder)
    if not (folder.path / PANELS).exists():
        raise UsageError(f"{folder.path} lacks {PANELS}. Resume the run to draw its figures anew.")
    cards = archive.restore(list[Card], archive.read(folder.path / PANELS))
    with folder.held():
        if not write_report(result, folder, folder.record(), cards):
            raise UsageError(folder.faults[REPORT])
    return folder.as_given / REPORT


def write_report(result: Result, folder: Folder, record: dict[str, Any], cards: list[Card]) -> bool:
    from evoframe.report.page import page

    return folder.write({REPORT: page(result, record, cards)})


def _latest_result(folder: Folder) -> Result | None:
    """What the checkpoint holds, if the run has got further than when it last finished."""
    if folder.record().get("finished") or not (folder.path / CHECKPOINT).exists():
        return None
    latest = archive.restore(Checkpoint, archive.read(folder.path / CHECKPOINT)).latest
    if latest is None:
        return None
    result = archive.restore(Result, latest)
    if (folder.path / RESULT).exists() and result.evaluations <= _stored(folder).evaluations:
        return None
    return replace(result, notes=[*result.notes, "The run has not finished. Resume it."])


def _finished_result(folder: Folder) -> Result:
    if folder.record().get("finished"):
        return _stored(folder)
    if not (folder.path / RESULT).exists():
        raise _unfinished(folder)
    result = _stored(folder)
    note = "This is the result from before the run was resumed. Resume it again to finish it."
    return replace(result, notes=[*result.notes, note])


def _stored(folder: Folder) -> Result:
    result = archive.restore(Result, archive.read(folder.path / RESULT))
    return result if result.front is None else replace(result, fitness=tuple(result.fitness))


def _unfinished(folder: Folder) -> UsageError:
    return UsageError(f"The run in {folder.as_given} has not finished. Resume it first.")
