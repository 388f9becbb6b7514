"""The climbers that work beside ega's population on discrete genomes.

One stays with the best candidate so far. The other climbs from random starts, and mixes the local
optima that it finds. Neither feeds the population, which would soon hold only their offspring.
"""

from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import counted
from evoframe.arrays import Genomes, Rng
from evoframe.core.population import Population
from evoframe.core.requests import Rounds
from evoframe.lazy import kernels
from evoframe.operators import is_new
from evoframe.operators.climbing import SWEEPS, longest_turn, perturb

BREEDING, CLIMBING, MULTISTART = range(3)
GREATEST_WEIGHT = 7
"""A way of searching whose every turn finds a new best gets this many times an idle one's share."""
MEMORY = 0.8
MOST_OPTIMA = 100
COMPARED_OPTIMA = 6
"""A perturbation favours the genes in which this many of the best local optima differ."""
USUAL_POPULATION = 32


@dataclass(frozen=True)
class Climbers:
    best: Population
    optima: Population
    """Where climbs and populations have ended, best first."""
    settled: bool = False
    """Whether every single change to the best has failed."""
    multistart: Population | None = None
    """Where a climb from a random start stands, if it takes more than one turn."""
    multistart_trials: int = 0
    weights: tuple[float, ...] = (1.0, 1.0, 1.0)
    """For breeding, climbing and multi-start: their shares of the evaluations, in proportion."""
    clocks: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The evaluations that each has spent, divided by its weight. One that lags has a turn."""

    @classmethod
    def beside(cls, population: Population) -> "Climbers":
        best = population[:1].carrying(None)
        return cls(best, best[:0])

    @property
    def share(self) -> float:
        """The part of the evaluations that is the two climbers' due."""
        return 1 - self.weights[BREEDING] / sum(self.weights)

    def is_due(self, way: int) -> bool:
        return self.clocks[way] < self.clocks[BREEDING]

    def after(self, way: int, found: Population, evaluations: int) -> "Climbers":
        """With a turn accounted for, and the first row found as the best if it is better."""
        gained = found.key() < self.best.key()
        weights, clocks = list(self.weights), list(self.clocks)
        weights[way] = MEMORY * weights[way] + (1 - MEMORY) * (GREATEST_WEIGHT if gained else 1)
        clocks[way] += max(evaluations, 1) / weights[way]
        climbers = replace(self, weights=tuple(weights), clocks=tuple(clocks))
        if not gained:
            return climbers
        return replace(climbers, best=found[:1].carrying(None), settled=False)

    def remembering(self, found: Population) -> "Climbers":
        return replace(self, optima=with_optimum(found, self.optima))

    def climb(self, population: Population, search: Search) -> Rounds["Climbers"]:
        """A turn for the best so far: single changes, or if they have all failed, perturbations."""
        encoding, rng, start = search.encoding, search.rng, self.best
        if self.settled:
            optima = self.optima.genomes[:COMPARED_OPTIMA]
            votes = majority_votes(self.optima, population, rng)
            climbing = perturb(start, optima, votes, _round(search), encoding=encoding, rng=rng)
            found, trials = yield from counted(climbing)
            settled = np.array_equal(found.genomes, start.genomes)
        else:
            climbing = search.toolbox.climb(start, _round(search), encoding=encoding, rng=rng)
            found, trials = yield from counted(climbing)
            settled = not _is_under_way(start, found, trials, search)
        return replace(self.after(CLIMBING, found, trials), best=found, settled=settled)

    def climb_anew(self, search: Search) -> Rounds["Climbers"]:
        """A turn of multi-start: a climb from a random start, and then optimal mixing."""
        encoding, rng = search.encoding, search.rng
        start = self.multistart or (yield encoding.sample(search.size, rng)).best()
        climbing = search.toolbox.climb(start, _round(search), encoding=encoding, rng=rng)
        found, trials = yield from counted(climbing)
        spent = self.multistart_trials + trials
        if spent < SWEEPS * encoding.neighbours and _is_under_way(start, found, trials, search):
            climbers = self.after(MULTISTART, found, trials)
            return replace(climbers, multistart=found, multistart_trials=spent)

        climbers = replace(self, multistart=None, multistart_trials=0).remembering(found)
        finds = [found]
        for taker in (found, self.best) if hasattr(search.toolbox, "mix") else ():
            donors = (climbers.optima + self.best).genomes
            mixing = search.toolbox.mix(taker, donors, _round(search), encoding=encoding, rng=rng)
            mixed, more = yield from counted(mixing)
            climbers = climbers.remembering(mixed) if mixed.key() < taker.key() else climbers
            finds, trials = [*finds, mixed], trials + more
        return climbers.after(MULTISTART, Population.join(finds).best(), search.size + trials)


def with_optimum(found: Population, optima: Population) -> Population:
    """The archive of local optima, with the first row found."""
    if not is_new(found.genomes[:1], optima.genomes)[0]:
        return optima
    return (found[:1] + optima).ranked()[:MOST_OPTIMA]


def majority_votes(optima: Population, population: Population, rng: Rng) -> Genomes:
    """What most good candidates agree on. On a rough slope that can lie above them all."""
    votes = []
    for best, others in (0, 31), (1, 2), (2, 3), (4, 5), (8, 9):
        drawn = population.genomes[rng.integers(len(population), size=others)]
        votes.append(kernels.majority(np.concatenate((optima.genomes[:best], drawn))))
    return np.array(votes)


def _round(search: Search) -> int:
    """Small rounds of trials waste fewer. A large population is asked for to keep workers busy."""
    return (
        search.size if search.size > USUAL_POPULATION else min(search.size, USUAL_POPULATION // 2)
    )


def _is_under_way(start: Population, found: Population, trials: int, search: Search) -> bool:
    """Whether a climb was still gaining when its turn ran out."""
    return found.key() < start.key() and trials >= longest_turn(search.encoding, _round(search))
