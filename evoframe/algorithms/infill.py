"""The search for the most promising candidate, by a short evolution that evaluates nothing."""

import numpy as np

from evoframe.algorithms.acquisition import Acquisition
from evoframe.algorithms.base import Search
from evoframe.algorithms.surrogate import known_violation
from evoframe.algorithms.unit_cube import categorical_of, genomes_at, places_of
from evoframe.arrays import Floats, Genomes, Mask
from evoframe.core.population import Population
from evoframe.operators import is_new
from evoframe.operators.pareto import costs_of

ROUNDS, PARENTS = 7, 10
MOST_CHILDREN, LEAST_CHILDREN, EFFORT = 100, 30, 300
"""A round has fewer children where each has many objectives and constraints to be worked out."""
LONGEST, SHORTEST = 0.4, 0.001
DIFFERENCES = 0.4
"""The share of children that move along the difference of two parents."""


def evolved(
    promise: Acquisition, archive: Population, rival: Genomes | None, search: Search
) -> Genomes:
    """All that were tried: the feasible first, then those of the rival's branch, by promise."""
    encoding = search.encoding
    outputs = costs_of(archive).shape[1] + search.constraint_values(archive.genomes[:1]).shape[1]
    count = int(np.clip(EFFORT // outputs, LEAST_CHILDREN, MOST_CHILDREN))
    children: Floats = search.rng.random((count, encoding.dimension))
    leaders = places_of(archive.genomes[: PARENTS if archive.costs is None else count], encoding)
    if len(leaders):
        children = np.concatenate((children, _mutated(leaders, count, search)))
    genomes, places, keys = archive.genomes[:0], children[:0], np.empty((3, 0))
    for _ in range(ROUNDS):
        # They are judged as they would be evaluated: rounded, and without their unused genes.
        new = encoding.canonical(genomes_at(children, encoding))
        children = places_of(new, encoding)
        genomes, places = np.concatenate((genomes, new)), np.concatenate((places, children))
        strays = np.zeros(len(new)) if rival is None else ~in_branch_of(rival, new, search)
        keys = np.hstack((keys, [-promise(children), strays, known_violation(new, search)]))
        order = np.lexsort(keys)
        best = places[order[:count]]
        children = _mutated(best[is_new(best, best[:0])][:PARENTS], count, search)
    return genomes[order]


def in_branch_of(example: Genomes, genomes: Genomes, search: Search) -> Mask:
    branches = np.asarray(search.encoding.niches(np.concatenate((genomes, example))))
    return np.asarray(branches[:-1] == branches[-1])


def _mutated(parents: Floats, count: int, search: Search) -> Floats:
    """Children at many distances, more of them from the earlier parents."""
    rng, shape = search.rng, (count, parents.shape[1])
    base, plus, minus = parents[(len(parents) * rng.random((3, count)) ** 2).astype(int)]
    sizes, rates, kinds = rng.random((3, count, 1))
    steps = LONGEST * (SHORTEST / LONGEST) ** sizes * rng.normal(size=shape)
    steps = np.where(categorical_of(search.encoding), rng.random(shape) - base, steps)
    draws = rng.random(shape)
    steps *= draws <= np.maximum(rates, draws.min(axis=1, keepdims=True))
    along = (kinds < DIFFERENCES) & (plus != minus).any(axis=1, keepdims=True)
    return np.asarray((base + np.where(along, sizes * (plus - minus), steps)).clip(0, 1))
