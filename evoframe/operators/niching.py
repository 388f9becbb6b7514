"""Survival by niches, which gives each branch of a search space the time to be tuned."""

from itertools import count as counting

import numpy as np

from evoframe.arrays import Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.operators.slots import Survive


def niched(
    survive: Survive,
    encoding: Encoding,
    parents: Population,
    children: Population,
    count: int,
    *,
    rng: Rng,
) -> Population:
    """Apply `survive` within each niche. The k-th best niche gets slots in proportion to 1/k."""
    combined = children + parents
    niches = np.asarray(encoding.niches(combined.genomes))
    ranked = niches[combined.order()].tolist()
    priorities_of = {niche: counting(k, k) for k, niche in enumerate(dict.fromkeys(ranked), 1)}
    priorities = [next(priorities_of[niche]) for niche in ranked]
    granted = np.array(ranked)[np.argsort(priorities, kind="stable")[:count]]
    of_children, of_parents = np.split(niches, [len(children)])
    survivors = [
        survive(parents[of_parents == niche], children[of_children == niche], slots, rng=rng)
        for niche, slots in zip(*np.unique(granted, return_counts=True), strict=True)
    ]
    return Population.join(survivors or [combined]).ranked()
