"""ega's climbers, for a search that does not wait for scores."""

from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.climbers import (
    CLIMBING,
    COMPARED_OPTIMA,
    GREATEST_WEIGHT,
    MULTISTART,
    majority_votes,
    with_optimum,
)
from evoframe.algorithms.steady.climber import NUMBER, Climber
from evoframe.arrays import Floats, Genomes
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.operators.climbing import disputed_genes, perturbed

MOST_CLIMBERS = 32
VOTE_CHANCE = 0.03
"""The chance that the best climber, at a local optimum, tries a majority vote."""
MEMORY = 0.99
"""What is left of a way's credit for a new best, after each of its trials."""
WEIGHTS_BESIDE, WEIGHTS_WITHIN = (1, 1, 1), (1, 0.2, 0)
"""Those of ways without credit, where the climbers work beside the population, or within it."""


@dataclass(frozen=True)
class SteadyClimbers:
    best: Climber
    """Number 0, which stays with the best so far."""
    optima: Population
    others: tuple[Climber, ...] = ()
    """Those from random starts, oldest first. While one waits for scores, the next one climbs."""
    started: int = 0
    credits: tuple[float, ...] = (0.0, 0.0, 0.0)
    """For breeding, climbing and multi-start: the new bests that each has lately found."""

    def weights(self, beside: bool) -> Floats:
        """Each way's share of the trials, in proportion."""
        weights = np.add(WEIGHTS_BESIDE if beside else WEIGHTS_WITHIN, self.credits)
        if beside and self.best.untried:
            weights[CLIMBING] = GREATEST_WEIGHT
        return weights.clip(max=GREATEST_WEIGHT)

    def ask_best(
        self, count: int, population: Population, beside: bool, search: Search
    ) -> tuple["SteadyClimbers", Brood]:
        """Up to `count` trials. At a local optimum they are votes or perturbations."""
        best, encoding, rng = self.best, search.encoding, search.rng
        if best.is_idle and not beside:
            best = best.moved_to(best.at, search)
        if not best.is_idle:
            best, trials = best.ask(count, self._donors(), search)
            return replace(self, best=best), trials
        if rng.random() < VOTE_CHANCE:
            moved = rng.permutation(majority_votes(self.optima, population, rng))[:count]
            return self, best.trying(moved[encoding.is_valid(moved)])
        disputed = disputed_genes(best.at.genomes, self.optima.genomes[:COMPARED_OPTIMA])
        moved = perturbed(best.at.genomes, count + 1, disputed, encoding, rng)
        return self, best.trying(moved[rng.integers(2) :][:count])  # Odd rows are another kind.

    def ask_others(
        self, count: int, pending: int, mixes: bool, search: Search
    ) -> tuple["SteadyClimbers", Brood | None]:
        """Up to `count` trials, from the oldest climber that has any."""
        climbers, others, trials = self, [], None
        for old in self.others:
            climber: Climber | None = old
            if trials is None and old.is_idle:
                if old.waited < pending:  # Its last scores may still bring a gain.
                    climber = replace(old, waited=old.waited + count)
                else:
                    climbers, climber = climbers._at_optimum(old, mixes, search)
            if trials is None and climber and not climber.is_idle:
                climber, trials = climber.ask(count, climbers._donors(), search)
            others += [climber] if climber else []
        if trials is None and len(others) < MOST_CLIMBERS:
            climbers = replace(climbers, started=self.started + 1)
            climber = Climber.at_random(climbers.started, search)
            climber, trials = climber.ask(1, climbers._donors(), search)
            others.append(climber)
        return replace(climbers, others=tuple(others)), trials

    def tell(self, trial: Population, traits: Floats, search: Search) -> "SteadyClimbers":
        """After one climber's trial."""
        if traits[NUMBER] == 0:
            best = self.best.tell(trial, traits, search)
            return replace(self, best=best, credits=self._credits(CLIMBING, trial))
        others = tuple(
            climber.tell(trial, traits, search) if climber.number == traits[NUMBER] else climber
            for climber in self.others
        )
        return replace(self, others=others).offered(MULTISTART, trial, search)

    def offered(self, way: int, found: Population, search: Search) -> "SteadyClimbers":
        """After what another way has found. The best climber moves there if it is better."""
        best, leader = self.best, found.best().carrying(None)
        if leader.key() < best.at.key():
            best = replace(best.moved_to(leader, search), merged=None, merge_due=None)
        return replace(self, best=best, credits=self._credits(way, found))

    def remembering(self, found: Population) -> "SteadyClimbers":
        return replace(self, optima=with_optimum(found, self.optima))

    def _at_optimum(
        self, climber: Climber, mixes: bool, search: Search
    ) -> tuple["SteadyClimbers", Climber | None]:
        """Archive where it stands. It then mixes once, and so does the best if it is free."""
        climbers = self.remembering(climber.at)
        if climber.groups is not None or not mixes:
            return climbers, None
        donors = climbers._donors()
        if self.best.is_idle:
            climbers = replace(climbers, best=self.best.mixing(donors, search))
        return climbers, climber.mixing(donors, search)

    def _credits(self, way: int, found: Population) -> tuple[float, ...]:
        credits = list(self.credits)
        credits[way] *= MEMORY ** len(found)
        credits[way] += found.best().key() < self.best.at.key()
        return tuple(credits)

    def _donors(self) -> Genomes:
        return np.concatenate((self.optima.genomes, self.best.at.genomes))
