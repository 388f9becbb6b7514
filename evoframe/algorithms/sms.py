"""Beume, Naujoks and Emmerich's SMS-EMOA, with differential evolution among its ways to breed."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import BreedingState, choose_for, pick
from evoframe.algorithms.nsga2 import NSGA2
from evoframe.algorithms.unit_cube import genomes_at, places_of
from evoframe.arrays import Genomes, Ints
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.operators import Operators
from evoframe.operators.pareto import finite_costs

GENETIC, FEW_GENES, ALL_GENES = WAYS = range(3)
USED = (1, 1, 1)
LEAST_SHARE = 0.1
NEIGHBOURS = 10
CR = 0.1
F1 = (0.5, 1.0)
F2 = (0.3, 0.9)
TOUR = 1
NEAR = 0.8
BATCH = 1
MUT = 0.0
REFLECT = 0


class SMS(NSGA2):
    """SMS-EMOA, for several objectives: those survive that add most to the hypervolume."""

    name = "sms"

    differential: bool = Field(True, description="Also breed numbers by differential evolution")

    def operators(self) -> Operators:
        return {**super().operators(), "survive": operators.by_hypervolume} | (
            {} if TOUR else {"select": lambda p, n, rng: rng.integers(len(p), size=2 * n)}
        )

    def step(self, state: BreedingState, search: Search) -> Rounds[BreedingState]:
        parents = _labelled(state.population)
        children = yield self._brood(parents, int(search.size * BATCH), search)
        return BreedingState(self._survive(parents, children, search))

    def ask(
        self, state: BreedingState, count: int, pending: int, search: Search
    ) -> tuple[BreedingState, Brood]:
        random = state.random_count(count)
        genomes, traits = search.initial[:0], np.zeros((random, len(WAYS)))
        if random:
            genomes = search.encoding.sample(random, search.rng)
        if count > random:
            bred = self._brood(_labelled(state.population), count - random, search)
            genomes, traits = np.vstack((genomes, bred.genomes)), np.vstack((traits, bred.traits))
        return replace(state, unsampled=max(state.unsampled - random, 0)), Brood(genomes, traits)

    def tell(self, state: BreedingState, scored: Population, search: Search) -> BreedingState:
        state = replace(state, population=_labelled(state.population))
        return super().tell(state, _labelled(scored), search)

    def _brood(self, parents: Population, count: int, search: Search) -> Brood:
        ways = np.full(count, GENETIC)
        if self.differential and search.encoding.real_share and len(parents) > 3:
            shares = (parents.traits.sum(axis=0) + LEAST_SHARE * len(parents)) * USED
            ways = np.sort(search.rng.choice(len(WAYS), count, p=shares / shares.sum()))
        genetic = np.count_nonzero(ways == GENETIC)
        genomes = self._breed(parents, choose_for(genetic, parents, search), search)
        genomes = genomes[pick(genetic, genomes, parents, search)]
        if genetic < count:
            genomes = np.vstack((genomes, _differential(parents, ways[genetic:], search)))
        return Brood(genomes, np.eye(len(WAYS))[ways])


def _labelled(scored: Population) -> Population:
    if scored.traits is not None:
        return scored
    return scored.carrying(np.zeros((len(scored), len(WAYS))))


def _differential(parents: Population, ways: Ints, search: Search) -> Genomes:
    rng, count, size = search.rng, len(ways), len(parents)
    places = places_of(parents.genomes, search.encoding)
    genes = places.shape[1]
    base = search.toolbox.select(parents, (count + 1) // 2, rng=rng)[:count]
    full = ways == ALL_GENES
    costs = finite_costs(parents)
    costs = (costs - costs.min(axis=0)) / np.maximum(np.ptp(costs, axis=0), 1e-300)
    near = np.argsort(np.square(costs).sum(axis=1) - 2 * costs[base] @ costs.T, axis=1)
    reach = np.where(full & (rng.random(count) < NEAR), min(NEIGHBOURS, size), size)
    a = rng.integers(reach)
    b = (a + rng.integers(1, reach)) % reach
    rows = np.arange(count)
    factor = np.where(full, rng.uniform(*F2, count), rng.choice(F1, count))
    steps = factor[:, None] * (places[near[rows, a]] - places[near[rows, b]])
    moved = (rng.random((count, genes)) < CR) | full[:, None]
    moved[rows, rng.integers(genes, size=count)] = True
    new = places[base] + steps * moved
    if REFLECT:
        mid = rng.random(count)[:, None] < REFLECT
        new = np.where(
            mid & (new < 0),
            places[base] / 2,
            np.where(mid & (new > 1), (1 + places[base]) / 2, new),
        )
    out = genomes_at(new.clip(0, 1), search.encoding)
    if MUT:
        out = search.toolbox.mutate(
            out, np.full(count, MUT / genes), encoding=search.encoding, rng=rng
        )
    return out
