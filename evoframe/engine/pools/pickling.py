"""A pickler that also sends the globals and class attributes that the user's code can reach."""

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
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from evoframe.core.errors import UsageError
from evoframe.core.global_random import global_generator, global_generators
from evoframe.engine.pools import random_usage, seeding, unpicklable
from evoframe.engine.pools.reachability import (
    Origin,
    Reachability,
    codes_in,
    is_importable,
    module_name,
)

PER_PROCESS = ctypes.CDLL, ctypes._CFuncPtr, Executor, threading.local, io.IOBase  # type: ignore[attr-defined]
"""Globals of these types are not sent: a worker gets its own by importing the module."""
CACHED = type(functools.cache(abs))
STABLE_MARSHAL = 2
"""The marshal version to use. In later ones the bytes depend on reference counts."""


@dataclass(frozen=True)
class CodeAnalysis:
    """What a worker needs to know about all the reachable code. It is pickled last."""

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


class ProblemPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: Any, reach: Reachability, lenient: bool = False) -> None:
        super().__init__(file)
        self._reach, self.generators = reach, list[Any]()
        self._cached: list[CodeType] = []
        self._compiled: list[CodeType] = []
        self._draws, self._lenient = False, lenient
        """Whether an unpicklable object becomes a placeholder instead of an error.

        It is switched on at the first module, so one in a script's own closure fails at once.
        """

    def dump_reachable(self, obj: Any, initialized: set[str]) -> None:
        """Dump the object, then lists of the attributes that it reaches, then the analysis."""
        self.dump(obj)
        while found := self._reach.attributes():
            self.dump([self._entry(*each) for each in found if each[1] not in initialized])
        self.dump(self._analysis(initialized))

    def _entry(self, owner: Any, name: str, value: Any) -> tuple[Any, str, Any, bool]:
        """An attribute to send, and whether it replaces the worker's value even if that is
        equal."""
        self._lenient = True
        is_data = isinstance(value, io.IOBase) and (value.closed or not value.writable())
        is_copied = is_data or isinstance(value, io.StringIO | io.BytesIO)
        if (isinstance(value, PER_PROCESS) and not is_copied) or _is_jitclass(value):
            self._reach.add(value)
            for method in vars(value.__base__).values() if _is_jitclass(value) else ():
                self._reach.add_imported(method)
            value = _Call(_workers_own, owner, name, unpicklable.describe(value))
        users = self._reach.origin(owner) is Origin.USER
        return owner, name, value, users or isinstance(value, seeding.GENERATORS)

    def _analysis(self, initialized: set[str]) -> CodeAnalysis:
        reach = self._reach
        spawns = "spawn" in reach.names
        fixed_data = random_usage.makes_fixed_data(reach.functions, self._cached, self.generators)
        states = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
        absent = [
            (owner, reach.names - vars(owner).keys() - initialized - reach.assigned)
            for owner in reach.owners
            if reach.origin(owner) is Origin.USER and module_name(owner) != "__main__"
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

    def reducer_override(self, obj: Any) -> Any:
        kind = type(obj)
        if kind in (unpicklable.Unpicklable, seeding.SeededEvaluator):  # only in a worker
            return tuple, ()
        if issubclass(kind, ModuleType | type):
            self._reach.add(obj)
            return super().reducer_override(obj)
        if kind is CodeType:  # unlike cloudpickle, this keeps the file's name for tracebacks
            return marshal.loads, (marshal.dumps(obj, STABLE_MARSHAL),)
        if kind is FunctionType:
            return self._function(obj)
        if kind is CACHED and self._is_users(obj.__wrapped__):
            return self._cache(obj)
        if kind is functools.cached_property:
            self._cached.append(obj.func.__code__)
        if kind.__module__.startswith("numba.") and self._is_users(inner := _innermost(obj)):
            self._compiled += codes_in(inner.__code__)
            if is_importable(obj):  # so that its cache on disk is used
                return self._imported(obj)
        if issubclass(kind, (*seeding.GENERATORS, np.random.SeedSequence)):
            return self._generator(obj)
        if kind is np.memmap and isinstance(obj.base, mmap.mmap) and obj.mode != "c":
            mode, order = "r" if obj.mode == "r" else "r+", "F" if np.isfortran(obj) else "C"
            return np.memmap, (obj.filename, obj.dtype, mode, obj.offset, obj.shape, order)
        if not self._lenient:
            return NotImplemented
        return unpicklable.reduce_leniently(obj, self.dispatch_table.get(kind))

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
        imported = is_importable(function) or module in self._reach.owners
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
        """Send a library's wrapper of a user's function by name: only importing rebuilds it."""
        self._reach.add_imported(wrapper)
        return _import_same, (wrapper.__module__, wrapper.__qualname__, _code_of(wrapper))

    def _cache(self, cached: Any) -> Any:
        function, known = cached.__wrapped__, None
        self._cached += codes_in(function.__code__)
        if is_importable(cached):
            self._reach.add_imported(function)
        if not inspect.signature(function).parameters and cached.cache_info().currsize:
            known = [cached()] if can_pickle(cached()) else None
        elif cached.cache_info().currsize and any(
            map(random_usage.draws, codes_in(function.__code__))
        ):
            raise ValueError(f"the cache of {function.__name__} holds random data")
        return _new_cache, (function, cached.cache_parameters(), known)

    def _generator(self, generator: Any) -> Any:
        for index, each in enumerate(global_generators()):
            if generator is each:
                self._draws = True
                return global_generator, (index,)
        if isinstance(generator, random.SystemRandom):
            return type(generator), ()
        if not isinstance(generator, np.random.Generator):  # whose bit generator comes next
            self.generators.append(generator)
        return NotImplemented


class _Call:
    """Unpickles as the result of a function call in the worker."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> Any:
        return self._reduced


def can_pickle(obj: Any) -> bool:
    try:
        pickle.dumps(obj)
    except Exception:
        return False
    return True


def _is_jitclass(obj: Any) -> bool:
    return isinstance(obj, type) and type(obj).__module__.startswith("numba.")


def _innermost(wrapper: Any) -> Any:
    while (inner := getattr(wrapper, "__wrapped__", None)) is not None:
        wrapper = inner
    return wrapper


def _code_of(wrapper: Any) -> list[Any]:
    """The wrapped function's bytecode, names and constants, without line numbers."""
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
    for index, value in state[1].items():
        function.__closure__[index].cell_contents = value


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


def _workers_own(owner: Any, name: str, what: str) -> Any:
    own = vars(owner).get(name)
    return own if unpicklable.describe(own) == what else unpicklable.Unpicklable(what)
