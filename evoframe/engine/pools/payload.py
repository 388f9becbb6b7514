"""Sending a problem to other processes as it is now, not as a fresh import would make it.

A worker imports the user's modules, and then gets the caller's version of each function, global
and class attribute that the problem can reach.
"""

import importlib
import io
import pickle
import sys
from contextlib import suppress
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from evoframe.core.errors import UsageError
from evoframe.engine.evaluator import Evaluator, Job, Outcome
from evoframe.engine.pools import seeding, unpicklable
from evoframe.engine.pools.pickling import CodeAnalysis, ProblemPickler, can_pickle
from evoframe.engine.pools.process_state import (
    ABSENT,
    ProcessState,
    is_own_temporary_path,
    state_lock,
)
from evoframe.engine.pools.reachability import (
    Reachability,
    codes_in,
    package_of,
    stored_by,
)
from evoframe.plugin.problem import fitness_function


def pack(evaluator: Evaluator, same_machine: bool, initializer: Any, repeatable: bool) -> bytes:
    """Pickle the evaluator and the process state, without the globals that `initializer` sets."""
    file, reach = io.BytesIO(), Reachability(package_of(evaluator.problem))
    try:
        ProblemPickler(file, reach).dump_reachable(evaluator, _set_by(initializer))
    except Exception as error:
        raise UsageError(unpicklable.error_message(str(error))) from error
    return pickle.dumps(
        (ProcessState.capture(reach.names, same_machine), file.getvalue(), repeatable)
    )


class WorkerEvaluator:
    """An evaluator unpickled in a worker, which runs in the caller's process state."""

    def __init__(self, payload: bytes) -> None:
        state, contents, repeatable = pickle.loads(payload)
        state_lock.restore()  # the changes are relative to the worker's own state
        if state.path:
            state.path += [entry for entry in sys.path if entry not in state.path]
        with state_lock.enter(state, exclusive=lambda: True):
            importlib.invalidate_caches()
            unpickler, attributes = pickle.Unpickler(io.BytesIO(contents)), []
            evaluator = unpickler.load()
            while not isinstance(loaded := unpickler.load(), CodeAnalysis):
                attributes += loaded
        state_lock.restore()
        state.attributes = _changes(attributes, loaded)
        self._state: ProcessState = state
        self._on_float_errors = loaded.on_float_errors
        self._may_draw = loaded.may_draw
        self._needs_own_streams = repeatable or loaded.sets_seeds or bool(loaded.fixed_data)
        self._fitness_to_scan = (
            fitness_function(evaluator.problem) if loaded.makes_generator else None
        )
        self._evaluator = seeding.SeededEvaluator(evaluator, loaded.fixed_data, loaded.numba_draws)
        self._evaluator.track(loaded.generators)

    def __call__(self, job: Job) -> Outcome:
        with (
            state_lock.enter(self._state, self._needs_exclusive_run),
            np.errstate(**self._on_float_errors),
        ):
            with unpicklable.raising_on_use():
                outcome = self._evaluator(job)
            if self._fitness_to_scan is not None:
                self._evaluator.track(_generators_in(self._fitness_to_scan))
                self._fitness_to_scan = None
            return outcome

    def _needs_exclusive_run(self) -> bool:
        """Threads share the generators, so concurrent draws would depend on timing."""
        draws = (
            self._may_draw or bool(self._evaluator.tracked) or self._evaluator.draws is not False
        )
        return draws and self._needs_own_streams


def _generators_in(roots: Any) -> list[Any]:
    """The generators that `roots` reaches, including any that its first call has created."""
    packer = ProblemPickler(SimpleNamespace(write=id), Reachability(), lenient=True)
    with suppress(Exception):  # the generators found until then will do
        packer.dump_reachable(roots, set())
    return [each for each in packer.generators if not isinstance(each, np.random.SeedSequence)]


def _changes(attributes: list[Any], analysis: CodeAnalysis) -> list[tuple[Any, str, Any]]:
    """The attributes that the worker must set or delete to match the caller."""
    changes = []
    for owner, name, value, always in attributes:
        own = vars(owner).get(name, ABSENT)
        if is_own_temporary_path(own, value):
            continue
        if type(value) is unpicklable.Unpicklable:
            if name in analysis.assigned and (own is None or own is ABSENT):
                continue  # the function opens it on first use
            value = unpicklable.Unpicklable(
                f"{owner.__name__}.{name}, {unpicklable.describe(value)}"
            )
        if value is not own and (always or not _are_equal(value, own)):
            changes.append((owner, name, value))
    for owner, names in analysis.absent:
        extra = [name for name in names & vars(owner).keys() if not name.startswith("__")]
        changes += [(owner, n, ABSENT) for n in extra if type(vars(owner)[n]) is not ModuleType]
    return changes


def _are_equal(first: Any, second: Any) -> bool:
    return all(map(can_pickle, (first, second))) and pickle.dumps(first) == pickle.dumps(second)


def _set_by(initializer: Any) -> set[str]:
    """The globals that a function, or one that it calls, assigns or fills while they are empty."""
    names: set[str] = set()
    functions = [getattr(initializer, "func", initializer)]
    for function in functions:
        for code in codes_in(function.__code__) if isinstance(function, FunctionType) else ():
            names |= stored_by(code, "STORE_GLOBAL", "STORE_ATTR")
            for name in code.co_names:
                value = function.__globals__.get(name)
                if isinstance(value, dict | list) and not value:
                    names.add(name)
                elif isinstance(value, FunctionType) and value not in functions:
                    functions += [value] * (value.__globals__ is function.__globals__)
    return names
