"""From a problem and options to a search that is ready to start."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoframe.algorithms import EGA, Algorithm, Search
from evoframe.arrays import Genomes, Rng
from evoframe.encodings import Encoding
from evoframe.engine.options import SEARCH, RunOptions
from evoframe.engine.toolbox import assemble
from evoframe.errors import PluginError, UsageError
from evoframe.problem import HasDefaults, Problem
from evoframe.registry import installed

MOST_GENES = 200_000_000
"""In a whole population. A generation holds a few copies of it, at up to 8 bytes a gene."""


def defaults_of(problem: Problem[Any]) -> RunOptions:
    return RunOptions(**problem.defaults()) if isinstance(problem, HasDefaults) else RunOptions()


def set_up(
    problem: Problem[Any],
    given: RunOptions,
    rng: Rng,
    budget: int | None,
    generations: int | None = None,
) -> tuple[Algorithm[Any], Search]:
    defaults = defaults_of(problem)
    options = RunOptions(**(defaults.only(SEARCH) | given.only(SEARCH)))
    encoding = problem.encoding()
    if not isinstance(encoding, Encoding):
        raise UsageError(f"An encoding such as ef.Bits(10) is needed, not {encoding!r}.")
    if problem.direction not in ("minimize", "maximize"):
        raise PluginError(f"direction is 'minimize' or 'maximize', not {problem.direction!r}.")

    algorithm = choose_algorithm(given.algorithm, defaults.algorithm)
    encoding = algorithm.genome(encoding)
    size = options.population or algorithm.default_size(encoding)
    if size * encoding.length > MOST_GENES:
        raise UsageError(
            f"{size:,} genomes of {encoding.length:,} genes are too large for memory: the limit is "
            f"{MOST_GENES:,} genes in all. Make the genome or the population smaller."
        )
    initial = _initial(options.initial, encoding)
    toolbox = assemble(algorithm, encoding, problem, options.toolbox)
    noisy = options.noisy or problem.noisy
    search = Search(problem, encoding, toolbox, rng, size, initial, noisy, budget, generations)
    return algorithm, search


def choose_algorithm(asked: Any, preferred: Any) -> Algorithm[Any]:
    """What the user asked for, with the problem's settings where it prefers the same algorithm."""
    algorithm, default = as_algorithm(asked), as_algorithm(preferred)
    if algorithm is None:
        return default or EGA()
    return default.replace(**algorithm.given()) if type(default) is type(algorithm) else algorithm


def as_algorithm(choice: Any) -> Algorithm[Any] | None:
    """An algorithm from its name, class, or options with a `name`. None for "auto"."""
    if isinstance(choice, Algorithm):
        return choice
    if isinstance(choice, type) and issubclass(choice, Algorithm):
        return choice()
    if isinstance(choice, str):
        return None if choice == "auto" else installed().algorithm(choice)()
    if isinstance(choice, Mapping) and "name" in choice:
        options = dict(choice)
        return installed().algorithm(options.pop("name"))(**options)
    raise UsageError(f"algorithm= takes a name, or options such as ef.EGA(), not {choice!r}.")


def _initial(candidates: Any, encoding: Encoding) -> Genomes:
    """The candidates as genomes. Even when there are none, the array has the genomes' type."""
    none = np.empty((0, encoding.length), encoding.dtype)
    try:
        if candidates is None or len(candidates) == 0:
            return none
        genomes = encoding.encode(candidates)
    except (TypeError, ValueError, KeyError) as error:
        raise UsageError(f"initial= takes a list of valid candidates: {error}") from error
    return encoding.check(genomes, "initial=, a list of candidates,").astype(none.dtype)
