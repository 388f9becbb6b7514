"""Steps that the genetic algorithms share, and the base class of those with fixed rates."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from pydantic import Field

from evoframe.algorithms.base import Search, State, SteadyState
from evoframe.arrays import Floats, Genomes, Ints
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Rounds
from evoframe.operators import is_new

MIN_PAIRS = 8
"""Mutation takes its steps from the differences between children, so none is bred alone."""


@dataclass(frozen=True)
class BreedingState(State):
    unsampled: int = field(default=0, kw_only=True)
    """How many random genomes `ask` has yet to give before it breeds."""

    def random_count(self, count: int) -> int:
        """How many of the next `count` genomes are random: all, until there are parents."""
        return min(count, self.unsampled) if len(self.population) else count


class FixedRateGA(SteadyState[BreedingState]):
    """Selection, crossover, mutation and survival, by generations or in a steady state."""

    elitist: ClassVar[bool] = True
    """Whether parents compete with their children, so that copies of them are of no use."""

    pc: float = Field(0.9, ge=0, le=1, description="The probability that a pair is crossed")
    pm: float | None = Field(
        None, ge=0, le=1, description="The mutation rate of a gene; by default one per genome"
    )

    @abstractmethod
    def usual_pm(self, search: Search) -> float:
        """The mutation rate of a gene, if the user gives none."""

    def kept(self, search: Search) -> int:
        """How many candidates survive."""
        return search.size

    def slots(self, search: Search) -> set[str]:
        return {*self.operators(), "improve"}

    def start(self, search: Search) -> Rounds[BreedingState]:
        first = yield from self._score(search.first_genomes(), search)
        return BreedingState(self._survive(first[:0], first, search))

    def step(self, state: BreedingState, search: Search) -> Rounds[BreedingState]:
        parents = state.population
        chosen = search.toolbox.select(parents, (search.size + 1) // 2, rng=search.rng)
        genomes = self._breed(parents, chosen, search)[: search.size]
        children = yield from self._score(genomes, search)
        return BreedingState(self._survive(parents, children, search))

    def begin(self, search: Search) -> BreedingState:
        return BreedingState(search.empty_population(), unsampled=unsampled_at_first(search))

    def ask(
        self, state: BreedingState, count: int, pending: int, search: Search
    ) -> tuple[BreedingState, Brood]:
        parents, random = state.population, state.random_count(count)
        genomes = search.encoding.sample(random, search.rng) if random else parents.genomes[:0]
        if bred := count - random:
            children = self._breed(parents, choose_for(bred, parents, search), search)
            genomes = np.concatenate((genomes, children[pick(bred, children, parents, search)]))
        return BreedingState(parents, unsampled=max(state.unsampled - random, 0)), Brood(genomes)

    def tell(self, state: BreedingState, scored: Population, search: Search) -> BreedingState:
        population = admit(scored, state.population, self.kept(search), self.elitist, search)
        return BreedingState(population, unsampled=state.unsampled)

    def _breed(self, parents: Population, chosen: Ints, search: Search) -> Genomes:
        children = cross(parents, chosen, np.full(len(chosen) // 2, self.pc), search)
        rates = np.full(len(children), self.usual_pm(search) if self.pm is None else self.pm)
        return search.toolbox.mutate(children, rates, encoding=search.encoding, rng=search.rng)

    def _score(self, genomes: Genomes, search: Search) -> Rounds[Population]:
        return (yield Brood(genomes) if self.elitist else search.improving(genomes))

    def _survive(self, parents: Population, children: Population, search: Search) -> Population:
        return search.toolbox.survive(parents, children, self.kept(search), rng=search.rng)


def cross(parents: Population, chosen: Ints, rates: Floats, search: Search) -> Genomes:
    """A child for each chosen parent. `rates` has one for each pair."""
    genomes = parents.genomes.take(chosen, axis=0)
    mothers, fathers = genomes[: len(rates)], genomes[len(rates) :]
    return search.toolbox.mate(mothers, fathers, rates, encoding=search.encoding, rng=search.rng)


def unsampled_at_first(search: Search) -> int:
    """How many of the first population are random, beside initial and known candidates."""
    return max(search.size - len(search.initial) - len(search.known or ()), 0)


def choose_for(count: int, parents: Population, search: Search) -> Ints:
    """Parents for at least `count` children: some of the pairs that a generation would have."""
    pairs = max((count + 1) // 2, MIN_PAIRS)
    chosen = search.toolbox.select(parents, max(pairs, (len(parents) + 1) // 2), rng=search.rng)
    couples = np.reshape(chosen, (2, -1))
    return couples[:, search.rng.permutation(couples.shape[1])[:pairs]].ravel()


def pick(count: int, children: Genomes, parents: Population, search: Search) -> Ints:
    """The rows of `count` children, at random, with copies last."""
    copies = ~is_new(children, parents.genomes)
    return (copies + search.rng.random(len(children))).argsort()[:count]


def admit(
    children: Population, parents: Population, count: int, elitist: bool, search: Search
) -> Population:
    """The population after a few children have arrived."""
    children = children[is_new(children.genomes, parents.genomes)]
    if not len(children):
        return parents
    if not elitist:  # Any parent may have to make room, not just the worst.
        parents = parents[search.rng.permutation(len(parents))]
    return search.toolbox.survive(parents, children, count, rng=search.rng)


def counted(rounds: Rounds[Population]) -> Rounds[tuple[Population, int]]:
    """Run the rounds. Returns their result, and how many candidates they had scored."""
    count = 0
    try:
        request = next(rounds)
        while True:
            scored = yield request
            count += len(scored)
            request = rounds.send(scored)
    except StopIteration as end:
        return end.value, count
