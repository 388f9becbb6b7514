"""Survival that gives each branch of a search space the time to be tuned."""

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
    """`survive` within each niche. The one with the k-th best leader gets places as 1/k."""
    everyone = children + parents
    niches = np.asarray(encoding.niches(everyone.genomes))
    ranked = niches[everyone.order()].tolist()
    claims_of = {niche: counting(k, k) for k, niche in enumerate(dict.fromkeys(ranked), 1)}
    claims = [next(claims_of[niche]) for niche in ranked]
    granted = np.array(ranked)[np.argsort(claims, kind="stable")[:count]]
    of_children, of_parents = np.split(niches, [len(children)])
    survivors = [
        survive(parents[of_parents == niche], children[of_children == niche], places, rng=rng)
        for niche, places in zip(*np.unique(granted, return_counts=True), strict=True)
    ]
    return Population.join(survivors or [everyone]).ranked()
