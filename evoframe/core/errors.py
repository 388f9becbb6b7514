"""The exceptions that evoframe raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

MAX_LISTED = 12


class EvoframeError(Exception):
    """The base of evoframe's own errors."""


class UsageError(EvoframeError, ValueError):
    """A mistake that the user can correct. The message names the cause and the fix.

    Examples
    --------
    >>> try:
    ...     ef.find_problem("onemaks")
    ... except ef.UsageError as error:
    ...     print(error)
    Unknown problem 'onemaks'. Did you mean 'onemax'?
    """


class PluginError(UsageError):
    """A plugin failed to load, or broke the contract."""


class EvaluationError(EvoframeError):
    """An evaluation took longer than `timeout`, or its worker was lost.

    An exception that the fitness function raises keeps its own type, and gets the same attributes.

    Attributes
    ----------
    candidate
        What the function was given, where that is known.
    result : Result or None
        The run so far.
    """

    def __init__(self, message: str, candidate: Any = None) -> None:
        super().__init__(message)
        self.candidate = candidate
        self.result: Any = None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended the run. `result` is the run so far, if anything was scored."""

    result: Any = None


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)
    return str(getattr(function, "__qualname__", type(function).__qualname__))


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that there is no such name, and point to the nearest one or to all of them."""
    names = list(known)
    if nearest := get_close_matches(str(name), names, n=1):
        return f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?"
    if not names:
        return f"Unknown {kind} {name!r}: there are none."
    listed = ", ".join(map(repr, names[:MAX_LISTED]))
    return f"Unknown {kind} {name!r}. Choose from {listed}{', …' * (len(names) > MAX_LISTED)}."
