"""Which candidates survive a generation."""

from evoframe.arrays import Rng
from evoframe.core.population import Population


def total_elitism(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """The best of parents and children together. Children win ties, which crosses plateaus."""
    if len(children) > 2 * count:  # most cannot survive, and need not be copied
        children = children[children.order()[:count]]
    # Under noise a parent's mean is surer than a child's one score that equals it.
    everyone = children + parents if parents.repeats is None else parents + children
    return everyone[everyone.order()[:count]]


def replace_worst(parents: Population, children: Population, count: int, *, rng: Rng) -> Population:
    """The children, however poor. Parents stay only to fill the places that are left."""
    return (children + parents[: max(count - len(children), 0)]).ranked()[:count]
