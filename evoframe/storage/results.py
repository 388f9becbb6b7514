"""Saving a run's result, and loading that of a finished, running or killed one."""

import json
import os
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.core.safe import csv_text
from evoframe.evaluations.history import as_csv
from evoframe.evaluations.table import StageTable, objectives_of
from evoframe.plugin.problem import overrides
from evoframe.plugin.registry import find_problem
from evoframe.plugin.result import Result
from evoframe.report.text import named
from evoframe.storage import archive, old_evaluations
from evoframe.storage.checkpoint import Checkpoint, read_checkpoint
from evoframe.storage.folder import FRONT, HISTORY, JOURNAL, MANIFEST, MODEL, RESULT, Folder
from evoframe.storage.journal import read_journal
from evoframe.storage.manifest import Manifest, read_manifest
from evoframe.storage.unfinished import latest_result

UNSAVED = "model", "out", "tables"


def as_fields(result: Result) -> dict[str, Any]:
    """The fields of a result that are saved. The model and the table have their own files."""
    kept = {f.name: getattr(result, f.name) for f in fields(result) if f.name not in UNSAVED}
    return kept | {"stages": tuple(map(as_fields, result.stages))}


def write_answer(
    result: Result, folder: Folder, manifest: Manifest, derived: Sequence[str]
) -> bool:
    """Write the result's files, all or none, and delete those `derived` from an older result."""
    files = {} if result.model is None else {MODEL: result.model}
    files[RESULT] = as_fields(result)
    return folder.write(files | summary_files(result, replace(manifest, finished=True)), derived)


def summary_files(result: Result, manifest: Manifest) -> dict[str, Any]:
    """The text of history.csv, run.json and, with several objectives, front.csv."""
    summary = result.summary() | {"best": plain(result.best)}
    del summary["out"]
    files = {HISTORY: as_csv(result.history)}
    if result.front is not None:
        columns = result.front.columns()
        files[FRONT] = csv_text(
            columns, zip(*(map(_cell, c) for c in columns.values()), strict=True)
        )
    return files | {MANIFEST: replace(manifest, result=summary).as_text()}


def _cell(value: Any) -> Any:
    """A CSV cell: numbers and text as they are, and anything else as JSON."""
    value = value if isinstance(value, float) else named(plain(value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _read_tables(
    path: os.PathLike[str], manifest: Manifest, size: int, checkpoint: Checkpoint | None = None
) -> dict[int, StageTable]:
    """Each stage's table, from the journal's first `size` bytes."""
    folder = Folder(path)
    if not size:
        return old_evaluations.tables(folder, manifest.search.direction)
    tables, _ = read_journal(folder.path / JOURNAL, size)
    for number, stage in enumerate((checkpoint or read_checkpoint(folder, False)).stages):
        if number in tables:
            tables[number] = replace(tables[number], trusted_from=stage.progress.trusted_from)
    return tables


def load(folder: str | os.PathLike[str], /) -> Result:
    """Load a run's result from its folder. The folder holds no code, so none is run.

    Parameters
    ----------
    folder : str or path
        The folder that was given as the run's `out`.

    Returns
    -------
    Result
        The result, with its model if it has one. For a run that is still going or was killed, it
        is the latest saved state, without a model.

    Examples
    --------
    >>> result = ef.maximize(sum, ef.Bits(10), seed=1, out="runs/ones")
    >>> ef.load("runs/ones").fitness
    10.0
    """
    source = Folder(folder)
    result, is_final = read_result(source, read_manifest(source))
    if is_final and (source.path / MODEL).exists():
        kind = find_problem(result.problem)
        if overrides(kind, "load_model"):
            result = replace(result, model=kind.load_model(archive.read(source.path / MODEL)))
    return result


def read_result(folder: Folder, manifest: Manifest) -> tuple[Result, bool]:
    """The latest result, and whether it is a final one, saved when the run finished."""
    stored = None
    if manifest.finished or (folder.path / RESULT).exists():
        stored = _restored(archive.read(folder.path / RESULT))
    if not manifest.finished:
        # In this order, so that a live run's journal is no older than its checkpoint.
        checkpoint = read_checkpoint(folder, is_needed=False)
        tables = _read_tables(folder.path, manifest, folder.size(JOURNAL), checkpoint)
        saved = None if checkpoint.latest is None else _restored(checkpoint.latest)
        latest = latest_result(saved, manifest, checkpoint, tables)
        if latest and (stored is None or latest.evaluations > stored.evaluations):
            latest = replace(latest, notes=[*latest.notes, "The run has not finished. Resume it."])
            return _with_tables(
                _with_front_labels(latest, manifest), folder, partial(dict, tables)
            ), False
        if stored is None:
            raise UsageError(
                f"The run in {folder.given_path} has not finished, and has no score yet. "
                "Resume it, or tell its Optimizer one."
            )
        note = "This is the result from before the run was resumed. Resume it again to finish it."
        stored = replace(stored, notes=[*stored.notes, note])
    assert stored is not None
    stored, size = _with_front_labels(stored, manifest), folder.size(JOURNAL)
    return _with_tables(stored, folder, partial(_read_tables, folder.path, manifest, size)), True


def _restored(saved: Any) -> Result:
    result = archive.restore(Result, saved)
    return result if result.front is None else replace(result, fitness=tuple(result.fitness))


def _with_front_labels(result: Result, manifest: Manifest) -> Result:
    """Give the front its objectives and encoding, which older folders keep only in run.json."""
    front, search = result.front, manifest.search
    if front is not None and not front.objectives:
        objectives = objectives_of(search.direction)
        if tuple(objectives.values()) != tuple(result.direction):  # a stage of another problem
            objectives = objectives_of(result.direction)
        front = front.described(objectives, search.encoding, result.feasible)
    return replace(
        result, front=front, stages=tuple(_with_front_labels(r, manifest) for r in result.stages)
    )


def _with_tables(result: Result, folder: Folder, read: Any) -> Result:
    stages = [replace(r, tables=partial(_tables_of, read, n)) for n, r in enumerate(result.stages)]
    whole = partial(_tables_of, read, None)
    return replace(result, stages=tuple(stages), tables=whole, out=folder.given_path)


def _tables_of(read: Any, stage: int | None) -> list[StageTable]:
    return [table for number, table in read().items() if stage in (None, number)]
