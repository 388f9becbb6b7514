"""Saving a run's result, and loading that of a finished, running or killed one."""

import json
import os
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.core.population import Population
from evoframe.core.safe import csv_text
from evoframe.evaluations.front import Archive, compromise
from evoframe.evaluations.history import History, as_csv, chain
from evoframe.evaluations.progress import Progress
from evoframe.evaluations.table import StageTable, fitness_columns, fitness_of, objectives_of
from evoframe.evaluations.trade_offs import Front
from evoframe.plugin.problem import overrides
from evoframe.plugin.registry import find_problem
from evoframe.plugin.result import Result
from evoframe.report.cards import named
from evoframe.storage import archive, migrations
from evoframe.storage.checkpoint import Checkpoint, read_checkpoint
from evoframe.storage.folder import FRONT, HISTORY, JOURNAL, MANIFEST, MODEL, RESULT, Folder
from evoframe.storage.journal import read_journal
from evoframe.storage.manifest import Manifest, read_manifest

UNSAVED = "model", "out", "tables"
ROWS_AT_A_TIME = 2000


def as_fields(result: Result) -> dict[str, Any]:
    """What a folder keeps of a result. The model and the table have files of their own."""
    kept = {f.name: getattr(result, f.name) for f in fields(result) if f.name not in UNSAVED}
    return kept | {"stages": tuple(map(as_fields, result.stages))}


def write_answer(
    result: Result, folder: Folder, manifest: Manifest, derived: Sequence[str]
) -> bool:
    """Write the files that must agree, all or none, and remove those `derived` from older ones."""
    files = {} if result.model is None else {MODEL: result.model}
    files[RESULT] = as_fields(result)
    return folder.write(files | summary_files(result, replace(manifest, finished=True)), derived)


def summary_files(result: Result, manifest: Manifest) -> dict[str, Any]:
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
    """Numbers and text as they are, and the rest as JSON."""
    value = value if isinstance(value, float) else named(plain(value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _read_tables(
    path: os.PathLike[str], manifest: Manifest, size: int, checkpoint: Checkpoint | None = None
) -> dict[int, StageTable]:
    """From the journal's first `size` bytes."""
    folder = Folder(path)
    if not size:
        return migrations.tables(folder, manifest.search.direction)
    tables, _ = read_journal(folder.path / JOURNAL, size)
    for number, stage in enumerate((checkpoint or read_checkpoint(folder, False)).stages):
        if number in tables:
            tables[number] = replace(tables[number], trusted_from=stage.progress.trusted_from)
    return tables


def load(folder: str | os.PathLike[str], /) -> Result:
    """Read the result that a run left in a folder. No saved code is run.

    Parameters
    ----------
    folder : path
        The run's `out`.

    Returns
    -------
    Result
        With its model, if it has one. A run that is still going, or was killed, gives its latest
        state and no model.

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
    """The latest result, and whether it is one with which the run has finished."""
    stored = None
    if manifest.finished or (folder.path / RESULT).exists():
        stored = _restored(archive.read(folder.path / RESULT))
    if not manifest.finished:
        # In this order, so that a live run's journal is no older than its checkpoint.
        checkpoint = read_checkpoint(folder, is_needed=False)
        tables = _read_tables(folder.path, manifest, folder.size(JOURNAL), checkpoint)
        latest = _latest(manifest, checkpoint, tables)
        if latest and (stored is None or latest.evaluations > stored.evaluations):
            latest = replace(latest, notes=[*latest.notes, "The run has not finished. Resume it."])
            return _with_tables(_described(latest, manifest), folder, partial(dict, tables)), False
        if stored is None:
            raise UsageError(
                f"The run in {folder.as_given} has not finished, and has no score yet. "
                "Resume it, or tell its Optimizer one."
            )
        note = "This is the result from before the run was resumed. Resume it again to finish it."
        stored = replace(stored, notes=[*stored.notes, note])
    assert stored is not None
    stored, size = _described(stored, manifest), folder.size(JOURNAL)
    return _with_tables(stored, folder, partial(_read_tables, folder.path, manifest, size)), True


def _restored(saved: Any) -> Result:
    result = archive.restore(Result, saved)
    return result if result.front is None else replace(result, fitness=tuple(result.fitness))


def _described(result: Result, manifest: Manifest) -> Result:
    """With what a front needs to know of its run, which older folders keep only in run.json."""
    front, search = result.front, manifest.search
    if front is not None and not front.objectives:
        objectives = objectives_of(search.direction)
        if tuple(objectives.values()) != tuple(result.direction):  # a stage of another problem
            objectives = objectives_of(result.direction)
        front = front.described(objectives, search.encoding, result.feasible)
    return replace(
        result, front=front, stages=tuple(_described(r, manifest) for r in result.stages)
    )


def _with_tables(result: Result, folder: Folder, read: Any) -> Result:
    stages = [replace(r, tables=partial(_listed, read, n)) for n, r in enumerate(result.stages)]
    whole = partial(_listed, read, None)
    return replace(result, stages=tuple(stages), tables=whole, out=folder.as_given)


def _listed(read: Any, stage: int | None) -> list[StageTable]:
    return [table for number, table in read().items() if stage in (None, number)]


def _latest(
    manifest: Manifest, checkpoint: Checkpoint, tables: dict[int, StageTable]
) -> Result | None:
    """The checkpoint's result, brought up to date with the evaluations that came after it."""
    result = None if checkpoint.latest is None else _restored(checkpoint.latest)
    snapshot = checkpoint.stages[-1] if checkpoint.stages else None
    table = tables.get(max(len(checkpoint.stages) - 1, 0))
    if manifest.format < 3 and snapshot:
        return result or _of_old_checkpoint(manifest, checkpoint, table)
    if table is None:
        return result
    later = table.rows[np.flatnonzero(table.rows.numbers >= 0)[checkpoint.listed :]]
    if result and not len(later):
        return result
    if result is None and not len(table.rows):
        return None
    is_of_this_stage = bool(result and snapshot and snapshot.progress.best)
    result = result or _unscored(manifest)
    found = _best_of(table, manifest.search.population)
    rank = found["violation"], *(table.heading.signs * found["fitness"])
    if is_of_this_stage and not found["front"]:
        before = result.violation, *(table.heading.signs * result.fitness)
        found = found if rank < before and not manifest.search.noisy else {}
    result = replace(
        result,
        **found,
        evaluations=result.evaluations + len(later),
        generations=result.generations + is_of_this_stage,
        failures=result.failures + int(np.count_nonzero(later.scored.violation == np.inf)),
        seconds=float(later.ended.max(initial=result.seconds)),
        stop_reason="unfinished",
    )
    return replace(result, history=_with_last_row(result))


def _of_old_checkpoint(
    manifest: Manifest, checkpoint: Checkpoint, table: StageTable | None
) -> Result | None:
    """Format 1 kept no result in its checkpoint. After Ctrl-C, run.json has the answer."""
    saved, result = manifest.result, _unscored(manifest)
    if saved and saved["feasible"]:
        front = saved.get("front")
        front = front and Front(front["candidates"], np.array(front["fitness"], np.float64))
        fitness = tuple(saved["fitness"]) if front else saved["fitness"]
        result = replace(result, best=saved["best"], fitness=fitness, violation=0.0, front=front)
    elif table is not None:
        result = replace(result, **_best_of(table, manifest.search.population))
    else:
        return None
    counts = [stage.progress for stage in checkpoint.stages]
    result = replace(
        result,
        evaluations=sum(progress.evaluations for progress in counts),
        generations=sum(max(progress.generation, 0) for progress in counts),
        failures=sum(progress.failures for progress in counts),
        seconds=checkpoint.seconds,
        history=chain([stage.history for stage in checkpoint.stages]),
    )
    return replace(result, history=_with_last_row(result))


def _unscored(manifest: Manifest) -> Result:
    search = manifest.search
    directions = tuple(objectives_of(search.direction).values())
    return Result(
        problem=search.problem,
        algorithm=search.algorithm["name"],
        direction=directions if len(directions) > 1 else directions[0],
        seed=search.seed,
        best=None,
        fitness=np.nan,
        violation=np.inf,
        evaluations=0,
        generations=0,
        failures=0,
        stop_reason="unfinished",
        seconds=0.0,
        population=[],
        history={},
    )


def _best_of(table: StageTable, size: int) -> dict[str, Any]:
    """The fields of a result that tell the answer, from the table alone."""
    rows, signs = table.trusted_rows() or table.rows, table.heading.signs
    scored = replace(rows.scored, genomes=np.arange(len(rows))[:, None])  # each row's own place
    progress = Progress.at_start(Archive(scored[:0]) if len(signs) > 1 else None)
    for first in range(0, len(rows), ROWS_AT_A_TIME):
        progress.offer(scored[first : first + ROWS_AT_A_TIME], size)

    def candidates(chosen: Population) -> list[Any]:
        return list(table.candidates(rows[chosen.genomes[:, 0]]))

    best, front = progress.best, None
    if progress.front:
        members = progress.front.shown(size)
        best, front = (
            compromise(members),
            Front(candidates(members), fitness_columns(members, signs)),
        )
        front = front.described(table.heading.objectives, table.heading.encoding, not best.key()[0])
    assert best is not None
    answer = {"best": candidates(best)[0], "fitness": fitness_of(best, signs), "front": front}
    return answer | {"violation": best.key()[0]}


def _with_last_row(result: Result) -> dict[str, Any]:
    """The history, with what is known of the generation that was under way."""
    history = History(result.history)
    names = ["best", *(f"best_{n}" for n in range(2, np.size(result.fitness) + 1))]
    bests = [result.fitness]
    if result.front is not None:
        values = zip(result.direction, result.front.fitness.T, strict=True)
        bests = [(min if way == "minimize" else max)(column) for way, column in values]
    row = {
        **({"stage": history.last("stage")} if "stage" in result.history else {}),
        "gen": history.last("gen") + bool(history.rows),
        "nevals": result.evaluations - history.last("evaluations"),
        "evaluations": result.evaluations,
        **dict(zip(names, bests, strict=True)),
    }
    if row["nevals"] or not history.rows:
        history.append(row | dict.fromkeys(("min", "avg", "max", "std", "diversity"), np.nan))
    return history.columns()
