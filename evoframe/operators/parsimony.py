"""Parsimony pressure: survival that keeps trees from bloating."""

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.operators.pareto import scores_of
from evoframe.operators.slots import Survive

EQUAL_BITS = 36
"""Scores that agree in this many bits are taken to differ only by rounding."""


def parsimonious(
    survive: Survive,
    encoding: Encoding,
    parents: Population,
    children: Population,
    count: int,
    *,
    rng: Rng,
) -> Population:
    """Apply an elitist `survive` to the candidates whose fitness justifies their size.

    Among candidates with equal scores the smallest is preferred, and the others survive only after
    every other score has a slot. With one objective, the next criterion is how many candidates are
    better and no larger.
    """
    combined = children + parents
    sizes = encoding.complexity(combined.genomes)
    assert sizes is not None
    tie_ranks = _tie_ranks(scores_of(combined), sizes)
    kept = tie_ranks <= np.sort(tie_ranks)[:count].max(initial=0)
    if combined.costs is None:
        order = combined.order()
        dominated_by = _domination_counts(sizes[order], tie_ranks[order] == 0)
        violated = combined.violation[order] > 0
        kept[:] = False
        kept[order[np.lexsort((dominated_by, tie_ranks[order], violated))[:count]]] = True
    return survive(parents[kept[len(children) :]], children[kept[: len(children)]], count, rng=rng)


def smallest_of_best(best: Population, scored: Population, encoding: Encoding) -> Population:
    """`best`, unless a smaller one of `scored` has exactly its score."""
    violation, cost = best.key()
    if not (ties := (scored.cost == cost) & (scored.violation == violation)).any():
        return best
    tied = best + scored[ties].carrying(None)
    row = int(np.argmin(np.asarray(encoding.complexity(tied.genomes))))
    return tied[np.array([row])] if row else best


def _tie_ranks(scores: Floats, sizes: Ints) -> Ints:
    """Each row's rank by size among the rows with the same scores. Ties go to the earlier row."""
    fractions, exponents = np.frexp(scores)
    rounded = np.ldexp(np.rint(fractions * 2**EQUAL_BITS) / 2**EQUAL_BITS, exponents)
    order = np.lexsort((sizes, *rounded.T))
    positions, tie_ranks = np.arange(len(order)), np.empty(len(order), np.int64)
    is_first = (rounded[order] != np.roll(rounded[order], 1, axis=0)).any(axis=1)
    tie_ranks[order] = positions - np.maximum.accumulate(positions * is_first)
    return tie_ranks


def _domination_counts(ranked_sizes: Ints, is_counted: Mask) -> Ints:
    """For each row, how many of the earlier rows that are counted are no larger."""
    distinct, kinds = np.unique(ranked_sizes, return_inverse=True)
    no_larger = (ranked_sizes[:, None] <= distinct) & is_counted[:, None]
    dominated_by: Ints = no_larger.cumsum(axis=0)[np.arange(len(kinds)), kinds] - is_counted
    return dominated_by
