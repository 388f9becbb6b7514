"""What a module holds and pickle cannot send. It matters only if the function uses it."""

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
    """Stands in for it in a worker. Any use refuses the run."""

    def __init__(self, what: str) -> None:
        self.what = what

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        _used.what = describe(self)
        raise UsageError(refusal(f"it uses {_used.what}"))

    __getattribute__ = __call__ = __getitem__ = __setitem__ = __iter__ = __next__ = _refuse
    __enter__ = __exit__ = __len__ = __bool__ = __float__ = __index__ = __str__ = _refuse


@contextmanager
def refusing() -> Iterator[None]:
    """Refuse a use even if the function, or `on_error="skip"`, has swallowed the error."""
    _used.what = None
    yield
    if _used.what:
        raise UsageError(refusal(f"it uses {_used.what}"))


def refusal(cause: str) -> str:
    return (
        f"The fitness function, or what it uses, cannot be sent to workers: {cause}. "
        "Open such things inside the function, or use an executor of threads."
    )


def describe(thing: Any) -> str:
    if type(thing) is Unpicklable:
        return str(object.__getattribute__(thing, "what"))
    library = f" of {thing._name}" if isinstance(thing, ctypes.CDLL) else ""
    return f"a {type(thing).__module__}.{type(thing).__qualname__}{library}"


def reduce_leniently(thing: Any, reducer: Any) -> Any:
    """Pickle's recipe for a thing, with a new lock for a lock, and a stand-in where it fails."""
    kind: Any = type(thing)
    if kind in LOCKS:
        return LOCKS[kind], ()
    is_plain = kind.__reduce__ is object.__reduce__ and not hasattr(kind, "__setstate__")
    # A copy of what cleans up after itself, like a temporary file, would clean up for both.
    if is_plain and hasattr(kind, "__del__") and not reducer:
        return Unpicklable, (describe(thing),)
    try:
        recipe = reducer(thing) if reducer else thing.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
    except Exception:
        return Unpicklable, (describe(thing),)
    if isinstance(recipe, str):
        return NotImplemented
    make, arguments, state, items, pairs, setter = (*recipe, None, None, None, None)[:6]
    return _make, (make, arguments, describe(thing)), state, items, pairs, setter or _set_state


def _make(make: Any, arguments: tuple[Any, ...], what: str) -> Any:
    try:
        return make(*arguments)
    except Exception:
        return Unpicklable(what)


def _set_state(thing: Any, state: Any) -> None:
    """As pickle does, but without asking a `__getattr__` that needs the state."""
    if hasattr(type(thing), "__setstate__"):
        thing.__setstate__(state)
    elif type(thing) is not Unpicklable:
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        if attributes:
            vars(thing).update(attributes)
        for name, value in (slots or {}).items():
            setattr(thing, name, value)
