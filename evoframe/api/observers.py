"""Calling the observers' hooks during a run."""

import warnings
from collections.abc import Callable, Iterable
from inspect import iscoroutinefunction, isgeneratorfunction
from types import SimpleNamespace
from typing import Any

import numpy as np

from evoframe.core.errors import UsageError, name_of
from evoframe.plugin.hookspecs import hookimpl
from evoframe.plugin.problem import Problem
from evoframe.plugin.registry import Plugin, hooks_of, installed
from evoframe.plugin.result import Status


class Observers:
    """The observers of one run.

    Those passed to the run and the problem's own plugin are active: they can stop it, and their
    errors end it. Every other installed plugin is passive.
    """

    def __init__(self, problem: Problem[Any], passed: Iterable[Any]) -> None:
        registry = installed()
        offers = registry.problems.get(problem.name, [])
        owners = [offer.plugin for offer in offers if isinstance(problem, offer.supplied)]
        self._active = [hooks_of(_as_plugin(observer)) for observer in passed]
        self._active += [plugin.hooks for plugin in owners]
        self._passive = [plugin for plugin in registry.plugins if plugin not in owners]

    def notify(self, hook: str, **arguments: Any) -> bool:
        """Call a hook. Returns whether an active observer asks to stop the run."""
        for plugin in list(self._passive):
            self._notify_passive(plugin, hook, arguments)
        answers = [getattr(hooks, hook)(**arguments) for hooks in self._active]
        # Only True stops a run: a lambda may return a count by accident, as `file.write` does.
        return any(answer is True or answer is np.True_ for each in answers for answer in each)

    def generation_callback(self) -> Callable[[Status], bool] | None:
        """The function to call after each generation, or None if no observer has that hook."""
        everyone = self._active + [plugin.hooks for plugin in self._passive]
        if not any(hooks.evoframe_generation.get_hookimpls() for hooks in everyone):
            return None
        return lambda status: self.notify("evoframe_generation", status=status)

    def _notify_passive(self, plugin: Plugin, hook: str, arguments: dict[str, Any]) -> None:
        try:
            getattr(plugin.hooks, hook)(**arguments)
        except Exception as error:
            self._passive.remove(plugin)
            message = f"{hook} of {plugin.package} raised {error!r}. The run goes on without it."
            warnings.warn(message, RuntimeWarning, stacklevel=1)


def _as_plugin(observer: Any) -> Any:
    if not callable(observer) or any(name.startswith("evoframe_") for name in dir(observer)):
        return observer
    if iscoroutinefunction(observer) or isgeneratorfunction(observer):
        raise UsageError(
            f"The observer {name_of(observer)} would never run. Make it a plain function."
        )
    return SimpleNamespace(evoframe_generation=hookimpl(lambda status: observer(status)))
