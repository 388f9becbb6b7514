"""Survival that keeps trees from bloating."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.operators.pareto import scores_of
from evoframe.operators.slots import Survive

EQUAL_BITS = 36
"""Scores that agree in so many bits differ only by rounding."""


def parsimonious(
    survive: Survive,
    encoding: Encoding,
    parents: Population,
    children: Population,
    count: int,
    *,
    rng: Rng,
) -> Population:
    """An elitist `survive`, among those whose size is worth it.

    Of candidates that score alike, the smallest comes first, and the others only after every other
    score has a place. With one objective, those then stay whom the fewest beat with no more nodes.
    """
    everyone = children + parents
    sizes = encoding.complexity(everyone.genomes)
    assert sizes is not None
    twins = _smaller_twins(scores_of(everyone), sizes)
    kept = twins <= np.sort(twins)[:count].max(initial=0)
    if everyone.costs is None:
        order = everyone.order()
        beaten = _times_beaten(sizes[order], twins[order] == 0)
        violated = everyone.violation[order] > 0
        kept[:] = False
        kept[order[np.lexsort((beaten, twins[order], violated))[:count]]] = True
    return survive(parents[kept[len(children) :]], children[kept[: len(children)]], count, rng=rng)


def smallest_of_best(best: Population, scored: Population, encoding: Encoding) -> Population:
    """`best`, unless a smaller one of `scored` has exactly its score."""
    violation, cost = best.key()
    if not (ties := (scored.cost == cost) & (scored.violation == violation)).any():
        return best
    rivals = best + scored[ties].carrying(None)
    row = int(np.argmin(np.asarray(encoding.complexity(rivals.genomes))))
    return rivals[np.array([row])] if row else best


def _smaller_twins(scores: Floats, sizes: Ints) -> Ints:
    """For each row, how many with the same scores are smaller, or as small and listed before."""
    fractions, exponents = np.frexp(scores)
    rounded = np.ldexp(np.rint(fractions * 2**EQUAL_BITS) / 2**EQUAL_BITS, exponents)
    order = np.lexsort((sizes, *rounded.T))
    places, twins = np.arange(len(order)), np.empty(len(order), np.int64)
    is_first = (rounded[order] != np.roll(rounded[order], 1, axis=0)).any(axis=1)
    twins[order] = places - np.maximum.accumulate(places * is_first)
    return twins


def _times_beaten(ranked_sizes: Ints, counts: Mask) -> Ints:
    """For each row, how many of the earlier ones that count are no larger."""
    distinct, kinds = np.unique(ranked_sizes, return_inverse=True)
    no_larger = (ranked_sizes[:, None] <= distinct) & counts[:, None]
    beaten: Ints = no_larger.cumsum(axis=0)[np.arange(len(kinds)), kinds] - counts
    return beaten
