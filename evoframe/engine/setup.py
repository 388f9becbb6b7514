"""From a problem and options to a search that is ready to start."""

from typing import Any

import numpy as np

from evoframe.algorithms import Algorithm, Search
from evoframe.arrays import Genomes, Rng
from evoframe.core.errors import UsageError
from evoframe.encodings import Encoding
from evoframe.engine.choice import choose
from evoframe.engine.options import SEARCH, RunOptions
from evoframe.engine.toolbox import assemble
from evoframe.plugin.contract import check_contract
from evoframe.plugin.problem import Problem, overrides

MOST_GENES = 200_000_000
"""In a whole population. A generation holds a few copies of it, at up to 8 bytes a gene."""


def defaults_of(problem: Problem[Any]) -> RunOptions:
    return RunOptions(**problem.defaults()) if overrides(problem, "defaults") else RunOptions()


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
    if not problem.directions or not set(problem.directions) <= {"minimize", "maximize"}:
        raise UsageError(f"A direction is 'minimize' or 'maximize', not {problem.direction!r}.")

    algorithm, size = choose(problem, encoding, options, defaults.algorithm, budget)
    check_contract(algorithm)
    check_contract(encoding)
    encoding = algorithm.genome(encoding)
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
