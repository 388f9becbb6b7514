"""evoframe's operators, for a plain DEAP program."""

import math
import random
from collections.abc import MutableSequence, Sequence
from copy import copy
from typing import Any, TypeVar

Genes = TypeVar("Genes", bound=MutableSequence[Any])
T = TypeVar("T")


def cxAnnular(
    ind1: Genes, ind2: Genes, half: bool = False, rng: Any = random
) -> tuple[Genes, Genes]:
    """Swap an arc of the ring in place: any up to half of it, or just `half`.

    Like DEAP's own, it draws from the module `random`, unless `rng` is a `random.Random`.
    """
    size = min(len(ind1), len(ind2))
    if size:
        longest = max(size // 2, 1)
        start = rng.randrange(size)
        for place in range(start, start + (longest if half else rng.randint(1, longest))):
            i = place % size
            ind1[i], ind2[i] = copy(ind2[i]), copy(ind1[i])  # a gene may be a view of an array
    return ind1, ind2


def selDeterministic(individuals: Sequence[T], k: int, fit_attr: str = "fitness") -> list[T]:
    """`k` individuals as neighbouring mates: best and worst, second best and second worst, …

    It favours no one, so use it with an elitist survival such as `selBest`. NaN ranks last.
    """

    def merit(individual: T) -> tuple[float, ...]:
        values: tuple[float, ...] = getattr(individual, fit_attr).wvalues
        return () if any(map(math.isnan, values)) else values

    ranked = sorted(individuals, key=merit, reverse=True)
    places = (i // 2 % len(ranked) for i in range(k))
    return [ranked[~place if i % 2 else place] for i, place in enumerate(places)]
