"""Sending a problem to other processes as it is now, not as a fresh import would make it.

A worker imports the user's modules, and then gets the caller's version of each function, global
and class attribute that the problem can reach.
"""

import ctypes
import functools
import importlib
import inspect
import io
import marshal
import mmap
import pickle
import random
import sys
import threading
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from evoframe.core.errors import UsageError
from evoframe.core.global_random import global_generator, global_generators
from evoframe.engine.evaluator import Evaluator, Job, Outcome
from evoframe.engine.pools import random_usage, seeding, unpicklable
from evoframe.engine.pools.process_state import ABSENT, ProcessState, is_own_scratch, state_lock
from evoframe.engine.pools.reachability import (
    Origin,
    Reachability,
    codes_in,
    is_importable,
    module_name,
    package_of,
    stored_by,
)
from evoframe.plugin.problem import fitness_function

PER_PROCESS = ctypes.CDLL, ctypes._CFuncPtr, Executor, threading.local, io.IOBase  # type: ignore[attr-defined]
"""As globals, a worker has its own of these from importing the module."""
CACHED = type(functools.cache(abs))
STABLE_MARSHAL = 2
"""In later versions the bytes depend on reference counts."""


@dataclass(frozen=True)
class CodeAnalysis:
    """What is known only when all the code has been read."""

    generators: list[Any]
    may_draw: bool
    sets_seeds: bool
    makes_generator: bool
    fixed_data: tuple[Any, Any] | None
    numba_draws: bool
    on_float_errors: dict[str, Any]
    assigned: set[str]
    absent: list[tuple[Any, set[str]]]
    """The user's modules and classes, each with the names that must not be in it."""


def pack(evaluator: Evaluator, same_machine: bool, initializer: Any, repeatable: bool) -> bytes:
    """What an executor's `initializer` sets in each worker is left as it is there."""
    file, reach = io.BytesIO(), Reachability(package_of(evaluator.problem))
    try:
        _Pickler(file, reach).dump_whole(evaluator, _set_by(initializer))
    except Exception as error:
        raise UsageError(unpicklable.refusal(str(error))) from error
    return pickle.dumps(
        (ProcessState.capture(reach.names, same_machine), file.getvalue(), repeatable)
    )


class WorkerEvaluator:
    """An evaluator in a worker, which scores in the caller's state."""

    def __init__(self, payload: bytes) -> None:
        state, contents, repeatable = pickle.loads(payload)
        state_lock.leave()  # the changes are to the worker's own state
        if state.path:
            state.path += [entry for entry in sys.path if entry not in state.path]
        with state_lock.enter(state, alone=lambda: True):
            importlib.invalidate_caches()
            unpickler, attributes = pickle.Unpickler(io.BytesIO(contents)), []
            evaluator = unpickler.load()
            while not isinstance(loaded := unpickler.load(), CodeAnalysis):
                attributes += loaded
        state_lock.leave()
        state.attributes = _changes(attributes, loaded)
        self._state: ProcessState = state
        self._on_float_errors = loaded.on_float_errors
        self._may_draw = loaded.may_draw
        self._needs_own_streams = repeatable or loaded.sets_seeds or bool(loaded.fixed_data)
        self._unsearched = fitness_function(evaluator.problem) if loaded.makes_generator else None
        self._evaluator = seeding.SeededEvaluator(evaluator, loaded.fixed_data, loaded.numba_draws)
        self._evaluator.hold(loaded.generators)

    def __call__(self, job: Job) -> Outcome:
        with (
            state_lock.enter(self._state, self._must_be_alone),
            np.errstate(**self._on_float_errors),
        ):
            with unpicklable.refusing():
                outcome = self._evaluator(job)
            if self._unsearched is not None:
                self._evaluator.hold(_generators_in(self._unsearched))
                self._unsearched = None
            return outcome

    def _must_be_alone(self) -> bool:
        """Threads share the generators. If they draw side by side, timing says who gets what."""
        draws = self._may_draw or bool(self._evaluator.held) or self._evaluator.draws is not False
        return draws and self._needs_own_streams


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: Any, reach: Reachability, lenient: bool = False) -> None:
        super().__init__(file)
        self._reach, self.generators = reach, list[Any]()
        self._cached: list[CodeType] = []
        self._compiled: list[CodeType] = []
        self._draws, self._lenient = False, lenient
        """Lenient from the first module on: a script's own closure is refused at once."""

    def dump_whole(self, thing: Any, initialized: set[str]) -> None:
        """Dump it, then lists of the attributes that it reaches, and last the analysis."""
        self.dump(thing)
        while found := self._reach.attributes():
            self.dump([self._entry(*each) for each in found if each[1] not in initialized])
        self.dump(self._analysis(initialized))

    def _entry(self, holder: Any, name: str, value: Any) -> tuple[Any, str, Any, bool]:
        """An attribute to send, and whether it replaces even an equal one."""
        self._lenient = True
        is_data = isinstance(value, io.IOBase) and (value.closed or not value.writable())
        is_copied = is_data or isinstance(value, io.StringIO | io.BytesIO)
        if (isinstance(value, PER_PROCESS) and not is_copied) or _is_jitclass(value):
            self._reach.add(value)
            for method in vars(value.__base__).values() if _is_jitclass(value) else ():
                self._reach.add_imported(method)
            value = _Call(_own, holder, name, unpicklable.describe(value))
        users = self._reach.origin(holder) is Origin.USER
        return holder, name, value, users or isinstance(value, seeding.GENERATORS)

    def _analysis(self, initialized: set[str]) -> CodeAnalysis:
        reach = self._reach
        spawns = "spawn" in reach.names
        fixed_data = random_usage.makes_fixed_data(reach.functions, self._cached, self.generators)
        states = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
        absent = [
            (holder, reach.names - vars(holder).keys() - initialized - reach.assigned)
            for holder in reach.holders
            if reach.origin(holder) is Origin.USER and module_name(holder) != "__main__"
        ]
        return CodeAnalysis(
            [g for g in self.generators if spawns or not isinstance(g, np.random.SeedSequence)],
            self._draws or any(map(random_usage.draws_globally, reach.codes)),
            any(map(random_usage.sets_seeds, reach.codes)),
            any(map(random_usage.makes_generator, reach.codes)),
            states if fixed_data else None,
            any(map(random_usage.draws_globally, self._compiled)),
            {kind: way for kind, way in np.geterr().items() if way not in ("call", "log")},
            reach.assigned,
            absent,
        )

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in (unpicklable.Unpicklable, seeding.SeededEvaluator):  # met only in a worker
            return tuple, ()
        if issubclass(kind, ModuleType | type):
            self._reach.add(thing)
            return super().reducer_override(thing)
        if kind is CodeType:  # unlike cloudpickle, this keeps the file's name for tracebacks
            return marshal.loads, (marshal.dumps(thing, STABLE_MARSHAL),)
        if kind is FunctionType:
            return self._function(thing)
        if kind is CACHED and self._is_users(thing.__wrapped__):
            return self._cache(thing)
        if kind is functools.cached_property:
            self._cached.append(thing.func.__code__)
        if kind.__module__.startswith("numba.") and self._is_users(inner := _innermost(thing)):
            self._compiled += codes_in(inner.__code__)
            if is_importable(thing):  # so that its cache on disk is used
                return self._imported(thing)
        if issubclass(kind, (*seeding.GENERATORS, np.random.SeedSequence)):
            return self._generator(thing)
        if kind is np.memmap and isinstance(thing.base, mmap.mmap) and thing.mode != "c":
            mode, order = "r" if thing.mode == "r" else "r+", "F" if np.isfortran(thing) else "C"
            return np.memmap, (thing.filename, thing.dtype, mode, thing.offset, thing.shape, order)
        if not self._lenient:
            return NotImplemented
        return unpicklable.reduce_leniently(thing, self.dispatch_table.get(kind))

    def _is_users(self, function: Any) -> bool:
        return isinstance(function, FunctionType) and self._reach.origin(function) is Origin.USER

    def _function(self, function: FunctionType) -> Any:
        if not self._is_users(function):
            if is_importable(function):
                if self._is_users(_innermost(function)):
                    return self._imported(function)
                self._reach.add_imported(function)
            return super().reducer_override(function)
        module = sys.modules.get(module_name(function))
        in_own_module = getattr(module, "__dict__", None) is function.__globals__
        imported = is_importable(function) or module in self._reach.holders
        if not (in_own_module and imported) or module_name(function) == "__main__":
            self._reach.add(function)
            return super().reducer_override(function)
        self._reach.add_imported(function)
        self._lenient = True
        names = "__name__", "__qualname__", "__module__", "__defaults__", "__kwdefaults__"
        state = {name: getattr(function, name) for name in names} | vars(function)
        cells = function.__closure__ or ()
        contents = {i: c.cell_contents for i, c in enumerate(cells) if c != CellType()}
        arguments = function.__code__, module_name(function)
        return _new_function, arguments, (state, contents), None, None, _fill_function

    def _imported(self, wrapper: Any) -> Any:
        """A library's wrapper around the user's function, which only importing can rebuild."""
        self._reach.add_imported(wrapper)
        return _import_same, (wrapper.__module__, wrapper.__qualname__, _code_of(wrapper))

    def _cache(self, cached: Any) -> Any:
        function, known = cached.__wrapped__, None
        self._cached += codes_in(function.__code__)
        if is_importable(cached):
            self._reach.add_imported(function)
        if not inspect.signature(function).parameters and cached.cache_info().currsize:
            known = [cached()] if _can_pickle(cached()) else None
        elif cached.cache_info().currsize and any(
            map(random_usage.draws, codes_in(function.__code__))
        ):
            raise ValueError(f"the cache of {function.__name__} holds random data")
        return _new_cache, (function, cached.cache_parameters(), known)

    def _generator(self, generator: Any) -> Any:
        for place, each in enumerate(global_generators()):
            if generator is each:
                self._draws = True
                return global_generator, (place,)
        if isinstance(generator, random.SystemRandom):
            return type(generator), ()
        if not isinstance(generator, np.random.Generator):  # whose bit generator comes next
            self.generators.append(generator)
        return NotImplemented


class _Call:
    """Becomes the result of a call that is made in the worker."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> Any:
        return self._reduced


def _generators_in(roots: Any) -> list[Any]:
    """Those too that the fitness has made on its first call, from one seed in every worker."""
    packer = _Pickler(SimpleNamespace(write=id), Reachability(), lenient=True)
    with suppress(Exception):  # what it has found by then will do
        packer.dump_whole(roots, set())
    return [each for each in packer.generators if not isinstance(each, np.random.SeedSequence)]


def _changes(attributes: list[Any], analysis: CodeAnalysis) -> list[tuple[Any, str, Any]]:
    changes = []
    for holder, name, value, always in attributes:
        own = vars(holder).get(name, ABSENT)
        if is_own_scratch(own, value):
            continue
        if type(value) is unpicklable.Unpicklable:
            if name in analysis.assigned and (own is None or own is ABSENT):
                continue  # the function opens it on first use
            value = unpicklable.Unpicklable(
                f"{holder.__name__}.{name}, {unpicklable.describe(value)}"
            )
        if value is not own and (always or not _are_equal(value, own)):
            changes.append((holder, name, value))
    for holder, names in analysis.absent:
        extra = [name for name in names & vars(holder).keys() if not name.startswith("__")]
        changes += [(holder, n, ABSENT) for n in extra if type(vars(holder)[n]) is not ModuleType]
    return changes


def _are_equal(first: Any, second: Any) -> bool:
    return all(map(_can_pickle, (first, second))) and pickle.dumps(first) == pickle.dumps(second)


def _can_pickle(thing: Any) -> bool:
    try:
        pickle.dumps(thing)
    except Exception:
        return False
    return True


def _set_by(initializer: Any) -> set[str]:
    """The globals that a function, or one that it calls, assigns or fills from empty."""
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


def _is_jitclass(thing: Any) -> bool:
    return isinstance(thing, type) and type(thing).__module__.startswith("numba.")


def _innermost(wrapper: Any) -> Any:
    while (inner := getattr(wrapper, "__wrapped__", None)) is not None:
        wrapper = inner
    return wrapper


def _code_of(wrapper: Any) -> list[Any]:
    """What the wrapped function does, apart from where it stands in its file."""
    return [
        (code.co_code, code.co_names, [c for c in code.co_consts if not isinstance(c, CodeType)])
        for code in codes_in(_innermost(wrapper).__code__)
    ]


# Called in the worker, as it unpickles


def _new_function(code: CodeType, module: str) -> FunctionType:
    cells = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(code, vars(importlib.import_module(module)), closure=cells)


def _fill_function(function: Any, state: tuple[dict[str, Any], dict[int, Any]]) -> None:
    for name, value in state[0].items():
        setattr(function, name, value)
    for place, value in state[1].items():
        function.__closure__[place].cell_contents = value


def _new_cache(function: Any, parameters: dict[str, Any], known: list[Any] | None) -> Any:
    source = functools.wraps(function)(lambda: known[0]) if known else function
    return functools.lru_cache(**parameters)(source)


def _import_same(module: str, name: str, code: list[Any]) -> Any:
    found = functools.reduce(getattr, name.split("."), importlib.import_module(module))
    if _code_of(found) != code:
        raise UsageError(
            f"Workers find another {module}.{name} than this program has: its file has changed. "
            "Restart the program, and any executor or Dask workers."
        )
    return found


def _own(holder: Any, name: str, what: str) -> Any:
    own = vars(holder).get(name)
    return own if unpicklable.describe(own) == what else unpicklable.Unpicklable(what)
