"""Ending a local worker together with whatever its fitness has started."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

WATCH_SECONDS = 0.2


def lead(parent: int) -> None:
    """Make this worker lead a process group that Ctrl-C misses, and that ends with `parent`."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def kill_group(leader: int) -> None:
    """This reaches even the processes that the leader's death has orphaned."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def kill_own() -> None:
    """Kill this worker and all its descendants."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    kill_group(os.getpid())
    os._exit(1)


def _watch(parent: int) -> None:
    import psutil

    while psutil.pid_exists(parent) if sys.platform == "win32" else os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    kill_own()
