"""The caller's process state, which a worker adopts while it evaluates for that caller."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import psutil

ABSENT: Any = object()


@dataclass
class ProcessState:
    variables: dict[str, str | None]
    directory: str
    path: list[str]
    attributes: list[tuple[Any, str, Any]] = field(default_factory=list)
    """Globals and class attributes, each as (module or class, name, value)."""

    @classmethod
    def capture(cls, names: set[str], same_machine: bool) -> Self:
        """Another machine gets only the variables that the code names: others may be secrets."""
        now = dict(os.environ)
        wanted = names if names & {"environ", "getenv"} else set()
        if same_machine:
            at_start = psutil.Process().environ()
            changed = {name for name, _ in at_start.items() ^ now.items()}
            wanted = {name for name in wanted if name.isidentifier()} | changed
        variables = {name: now.get(name) for name in wanted if same_machine or name in now}
        path = [str(Path(entry).absolute()) for entry in sys.path] if same_machine else []
        return cls(variables, str(Path.cwd()), path)

    def swap(self) -> None:
        """Exchange this state with the process's current one. A second call undoes the first."""
        for name, text in self.variables.items():
            self.variables[name] = os.environ.pop(name, None)
            if text is not None:
                os.environ[name] = text
        with suppress(OSError):  # the directory may not exist on another machine
            former = str(Path.cwd())
            os.chdir(self.directory)
            self.directory = former
        if self.path:
            self.path, sys.path[:] = sys.path[:], self.path
        self.attributes = [_swap(*attribute) for attribute in self.attributes]


def is_own_temporary_path(own: Any, callers: Any) -> bool:
    """Whether a global is a temporary path that this worker made on import, and must keep."""
    if type(own) is tempfile.TemporaryDirectory:
        return True
    if not (type(callers) in (str, type(Path())) and type(own) is type(callers)):
        return False
    ours, theirs = Path(own).parts, Path(callers).parts
    differing = [n for n, pair in enumerate(zip(ours, theirs, strict=False)) if len(set(pair)) > 1]
    if len(ours) != len(theirs) or len(differing) != 1:
        return False
    name, other, made = ours[differing[0]], theirs[differing[0]], Path(*ours[: differing[0] + 1])
    if str(os.getpid()) in name:
        return True
    is_random = len(name) == len(other) and sum(map(str.__ne__, name, other)) > 4
    with suppress(OSError, ValueError):
        is_new = made.stat().st_ctime >= psutil.Process().create_time() - 1
        return is_random and is_new and (made.is_dir() or not made.stat().st_size)
    return False


def _swap(owner: Any, name: str, value: Any) -> tuple[Any, str, Any]:
    former = vars(owner).get(name, ABSENT)
    base: Any = type if isinstance(owner, type) else ModuleType  # bypass a custom __setattr__
    if value is not ABSENT:
        base.__setattr__(owner, name, value)
    elif former is not ABSENT:
        base.__delattr__(owner, name)
    return owner, name, former


class StateLock:
    """Lets a worker's threads run concurrently only if they need the same process state."""

    def __init__(self) -> None:
        self._change = threading.Condition()
        self._running = 0
        self._current: ProcessState | None = None
        self._exclusive = False
        self.restores = True
        """Whether the worker gets its own state back after each task. Local workers need not."""

    @contextmanager
    def enter(self, state: ProcessState, exclusive: Callable[[], bool]) -> Iterator[None]:
        with self._change:
            self._change.wait_for(
                lambda: (
                    not self._running
                    or (self._current is state and not self._exclusive and not exclusive())
                )
            )
            if not self._running:
                self._switch_to(state)
                self._exclusive = exclusive()
            self._running += 1
        try:
            yield
        finally:
            with self._change:
                self._running -= 1
                if not self._running:
                    self._switch_to(None if self.restores else state)
                    self._change.notify_all()

    def _switch_to(self, state: ProcessState | None) -> None:
        if state is not self._current:
            for each in filter(None, (self._current, state)):
                each.swap()
            self._current = state

    def restore(self) -> None:
        """Restore the worker's own state, if no task is running."""
        with self._change:
            if not self._running:
                self._switch_to(None)


state_lock = StateLock()
