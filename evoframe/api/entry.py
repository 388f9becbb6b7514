"""The functions that users call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, Unpack, overload

from evoframe.api.execution import execute
from evoframe.api.resuming import options_to_resume
from evoframe.core.errors import PluginError, UsageError, unknown
from evoframe.encodings import Encoding
from evoframe.engine.options import RunOptions
from evoframe.plugin.contract import check_contract
from evoframe.plugin.files import explaining_unreadable
from evoframe.plugin.function import FunctionProblem
from evoframe.plugin.keywords import FolderPath, ResumeKeywords, RunKeywords
from evoframe.plugin.problem import Direction, Problem
from evoframe.plugin.registry import find_problem
from evoframe.plugin.result import Result
from evoframe.storage.folder import Folder

ProblemLike: TypeAlias = str | Problem[Any] | type[Problem[Any]]


def minimize(
    function: Callable[[Any], Any],
    encoding: Encoding,
    *,
    batch: bool = False,
    **options: Unpack[RunKeywords],
) -> Result:
    """Find the candidate that minimises `function`.

    Parameters
    ----------
    function
        The objective. Takes a candidate, and returns a number or a `Score`. NaN ranks last.
    encoding
        The search space, such as `Reals`, `Bits`, `Permutation` or a `Record` of several.
    batch
        Whether the function is vectorised: it takes a row per candidate, and returns a value per
        row.
    seed : int
        Makes the run reproducible. If none is given, one is drawn and stored in the result.
    max_evaluations, max_generations, max_seconds
        The budget. Without one, the search runs until it stops improving.
    stop_at : float
        Stop on reaching this fitness or a better one.
    patience : int, tolerance : float
        Stop when `patience` generations improve the best by less than the fraction `tolerance`.
    constraints, equalities : list of functions
        Each takes a candidate. A constraint is met at 0 or less, and an equality within
        `equality_tolerance` of 0.
    noisy : bool
        Whether the function's value varies from call to call. If so, good candidates are
        re-evaluated and ranked by their mean.
    initial : list
        Candidates to start from.
    known
        Evaluations for a warm start: (candidate, score) pairs, a result, or a run folder.
    algorithm : str or Algorithm, population : int
        The algorithm and its population size. By default, both are chosen from the encoding and
        the budget.
    toolbox : deap.base.Toolbox
        Operators that replace the default ones.
    workers : int, executor, scheduler : str
        Evaluate in this many processes, in a `concurrent.futures.Executor`, or on the Dask
        scheduler at this address.
    asynchronous : bool
        Give each worker its next candidate as soon as it is free. The run is then not
        reproducible.
    timeout : float
        The time limit of one evaluation, in seconds.
    on_error : "raise" or "skip"
        Whether a failed evaluation stops the run, or ranks its candidate last.
    out : path
        The run folder, in which the run and its report are saved.
    resume : bool
        Continue the run in `out`, if there is one.
    recheck : bool
        On resume, re-evaluate a few saved candidates to detect an edited function.
    progress : bool
        Show a progress bar on standard error.
    observers : list
        Callbacks that get a `Status` after each generation, or objects that implement hooks.

    Returns
    -------
    Result
        The best candidate as `best`, its `fitness`, and the search's `history`.

    Examples
    --------
    >>> import evoframe as ef
    >>> result = ef.minimize(lambda x: ((x - 2) ** 2).sum(), ef.Reals(-5, 5, size=3), seed=1)
    >>> result.best.round(2)
    array([2., 2., 2.])
    """
    return run(FunctionProblem(function, encoding, "minimize", batch), **options)


def maximize(
    function: Callable[[Any], Any],
    encoding: Encoding,
    *,
    batch: bool = False,
    **options: Unpack[RunKeywords],
) -> Result:
    """Find the candidate that maximises `function`.

    Parameters
    ----------
    function
        The objective. Takes a candidate, and returns a number or a `Score`. NaN ranks last.
    encoding
        The search space, such as `Reals`, `Bits`, `Permutation` or a `Record` of several.
    batch
        Whether the function takes a row per candidate, and returns a value per row.
    **options
        Any of the `RunOptions`, as for `minimize`.

    Returns
    -------
    Result
        The best candidate as `best`, its `fitness`, and the search's `history`.

    Examples
    --------
    >>> import evoframe as ef
    >>> ef.maximize(lambda rows: rows.sum(axis=1), ef.Bits(20), batch=True, seed=1).fitness
    20.0
    """
    return run(FunctionProblem(function, encoding, "maximize", batch), **options)


def optimize(
    function: Callable[[Any], Any],
    encoding: Encoding,
    directions: Sequence[Direction] | Mapping[str, Direction],
    *,
    batch: bool = False,
    **options: Unpack[RunKeywords],
) -> Result:
    """Find the Pareto front of several objectives.

    Parameters
    ----------
    function
        Takes a candidate, and returns a value for each objective, or a `Score` of them.
    encoding
        The search space, such as `Reals`, `Bits`, `Permutation` or a `Record` of several.
    directions
        "minimize" or "maximize" for each objective. A mapping also names them.
    batch
        Whether the function takes a row per candidate, and returns a column per objective.
    **options
        Any of the `RunOptions`, as for `minimize`.

    Returns
    -------
    Result
        The Pareto front as `front`, and its most balanced member as `best`.

    Examples
    --------
    >>> import evoframe as ef
    >>> def cost_and_gain(bits):
    ...     return bits.sum(), bits @ [1, 2, 4]
    >>> result = ef.optimize(cost_and_gain, ef.Bits(3), ["minimize", "maximize"], seed=1)
    >>> result.front.fitness.tolist()
    [[0.0, 0.0], [1.0, 4.0], [2.0, 6.0], [3.0, 7.0]]
    """
    return run(FunctionProblem(function, encoding, directions, batch), **options)


@overload
def run(problem: ProblemLike, /, **options: Unpack[RunKeywords]) -> Result: ...
@overload
def run(problem: str | type[Problem[Any]], /, **options: Any) -> Result: ...
def run(problem: ProblemLike, /, **options: Any) -> Result:
    """Run a search on a `Problem`.

    Parameters
    ----------
    problem
        The name of an installed problem, a subclass of `Problem`, or an instance of one.
    **options
        Any of the `RunOptions` and, with a name or a class, the problem's own options.

    Returns
    -------
    Result
        As for `minimize`, plus the problem's `answer`, `metrics` and `model` if it has them.

    Examples
    --------
    >>> import evoframe as ef
    >>> ef.run("onemax", size=20, seed=1).fitness
    20.0
    """
    instance, run_options = problem_and_options(problem, options)
    check_contract(instance)
    with explaining_unreadable(instance.config):
        return execute(instance, run_options)


def problem_and_options(
    problem: ProblemLike, options: dict[str, Any]
) -> tuple[Problem[Any], RunOptions]:
    """Instantiate the problem from its own options, and return the rest as `RunOptions`."""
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


def resume(folder: FolderPath, /, **changes: Unpack[ResumeKeywords]) -> Result:
    """Resume the run of an installed problem.

    A run folder holds no code. To resume the run of a plain function, call `minimize` again with
    the same `out` and `resume=True`.

    Parameters
    ----------
    folder
        The run folder: the `out` of the run.
    **changes
        New limits, or options for evaluation such as `workers`. Nothing else may change. A new
        `max_evaluations`, `max_generations` or `max_seconds` replaces all three saved ones, and
        counts from the start of the run.

    Returns
    -------
    Result
        The result of the whole run, including its earlier part.

    Examples
    --------
    >>> import evoframe as ef
    >>> first = ef.run("onemax", seed=1, max_evaluations=200, out="runs/onemax")
    >>> ef.resume("runs/onemax", max_evaluations=500).evaluations
    500
    """
    name, options = options_to_resume(Folder(folder), dict(changes))
    return run(name, **options | {"out": folder, "resume": True})
