"""Killing a local worker together with the processes that its fitness function has started."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

WATCH_SECONDS = 0.2


def start_group(parent: int) -> None:
    """Give this worker its own process group, which Ctrl-C misses and which ends with `parent`."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def kill_group(leader: int) -> None:
    """Kill a worker's process group, including any orphans that its death has left."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def kill_self() -> None:
    """Kill this worker and all its descendants."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    kill_group(os.getpid())
    os._exit(1)


def _exit_with_parent(parent: int) -> None:
    import psutil

    while psutil.pid_exists(parent) if sys.platform == "win32" else os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    kill_self()
