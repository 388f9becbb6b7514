"""Thread-local matplotlib settings.

`rcParams` is one dict for the whole process. `rc_context` changes it and later restores what it
saw, so another thread would draw in the wrong style, and either could restore the other's settings.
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
"""matplotlib applies these once for the whole process, so the user's values are kept."""

_local: ContextVar[dict[str, Any] | None] = ContextVar("settings", default=None)
_loading = Lock()


@contextmanager
def local_settings(changes: dict[str, Any]) -> Iterator[None]:
    """Within the block and in this thread only, `rcParams` is the defaults plus `changes`."""
    with _loading:
        _import_matplotlib()
        _patch_rc_params()
    import matplotlib

    defaults: Any = matplotlib.rcParamsDefault
    settings = {key: value for key, value in dict.items(defaults) if key not in SHARED}
    token = _local.set(settings | dict(matplotlib.RcParams(changes)))
    try:
        yield
    finally:
        _local.reset(token)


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
def _patch_rc_params() -> None:
    """Wrap the three methods through which matplotlib reads and writes its settings."""
    import matplotlib

    kind: Any = matplotlib.RcParams
    get, put, update = kind._get, kind._set, kind._update_raw

    def local(params: Any) -> dict[str, Any]:
        return (params is matplotlib.rcParams and _local.get()) or {}

    def _get(params: Any, key: str) -> Any:
        return settings[key] if key in (settings := local(params)) else get(params, key)

    def _set(params: Any, key: str, value: Any) -> None:
        if key in (settings := local(params)):
            settings[key] = value
        else:
            put(params, key, value)

    def _update_raw(params: Any, others: Any) -> None:
        if not local(params):
            update(params, others)
            return
        for key, value in dict.items(others):
            _set(params, key, value)

    kind._get, kind._set, kind._update_raw = _get, _set, _update_raw
