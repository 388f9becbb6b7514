"""Finding the modules, classes and names that a function can reach, by reading its bytecode."""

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
"""An installed package with more loaded modules than this counts as a library, not a model."""
ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "attrgetter", "getmembers", "eval"}
ANY_GLOBAL = {"globals", "eval", "exec"}
ANY_MODULE = {"import_module", "__import__", "modules"}
METHODS = FunctionType, staticmethod, classmethod, property, cached_property


class Origin(Enum):
    """Where a module comes from, which decides how much of it is sent to workers."""

    USER = "everything that the code reads from it is sent"
    INSTALLED = "only its public data is sent, since the rest may be specific to a process"
    LIBRARY = "only what the user has patched into it is sent"


class Reachability:
    """Everything that can be reached from the functions, classes and modules added so far."""

    def __init__(self, own_package: str = "") -> None:
        self.names: set[str] = set()
        """The globals, attributes and strings in the user's code."""
        self.assigned: set[str] = set()
        self.functions: list[FunctionType] = []
        self.codes: list[CodeType] = []
        self.owners: dict[Any, set[str]] = {}
        """Modules and classes, each with the names of the attributes that were already visited."""
        self._own_package = own_package
        self._installed_names: dict[str, set[str]] = defaultdict(set)
        self._fully_read: set[str] = set()
        self._module_objects: set[ModuleType] = set()
        """The modules that the code holds as objects, and so could read with `getattr`."""
        self._seen: set[FunctionType] = set()
        self._origins: dict[str, Origin] = {}

    def origin(self, obj: Any) -> Origin:
        name = module_name(obj)
        if name not in self._origins:
            self._origins[name] = _origin(name, self._own_package)
        return self._origins[name]

    def add(self, obj: Any) -> None:
        if isinstance(obj, ModuleType):
            if sys.modules.get(obj.__name__) is obj:
                self.owners.setdefault(obj, set())
                self._module_objects.add(obj)
        elif isinstance(obj, type):
            for base in obj.__mro__:
                if self.origin(base) is not Origin.LIBRARY and is_importable(base):
                    self.owners.setdefault(base, set())
        elif isinstance(obj, FunctionType) and obj not in self._seen:
            self._seen.add(obj)
            self._scan(obj)

    def add_imported(self, function: Any) -> None:
        """Add a function that a worker gets by importing it, and whatever it wraps."""
        layers = [function]
        for layer in layers:
            if isinstance(layer, FunctionType) and self.origin(layer) is not Origin.LIBRARY:
                self.add(layer)
                if module := sys.modules.get(module_name(layer)):
                    self.owners.setdefault(module, set())
            inner = [*getattr(layer, "registry", {}).values()] if _dispatches(layer) else []
            inner += [getattr(layer, name, None) for name in ("__wrapped__", "fget", "func")]
            layers += [f for f in inner if isinstance(f, FunctionType) and f not in layers]

    def attributes(self) -> list[tuple[Any, str, Any]]:
        """The (owner, name, value) of each attribute to send that no earlier call has returned."""
        found, size = [], -1
        while size < (size := len(self._seen) + len(self.owners) + len(self._module_objects)):
            for owner, done in list(self.owners.items()):
                for name in sorted(self._names_read_from(owner) - done):
                    done.add(name)
                    value = vars(owner)[name]
                    if type(value) is not Unpicklable and self._is_sent(owner, name, value):
                        found.append((owner, name, value))
        return found

    def _scan(self, function: FunctionType) -> None:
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
                self._fully_read.add(module)
            imported = set(_imports(code, function.__globals__.get("__package__")))
            for name in imported | (strings if ANY_MODULE.intersection(code.co_names) else set()):
                self.add(sys.modules.get(name))

    def _names_read_from(self, owner: Any) -> set[str]:
        origin, module, present = self.origin(owner), module_name(owner), set(vars(owner))
        if isinstance(owner, type):
            return present  # a base class in a library may read any of them
        named = present & self.names | present & self._installed_names[_package(module)]
        if origin is not Origin.USER:
            return named
        may_use_getattr = owner in self._module_objects and ANY_ATTRIBUTE & self.names
        if module in self._fully_read or may_use_getattr:
            return present
        return named | present & {"__getattr__"}

    def _is_sent(self, owner: Any, name: str, value: Any) -> bool:
        origin = self.origin(owner)
        function = value.__func__ if isinstance(value, staticmethod | classmethod) else value
        is_users = isinstance(function, FunctionType) and self.origin(function) is Origin.USER
        if _is_dunder(name):  # skip the methods that dataclasses and the like generate
            return is_users and function.__code__.co_filename != "<string>"
        if origin is Origin.USER:
            return not isinstance(owner, type) or _is_class_state(owner, name, value)
        if is_users:
            return True
        if isinstance(value, ModuleType | type | FunctionType | property) or value is not function:
            inside = _package(module_name(function)) == _package(module_name(owner))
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


def module_name(obj: Any) -> str:
    if isinstance(obj, ModuleType):
        return obj.__name__
    if isinstance(obj, FunctionType):  # a decorator's `__module__` is that of what it wraps
        return str(obj.__globals__.get("__name__"))
    return str(getattr(obj, "__module__", None))


def is_importable(obj: Any) -> bool:
    """Whether a worker can import it by its module and qualified name."""
    module = str(getattr(obj, "__module__", None))
    found: Any = sys.modules.get(module)
    for name in str(getattr(obj, "__qualname__", None)).split("."):
        found = getattr(found, name, None)
    return found is obj and module != "__main__"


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


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _dispatches(function: Any) -> bool:
    """Whether it comes from `functools.singledispatch`."""
    return isinstance(function, FunctionType) and hasattr(function, "dispatch")


def _is_class_state(owner: type, name: str, value: Any) -> bool:
    """False for the internals that Python, or a library's base class, adds to a class."""
    if isinstance(value, METHODS) or hasattr(value, "cache_clear"):
        return not (name.startswith("_") and issubclass(owner, Enum | tuple))
    return not (hasattr(type(value), "__get__") or name == "_abc_impl" or issubclass(owner, Enum))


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
