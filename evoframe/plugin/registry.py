"""Discovering the installed plugins. A broken one is skipped, and does not affect the others."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Generic, TypeVar

import pluggy

from evoframe.algorithms import Algorithm
from evoframe.core.errors import PluginError, UsageError, unknown
from evoframe.plugin import hookspecs
from evoframe.plugin.problem import Problem

T = TypeVar("T")

REGISTRATION_HOOKS = "evoframe_problems", "evoframe_algorithms"


@dataclass(frozen=True)
class Plugin:
    name: str
    package: str
    hooks: Any
    """Calls this plugin's implementations, and no other's."""


@dataclass(frozen=True)
class Offer(Generic[T]):
    """A problem or algorithm class, and the plugin that supplies it."""

    supplied: type[T]
    plugin: Plugin


@dataclass(frozen=True)
class BrokenPlugin:
    name: str
    package: str
    reason: str

    def __str__(self) -> str:
        return f"The plugin {self.name!r} of {self.package} failed to load: {self.reason}"


def hooks_of(implementation: object) -> Any:
    """The pluggy hook callers for one module or object, after checking its hooks."""
    manager = pluggy.PluginManager("evoframe")
    manager.add_hookspecs(hookspecs)
    known = list(vars(manager.hook))
    try:
        manager.register(implementation)
    except pluggy.PluginValidationError as error:
        raise PluginError(" ".join(str(error).split())) from error
    marked = [name for name, caller in vars(manager.hook).items() if caller.get_hookimpls()]
    for name in marked:
        if name not in known:
            raise PluginError(unknown("hook", name, known))
    for name in known:
        if hasattr(implementation, name) and name not in marked:
            raise PluginError(f"Mark {name} with @evoframe.hookimpl.")
    if not marked:
        raise PluginError(f"It implements no hook. The hooks are {', '.join(known)}.")
    for name in marked:
        for marked_function in getattr(manager.hook, name).get_hookimpls():
            _check_call(name, marked_function)
    return manager.hook


def _check_call(name: str, hook: pluggy.HookImpl) -> None:
    """Reject a hook that pluggy would accept, but then call wrongly or with no effect."""
    if inspect.iscoroutinefunction(hook.function) or inspect.isasyncgenfunction(hook.function):
        raise PluginError(f"{name} is async, and nothing would await it. Make it a plain function.")
    may_yield = name in REGISTRATION_HOOKS or hook.wrapper or hook.hookwrapper
    if inspect.isgeneratorfunction(hook.function) and not may_yield:
        raise PluginError(f"{name} yields, so its body would never run. Make it a plain function.")

    offered = inspect.signature(getattr(hookspecs, name)).parameters
    declared = inspect.signature(hook.function)
    advice = f"Write it as {name}({', '.join(offered)}), with no default, * or **."
    for parameter in declared.parameters.values():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        wants = (offered and not hook.argnames) if is_variadic else parameter.name in offered
        if wants and parameter.name not in hook.argnames:
            raise PluginError(f"{name} would not be given {parameter.name!r}. {advice}")
    try:
        declared.bind(*hook.argnames)
    except TypeError as error:
        if inspect.isclass(hook.plugin):
            advice = "Pass an instance of the class."
        raise PluginError(f"{name} cannot be called: {error}. {advice}") from error


class Registry:
    """The problems and algorithms that a set of plugins supplies, by name."""

    def __init__(self, sources: Iterable[tuple[str, str, Callable[[], object]]]) -> None:
        """Each source is a plugin's name, its package, and a function that imports it."""
        self.plugins: list[Plugin] = []
        self.broken: list[BrokenPlugin] = []
        self.problems: dict[str, list[Offer[Problem[Any]]]] = defaultdict(list)
        self.algorithms: dict[str, list[Offer[Algorithm[Any]]]] = defaultdict(list)
        for name, package, load in sources:
            try:
                self._add(Plugin(name, package, hooks_of(load())))
            except (Exception, SystemExit) as error:
                kind = "" if isinstance(error, UsageError) else f"{type(error).__name__}: "
                self.broken.append(BrokenPlugin(name, package, f"{kind}{error}"))

    def problem(self, name: str) -> type[Problem[Any]]:
        return self._find("problem", name, self.problems)

    def algorithm(self, name: str) -> type[Algorithm[Any]]:
        return self._find("algorithm", name, self.algorithms)

    def errors(self) -> list[str]:
        """A message for each plugin that failed to load, and for each duplicate name."""
        return [
            *map(str, self.broken),
            *(_clash("problem", same) for same in self.problems.values() if len(same) > 1),
            *(_clash("algorithm", same) for same in self.algorithms.values() if len(same) > 1),
        ]

    def _add(self, plugin: Plugin) -> None:
        problems = _supplied(plugin.hooks.evoframe_problems, Problem)
        algorithms = _supplied(plugin.hooks.evoframe_algorithms, Algorithm)
        self.plugins.append(plugin)
        for problem in problems:
            self.problems[problem.name].append(Offer(problem, plugin))
        for algorithm in algorithms:
            self.algorithms[algorithm.name].append(Offer(algorithm, plugin))

    def _find(self, kind: str, name: str, offers: dict[str, list[Offer[T]]]) -> type[T]:
        if name not in offers:
            lines = [unknown(kind, name, sorted(offers)), *map(str, self.broken)]
            raise (PluginError if self.broken else UsageError)("\n".join(lines))
        if len(offers[name]) > 1:
            raise PluginError(_clash(kind, offers[name]))
        return offers[name][0].supplied


def _clash(kind: str, offers: list[Offer[Any]]) -> str:
    packages = " and ".join(offer.plugin.package for offer in offers)
    return f"The {kind} {offers[0].supplied.name!r} comes from {packages}. Uninstall or rename one."


def _supplied(hook: Any, base: type) -> list[Any]:
    classes: list[Any] = []
    for answer in hook():
        if not isinstance(answer, Iterable):
            raise PluginError(f"{hook.name} must return a list of classes.")
        classes += answer
    for item in classes:
        if not (isinstance(item, type) and issubclass(item, base) and hasattr(item, "name")):
            raise PluginError(
                f"{hook.name} must return subclasses of {base.__name__} with a name, not {item!r}."
            )
    return classes


@cache
def installed() -> Registry:
    """The plugins under the entry-point group `evoframe`."""
    points = sorted(entry_points(group="evoframe"), key=lambda point: (point.value, point.name))
    return Registry((p.name, p.dist.name if p.dist else p.module, p.load) for p in points)


def find_problem(name: str) -> type[Problem[Any]]:
    """Look up an installed problem by name, to run it, subclass it or use it in a stage.

    Parameters
    ----------
    name : str
        The problem's name, as `evoframe list` shows it.

    Returns
    -------
    type
        The problem's class, a subclass of `Problem`.

    Examples
    --------
    >>> ef.run(ef.find_problem("onemax"), size=10, seed=1).fitness
    10.0
    """
    return installed().problem(name)
