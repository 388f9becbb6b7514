"""Beume, Naujoks and Emmerich's SMS-EMOA, with further ways to breed and to meet constraints."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import BreedingState, admit, choose_for, pick
from evoframe.algorithms.nsga2 import NSGA2
from evoframe.algorithms.unit_cube import genomes_at, levels_of, places_of
from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.operators import Operators
from evoframe.operators.pareto import costs_of, finite_costs, unit_costs

GENETIC, FEW_GENES, ALL_GENES, JUMP, OF_RELAXED = TRAITS = range(5)
"""A candidate has a 1 for the way in which it was bred, and one if its parents were relaxed."""
LEAST_SHARE = 0.1
NEIGHBOUR_DRAW = 0.25
SHORT_OF_BOUND = 0.5
CONVERGED = 0.01
"""A gene has converged when 80% of the population lie within this share of its range."""
JUMP_SHARE, JUMP_SIZE = 0.6, 0.05
LEAST_RELAXED, RELAXED_SHARE = 0.15, 0.5
LEAST_GENERATIONS = 150


@dataclass(frozen=True)
class SMSState(BreedingState):
    relaxed: Population | None = None
    """The best if there were no constraints, from when an infeasible candidate has had costs."""


class SMS(NSGA2):
    """SMS-EMOA, for several objectives: those survive that add most to the hypervolume.

    Parameters
    ----------
    pc : float
        The chance that a pair of parents is crossed.
    pm : float, optional
        The chance that a gene mutates. By default, one gene of a genome mutates on average.
    differential : bool
        Also vary real numbers by differential evolution.
    growing : bool
        On a small budget, start with a smaller population.

    Examples
    --------
    >>> def cost_and_gain(bits):
    ...     return bits.sum(), bits @ [1, 2, 4]
    >>> directions = {"cost": "minimize", "gain": "maximize"}
    >>> len(ef.optimize(cost_and_gain, ef.Bits(3), directions, algorithm=ef.SMS(), seed=1).front)
    4
    """

    name = "sms"

    differential: bool = Field(True, description="Also breed numbers by differential evolution")
    growing: bool = Field(True, description="On a small budget, start with a smaller population")

    @classmethod
    def state_type(cls) -> type[SMSState]:
        return SMSState

    def operators(self) -> Operators:
        return {**super().operators(), "survive": operators.by_hypervolume}

    def start(self, search: Search) -> Rounds[SMSState]:
        first = yield Brood(search.first_genomes())
        return self.tell(SMSState(first[:0]), first, search)

    def step(self, state: BreedingState, search: Search) -> Rounds[SMSState]:
        state, brood = self.ask(state, self._size(state.population, search), 0, search)
        return self.tell(state, (yield brood), search)

    def begin(self, search: Search) -> SMSState:
        return SMSState(**vars(super().begin(search)))

    def ask(
        self, state: BreedingState, count: int, pending: int, search: Search
    ) -> tuple[SMSState, Brood]:
        assert isinstance(state, SMSState)
        broods: list[tuple[Genomes, Floats]] = []
        random = state.random_count(count)
        if random:
            genomes = search.encoding.sample(random, search.rng)
            broods.append((genomes, np.zeros((random, len(TRAITS)))))
        parents, bred = _labelled(state.population), count - random
        if bred and state.relaxed:
            share = min(_made_by(parents)[OF_RELAXED] + LEAST_RELAXED, RELAXED_SHARE)
            if some := search.rng.binomial(bred, share):
                genomes, traits = self._children(state.relaxed, some, search)
                traits[:, OF_RELAXED], bred = 1, bred - some
                broods.append((genomes, traits))
        if bred:
            broods.append(self._children(parents, bred, search))
        brood = Brood(*map(np.concatenate, zip(*broods, strict=True)))
        return replace(state, unsampled=max(state.unsampled - random, 0)), brood

    def tell(self, state: BreedingState, scored: Population, search: Search) -> SMSState:
        assert isinstance(state, SMSState)
        parents, scored, relaxed = _labelled(state.population), _labelled(scored), state.relaxed
        size = self._size(scored if scored.costs is not None else parents, search)
        has_costs = scored.cost < np.inf
        if relaxed or scored.violation[has_costs].any():
            rivals = replace(scored, violation=np.zeros(len(scored)))[has_costs]
            count = max(round(RELAXED_SHARE * size), 1)
            relaxed = admit(rivals, relaxed or rivals[:0], count, True, search)
        population = admit(scored, parents, size, True, search)
        return replace(state, population=population, relaxed=relaxed)

    def _size(self, scored: Population, search: Search) -> int:
        """Few candidates reach the front sooner, and many cover it better."""
        if not (self.growing and search.budget):
            return search.size
        least = max(10, costs_of(scored).shape[1] ** 2)
        first = min(max(search.budget / LEAST_GENERATIONS, least), search.size)
        return int(first + (search.size - first) * min(search.spent() / search.budget, 1) ** 2)

    def _children(self, parents: Population, count: int, search: Search) -> tuple[Genomes, Floats]:
        ways, children = np.full(count, GENETIC), []
        if self.differential and search.encoding.real_share and len(parents) > 3:
            places = places_of(parents.genomes, search.encoding)
            converged = _converged(places) & (levels_of(search.encoding) == 0)
            ways = np.repeat(
                TRAITS[:OF_RELAXED], search.rng.multinomial(count, _shares(parents, converged))
            )
            if len(others := ways[ways != GENETIC]):
                children.append(_differential(parents, places, others, converged, search))
        if genetic := int(np.count_nonzero(ways == GENETIC)):
            genomes = self._breed(parents, choose_for(genetic, parents, search), search)
            children.insert(0, genomes[pick(genetic, genomes, parents, search)])
        return np.concatenate(children), np.eye(len(TRAITS))[ways]


def _labelled(scored: Population) -> Population:
    is_labelled = scored.traits is not None
    return scored if is_labelled else scored.carrying(np.zeros((len(scored), len(TRAITS))))


def _made_by(living: Population) -> Floats:
    """For each trait, the share of the population that has it."""
    assert living.traits is not None
    shares: Floats = living.traits.mean(axis=0)
    return shares


def _converged(places: Floats) -> Mask:
    ordered, tail = np.sort(places, axis=0), len(places) // 10
    converged: Mask = ordered[-1 - tail] - ordered[tail] < CONVERGED
    return converged


def _shares(parents: Population, converged: Mask) -> Floats:
    """An operator's share follows its survivors'. Jumps seldom succeed, but pay well."""
    claims = _made_by(parents)[:JUMP] + LEAST_SHARE
    jumps = JUMP_SHARE * converged.mean()
    return np.append((1 - jumps) * claims / claims.sum(), jumps)


def _differential(
    parents: Population, places: Floats, ways: Ints, converged: Mask, search: Search
) -> Genomes:
    """Each child is a parent, moved by a part of the difference between two others.

    A move of few genes suits independent variables. One of all genes, mostly between neighbours on
    the front, follows linked ones. No difference can free a converged gene, so that one jumps.
    """
    rng, count, (size, genes) = search.rng, len(ways), places.shape
    rows, is_whole = np.arange(count), ways == ALL_GENES
    bases = search.toolbox.select(parents, (count + 1) // 2, rng=rng)[:count]
    pairs = rng.integers(size, size=(2, count))
    if len(near := rows[is_whole & (rng.random(count) < 0.8)]):
        pairs[:, near] = _neighbours(parents, bases[near], rng)
    factors = np.where(is_whole, rng.uniform(0.3, 0.9, count), rng.integers(1, 3, count) / 2)
    moved = is_whole[:, None] | (rng.random((count, genes)) < 0.1)
    moved[rows, rng.integers(genes, size=count)] = True
    steps = moved * factors[:, None] * (places[pairs[0]] - places[pairs[1]])
    if len(jumping := rows[ways == JUMP]):
        steps[jumping] = 0
        stuck = rng.choice(np.flatnonzero(converged), len(jumping))
        steps[jumping, stuck] = rng.laplace(0, JUMP_SIZE, len(jumping))
    targets = (places[bases] + steps).clip(0, 1)
    # Many genes set on their bounds at once would trap the population in a corner.
    overshoots = is_whole[:, None] & ((targets == 0) | (targets == 1))
    targets += overshoots * SHORT_OF_BOUND * (places[bases] - targets)
    # Rounding on the way back would pass off a copy as new.
    is_copy = (targets == places[bases]).all(axis=1, keepdims=True)
    return np.where(is_copy, parents.genomes[bases], genomes_at(targets, search.encoding))


def _neighbours(parents: Population, rows: Ints, rng: Rng) -> Ints:
    """Two for each of these rows: the nearest, by their costs, of a random part of the parents."""
    costs, size = unit_costs(finite_costs(parents)), len(parents)
    drawn = max(round(NEIGHBOUR_DRAW * size), 2)
    starts = rng.integers(size, size=(len(rows), 1))
    rivals = rng.permutation(size)[(starts + np.arange(drawn)) % size]
    distances = sum(np.square(column[rivals] - column[rows, None]) for column in costs.T)
    return np.take_along_axis(rivals, np.argsort(distances, kind="stable")[:, :2], axis=1).T
