"""What a run leaves in its folder besides the checkpoint, and reading it again."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from evoframe import store
from evoframe.engine.folder import HISTORY, MODEL, PANELS, REPORT, RESULT, Folder
from evoframe.engine.history import as_csv
from evoframe.errors import UsageError
from evoframe.problem import HasFiles, HasModel, HasPanels, Problem
from evoframe.registry import find_problem
from evoframe.report.cards import Card, card_of
from evoframe.report.style import styled
from evoframe.result import Result


def keep(problem: Problem[Any], result: Result, folder: Folder, record: dict[str, Any]) -> Result:
    """Write the results. run.json says "finished" only if they are all there."""
    whole = result.model is None or folder.write_data(MODEL, result.model)
    whole = whole and folder.write_data(RESULT, replace(result, model=None, out=None))
    note_progress(result, folder, record | {"finished": whole})
    if isinstance(problem, HasFiles):
        for name in problem.file_names:
            folder.write_text(name, problem.file_text(name, result))
    cards, faults = _cards(problem, result)
    result = replace(result, notes=[*result.notes, *faults])
    folder.write_data(PANELS, cards)
    _write_report(result, folder, record, cards)
    return replace(result, notes=[*result.notes, *folder.faults])


def note_progress(result: Result, folder: Folder, record: dict[str, Any]) -> None:
    folder.write_text(HISTORY, as_csv(result.history))
    summary = result.summary() | {"best": store.plain(result.best)}
    del summary["out"]
    folder.write_record(record | {"result": summary})


def load(folder: str | os.PathLike[str], /) -> Result:
    """The result that a run left in `folder`, with its model if it has one. Runs no saved code."""
    source = Folder(folder)
    result, model = _saved_result(source), None
    if (source.path / MODEL).exists():
        kind = find_problem(result.problem)
        if issubclass(kind, HasModel):
            model = kind.load_model(store.read(source.path / MODEL))
    return replace(result, model=model, out=source.path)


def rewrite_report(folder: Folder) -> Path:
    """Write report.html from what the folder holds. It needs neither the data nor the plugin."""
    result = _saved_result(folder)
    if not (folder.path / PANELS).exists():
        raise UsageError(f"{folder.path} lacks {PANELS}. Resume the run to draw its figures anew.")
    cards = store.restore(list[Card], store.read(folder.path / PANELS))
    with folder.held():
        if not _write_report(result, folder, folder.record(), cards):
            raise UsageError(folder.faults[0])
    return folder.path / REPORT


def _saved_result(folder: Folder) -> Result:
    if not folder.record().get("finished") and not (folder.path / RESULT).exists():
        raise UsageError(f"The run in {folder.path} has not finished. Resume it first.")
    result = store.restore(Result, store.read(folder.path / RESULT))
    return result if result.front is None else replace(result, fitness=tuple(result.fitness))


def _cards(problem: Problem[Any], result: Result) -> tuple[list[Card], list[str]]:
    """The problem's panels, and what went wrong. A fault in a drawing must not cost the answer."""
    cards: list[Card] = []
    try:
        with styled():
            for panel in problem.panels(result) if isinstance(problem, HasPanels) else ():
                cards.append(card_of(panel))
    except Exception as error:
        return cards, [f"The report lacks some panels: drawing them raised {error!r}."]
    return cards, []


def _write_report(
    result: Result, folder: Folder, record: dict[str, Any], cards: list[Card]
) -> bool:
    from evoframe.report.page import page

    return folder.write_text(REPORT, page(result, record, cards))
