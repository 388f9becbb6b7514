"""What runs in a worker."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace

from evoframe.engine.scoring import Job, Scorer
from evoframe.errors import EvaluationError, UsageError

UNLOADED = None
"""The answer of a worker that has yet to be sent the problem."""
MOST_KEPT = 8
WATCH_SECONDS = 0.2

_scorers: dict[str, Scorer] = {}
_loading = threading.Lock()


def install(token: str, parcel: bytes) -> int:
    """Keep a stage's problem and data, so that they travel only once. Returns the process id."""
    with _loading:
        if token not in _scorers:
            try:
                _scorers[token] = pickle.loads(parcel)
            except Exception as error:
                raise UsageError(
                    f"A worker cannot load the problem: {error!r}. Install its code there too."
                ) from error
            for old in list(_scorers)[:-MOST_KEPT]:
                del _scorers[old]
    return os.getpid()


def forget(token: str) -> None:
    _scorers.pop(token, None)


def score(token: str, job: Job, parcel: bytes | None) -> bytes | None:
    """The job's `Outcome`, pickled here because not every executor can send a script's classes."""
    import cloudpickle

    if parcel is not None:
        install(token, parcel)
    if (scorer := _scorers.get(token)) is None:
        return UNLOADED
    try:
        outcome = scorer(job)
    finally:
        sys.stdout.flush()  # the worker will be killed, not asked to leave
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


def follow(parent: int) -> None:
    """Lead a process group, which Ctrl-C does not reach, and end it all when the parent is gone."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def end_group(leader: int) -> None:
    """Kill a worker and whatever it started, even what its death has orphaned."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _watch(parent: int) -> None:
    import psutil

    while psutil.pid_exists(parent) if sys.platform == "win32" else os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    end_group(os.getpid())
    os._exit(1)
