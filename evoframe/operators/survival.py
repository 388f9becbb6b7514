"""Which candidates survive a generation."""

import numpy as np

from evoframe.arrays import Rng
from evoframe.core.population import Population


def total_elitism(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """The stock `survive`: the best of parents and children. Children win ties, for plateaus.

    Examples
    --------
    >>> toolbox = {"survive": ef.operators.total_elitism}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    # Among many children most cannot survive, and need not be sorted or copied.
    if len(children) > count == len(parents) and not np.count_nonzero(parents.violation):
        children = children[(children.cost <= parents.cost.max()).nonzero()[0]]
    # Under noise a parent's mean is surer than a child's one score that equals it.
    everyone = children + parents if parents.repeats is None else parents + children
    return everyone[everyone.order()[:count]]


def replace_worst(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """A generational `survive`: the children, and parents only to fill the places left.

    Examples
    --------
    >>> toolbox = {"survive": ef.operators.replace_worst}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    return (children + parents[: max(count - len(children), 0)]).ranked()[:count]
