"""The whole plugin contract.

A plugin is a module named under the entry-point group `evoframe`. It implements any of these
hooks, each marked `@evoframe.hookimpl`, and may leave out the arguments that it does not need.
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


# Supplying: these fire once, when the plugin is loaded.


@hookspec
def evoframe_problems() -> Iterable[type[Problem[Any]]]:
    """Return the plugin's problem classes."""


@hookspec
def evoframe_algorithms() -> Iterable[type[Algorithm[Any]]]:
    """Return the plugin's algorithm classes."""


# Observing: these fire in the main process, for every run.


@hookspec
def evoframe_start(problem: Problem[Any], seed: int) -> None:
    """Fires before the first evaluation, and again when a run is resumed."""


@hookspec
def evoframe_generation(status: Status) -> bool | None:
    """Fires after each generation. Return True to stop the run.

    An installed plugin can stop only its own problems; one passed as `observers=` can stop any.
    """


@hookspec
def evoframe_end(result: Result) -> None:
    """Fires when a run has ended without an error, with its metrics measured."""
