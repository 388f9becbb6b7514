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
    """Annular crossover, for DEAP: the genomes are rings, and swap an arc in place.

    Parameters
    ----------
    ind1, ind2 : list or array
        The parents, which become the children.
    half : bool
        Swap exactly half of the ring, in place of any arc up to half.
    rng : random.Random
        By default the module `random`, as in DEAP's own operators.

    Examples
    --------
    >>> first, second = ef.deap.cxAnnular([0] * 6, [1] * 6, half=True)
    >>> sum(first), sum(second)
    (3, 3)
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
    """Deterministic selection, for DEAP: the best beside the worst, and so on inwards.

    It favours no one, so use it with an elitist survival such as `selBest`. NaN ranks last.

    Parameters
    ----------
    individuals : list
    k : int
        How many to return. Neighbours in the list are mates.
    fit_attr : str
        The attribute that holds an individual's fitness.

    Examples
    --------
    >>> from deap import base
    >>> toolbox = base.Toolbox()
    >>> toolbox.register("select", ef.deap.selDeterministic)
    """

    def merit(individual: T) -> tuple[float, ...]:
        values: tuple[float, ...] = getattr(individual, fit_attr).wvalues
        return () if any(map(math.isnan, values)) else values

    ranked = sorted(individuals, key=merit, reverse=True)
    places = (i // 2 % len(ranked) for i in range(k))
    return [ranked[~place if i % 2 else place] for i, place in enumerate(places)]
