"""Maximising an acquisition function by a short evolutionary search, which costs no evaluation."""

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
MAX_CHILDREN, MIN_CHILDREN, EFFORT = 100, 30, 300
"""A round has `EFFORT` children divided by the objectives and constraints, within these limits."""
MAX_STEP, MIN_STEP = 0.4, 0.001
"""The range of mutation step sizes in the unit cube, from which they are drawn log-uniformly."""
DIFFERENTIAL_RATE = 0.4
"""The fraction of children that move along the difference of two parents."""


def maximize_acquisition(
    acquire: Acquisition, archive: Population, branch: Genomes | None, search: Search
) -> Genomes:
    """All genomes tried, best first: by violation, then by being in `branch`, then by `acquire`."""
    encoding = search.encoding
    outputs = costs_of(archive).shape[1] + search.constraint_values(archive.genomes[:1]).shape[1]
    count = int(np.clip(EFFORT // outputs, MIN_CHILDREN, MAX_CHILDREN))
    children: Floats = search.rng.random((count, encoding.dimension))
    elite = places_of(archive.genomes[: PARENTS if archive.costs is None else count], encoding)
    if len(elite):
        children = np.concatenate((children, _mutate(elite, count, search)))
    genomes, places, keys = archive.genomes[:0], children[:0], np.empty((3, 0))
    for _ in range(ROUNDS):
        # Judge them as they would be evaluated: rounded, and without their unused genes.
        new = encoding.canonical(genomes_at(children, encoding))
        children = places_of(new, encoding)
        genomes, places = np.concatenate((genomes, new)), np.concatenate((places, children))
        off_branch = np.zeros(len(new)) if branch is None else ~in_branch_of(branch, new, search)
        keys = np.hstack((keys, [-acquire(children), off_branch, known_violation(new, search)]))
        order = np.lexsort(keys)
        best = places[order[:count]]
        children = _mutate(best[is_new(best, best[:0])][:PARENTS], count, search)
    return genomes[order]


def in_branch_of(example: Genomes, genomes: Genomes, search: Search) -> Mask:
    """Which genomes use the same `OneOf` branch as the example."""
    branches = np.asarray(search.encoding.niches(np.concatenate((genomes, example))))
    return np.asarray(branches[:-1] == branches[-1])


def _mutate(parents: Floats, count: int, search: Search) -> Floats:
    """Children with a wide range of step sizes. Earlier parents are chosen more often."""
    rng, shape = search.rng, (count, parents.shape[1])
    base, plus, minus = parents[(len(parents) * rng.random((3, count)) ** 2).astype(int)]
    sizes, rates, kinds = rng.random((3, count, 1))
    steps = MAX_STEP * (MIN_STEP / MAX_STEP) ** sizes * rng.normal(size=shape)
    steps = np.where(categorical_of(search.encoding), rng.random(shape) - base, steps)
    draws = rng.random(shape)
    steps *= draws <= np.maximum(rates, draws.min(axis=1, keepdims=True))
    along = (kinds < DIFFERENTIAL_RATE) & (plus != minus).any(axis=1, keepdims=True)
    return np.asarray((base + np.where(along, sizes * (plus - minus), steps)).clip(0, 1))
