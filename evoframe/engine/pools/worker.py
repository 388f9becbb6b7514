"""What runs in a worker."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from evoframe.core.errors import EvaluationError, UsageError
from evoframe.engine.evaluator import Evaluator, Job, Outcome

UNLOADED = None
"""The answer of a worker that has yet to be sent the problem."""
MOST_KEPT = 8
WATCH_SECONDS = 0.2

at_home: WeakValueDictionary[tuple[str, int], Evaluator] = WeakValueDictionary()
"""By token and process. A worker that is a thread of the caller must leave its state alone."""
_evaluators: dict[str, bytes | Callable[[Job], Outcome]] = {}
_loading = threading.Lock()


class WorkerDied(Exception):
    """A worker's process ended, or was told to, before it answered."""


def receive(token: str, parcel: bytes) -> None:
    """Keep a stage's problem and data, so that they travel only once."""
    _evaluators.setdefault(token, at_home.get((token, os.getpid()), parcel))
    for old in list(_evaluators)[:-MOST_KEPT]:
        forget(old)


def install(token: str, parcel: bytes | None) -> None:
    from evoframe.engine.pools.parcel import Unpacked

    if parcel is not None:
        receive(token, parcel)
    with _loading:
        if isinstance(packed := _evaluators.get(token), bytes):
            try:
                _evaluators[token] = Unpacked(packed)
            except UsageError:
                raise
            except Exception as error:
                raise UsageError(
                    f"A worker cannot load the problem: {error!r}. Install its code there too, "
                    "or restart this program if its files have changed."
                ) from error


def forget(token: str) -> None:
    _evaluators.pop(token, None)


def score(token: str, job: Job, parcel: bytes | None) -> bytes | None:
    """The job's `Outcome`, pickled here because not every executor can send a script's classes."""
    import cloudpickle

    install(token, parcel)
    if not callable(evaluator := _evaluators.get(token)):
        return UNLOADED
    try:
        outcome = evaluator(job)
    except SystemExit as error:  # an executor would pass it on, and end the caller
        raise WorkerDied from error
    finally:
        sys.stdout.flush()  # the worker will be killed, not asked to leave
    if not outcome.errors:
        return pickle.dumps(outcome)
    errors = {row: _sendable(error) for row, error in outcome.errors.items()}
    answer: bytes = cloudpickle.dumps(replace(outcome, errors=errors))
    return answer


def _sendable(error: BaseException) -> BaseException:
    """The error with its traceback as text, or a stand-in if it does not survive pickling."""
    import cloudpickle

    trace = "".join(traceback.format_exception(error)).rstrip()
    try:
        copy: BaseException = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = EvaluationError(f"{type(error).__name__}: {error}")
    copy.add_note(f"In a worker:\n{trace}")
    return copy


def serve(pipe: Any, parent: int) -> None:
    """Answer the parent's calls, as the leader of a process group that Ctrl-C does not reach."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    try:
        while True:
            function, arguments = pipe.recv()
            try:
                answer = function(*arguments)
            except Exception as error:
                answer = _sendable(error)
            pipe.send(answer)
    finally:  # the parent is gone
        end_tree(os.getpid())


def end_tree(leader: int) -> None:
    """Kill a worker and whatever it started, even what its own death has orphaned."""
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(leader).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
    with suppress(psutil.Error):
        psutil.Process(leader).kill()


def _watch(parent: int) -> None:
    import psutil

    while psutil.pid_exists(parent) if sys.platform == "win32" else os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    end_tree(os.getpid())
