"""Machine code on disk, used only while all that went into it is unchanged.

A kernel's code holds a copy of each kernel that it calls and each constant that it reads, yet
numba's own cache watches the kernel's file alone, and trusts whatever it finds on disk.
"""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import llvmlite
import numba
import numba.cpython.hashing
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys
from numba.core.typing.templates import builtin_registry

from evoframe.core.compiling import announce

VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
LIBRARIES = sys.stdlib_module_names | {"numba", "llvmlite", "numpy"}
"""`VERSIONS` stands for their code."""
PLAIN = int, float, complex, str, bytes, slice, range, np.dtype
WRAPPER_FIELDS = "__name__", "__wrapped__", "targetoptions", "locals"
"""What tells kernels, intrinsics, ufuncs and built-in functions apart."""
CHECKSUM_BYTES = sha256().digest_size

_first_seen: WeakKeyDictionary[FunctionType, str] = WeakKeyDictionary()


class Unrepeatable(Exception):
    """The machine code would hold for this process alone."""


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """A file for each signature: a checksum of the code and of its sources, then the code.

    A file that is stale or damaged fails the checksum, and is compiled and written anew.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._codec = caching.CompileResultCacheImpl(function)
        self._missed: dict[Any, tuple[Path, bytes]] = {}

    @property
    def cache_path(self) -> str:
        return str(self._codec.locator.get_cache_path())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Cached code links to numba's runtime and its `hashing`. `context.refresh()` would also
        # import all that the compiler needs, which takes a third of a second.
        rtsys.initialize(context)
        sources, processor = Sources(), context.codegen().magic_tuple()
        try:
            variant = sources.describe((self._function, self._options, signature, processor))
            fingerprint = sources.fingerprint(variant)
        except (Unrepeatable, RecursionError):  # A list or closure may contain itself.
            return None
        name = f"{self._codec.filename_base}.{_digest(variant.encode())[:16]}.kernel"
        path = Path(self.cache_path, name)
        with suppress(OSError):
            saved = path.read_bytes()
            checksum, code = saved[:CHECKSUM_BYTES], saved[CHECKSUM_BYTES:]
            if checksum == sha256(fingerprint + code).digest():
                return self._codec.rebuild(context, pickle.loads(code))
        self._missed[signature] = path, fingerprint
        announce(self._function.__module__)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if signature not in self._missed or not self._codec.check_cachable(compiled):
            return
        path, fingerprint = self._missed.pop(signature)
        code = serialize.dumps(self._codec.reduce(compiled))
        draft = path.with_name(f"{uuid4().hex}.tmp")
        with suppress(OSError):
            try:
                draft.write_bytes(sha256(fingerprint + code).digest() + code)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


class Sources:
    """The functions and classes that some values lead to, with the constants that those read."""

    def __init__(self) -> None:
        self._found: list[Any] = []
        templates = *builtin_registry.functions, *builtin_registry.attributes
        self._overloads = [
            (getattr(template, "_attr", template.key), template._overload_func)
            for template in templates
            if hasattr(template, "_overload_func") and _is_watched(template._overload_func)
        ]

    def fingerprint(self, variant: str) -> bytes:
        """A hash of `variant`, and of all that the values described so far lead to."""
        parts = [variant, repr(VERSIONS)]
        for item in self._found:  # which grows meanwhile
            parts.append(self._class(item) if isinstance(item, type) else self._function(item))
        return sha256(repr(parts).encode()).digest()

    def describe(self, value: Any) -> str:
        """Text that is the same in every process, and changes when the value does."""
        if isinstance(value, FunctionType | type):
            if _is_watched(value) and value not in self._found:
                self._found.append(value)
            return f"{value.__module__}.{value.__qualname__}{self.describe(_made_from(value))}"
        if isinstance(value, numba.types.Dispatcher | numba.types.ClassInstanceType):
            raise Unrepeatable  # such a type is known by its address
        kind = "" if type(value) is tuple else self.describe(type(value))
        if isinstance(value, tuple | list):
            return f"{kind}({', '.join(map(self.describe, value))})"
        if isinstance(value, set | frozenset):
            return f"{kind}{sorted(map(self.describe, value))}"
        if isinstance(value, np.generic):
            value = np.asarray(value)  # its repr follows NumPy's print options
        if isinstance(value, PLAIN):
            return f"{kind}({value!r})"
        return kind if value is None else kind + self.describe(_contents(value))

    def _class(self, item: type) -> str:
        members = {name: value for name, value in vars(item).items() if _is_written(name, value)}
        source = getattr(sys.modules.get(item.__module__), "__file__", None)
        return _file_digest(source) + self.describe(members)

    def _function(self, item: FunctionType) -> str:
        names = sorted(set(_names(item.__code__)))
        read = [(name, item.__globals__[name]) for name in names if name in item.__globals__]
        read += _closure(item)
        modules = []
        for name, value in read:  # which grows by `module.name` for each name in the code
            if isinstance(value, ModuleType) and value not in modules:
                modules.append(value)
                read += [(f"{name}.{n}", getattr(value, n)) for n in names if _has(value, n)]
        read = [(name, value) for name, value in read if not isinstance(value, ModuleType)]
        overloads = [
            overload
            for key, overload in self._overloads
            if (key in names if isinstance(key, str) else any(key is value for _, value in read))
        ]
        text = self.describe((item.__code__, item.__defaults__, item.__kwdefaults__, read))
        if _first_seen.setdefault(item, text) != text:
            raise Unrepeatable  # a global has changed, and earlier kernels hold its old value
        # The file covers what numba is told beside a function: its types, or how to lower it.
        return _file_digest(item.__code__.co_filename) + text + self.describe(overloads)


def _contents(value: Any) -> tuple[Any, ...]:
    """What numba can take from an object."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.strides, _digest(value.tobytes())
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if isinstance(value, dict):
        return tuple(value.items())
    if isinstance(value, Enum):
        return value.name, value.value
    if isinstance(value, numba.types.Type):
        return (value.key,)
    if isinstance(value, property):
        return value.fget, value.fset
    return tuple(getattr(value, name, None) for name in WRAPPER_FIELDS)


def _made_from(item: FunctionType | type) -> tuple[Any, ...]:
    """What distinguishes it from others of its name, such as one factory's closures."""
    if isinstance(item, type):
        return item.__bases__
    return tuple(_closure(item)) if _is_watched(item) else ()


def _closure(function: FunctionType) -> list[tuple[str, Any]]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return [(name, cell.cell_contents) for name, cell in cells]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _has(module: ModuleType, name: str) -> bool:
    # NumPy warns of some names that it is merely asked for.
    return name in vars(module) if module is np else hasattr(module, name)


def _is_watched(item: Any) -> bool:
    return str(item.__module__).split(".")[0] not in LIBRARIES


def _is_written(name: str, value: Any) -> bool:
    """False for what Python adds to a class, some of it only when it is first needed."""
    return isinstance(value, FunctionType) or not name.startswith("__")


@cache
def _file_digest(path: str | None) -> str:
    try:
        return _digest(Path(path or "").read_bytes())
    except OSError:
        return ""


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
