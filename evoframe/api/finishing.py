"""After the search: measuring, saving and drawing its answer. No fault here may cost that."""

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
    result = _measured(run.problem, result, faults)
    if run.saver:
        result = _kept(run, run.saver, result, faults)
        faults += run.saver.folder.faults.values()
    if observers:
        with _noting(faults, "Telling the observers"):
            observers.tell("evoframe_end", result=_with_faults(result, faults))
    return _with_faults(result, faults)


def keep_unfinished(run: Run, stop_reason: str) -> None:
    """Save a run that has no answer to keep. A resumed one with nothing new is left alone."""
    saver = run.saver
    if not (saver and saver.has_begun):
        return
    is_saved = run.save(stop_reason) or not saver.journal.has_backlog
    if is_saved and (result := run.so_far(stop_reason)):
        saver.folder.write(summary_files(run.decoder.as_saved(result), saver.unfinished))


def _measured(problem: Problem[Any], result: Result, faults: list[str]) -> Result:
    if overrides(problem, "model"):
        with _noting(faults, "Making the model", refusals=UsageError):
            result = replace(result, model=problem.model(result))
    if overrides(problem, "metrics") and not faults:
        with _noting(faults, "Measuring the answer"):
            result = replace(result, metrics=plain(dict(problem.metrics(result))))
    if overrides(problem, "present"):
        with _noting(faults, "Presenting the answer"):
            result = presented(problem, result)
    if overrides(problem, "notes"):
        with _noting(faults, "Writing the notes"):
            notes = problem.notes(result)
            notes = [notes] if isinstance(notes, str) else [*map(str, notes)]
            result = replace(result, notes=[*result.notes, *notes])
    return result


def _kept(run: Run, saver: Saver, result: Result, faults: list[str]) -> Result:
    problem, folder, manifest = run.problem, saver.folder, saver.manifest
    own = problem.file_names if overrides(problem, "file_text") else ()
    saved = run.decoder.as_saved(_with_faults(result, [*faults, *folder.faults.values()]))
    lacks_model = bool(faults) and manifest.has_model and result.model is None
    if lacks_model or not write_answer(saved, folder, manifest, (*own, PANELS, REPORT)):
        keep_unfinished(run, "unfinished")
        return result
    for name in own:
        with _noting(faults, f"Writing {name}"):
            folder.write({name: problem.file_text(name, result)})
    cards, remarks = _cards(problem, result)
    with _noting(faults, "Writing the report"):
        folder.write({PANELS: cards})
        write_report(replace(saved, notes=[*saved.notes, *remarks]), folder, manifest, cards)
    return replace(result, notes=[*result.notes, *remarks])


def _cards(problem: Problem[Any], result: Result) -> tuple[list[Card], list[str]]:
    """The problem's panels, and what went wrong in drawing them."""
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
def _noting(faults: list[str], task: str, refusals: Any = ()) -> Iterator[None]:
    try:
        yield
    except refusals:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        faults.append(f"{task} failed in {place.name}, line {place.lineno}: {in_a_line(error)}")
        warnings.warn(faults[-1], RuntimeWarning, stacklevel=1)
