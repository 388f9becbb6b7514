"""The hooks that a plugin can implement.

A plugin is a module registered under the entry-point group `evoframe`. It implements any of these
hooks, each decorated with `@evoframe.hookimpl`, and may leave out arguments that it does not need.
"""
# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from typing import Any

import pluggy

from evoframe.algorithms import Algorithm
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result, Status

hookspec = pluggy.HookspecMarker("evoframe")
hookimpl = pluggy.HookimplMarker("evoframe")
"""The decorator that marks a function as the implementation of the hook of the same name.

Examples
--------
>>> @ef.hookimpl
... def evoframe_generation(status):
...     return status.generation >= 2
"""


# Registration: these are called once, when the plugin is loaded.


@hookspec
def evoframe_problems() -> Iterable[type[Problem[Any]]]:
    """Return the plugin's problem classes."""


@hookspec
def evoframe_algorithms() -> Iterable[type[Algorithm[Any]]]:
    """Return the plugin's algorithm classes."""


# Observers: these are called in the main process, for every run.


@hookspec
def evoframe_start(problem: Problem[Any], seed: int) -> None:
    """Called before the first evaluation, and again when a run is resumed."""


@hookspec
def evoframe_generation(status: Status) -> bool | None:
    """Called after each generation. Return True to stop the run.

    An installed plugin can stop only its own problems; one passed as `observers=` can stop any.
    """


@hookspec
def evoframe_end(result: Result) -> None:
    """Called when a run has ended without an error, after its metrics are computed."""
