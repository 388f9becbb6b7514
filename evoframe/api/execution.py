"""The one run path: prepare the problem, search, measure the answer, and keep it."""

import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from evoframe.api.finishing import finish
from evoframe.api.keeping import keep_unfinished, load
from evoframe.api.observers import Observers
from evoframe.api.record import describe
from evoframe.api.resuming import former_pick, is_upgraded, refuse_changes
from evoframe.core.errors import Interrupted, UsageError
from evoframe.core.text import as_text
from evoframe.engine import RunOptions, Stages
from evoframe.engine.recheck import ResumeRefused
from evoframe.engine.stages import prepare
from evoframe.plugin.function import FunctionProblem
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.result import Result
from evoframe.storage.folder import PANELS, RECORD, Folder


def execute(problem: Problem[Any], options: RunOptions) -> Result:
    try:
        return _execute(problem, options)
    except MemoryError as error:
        if isinstance(problem, FunctionProblem) and hasattr(error, "candidate"):
            raise  # the user's own code, whose traceback they need
        refusal = UsageError(
            f"There is not enough memory for this run of {problem.name}. "
            "Use less data or a smaller population, or a machine with more memory."
        )
        vars(refusal)["result"] = getattr(error, "result", None)
        raise refusal from error


def _execute(problem: Problem[Any], options: RunOptions) -> Result:
    if options.out is None:
        if options.resume:
            raise UsageError("resume=True needs out=, the folder of the run.")
        seed = seed_of(options)
        prepare(problem, seed)
        return _search(problem, options, seed, None, {})

    folder = Folder(options.out, problem.file_names if overrides(problem, "file_text") else ())
    resuming = options.resume and folder.holds_run
    if resuming:
        began = folder.record()["search"]
        options = options.replace(seed=began.get("seed")) if options.seed is None else options
        kept = problem.config.kept_on_resume.items()
        if changes := {name: began.get("options", {}).get(name, old) for name, old in kept}:
            problem.config = problem.config.replace(**changes)
    else:
        folder.refuse_overwriting()
    seed = seed_of(options)
    data_hash = prepare(problem, seed)
    record = describe(problem, options, seed, data_hash)
    if resuming and (picked := former_pick(folder.record(), record)):
        options = options.replace(**picked)
        record = describe(problem, options, seed, data_hash) | {"asked": record["asked"]}
    with folder.held(), _sigterm_interrupts():
        if resuming:
            refuse_changes(folder, record, problem.config)
        else:
            folder.refuse_overwriting()  # again, now that no one else can begin here
        return _search(problem, options, seed, folder, record)


def seed_of(options: RunOptions) -> int:
    return secrets.randbits(32) if options.seed is None else options.seed


def _search(
    problem: Problem[Any],
    options: RunOptions,
    seed: int,
    folder: Folder | None,
    record: dict[str, Any],
) -> Result:
    with ExitStack() as stack:
        watching = list(options.observers)
        if options.progress:
            from evoframe.api.progress import progress_bar

            watching.append(stack.enter_context(progress_bar(problem.name)))
        observers = Observers(problem, watching)
        is_new = folder is not None and not folder.holds_run
        former = folder.record() if folder and not is_new else None
        upgraded = former is not None and is_upgraded(former, record)
        stages = Stages(problem, options, seed, folder, observers.of_generations(), upgraded)
        if folder and not folder.write({RECORD: record}) and is_new:
            raise UsageError(folder.faults[RECORD])
        try:
            observers.tell("evoframe_start", problem=problem, seed=seed)
            result = stages.run()
            _refuse_going_back(result, former)
            if folder and former and upgraded and _adds_nothing(result, former, folder):
                folder.write({RECORD: former})  # a model made by today's code could differ
                return load(folder.as_given)
            return finish(problem, result, stages, observers, folder, record, former)
        except BaseException as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            result_so_far = stages.so_far("interrupted" if interrupted else "error")
            if folder and is_new and result_so_far is None and isinstance(error, UsageError):
                folder.discard()
            elif folder and former and isinstance(error, ResumeRefused):
                folder.write({RECORD: former})
            elif folder:
                keep_unfinished(result_so_far, stages, folder, record, former)
            if not interrupted:
                vars(error)["result"] = result_so_far
                raise
            raise _interruption(result_so_far, folder) from None


def _refuse_going_back(result: Result, former: dict[str, Any] | None) -> None:
    made = ((former or {}).get("result") or {}).get("evaluations", 0)
    if result.evaluations < made:
        raise ResumeRefused(
            f"The run has made {made:,} evaluations, and these limits would end it at "
            f"{result.evaluations:,}. Limits count from its start, so give wider ones."
        )


def _adds_nothing(result: Result, former: dict[str, Any], folder: Folder) -> bool:
    whole = former.get("finished") and former.get("installed") and (folder.path / PANELS).exists()
    return bool(whole and result.evaluations == former["result"]["evaluations"])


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
