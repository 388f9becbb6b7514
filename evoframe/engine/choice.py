"""Choosing the algorithm: the user's, the problem's, or the one that `auto` picks."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from evoframe.algorithms import (
    CMA,
    DE,
    EGA,
    P3,
    SMS,
    SQP,
    Algorithm,
    Annealing,
    Bayes,
    Portfolio,
    SteadyState,
    TrustRegion,
)
from evoframe.algorithms.cma import MIN_SAMPLE
from evoframe.algorithms.sqp import MAX_REALS
from evoframe.algorithms.surrogate import Surrogate
from evoframe.algorithms.unit_cube import categorical_of, levels_of
from evoframe.core.errors import UsageError
from evoframe.encodings import Encoding, Permutation
from evoframe.encodings.nesting import has_complexity, has_niches
from evoframe.encodings.record import fills_the_unit_cube
from evoframe.engine.options import RunOptions
from evoframe.engine.toolbox import registered
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.registry import installed

MIN_GENERATIONS = 10
MAX_MODELLED, MAX_MODELLED_OBJECTIVES, MAX_MODELLED_GENES = 400, 200, 30
"""Up to these budgets and this many genes, a search begins with a surrogate."""
MIN_FOR_THIRD_MEMBER = 500
"""With fewer evaluations a gene, a mixed search is better off without a third member."""
MIN_FOR_POPULATION = 300
"""With fewer evaluations, a population would hardly get past its random start."""
MIN_FOR_ANNEALING = 50
"""The evaluations for each real number from which annealing joins in."""


def choose(
    problem: Problem[Any],
    encoding: Encoding,
    options: RunOptions,
    preferred: Any,
    budget: int | None,
) -> tuple[Algorithm[Any], int]:
    """The algorithm, with the problem's settings if it prefers the same one, and the population."""
    asked, default = as_algorithm(options.algorithm), as_algorithm(preferred)
    automatic = _automatic(problem, encoding, options, budget)
    algorithm = asked or automatic
    if default is not None and type(default) is type(algorithm):
        algorithm = default.replace(**algorithm.given())
    if isinstance(algorithm, Portfolio):
        algorithm = _with_members(algorithm, automatic)
    _check_objectives(algorithm, problem)
    size = algorithm.default_size(algorithm.genome(encoding))
    if asked is None and budget is not None:
        # A large population would spend a small budget on random guesses.
        size = min(size, max(budget // MIN_GENERATIONS, size // 5, 6))
    return algorithm, options.population or size


def _check_objectives(algorithm: Algorithm[Any], problem: Problem[Any]) -> None:
    if algorithm.several_objectives not in (None, len(problem.directions) > 1):
        needs, other = (
            ("several objectives", "ega")
            if algorithm.several_objectives
            else ("one objective", "sms")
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
    if isinstance(choice, str):
        return None if choice == "auto" else as_algorithm({"name": choice})
    if isinstance(choice, Mapping) and "name" in choice:
        options = dict(choice)
        if "+" in (name := options.pop("name")):
            return Portfolio(members=name.split("+"), **options)
        return installed().algorithm(name)(**options)
    raise UsageError(f"algorithm= takes a name, or options such as ef.EGA(), not {choice!r}.")


def _with_members(portfolio: Portfolio, automatic: Algorithm[Any]) -> Portfolio:
    """The portfolio, with algorithms in place of their names."""
    usual = automatic.members if isinstance(automatic, Portfolio) else (automatic,)
    members = tuple(map(as_algorithm, portfolio.members)) or usual
    for member in members:
        is_steady = isinstance(member, SteadyState) and not isinstance(member, Portfolio)
        if member is None or not is_steady or member.several_objectives:
            raise UsageError(
                f"{member.name if member else 'auto'} cannot be in a portfolio, whose members have "
                "one objective and can run without generations."
            )
    if len({member.name for member in members if member}) < len(members):
        raise UsageError("Name each member of a portfolio once.")
    if not all(member.opens for member in members if isinstance(member, SteadyState)):
        members = tuple(
            m.replace(hand_over=True) if isinstance(m, Surrogate) else m for m in members
        )
    return Portfolio(members=members)


def _automatic(
    problem: Problem[Any], encoding: Encoding, options: RunOptions, budget: int | None
) -> Algorithm[Any]:
    # Only the genetic algorithms call operators, so the others would ignore any that are given.
    has_operators = bool(registered(options.toolbox, problem)) or overrides(problem, "operators")
    is_bred = has_operators or overrides(problem, "improve") or encoding.count == 1
    is_numeric = fills_the_unit_cube(encoding) and not is_bred
    is_noisy = options.noisy or problem.noisy
    is_costly = (budget or math.inf) <= MAX_MODELLED and encoding.dimension <= MAX_MODELLED_GENES
    is_costly = is_costly and is_numeric and not is_noisy and encoding.count > (budget or 0)
    if len(problem.directions) > 1:
        if is_costly and (budget or 0) <= MAX_MODELLED_OBJECTIVES:
            return Bayes()
        return SMS(differential=not has_operators, growing=options.population is None)
    searches = _for_numbers(encoding, budget) if is_numeric else _for_structures(encoding, budget)
    too_few = options.population is not None and options.population < MIN_SAMPLE
    if is_bred or (is_noisy and (too_few or not isinstance(searches[0], CMA))):
        return EGA()
    if is_noisy:
        return searches[0]
    members = (Bayes(), TrustRegion()) * is_costly + searches
    return Portfolio(members=members) if len(members) > 1 else members[0]


def _for_structures(encoding: Encoding, budget: int | None) -> tuple[Algorithm[Any], ...]:
    """For other encodings. Only a population limits bloat and keeps several branches going."""
    if has_complexity(encoding) or has_niches(encoding):
        return (EGA(),)
    if type(encoding) is Permutation or (budget or math.inf) < MIN_FOR_POPULATION:
        return (Annealing(),)
    return EGA(), Annealing(), *(P3(),) * encoding.discrete


def _for_numbers(encoding: Encoding, budget: int | None) -> tuple[Algorithm[Any], ...]:
    """For an encoding of numbers and choices. The first is the best on its own."""
    levels = levels_of(encoding)
    is_ordered = ~categorical_of(encoding) & (levels != 2)
    if not is_ordered.any():
        return _for_structures(encoding, budget)
    reals = np.count_nonzero(levels == 0)
    polisher = (SQP(),) if 0 < reals <= MAX_REALS else ()
    is_short = reals < len(levels) and (budget or math.inf) < MIN_FOR_THIRD_MEMBER * len(levels)
    if polisher and is_short and not has_niches(encoding):
        return CMA(), *polisher
    rival = DE() if reals and not categorical_of(encoding).any() else EGA()
    has_time = encoding.moves > 1 and (budget or 0) >= MIN_FOR_ANNEALING * len(levels)
    return CMA(), rival, *polisher, *(Annealing(),) * (has_time and len(levels) > 2)
