"""The `evoframe` command."""

import gc
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from typing import Any

from cyclopts import CycloptsError

from evoframe.cli.commands import app
from evoframe.cli.output import say
from evoframe.core.errors import UsageError

__all__ = ["main", "script"]

ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def script() -> int:
    """The console script: `main`, with less garbage collection.

    Importing and compiling create millions of long-lived objects. Python's garbage collector would
    spend a fifth of a short run scanning them, including at exit.
    """
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status.

    That is 0 on success, 1 after a failure, 2 after a usage error, and 130 after Ctrl-C.
    """
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = app(sys.argv[1:] if arguments is None else arguments)
            sys.stdout.flush()
            return status or 0
    except (UsageError, CycloptsError) as error:
        say(f"evoframe: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception:
        say(traceback.format_exc().rstrip())
        return 1


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    say(f"Warning: {message}")
