"""While a user waits for kernels to compile: say so, and put a second core to work."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

NOTICE = "Compiling for this machine, which takes some seconds. Later runs will start sooner."
WARM_UP = """
import evoframe as ef
ef.minimize(sum, ef.Reals(0, 1, size=2), algorithm=ef.EGA(eta=0), max_generations=20, seed=0)
"""
"""A search that leaves the engine's usual kernels in the cache."""


@dataclass
class _Wait:
    is_announced: bool = False
    warm_up: subprocess.Popen[bytes] | None = None


_waits: list[_Wait] = []


@contextmanager
def announcing() -> Iterator[None]:
    """Meanwhile, the first kernel that is not in the cache puts the notice on standard error."""
    _waits.append(wait := _Wait())
    try:
        yield
    finally:
        _waits[:] = [other for other in _waits if other is not wait]
        if wait.warm_up:
            wait.warm_up.kill()
            wait.warm_up.wait()


def announce(module: str) -> None:
    """Note that a kernel of this module is about to be compiled.

    If the first is a plugin's, the engine's are still to come. numba compiles one kernel at a time,
    so another process starts on those.
    """
    for wait in _waits[:1]:
        if wait.is_announced:
            return
        wait.is_announced = True
        print(NOTICE, file=sys.stderr)
        if not module.startswith("evoframe.") and (os.cpu_count() or 1) > 1:
            command, nowhere = [sys.executable, "-P", "-c", WARM_UP], subprocess.DEVNULL
            with suppress(OSError):
                wait.warm_up = subprocess.Popen(
                    command, stdin=nowhere, stdout=nowhere, stderr=nowhere
                )
