"""Calling a DEAP operator: with its settings, under the run's seed, and failing by name."""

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
EVER_LARGER = "makes every tree larger than its parents, and a Tree has a max_size"
UNBRIDGED = {
    "cxSemantic": EVER_LARGER,
    "mutSemantic": EVER_LARGER,
    "cxESBlend": NO_STRATEGY,
    "cxESTwoPoint": NO_STRATEGY,
    "cxESTwoPoints": NO_STRATEGY,
    "mutESLogNormal": NO_STRATEGY,
    "cxMessyOnePoint": "changes a genome's length, which is fixed here. Use cxOnePoint",
    "selNSGA3WithMemory": "keeps a memory that a run could not save. Use selNSGA3",
}


class Bridged:
    def __init__(self, kind: str, operator: Callable[..., Any], settings: dict[str, Any]) -> None:
        if not callable(operator):
            raise UsageError(f"evoframe.deap.{kind} takes a DEAP operator, not {operator!r}.")
        self.kind, self.operator, self.name = kind, operator, name_of(operator)
        self.settings = (operator.keywords if isinstance(operator, partial) else {}) | settings
        inner = operator
        while isinstance(inner := inspect.unwrap(inner), partial):
            inner = inner.func
        module = str(getattr(inner, "__module__", None))
        self.stock = name_of(inner) if module.startswith("deap.") else None
        """Its name, if it is one of DEAP's own."""
        if self.stock in UNBRIDGED:
            raise self.refusal(f"cannot be bridged: it {UNBRIDGED[self.stock]}")
        self.is_for_trees = module == "deap.gp"
        if self.stock and not self.stock.startswith(PREFIXES[kind]):
            raise UsageError(
                f"{self.stock} is not a {kind}: evoframe.deap.{kind} takes those of DEAP's "
                f"operators whose names begin with {PREFIXES[kind]!r}."
            )

    def refusal(self, cause: str) -> UsageError:
        return UsageError(f"The {self.kind} {self.stock or self.name} {cause}.")

    def keywords(self, more: dict[str, Any], arguments: int) -> dict[str, Any]:
        """All its keywords, which must be the ones that it takes after so many arguments."""
        keywords = self.settings | more
        try:
            signature = inspect.signature(self.operator, follow_wrapped=bool(self.stock))
            signature.bind(*[None] * arguments, **keywords)
        except TypeError as error:
            raise self.refusal(
                f"cannot be called: {error}. Give its settings as keywords, to the bridge or to "
                "`register`"
            ) from None
        return keywords

    @contextmanager
    def running(self, rng: Rng) -> Iterator[None]:
        with seeded_globals(rng):
            try:
                yield
            except UsageError:
                raise
            except Exception as error:
                if isinstance(error, AttributeError) and isinstance(error.obj, list):
                    raise self.refusal(f"needs individuals with a `{error.name}`") from error
                if self.stock:
                    raise self.refusal(f"failed with {error!r}. Check its settings") from error
                raise
