"""Placeholders for globals that cannot be pickled. They are an error only if they are used."""

import ctypes
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from evoframe.core.errors import UsageError

LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}

_used = threading.local()


class Unpicklable:
    """Replaces such an object in a worker. Any use of it raises `UsageError`."""

    def __init__(self, what: str) -> None:
        self.what = what

    def _raise(self, *_: Any, **__: Any) -> NoReturn:
        _used.what = describe(self)
        raise UsageError(error_message(f"it uses {_used.what}"))

    __getattribute__ = __call__ = __getitem__ = __setitem__ = __iter__ = __next__ = _raise
    __enter__ = __exit__ = __len__ = __bool__ = __float__ = __index__ = __str__ = _raise


@contextmanager
def raising_on_use() -> Iterator[None]:
    """Raise after any use, even if the function or `on_error="skip"` has swallowed the error."""
    _used.what = None
    yield
    if _used.what:
        raise UsageError(error_message(f"it uses {_used.what}"))


def error_message(cause: str) -> str:
    return (
        f"The fitness function, or what it uses, cannot be sent to workers: {cause}. "
        "Open such things inside the function, or use an executor of threads."
    )


def describe(obj: Any) -> str:
    if type(obj) is Unpicklable:
        return str(object.__getattribute__(obj, "what"))
    library = f" of {obj._name}" if isinstance(obj, ctypes.CDLL) else ""
    return f"a {type(obj).__module__}.{type(obj).__qualname__}{library}"


def reduce_leniently(obj: Any, reducer: Any) -> Any:
    """Like `__reduce__`, but a lock becomes a new lock, and what fails becomes a placeholder."""
    kind: Any = type(obj)
    if kind in LOCKS:
        return LOCKS[kind], ()
    is_plain = kind.__reduce__ is object.__reduce__ and not hasattr(kind, "__setstate__")
    # A copy of an object with `__del__`, such as a temporary file, would clean up the original.
    if is_plain and hasattr(kind, "__del__") and not reducer:
        return Unpicklable, (describe(obj),)
    try:
        reduced = reducer(obj) if reducer else obj.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
    except Exception:
        return Unpicklable, (describe(obj),)
    if isinstance(reduced, str):
        return NotImplemented
    make, arguments, state, items, pairs, setter = (*reduced, None, None, None, None)[:6]
    return _make, (make, arguments, describe(obj)), state, items, pairs, setter or _set_state


def _make(make: Any, arguments: tuple[Any, ...], what: str) -> Any:
    try:
        return make(*arguments)
    except Exception:
        return Unpicklable(what)


def _set_state(obj: Any, state: Any) -> None:
    """Set the state as pickle does, but without calling a `__getattr__` that needs that state."""
    if hasattr(type(obj), "__setstate__"):
        obj.__setstate__(state)
    elif type(obj) is not Unpicklable:
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        if attributes:
            vars(obj).update(attributes)
        for name, value in (slots or {}).items():
            setattr(obj, name, value)
