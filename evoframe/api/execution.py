"""The path that every run takes: open it, search, compute the metrics, and save the result."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.api.finishing import finish, save_unfinished
from evoframe.api.observers import Observers
from evoframe.api.opening import open_run
from evoframe.core.compiling import announcing
from evoframe.core.errors import Interrupted, UsageError
from evoframe.core.plain import is_data, plain
from evoframe.core.text import as_text
from evoframe.engine.options import RunOptions
from evoframe.engine.plan import follow_plan
from evoframe.engine.recheck import going_back
from evoframe.engine.run import Run
from evoframe.plugin.function import FunctionProblem
from evoframe.plugin.presenting import presented
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.result import Result
from evoframe.storage.folder import FORMAT, PANELS, Folder
from evoframe.storage.results import load


def execute(problem: Problem[Any], options: RunOptions) -> Result:
    try:
        with announcing() if options.progress else nullcontext(), open_run(problem, options) as run:
            return _search(run)
    except MemoryError as error:
        if isinstance(problem, FunctionProblem) and hasattr(error, "candidate"):
            raise  # it came from the user's function, so they need the traceback
        explained = UsageError(
            f"There is not enough memory for this run of {problem.name}. "
            "Use less data or a smaller population, or a machine with more memory."
        )
        vars(explained)["result"] = getattr(error, "result", None)
        raise explained from error


def _search(run: Run) -> Result:
    folder = run.saver.folder if run.saver else None
    with ExitStack() as stack:
        if folder:
            stack.enter_context(_sigterm_interrupts())
        callbacks = list(run.options.observers)
        try:
            if run.options.progress:
                from evoframe.api.progress import progress_bar

                callbacks.append(stack.enter_context(progress_bar(run.problem.name)))
            observers = Observers(run.problem, callbacks)
            run.observe = observers.generation_callback()
            observers.notify("evoframe_start", problem=run.problem, seed=run.seed)
            with closing(run):
                result = follow_plan(run)
            if folder and _keeps_saved_result(run, result):
                saved = load(folder.given_path)
                return saved if run.is_upgraded else _with_candidates(saved, result)
            run.save()
            return finish(run, result, observers)
        except BaseException as error:
            cause = error
            while isinstance(cause, SystemError) and cause.__cause__:  # Ctrl-C in compiled code
                cause = cause.__cause__
            reason = "interrupted" if isinstance(cause, KeyboardInterrupt) else "error"
            so_far = _try_presenting(run.problem, run.so_far(reason))
            if run.saver and not (run.saver.former or so_far) and isinstance(error, UsageError):
                run.saver.folder.discard()
            else:
                save_unfinished(run, reason)
            if reason == "error":
                vars(error)["result"] = so_far
                raise
            raise _interruption(so_far, folder) from None


def _keeps_saved_result(run: Run, result: Result) -> bool:
    """Whether an earlier release already finished this run, so its saved result is to be kept.

    Finishing it again with today's code might give a different model. Raises `UsageError` if the
    new limits allow fewer evaluations than were already made.
    """
    if not (run.saver and (former := run.saver.former) and former.result):
        return False
    saved_evaluations = former.result["evaluations"]
    if result.evaluations < saved_evaluations:
        if former.finished and former.limits == run.saver.manifest.limits:
            return True  # it ran out of time, and a full table dropped its last evaluations
        raise going_back(saved_evaluations, result.evaluations)
    is_complete = former.finished and run.saver.folder.size(PANELS)
    releases = {manifest.versions.get("evoframe") for manifest in (former, run.saver.manifest)}
    is_older = run.is_upgraded or len(releases) > 1 or former.format < FORMAT
    is_loadable = former.installed or not former.has_model
    has_nothing_new = result.evaluations == saved_evaluations
    has_objects = run.decoder.as_saved(result).best is not result.best
    # After an upgrade of the problem, `result` may have other candidates than the saved ones.
    lacks_objects = run.is_upgraded and (has_objects or not is_data(plain(result.best)))
    return bool(is_complete and is_older and is_loadable and has_nothing_new and not lacks_objects)


def _with_candidates(saved: Result, result: Result) -> Result:
    """A folder holds trees as text and objects as placeholders, so those come from `result`."""
    front = saved.front
    if front and result.front and np.array_equal(front.fitness, result.front.fitness):
        front = replace(front, candidates=result.front.candidates)
    stages = tuple(map(_with_candidates, saved.stages, result.stages))
    candidates = {name: getattr(result, name) for name in ("best", "population", "tables")}
    return replace(saved, front=front, stages=stages, **candidates)


def _try_presenting(problem: Problem[Any], result: Result | None) -> Result | None:
    if result and overrides(problem, "present"):
        with suppress(Exception):  # an error in `present` must not hide why the run ended
            return presented(problem, result)
    return result


def _interruption(result: Result | None, folder: Folder | None) -> Interrupted:
    message = "Interrupted."
    if result is not None:
        message += (
            f" The best after {result.evaluations:,} evaluations is {as_text(result.fitness)}."
        )
    if folder:
        message += f" To go on, resume {folder.path}, or run the script again with resume=True."
    interruption = Interrupted(message)
    interruption.result = result
    return interruption


@contextmanager
def _sigterm_interrupts() -> Iterator[None]:
    """Let SIGTERM save the run as Ctrl-C does, unless the program has its own handler."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
