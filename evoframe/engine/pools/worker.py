"""What runs in a worker."""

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

UNLOADED = None
"""The answer of a worker that has yet to be sent the problem."""
MOST_KEPT = 8

local_evaluators: WeakValueDictionary[tuple[str, int], Evaluator] = WeakValueDictionary()
"""By token and process. A worker that is a thread of the caller must leave its state alone."""
_evaluators: dict[str, bytes | Callable[[Job], Outcome]] = {}
_loading = threading.Lock()


class WorkerDied(Exception):
    """A worker's process ended, or was told to, before it answered."""


def receive(token: str, payload: bytes) -> None:
    """Keep a stage's problem and data, so that they travel only once."""
    _evaluators.setdefault(token, local_evaluators.get((token, os.getpid()), payload))
    for old in list(_evaluators)[:-MOST_KEPT]:
        forget(old)


def install(token: str, payload: bytes | None) -> None:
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
