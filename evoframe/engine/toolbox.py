"""Filling the toolbox with the operators of the algorithm, encoding, problem and user."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from functools import partial
from typing import Any, cast

import deap.base

from evoframe.algorithms import Algorithm
from evoframe.arrays import Genomes
from evoframe.core.errors import UsageError, unknown
from evoframe.encodings import Encoding
from evoframe.encodings.nesting import has_complexity, has_niches
from evoframe.operators import Operators, Survive, Toolbox, by_fronts, by_hypervolume, total_elitism
from evoframe.operators.niching import niched
from evoframe.operators.parsimony import parsimonious
from evoframe.plugin.problem import Problem, fitness_function, overrides

SLOTS = "select", "mate", "mutate", "adapt", "climb", "survive"
BRIDGES = {"select": "selection", "mate": "crossover", "mutate": "mutation"}


def assemble(
    algorithm: Algorithm[Any], encoding: Encoding, problem: Problem[Any], own: Any
) -> Toolbox:
    operators = {**algorithm.operators(), **encoding.operators()}
    if (survive := operators.get("survive")) in (total_elitism, by_fronts, by_hypervolume):
        operators["survive"] = _suited(survive, encoding)
    if overrides(problem, "improve"):
        operators["improve"] = problem.improve
    offered = offered_by(problem, algorithm)
    given = registered(own, problem)
    slots = [*SLOTS, "improve", *operators, *offered]
    for slot in given:
        if slot not in slots and get_close_matches(slot, slots, cutoff=0.75):
            raise UsageError(unknown("toolbox slot", slot, slots))
    for slot, operator in {**offered, **given}.items():
        if operator is not None and slot in SLOTS:
            _check_signature(slot, operator)
        if operator is not None and slot in ("mate", "mutate"):
            operator = partial(_guarded, slot, operator)
        if operator and slot == "select" and "encoding" in inspect.signature(operator).parameters:
            operator = partial(operator, encoding=encoding)
        operators[slot] = operator

    toolbox = deap.base.Toolbox()
    for slot, operator in operators.items():
        if operator is not None:
            toolbox.register(slot, operator)
    return cast(Toolbox, toolbox)


def _suited(elitist: Any, encoding: Encoding) -> Survive:
    survive = partial(parsimonious, elitist, encoding) if has_complexity(encoding) else elitist
    is_niched = elitist is total_elitism and has_niches(encoding)
    return partial(niched, survive, encoding) if is_niched else survive


def offered_by(problem: Problem[Any], algorithm: Algorithm[Any]) -> Operators:
    return problem.operators(algorithm) if overrides(problem, "operators") else {}


def registered(toolbox: Any, problem: Problem[Any]) -> Operators:
    """What the user has put in a DEAP toolbox, or in a dict that stands for one.

    DEAP's own entries are left out, and so is the fitness function, which is called anyway.
    """
    if not isinstance(toolbox, Mapping | deap.base.Toolbox | None):
        raise UsageError(f"toolbox= takes a deap.base.Toolbox, not {type(toolbox).__name__}.")
    given = vars(toolbox) if isinstance(toolbox, deap.base.Toolbox) else toolbox or {}
    usual = {"clone": deepcopy, "map": map, "evaluate": _bare(fitness_function(problem))}
    return {slot: op for slot, op in given.items() if slot not in usual or _bare(op) != usual[slot]}


def _bare(operator: Any) -> Any:
    """The function without the `partial` in which DEAP's `register` always wraps it."""
    is_wrapped = isinstance(operator, partial) and not (operator.args or operator.keywords)
    return operator.func if is_wrapped else operator


def _check_signature(slot: str, operator: Callable[..., Any]) -> None:
    parameters = inspect.signature(operator).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    needed = ["rng", "encoding"] if slot in ("mate", "mutate", "climb") else ["rng"]
    if missing := [name for name in needed if name not in parameters]:
        advice = (
            f" Wrap one of DEAP's in evoframe.deap.{BRIDGES[slot]}()." if slot in BRIDGES else ""
        )
        raise UsageError(
            f"The toolbox's {slot!r} must work on whole populations, and take the keyword "
            f"{' and '.join(missing)}.{advice}"
        )


def _guarded(slot: str, operator: Callable[..., Any], *args: Any, **keywords: Any) -> Genomes:
    """Run a user's or a problem's operator, and check the genomes that it returns."""
    encoding: Encoding = keywords["encoding"]
    genomes = encoding.check(operator(*args, **keywords), f"The toolbox's {slot!r}")
    expected = len(args[0]) * (2 if slot == "mate" else 1)
    if len(genomes) != expected:
        raise UsageError(f"The toolbox's {slot!r} gave {len(genomes)} rows instead of {expected}.")
    return genomes.astype(encoding.dtype)
