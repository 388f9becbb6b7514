"""Calling a DEAP operator with its settings and the run's seed, and naming it in errors."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from evoframe.arrays import Rng
from evoframe.core.errors import UsageError, name_of
from evoframe.core.global_random import seeded_globals

PREFIXES = {"crossover": "cx", "mutation": "mut", "selection": "sel"}
NO_STRATEGY = "needs a `strategy` on each individual. For adapted step sizes use algorithm='cma'"
ALWAYS_GROWS = "makes every tree larger than its parents, and a Tree has a max_size"
UNSUPPORTED = {
    "cxSemantic": ALWAYS_GROWS,
    "mutSemantic": ALWAYS_GROWS,
    "cxESBlend": NO_STRATEGY,
    "cxESTwoPoint": NO_STRATEGY,
    "cxESTwoPoints": NO_STRATEGY,
    "mutESLogNormal": NO_STRATEGY,
    "cxMessyOnePoint": "changes a genome's length, which is fixed here. Use cxOnePoint",
    "selNSGA3WithMemory": "keeps a memory that a run could not save. Use selNSGA3",
}


class Bridged:
    """A wrapped operator. `kind` is "crossover", "mutation" or "selection"."""

    def __init__(self, kind: str, operator: Callable[..., Any], settings: dict[str, Any]) -> None:
        if not callable(operator):
            raise UsageError(f"evoframe.deap.{kind} takes a DEAP operator, not {operator!r}.")
        self.kind, self.operator, self.name = kind, operator, name_of(operator)
        self.settings = (operator.keywords if isinstance(operator, partial) else {}) | settings
        inner = operator
        while isinstance(inner := inspect.unwrap(inner), partial):
            inner = inner.func
        module = str(getattr(inner, "__module__", None))
        self.deap_name = name_of(inner) if module.startswith("deap.") else None
        """The operator's name if it is one of DEAP's own, and None if it is the user's."""
        if self.deap_name in UNSUPPORTED:
            raise self.usage_error(f"is not supported: it {UNSUPPORTED[self.deap_name]}")
        self.is_for_trees = module == "deap.gp"
        if self.deap_name and not self.deap_name.startswith(PREFIXES[kind]):
            raise UsageError(
                f"{self.deap_name} is not a {kind}: evoframe.deap.{kind} takes those of DEAP's "
                f"operators whose names begin with {PREFIXES[kind]!r}."
            )

    def usage_error(self, cause: str) -> UsageError:
        return UsageError(f"The {self.kind} {self.deap_name or self.name} {cause}.")

    def keywords(self, extra: dict[str, Any], arguments: int) -> dict[str, Any]:
        """The settings and `extra`, checked against the operator's signature.

        `arguments` is the number of positional arguments that it will be called with.
        """
        keywords = self.settings | extra
        try:
            signature = inspect.signature(self.operator, follow_wrapped=bool(self.deap_name))
            signature.bind(*[None] * arguments, **keywords)
        except TypeError as error:
            raise self.usage_error(
                f"cannot be called: {error}. Give its settings as keywords, to "
                f"evoframe.deap.{self.kind} or to `register`"
            ) from None
        return keywords

    @contextmanager
    def seeded(self, rng: Rng) -> Iterator[None]:
        """Seed the global generators from `rng`, and explain the errors that the operator
        raises."""
        with seeded_globals(rng):
            try:
                yield
            except UsageError:
                raise
            except Exception as error:
                if isinstance(error, AttributeError) and isinstance(error.obj, list):
                    raise self.usage_error(f"needs individuals with a `{error.name}`") from error
                if self.deap_name:
                    raise self.usage_error(f"failed with {error!r}. Check its settings") from error
                raise
