"""Telling observers how a run is going."""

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
    """Those passed to the run and the problem's own plugin have a say in it. Others only watch."""

    def __init__(self, problem: Problem[Any], passed: Iterable[Any]) -> None:
        registry = installed()
        offers = registry.problems.get(problem.name, [])
        owners = [offer.plugin for offer in offers if isinstance(problem, offer.supplied)]
        self._involved = [hooks_of(_as_plugin(observer)) for observer in passed]
        self._involved += [plugin.hooks for plugin in owners]
        self._bystanders = [plugin for plugin in registry.plugins if plugin not in owners]

    def tell(self, hook: str, **arguments: Any) -> bool:
        """Call a hook. Returns whether someone who may stop the run wants to."""
        for plugin in list(self._bystanders):
            self._tell_bystander(plugin, hook, arguments)
        answers = [getattr(hooks, hook)(**arguments) for hooks in self._involved]
        # Not any true value: an observer may end with a call that returns a count.
        return any(answer is True or answer is np.True_ for each in answers for answer in each)

    def of_generations(self) -> Callable[[Status], bool] | None:
        """What to call after each generation, unless no one listens."""
        everyone = self._involved + [plugin.hooks for plugin in self._bystanders]
        if not any(hooks.evoframe_generation.get_hookimpls() for hooks in everyone):
            return None
        return lambda status: self.tell("evoframe_generation", status=status)

    def _tell_bystander(self, plugin: Plugin, hook: str, arguments: dict[str, Any]) -> None:
        try:
            getattr(plugin.hooks, hook)(**arguments)
        except Exception as error:
            self._bystanders.remove(plugin)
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
