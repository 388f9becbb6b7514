"""Which algorithm runs: the user's, the problem's, or the one that `auto` finds fit."""

from collections.abc import Mapping
from typing import Any

from evoframe.algorithms import CMA, EGA, SMS, Algorithm, Portfolio
from evoframe.algorithms.cma import LEAST_SAMPLE
from evoframe.core.errors import UsageError
from evoframe.encodings import Encoding
from evoframe.engine.options import RunOptions
from evoframe.engine.toolbox import registered
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.registry import installed

LEAST_GENERATIONS = 10
MOSTLY_REAL = 0.66


def choose(
    problem: Problem[Any],
    encoding: Encoding,
    options: RunOptions,
    preferred: Any,
    budget: int | None,
) -> tuple[Algorithm[Any], int]:
    """The algorithm, with the problem's settings if it prefers the same one, and the population."""
    asked, default = as_algorithm(options.algorithm), as_algorithm(preferred)
    algorithm = asked or _automatic(problem, encoding, options)
    if default is not None and type(default) is type(algorithm):
        algorithm = default.replace(**algorithm.given())
    if isinstance(algorithm, Portfolio):
        algorithm = Portfolio(members=tuple(map(as_algorithm, algorithm.members)))
    _check_objectives(algorithm, problem)
    size = algorithm.default_size(algorithm.genome(encoding))
    if asked is None and budget is not None:
        # A large population would spend a small budget on random guesses.
        size = min(size, max(budget // LEAST_GENERATIONS, size // 5, 6))
    return algorithm, options.population or size


def _check_objectives(algorithm: Algorithm[Any], problem: Problem[Any]) -> None:
    if algorithm.several_objectives not in (None, len(problem.directions) > 1):
        needs, other = (
            ("several objectives", "ega")
            if algorithm.several_objectives
            else ("one objective", "nsga2")
        )
        raise UsageError(
            f"{algorithm.name} is for {needs}, and this problem has {len(problem.directions)}. "
            f"Use {other}, or leave the algorithm to auto."
        )


def as_algorithm(choice: Any) -> Algorithm[Any] | None:
    """An algorithm from its name, class, or options with a `name`. None for "auto"."""
    if isinstance(choice, Algorithm):
        return choice
    if isinstance(choice, type) and issubclass(choice, Algorithm):
        return choice()
    if isinstance(choice, str) and "+" in choice:
        return Portfolio(members=choice.split("+"))
    if isinstance(choice, str):
        return None if choice == "auto" else installed().algorithm(choice)()
    if isinstance(choice, Mapping) and "name" in choice:
        options = dict(choice)
        return installed().algorithm(options.pop("name"))(**options)
    raise UsageError(f"algorithm= takes a name, or options such as ef.EGA(), not {choice!r}.")


def _automatic(problem: Problem[Any], encoding: Encoding, options: RunOptions) -> Algorithm[Any]:
    if len(problem.directions) > 1:
        has_operators = registered(options.toolbox, problem) or overrides(problem, "operators")
        return SMS(differential=not has_operators, growing=options.population is None)
    # cma calls no operator, so it would pass over any that the user or the problem has given.
    if registered(options.toolbox, problem) or overrides(problem, "operators"):
        return EGA()
    too_few = options.population is not None and options.population < LEAST_SAMPLE
    suits_cma = encoding.real_share >= MOSTLY_REAL and not (
        too_few or overrides(problem, "improve")
    )
    return CMA() if suits_cma else EGA()
