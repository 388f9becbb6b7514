"""The one run path: open the run, search, measure the answer, and keep it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from typing import Any

from evoframe.api.finishing import finish, keep_unfinished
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
            raise  # the user's own code, whose traceback they need
        refusal = UsageError(
            f"There is not enough memory for this run of {problem.name}. "
            "Use less data or a smaller population, or a machine with more memory."
        )
        vars(refusal)["result"] = getattr(error, "result", None)
        raise refusal from error


def _search(run: Run) -> Result:
    folder = run.saver.folder if run.saver else None
    with ExitStack() as stack:
        if folder:
            stack.enter_context(_sigterm_interrupts())
        watching = list(run.options.observers)
        try:
            if run.options.progress:
                from evoframe.api.progress import progress_bar

                watching.append(stack.enter_context(progress_bar(run.problem.name)))
            observers = Observers(run.problem, watching)
            run.observe = observers.of_generations()
            observers.tell("evoframe_start", problem=run.problem, seed=run.seed)
            with closing(run):
                result = follow_plan(run)
            if folder and _stays_as_it_was(run, result):
                return load(folder.as_given)
            run.save()
            return finish(run, result, observers)
        except BaseException as error:
            cause = error
            while isinstance(cause, SystemError) and cause.__cause__:  # Ctrl-C in compiled code
                cause = cause.__cause__
            reason = "interrupted" if isinstance(cause, KeyboardInterrupt) else "error"
            so_far = _presentable(run.problem, run.so_far(reason))
            if run.saver and not (run.saver.former or so_far) and isinstance(error, UsageError):
                run.saver.folder.discard()
            else:
                keep_unfinished(run, reason)
            if reason == "error":
                vars(error)["result"] = so_far
                raise
            raise _interruption(so_far, folder) from None


def _stays_as_it_was(run: Run, result: Result) -> bool:
    """Whether an earlier release has finished this very run. Today's code might make another model.

    Refuses limits that would undo evaluations.
    """
    if not (run.saver and (former := run.saver.former) and former.result):
        return False
    made = former.result["evaluations"]
    if result.evaluations < made:
        if former.finished and former.limits == run.saver.manifest.limits:
            return True  # the time is up, and its last evaluations were past the table's size
        raise going_back(made, result.evaluations)
    is_whole = former.finished and run.saver.folder.size(PANELS) and is_data(plain(result.best))
    is_older = run.is_upgraded or former.format < FORMAT
    is_loadable = former.installed or not former.has_model
    has_objects = run.decoder.as_saved(result).best is not result.best
    return bool(
        is_whole and is_older and is_loadable and not has_objects and result.evaluations == made
    )


def _presentable(problem: Problem[Any], result: Result | None) -> Result | None:
    if result and overrides(problem, "present"):
        with suppress(Exception):  # it must not hide why the run has ended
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
    """Let SIGTERM save the run as Ctrl-C does, unless the program has its own plans for it."""
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
