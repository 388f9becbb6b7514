"""Beume, Naujoks and Emmerich's SMS-EMOA, with more variation operators and constraint handling."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from evoframe import operators
from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import BreedingState, admit, choose_for, pick
from evoframe.algorithms.nsga2 import NSGA2
from evoframe.algorithms.unit_cube import genomes_at, levels_of, places_of
from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.operators import Operators
from evoframe.operators.pareto import costs_of, finite_costs, unit_costs

GENETIC, FEW_GENES, ALL_GENES, JUMP, OF_RELAXED = TRAITS = range(5)
"""The traits: a 1 for the operator that made a candidate, and a 1 if its parents were `relaxed`."""
MIN_SHARE = 0.1
"""Added to each operator's share of the survivors, so that none falls out of use."""
NEIGHBOUR_FRACTION = 0.25
"""Neighbours are the nearest two in a random subset with this fraction of the parents."""
BOUND_BACKOFF = 0.5
"""A gene that would pass a bound stops this fraction of the way before it."""
CONVERGED = 0.01
"""A gene has converged when 80% of the population lie within this fraction of its range."""
JUMP_SHARE, JUMP_SIZE = 0.6, 0.05
"""The fraction of children that jump if all genes have converged, and a jump's mean length."""
MIN_RELAXED_SHARE, RELAXED_SHARE = 0.15, 0.5
"""The limits of the fraction of children from `relaxed`. The upper is also its relative size."""
MIN_GENERATIONS = 150
"""With `growing`, the population starts small enough for the budget to last this long."""


@dataclass(frozen=True)
class SMSState(BreedingState):
    relaxed: Population | None = None
    """A second population that ignores the constraints. None until one is violated."""


class SMS(NSGA2):
    """SMS-EMOA, for several objectives: the candidates that add most hypervolume survive.

    Parameters
    ----------
    pc : float
        The probability that a pair of parents is crossed.
    pm : float, optional
        The probability that a gene mutates. By default, one gene of a genome mutates on average.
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

    differential: bool = Field(True, description="Also vary numbers by differential evolution")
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
        parents, bred = _with_traits(state.population), count - random
        if bred and state.relaxed:
            share = min(_trait_shares(parents)[OF_RELAXED] + MIN_RELAXED_SHARE, RELAXED_SHARE)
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
        parents, scored, relaxed = (
            _with_traits(state.population),
            _with_traits(scored),
            state.relaxed,
        )
        size = self._size(scored if scored.costs is not None else parents, search)
        has_costs = scored.cost < np.inf
        if relaxed or scored.violation[has_costs].any():
            unconstrained = replace(scored, violation=np.zeros(len(scored)))[has_costs]
            count = max(round(RELAXED_SHARE * size), 1)
            relaxed = admit(unconstrained, relaxed or unconstrained[:0], count, True, search)
        population = admit(scored, parents, size, True, search)
        return replace(state, population=population, relaxed=relaxed)

    def _size(self, scored: Population, search: Search) -> int:
        """The population size: a small one reaches the front sooner, and a large one covers it."""
        if not (self.growing and search.budget):
            return search.size
        least = max(10, costs_of(scored).shape[1] ** 2)
        first = min(max(search.budget / MIN_GENERATIONS, least), search.size)
        return int(first + (search.size - first) * min(search.spent() / search.budget, 1) ** 2)

    def _children(self, parents: Population, count: int, search: Search) -> tuple[Genomes, Floats]:
        kinds, children = np.full(count, GENETIC), []
        if self.differential and search.encoding.real_share and len(parents) > 3:
            places = places_of(parents.genomes, search.encoding)
            converged = _converged(places) & (levels_of(search.encoding) == 0)
            kinds = np.repeat(
                TRAITS[:OF_RELAXED],
                search.rng.multinomial(count, _operator_shares(parents, converged)),
            )
            if len(others := kinds[kinds != GENETIC]):
                children.append(_differential(parents, places, others, converged, search))
        if genetic := int(np.count_nonzero(kinds == GENETIC)):
            genomes = self._breed(parents, choose_for(genetic, parents, search), search)
            children.insert(0, genomes[pick(genetic, genomes, parents, search)])
        return np.concatenate(children), np.eye(len(TRAITS))[kinds]


def _with_traits(scored: Population) -> Population:
    is_labelled = scored.traits is not None
    return scored if is_labelled else scored.carrying(np.zeros((len(scored), len(TRAITS))))


def _trait_shares(population: Population) -> Floats:
    """For each trait, the fraction of the population that has it."""
    assert population.traits is not None
    shares: Floats = population.traits.mean(axis=0)
    return shares


def _converged(places: Floats) -> Mask:
    ordered, tail = np.sort(places, axis=0), len(places) // 10
    converged: Mask = ordered[-1 - tail] - ordered[tail] < CONVERGED
    return converged


def _operator_shares(parents: Population, converged: Mask) -> Floats:
    """Each operator's share of the children, which follows its share of the survivors.

    Jumps have a share of their own, since they seldom succeed but then gain much.
    """
    weights = _trait_shares(parents)[:JUMP] + MIN_SHARE
    jumps = JUMP_SHARE * converged.mean()
    return np.append((1 - jumps) * weights / weights.sum(), jumps)


def _differential(
    parents: Population, places: Floats, kinds: Ints, converged: Mask, search: Search
) -> Genomes:
    """Differential mutation: each child is a parent plus a scaled difference of two others.

    Moving a few genes suits separable problems. Moving all genes, mostly by the difference of
    neighbours on the front, suits correlated variables. Differences cannot move a converged gene,
    so that gets a random jump.
    """
    rng, count, (size, genes) = search.rng, len(kinds), places.shape
    rows, moves_all = np.arange(count), kinds == ALL_GENES
    bases = search.toolbox.select(parents, (count + 1) // 2, rng=rng)[:count]
    pairs = rng.integers(size, size=(2, count))
    if len(near := rows[moves_all & (rng.random(count) < 0.8)]):
        pairs[:, near] = _neighbours(parents, bases[near], rng)
    factors = np.where(moves_all, rng.uniform(0.3, 0.9, count), rng.integers(1, 3, count) / 2)
    moved = moves_all[:, None] | (rng.random((count, genes)) < 0.1)
    moved[rows, rng.integers(genes, size=count)] = True
    steps = moved * factors[:, None] * (places[pairs[0]] - places[pairs[1]])
    if len(jumping := rows[kinds == JUMP]):
        steps[jumping] = 0
        stuck = rng.choice(np.flatnonzero(converged), len(jumping))
        steps[jumping, stuck] = rng.laplace(0, JUMP_SIZE, len(jumping))
    targets = (places[bases] + steps).clip(0, 1)
    # Many genes set on their bounds at once would trap the population in a corner.
    overshoots = moves_all[:, None] & ((targets == 0) | (targets == 1))
    targets += overshoots * BOUND_BACKOFF * (places[bases] - targets)
    # Converting back from the unit cube rounds, which would make a duplicate look new.
    is_copy = (targets == places[bases]).all(axis=1, keepdims=True)
    return np.where(is_copy, parents.genomes[bases], genomes_at(targets, search.encoding))


def _neighbours(parents: Population, rows: Ints, rng: Rng) -> Ints:
    """For each row, the two nearest in objective space among a random subset of the parents."""
    costs, size = unit_costs(finite_costs(parents)), len(parents)
    drawn = max(round(NEIGHBOUR_FRACTION * size), 2)
    starts = rng.integers(size, size=(len(rows), 1))
    pool = rng.permutation(size)[(starts + np.arange(drawn)) % size]
    distances = sum(np.square(column[pool] - column[rows, None]) for column in costs.T)
    return np.take_along_axis(pool, np.argsort(distances, kind="stable")[:, :2], axis=1).T
