"""The functions that run in a worker."""

import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakValueDictionary

from evoframe.core.errors import EvaluationError, UsageError
from evoframe.engine.evaluator import Evaluator, Job, Outcome

NOT_LOADED = None
"""What `score` returns if the worker has not been sent the problem yet."""
MAX_CACHED_PROBLEMS = 8

local_evaluators: WeakValueDictionary[tuple[str, int], Evaluator] = WeakValueDictionary()
"""By token and process ID. A worker thread in the caller's process uses the evaluator directly."""
_evaluators: dict[str, bytes | Callable[[Job], Outcome]] = {}
_loading = threading.Lock()


class WorkerDied(Exception):
    """A worker's process ended, or was told to, before it answered."""


def receive(token: str, payload: bytes) -> None:
    """Cache a stage's problem and data, so that they are sent only once."""
    _evaluators.setdefault(token, local_evaluators.get((token, os.getpid()), payload))
    for old in list(_evaluators)[:-MAX_CACHED_PROBLEMS]:
        forget(old)


def install(token: str, payload: bytes | None) -> None:
    """Unpickle the problem, unless that is already done."""
    from evoframe.engine.pools.payload import WorkerEvaluator

    if payload is not None:
        receive(token, payload)
    with _loading:
        if isinstance(packed := _evaluators.get(token), bytes):
            try:
                _evaluators[token] = WorkerEvaluator(packed)
            except UsageError:
                raise
            except Exception as error:
                raise UsageError(
                    f"A worker cannot load the problem: {error!r}. Install its code there too, "
                    "or restart this program if its files have changed."
                ) from error


def forget(token: str) -> None:
    _evaluators.pop(token, None)


def score(token: str, job: Job, payload: bytes | None) -> bytes | None:
    """The job's `Outcome`, pickled here because not every executor can send a script's classes."""
    import cloudpickle

    install(token, payload)
    if not callable(evaluator := _evaluators.get(token)):
        return NOT_LOADED
    try:
        outcome = evaluator(job)
    except SystemExit as error:  # an executor would pass it on, and end the caller
        raise WorkerDied from error
    finally:
        sys.stdout.flush()  # the worker will be killed, so it cannot flush at exit
    if not outcome.errors:
        return pickle.dumps(outcome)
    errors = {row: _sendable(error) for row, error in outcome.errors.items()}
    answer: bytes = cloudpickle.dumps(replace(outcome, errors=errors))
    return answer


def _sendable(error: BaseException) -> BaseException:
    """The error with its traceback as a note, or an `EvaluationError` if it cannot be pickled."""
    import cloudpickle

    trace = "".join(traceback.format_exception(error)).rstrip()
    try:
        copy: BaseException = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = EvaluationError(f"{type(error).__name__}: {error}")
    copy.add_note(f"In a worker:\n{trace}")
    return copy
