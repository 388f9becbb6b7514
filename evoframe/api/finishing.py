"""After the search: compute the model and metrics, save the result, and write the report.

An error in one of these steps is recorded in the result's `faults`, and never loses the result.
"""

import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from evoframe.api.observers import Observers
from evoframe.api.reporting import write_report
from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.engine.evaluator import in_a_line
from evoframe.engine.run import Run
from evoframe.engine.saving import Saver
from evoframe.plugin.presenting import presented
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.result import Result
from evoframe.report.cards import Card, card_of
from evoframe.report.style import styled
from evoframe.storage.folder import PANELS, REPORT
from evoframe.storage.results import summary_files, write_answer


def finish(run: Run, result: Result, observers: Observers | None = None) -> Result:
    faults: list[str] = []
    result = _with_problem_outputs(run.problem, result, faults)
    if run.saver:
        result = _save(run, run.saver, result, faults)
        faults += run.saver.folder.faults.values()
    if observers:
        with _recording_errors(faults, "Notifying the observers"):
            observers.notify("evoframe_end", result=_with_faults(result, faults))
    return _with_faults(result, faults)


def save_unfinished(run: Run, stop_reason: str) -> None:
    """Save a run that has no final result. A resumed run with nothing new is left untouched."""
    saver = run.saver
    if not (saver and saver.has_begun):
        return
    is_saved = run.save(stop_reason) or not saver.journal.has_backlog
    if is_saved and (result := run.so_far(stop_reason)):
        saver.folder.write(summary_files(run.decoder.as_saved(result), saver.unfinished))


def _with_problem_outputs(problem: Problem[Any], result: Result, faults: list[str]) -> Result:
    """The result with the problem's model, metrics, answer and notes."""
    if overrides(problem, "model"):
        with _recording_errors(faults, "Making the model", reraise=UsageError):
            result = replace(result, model=problem.model(result))
    if overrides(problem, "metrics") and not faults:
        with _recording_errors(faults, "Computing the metrics"):
            result = replace(result, metrics=plain(dict(problem.metrics(result))))
    if overrides(problem, "present"):
        with _recording_errors(faults, "Presenting the answer"):
            result = presented(problem, result)
    if overrides(problem, "notes"):
        with _recording_errors(faults, "Writing the notes"):
            notes = problem.notes(result)
            notes = [notes] if isinstance(notes, str) else [*map(str, notes)]
            result = replace(result, notes=[*result.notes, *notes])
    return result


def _save(run: Run, saver: Saver, result: Result, faults: list[str]) -> Result:
    problem, folder, manifest = run.problem, saver.folder, saver.manifest
    extra_files = problem.file_names if overrides(problem, "file_text") else ()
    saved = run.decoder.as_saved(_with_faults(result, [*faults, *folder.faults.values()]))
    lacks_model = bool(faults) and manifest.has_model and result.model is None
    if lacks_model or not write_answer(saved, folder, manifest, (*extra_files, PANELS, REPORT)):
        save_unfinished(run, "unfinished")
        return result
    for name in extra_files:
        with _recording_errors(faults, f"Writing {name}"):
            folder.write({name: problem.file_text(name, result)})
    cards, remarks = _cards(problem, result)
    with _recording_errors(faults, "Writing the report"):
        folder.write({PANELS: cards})
        write_report(replace(saved, notes=[*saved.notes, *remarks]), folder, manifest, cards)
    return replace(result, notes=[*result.notes, *remarks])


def _cards(problem: Problem[Any], result: Result) -> tuple[list[Card], list[str]]:
    """The problem's panels, rendered, and a note if drawing them failed."""
    cards: list[Card] = []
    try:
        with styled():
            for panel in problem.panels(result) if overrides(problem, "panels") else ():
                cards.append(card_of(panel))
    except Exception as error:
        return cards, [f"The report lacks some panels: drawing them raised {error!r}."]
    return cards, []


def _with_faults(result: Result, faults: list[str]) -> Result:
    return replace(result, notes=[*result.notes, *faults], faults=list(faults))


@contextmanager
def _recording_errors(faults: list[str], task: str, reraise: Any = ()) -> Iterator[None]:
    """Turn an exception into a warning and an entry in `faults`, unless its type is `reraise`."""
    try:
        yield
    except reraise:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        faults.append(f"{task} failed in {place.name}, line {place.lineno}: {in_a_line(error)}")
        warnings.warn(faults[-1], RuntimeWarning, stacklevel=1)
