"""What a function can reach: the modules and classes that it uses, and the names that it reads."""

import dis
import site
import sys
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from importlib.util import resolve_name
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from evoframe.engine.pools.seeding import GENERATORS
from evoframe.engine.pools.unpicklable import Unpicklable
from evoframe.plugin.problem import Problem, fitness_function

LIBRARIES = {"deap", "numba", "numpy", "pandas", "pydantic", "pydantic_core", "scipy", "sklearn"}
BUNDLED = {"evoframe", "evoframe_cluster", "evoframe_kernel", "evoframe_kohonen", "evoframe_neural"}
LIBRARY_MODULES = 60
"""An installed package with more modules loaded than this is a library, not someone's model."""
ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "attrgetter", "getmembers", "eval"}
ANY_GLOBAL = {"globals", "eval", "exec"}
ANY_MODULE = {"import_module", "__import__", "modules"}
METHODS = FunctionType, staticmethod, classmethod, property, cached_property


class Origin(Enum):
    USER = "all that is read of it is sent"
    INSTALLED = "its public data is sent, for the rest may belong to the process"
    LIBRARY = "only what the user has patched into it is sent"


class Reachability:
    """Grows as functions, classes and modules are added, by reading their code."""

    def __init__(self, own_package: str = "") -> None:
        self.names: set[str] = set()
        """The globals, attributes and strings in the user's code."""
        self.assigned: set[str] = set()
        self.functions: list[FunctionType] = []
        self.codes: list[CodeType] = []
        self.holders: dict[Any, set[str]] = {}
        """Modules and classes, each with the attributes that have been dealt with."""
        self._own_package = own_package
        self._installed_names: dict[str, set[str]] = defaultdict(set)
        self._read_whole: set[str] = set()
        self._values: set[ModuleType] = set()
        """The modules that code holds as objects, and so could read by computed names."""
        self._seen: set[FunctionType] = set()
        self._origins: dict[str, Origin] = {}

    def origin(self, thing: Any) -> Origin:
        name = module_name(thing)
        if name not in self._origins:
            self._origins[name] = _origin(name, self._own_package)
        return self._origins[name]

    def add(self, thing: Any) -> None:
        if isinstance(thing, ModuleType):
            if sys.modules.get(thing.__name__) is thing:
                self.holders.setdefault(thing, set())
                self._values.add(thing)
        elif isinstance(thing, type):
            for base in thing.__mro__:
                if self.origin(base) is not Origin.LIBRARY and is_importable(base):
                    self.holders.setdefault(base, set())
        elif isinstance(thing, FunctionType) and thing not in self._seen:
            self._seen.add(thing)
            self._read(thing)

    def add_imported(self, function: Any) -> None:
        """Add a function that a worker gets by importing it, and whatever it wraps."""
        layers = [function]
        for layer in layers:
            if isinstance(layer, FunctionType) and self.origin(layer) is not Origin.LIBRARY:
                self.add(layer)
                if module := sys.modules.get(module_name(layer)):
                    self.holders.setdefault(module, set())
            inner = [*getattr(layer, "registry", {}).values()] if _dispatches(layer) else []
            inner += [getattr(layer, name, None) for name in ("__wrapped__", "fget", "func")]
            layers += [f for f in inner if isinstance(f, FunctionType) and f not in layers]

    def attributes(self) -> list[tuple[Any, str, Any]]:
        """The holder, name and value of what must be sent and has not been given out yet."""
        found, size = [], -1
        while size < (size := len(self._seen) + len(self.holders) + len(self._values)):
            for holder, done in list(self.holders.items()):
                for name in sorted(self._read_of(holder) - done):
                    done.add(name)
                    value = vars(holder)[name]
                    if type(value) is not Unpicklable and self._is_sent(holder, name, value):
                        found.append((holder, name, value))
        return found

    def _read(self, function: FunctionType) -> None:
        origin, module = self.origin(function), module_name(function)
        if origin is Origin.USER:
            self.functions.append(function)
        for code in codes_in(function.__code__) if origin is not Origin.LIBRARY else ():
            if origin is Origin.INSTALLED:
                self._installed_names[_package(module)].update(code.co_names)
                continue
            self.codes.append(code)
            strings = set(_strings(code.co_consts))
            self.names.update(code.co_names, strings)
            self.assigned.update(stored_by(code, "STORE_GLOBAL"))
            if ANY_GLOBAL.intersection(code.co_names):
                self._read_whole.add(module)
            imported = set(_imports(code, function.__globals__.get("__package__")))
            for name in imported | (strings if ANY_MODULE.intersection(code.co_names) else set()):
                self.add(sys.modules.get(name))

    def _read_of(self, holder: Any) -> set[str]:
        origin, module, present = self.origin(holder), module_name(holder), set(vars(holder))
        if isinstance(holder, type):
            return present  # a base class in a library may read any of them
        named = present & self.names | present & self._installed_names[_package(module)]
        if origin is not Origin.USER:
            return named
        if module in self._read_whole or (holder in self._values and ANY_ATTRIBUTE & self.names):
            return present
        return named | present & {"__getattr__"}

    def _is_sent(self, holder: Any, name: str, value: Any) -> bool:
        origin = self.origin(holder)
        function = value.__func__ if isinstance(value, staticmethod | classmethod) else value
        is_users = isinstance(function, FunctionType) and self.origin(function) is Origin.USER
        if _is_special(name):  # of these, dataclasses and the like write their own
            return is_users and function.__code__.co_filename != "<string>"
        if origin is Origin.USER:
            return not isinstance(holder, type) or _is_class_state(holder, name, value)
        if is_users:
            return True
        if isinstance(value, ModuleType | type | FunctionType | property) or value is not function:
            inside = _package(module_name(function)) == _package(module_name(holder))
            if inside or isinstance(value, property):
                (self.add if isinstance(value, ModuleType | type) else self.add_imported)(function)
            return False
        if origin is Origin.LIBRARY:
            return type(value) is float and not name.startswith("_")
        return not name.startswith("_") and not isinstance(value, Enum) and _is_data(value)


def package_of(problem: Problem[Any]) -> str:
    """The package that the fitness comes from."""
    function = fitness_function(problem)
    return _package(str(getattr(getattr(function, "func", function), "__module__", None)))


def module_name(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, FunctionType):  # a decorator's `__module__` is that of what it wraps
        return str(thing.__globals__.get("__name__"))
    return str(getattr(thing, "__module__", None))


def is_importable(thing: Any) -> bool:
    """Whether its module and name lead to it, in a module that a worker can import."""
    module = str(getattr(thing, "__module__", None))
    found: Any = sys.modules.get(module)
    for name in str(getattr(thing, "__qualname__", None)).split("."):
        found = getattr(found, name, None)
    return found is thing and module != "__main__"


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def stored_by(code: CodeType, *operations: str) -> set[str]:
    return {step.argval for step in dis.get_instructions(code) if step.opname in operations}


def _origin(module: str, own_package: str) -> Origin:
    package = _package(module)
    file = getattr(sys.modules.get(module), "__file__", None)
    if package in LIBRARIES | BUNDLED:
        return Origin.LIBRARY
    if package in sys.stdlib_module_names and (
        not file or Path(file).is_relative_to(Path(dis.__file__).parent)
    ):
        return Origin.LIBRARY
    if file and not file.endswith((".py", ".pyc")) and module != "__main__":
        return Origin.LIBRARY
    sites = *site.getsitepackages(), site.getusersitepackages()
    if module == "__main__" or not (file and any(map(Path(file).is_relative_to, sites))):
        return Origin.USER
    if sum(_package(name) == package for name in list(sys.modules)) > LIBRARY_MODULES:
        return Origin.LIBRARY
    return Origin.USER if package == own_package else Origin.INSTALLED


def _package(module: str) -> str:
    return module.partition(".")[0]


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _dispatches(function: Any) -> bool:
    """Whether it comes from `functools.singledispatch`."""
    return isinstance(function, FunctionType) and hasattr(function, "dispatch")


def _is_class_state(holder: type, name: str, value: Any) -> bool:
    """Not so the parts that Python, or a library's base class, builds a class from."""
    if isinstance(value, METHODS) or hasattr(value, "cache_clear"):
        return not (name.startswith("_") and issubclass(holder, Enum | tuple))
    return not (hasattr(type(value), "__get__") or name == "_abc_impl" or issubclass(holder, Enum))


def _is_data(value: Any, depth: int = 4) -> bool:
    if isinstance(value, (Number, str, bytes, PurePath, np.ndarray, type(None), *GENERATORS)):
        return True
    if isinstance(value, dict):
        parts = [*value, *value.values()]
    elif isinstance(value, list | tuple | set | frozenset):
        parts = list(value)
    elif callable(value) or not (parts := list(getattr(value, "__dict__", {}).values())):
        return False
    return depth > 0 and all(_is_data(part, depth - 1) for part in parts)


def _strings(constants: Any) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple | frozenset):
            yield from _strings(constant)


def _imports(code: CodeType, package: str | None) -> Iterator[str]:
    """The modules that import statements inside a function name, with their packages."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (package or not level.argval):
            name = resolve_name("." * level.argval + step.argval, package)
            yield from (name, _package(name))
