"""The functions that users call."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from evoframe.api.execution import execute
from evoframe.api.resuming import options_to_resume
from evoframe.core.errors import PluginError, UsageError, unknown
from evoframe.encodings import Encoding
from evoframe.engine.options import RunOptions
from evoframe.plugin.function import FunctionProblem
from evoframe.plugin.problem import Direction, Problem
from evoframe.plugin.registry import find_problem
from evoframe.plugin.result import Result
from evoframe.storage.folder import Folder

Named: TypeAlias = str | Problem[Any] | type[Problem[Any]]


def minimize(
    function: Callable[[Any], Any], encoding: Encoding, *, batch: bool = False, **options: Any
) -> Result:
    """Find the candidate for which `function` is least. `options` are `RunOptions`.

    With `batch=True` the function gets a row per candidate, and returns a value per row.
    """
    return run(FunctionProblem(function, encoding, "minimize", batch), **options)


def maximize(
    function: Callable[[Any], Any], encoding: Encoding, *, batch: bool = False, **options: Any
) -> Result:
    """Find the candidate for which `function` is greatest. Otherwise the same as `minimize`."""
    return run(FunctionProblem(function, encoding, "maximize", batch), **options)


def optimize(
    function: Callable[[Any], Any],
    encoding: Encoding,
    directions: Sequence[Direction],
    *,
    batch: bool = False,
    **options: Any,
) -> Result:
    """Find the best trade-offs of several objectives, which the result holds as `front`.

    The function returns a value for each of `directions`: with `batch=True`, a column for each.
    """
    return run(FunctionProblem(function, encoding, directions, batch), **options)


def run(problem: Named, /, **options: Any) -> Result:
    """Search a problem, given by name, class or instance.

    `options` are `RunOptions` and, with a name or a class, the problem's own.
    """
    return execute(*problem_and_options(problem, options))


def problem_and_options(problem: Named, options: dict[str, Any]) -> tuple[Problem[Any], RunOptions]:
    if isinstance(problem, Problem):
        return problem, RunOptions(**options)
    kind = find_problem(problem) if isinstance(problem, str) else problem
    if not (isinstance(kind, type) and issubclass(kind, Problem)):
        raise UsageError(f"run takes a problem or its name, not {problem!r}. Try minimize.")
    own, common = kind.config_type.model_fields, RunOptions.model_fields
    if clashes := own.keys() & common.keys():
        raise PluginError(f"{kind.name}'s option {min(clashes)!r} is a run option. Rename it.")
    for name in options:
        if name not in own and name not in common:
            raise UsageError(unknown("option", name, [*own, *common]))
    run_options = RunOptions(**{name: value for name, value in options.items() if name in common})
    return kind(**{name: value for name, value in options.items() if name in own}), run_options


def resume(folder: str | os.PathLike[str], /, **changes: Any) -> Result:
    """Continue the run in `folder`. Limits and the way of evaluating may change, nothing else.

    A new `max_evaluations`, `max_generations` or `max_seconds` replaces all three, and counts
    from the start of the run.
    """
    name, options = options_to_resume(Folder(folder), changes)
    return run(name, **options | {"out": folder, "resume": True})
