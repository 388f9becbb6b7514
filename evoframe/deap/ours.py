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
    """Annular crossover, for DEAP: treat the genomes as rings, and swap a random arc in place.

    Parameters
    ----------
    ind1, ind2 : list or array
        The parents, which become the children.
    half : bool, default False
        Swap exactly half of the ring, instead of an arc of random length up to half.
    rng : random.Random, optional
        The random number generator. By default the module `random`, as in DEAP's own operators.

    Returns
    -------
    ind1, ind2
        The same two objects, modified.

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
        for rank in range(start, start + (longest if half else rng.randint(1, longest))):
            i = rank % size
            ind1[i], ind2[i] = copy(ind2[i]), copy(ind1[i])  # a gene may be a view of an array
    return ind1, ind2


def selDeterministic(individuals: Sequence[T], k: int, fit_attr: str = "fitness") -> list[T]:
    """Deterministic selection, for DEAP: pair the best with the worst, and so on inwards.

    It applies no selection pressure, so combine it with elitist survivor selection such as
    `selBest`. An individual whose fitness is NaN ranks last.

    Parameters
    ----------
    individuals : list
        The population to select from.
    k : int
        The number of individuals to return.
    fit_attr : str, default "fitness"
        The attribute that holds an individual's fitness.

    Returns
    -------
    list
        The best, the worst, the second best and so on. `algorithms.varAnd` mates neighbours.

    Examples
    --------
    >>> from deap import base
    >>> class FitnessMax(base.Fitness):
    ...     weights = (1.0,)
    >>> class Individual(list):
    ...     def __init__(self, genes):
    ...         super().__init__(genes)
    ...         self.fitness = FitnessMax([sum(genes)])
    >>> ef.deap.selDeterministic([Individual([n]) for n in (2, 4, 1, 3)], 4)
    [[4], [1], [3], [2]]
    """

    def sort_key(individual: T) -> tuple[float, ...]:
        values: tuple[float, ...] = getattr(individual, fit_attr).wvalues
        return () if any(map(math.isnan, values)) else values

    ranked = sorted(individuals, key=sort_key, reverse=True)
    ranks = (i // 2 % len(ranked) for i in range(k))
    return [ranked[~rank if i % 2 else rank] for i, rank in enumerate(ranks)]
