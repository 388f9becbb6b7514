"""Telling a waiting user that a kernel is being compiled."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

NOTICE = "Compiling for this machine, which takes some seconds. Later runs will start sooner."

_is_due = threading.Event()


@contextmanager
def announcing() -> Iterator[None]:
    """Meanwhile, the first kernel that is not in the cache puts the notice on standard error."""
    _is_due.set()
    try:
        yield
    finally:
        _is_due.clear()


def announce() -> None:
    if _is_due.is_set():
        _is_due.clear()
        print(NOTICE, file=sys.stderr)
