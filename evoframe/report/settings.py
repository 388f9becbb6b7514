"""matplotlib settings for one thread alone.

`rcParams` is one dict for the whole process, and `rc_context` changes it and later puts back what
it saw. Another thread then draws in the wrong style, and either may put back the other's settings.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any

SHARED = "backend", "backend_fallback", "date.epoch"
"""matplotlib acts on these once for the whole process, so they stay the user's."""

_own: ContextVar[dict[str, Any] | None] = ContextVar("settings", default=None)
_loading = Lock()


@contextmanager
def own_settings(changes: dict[str, Any]) -> Iterator[None]:
    """Here and in this thread, `rcParams` holds matplotlib's defaults with these changes."""
    with _loading:
        _import_matplotlib()
        _divert_settings()
    import matplotlib

    defaults: Any = matplotlib.rcParamsDefault
    settings = {key: value for key, value in dict.items(defaults) if key not in SHARED}
    token = _own.set(settings | dict(matplotlib.RcParams(changes)))
    try:
        yield
    finally:
        _own.reset(token)


def _import_matplotlib() -> None:
    """A report needs no backend, but the import fails if MPLBACKEND names an unknown one."""
    if "matplotlib" in sys.modules or not (backend := os.environ.get("MPLBACKEND")):
        return
    for name in [name for name in list(sys.modules) if name.startswith("matplotlib.")]:
        del sys.modules[name]  # left by an import that failed in this way
    del os.environ["MPLBACKEND"]
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend


@cache
def _divert_settings() -> None:
    """Wrap the three methods through which matplotlib reads and writes its settings."""
    import matplotlib

    kind: Any = matplotlib.RcParams
    get, put, update = kind._get, kind._set, kind._update_raw

    def own(params: Any) -> dict[str, Any]:
        return (params is matplotlib.rcParams and _own.get()) or {}

    def _get(params: Any, key: str) -> Any:
        return settings[key] if key in (settings := own(params)) else get(params, key)

    def _set(params: Any, key: str, value: Any) -> None:
        if key in (settings := own(params)):
            settings[key] = value
        else:
            put(params, key, value)

    def _update_raw(params: Any, others: Any) -> None:
        if not own(params):
            update(params, others)
            return
        for key, value in dict.items(others):
            _set(params, key, value)

    kind._get, kind._set, kind._update_raw = _get, _set, _update_raw
