"""The climbers that work beside ega's population on discrete genomes.

One stays with the best candidate so far. The other climbs from random starts, and mixes the
summits that it finds. Neither feeds the population, which would soon hold only their offspring.
"""

from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.breeding import counted
from evoframe.arrays import Genomes
from evoframe.core.population import Population
from evoframe.core.requests import Rounds
from evoframe.lazy import kernels
from evoframe.operators import is_new
from evoframe.operators.climbing import SWEEPS, leap, longest_turn

BREEDING, CLIMBING, SCOUTING = range(3)
GREATEST_CLAIM = 7
"""A way of searching whose every turn finds a champion gets this many times an idle one's share."""
MEMORY = 0.8
MOST_SUMMITS = 100
ADVISERS = 6
USUAL_POPULATION = 32


@dataclass(frozen=True)
class Scouts:
    champion: Population
    summits: Population
    """Where climbs and populations have ended, best first."""
    settled: bool = False
    """Whether every single change to the champion has failed."""
    scout: Population | None = None
    """Where a climb from a random start stands, if it takes more than one turn."""
    scouted: int = 0
    claims: tuple[float, ...] = (1.0, 1.0, 1.0)
    """For breeding, climbing and scouting: their shares of the evaluations, in proportion."""
    clocks: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The evaluations that each has spent, divided by its claim. One that lags has a turn."""

    @classmethod
    def beside(cls, population: Population) -> "Scouts":
        champion = population[:1].carrying(None)
        return cls(champion, champion[:0])

    @property
    def share(self) -> float:
        """The part of the evaluations that is the two climbers' due."""
        return 1 - self.claims[BREEDING] / sum(self.claims)

    def is_due(self, way: int) -> bool:
        return self.clocks[way] < self.clocks[BREEDING]

    def after(self, way: int, found: Population, evaluations: int) -> "Scouts":
        """With a turn accounted for, and the first row found as the champion if it is better."""
        gained = found.key() < self.champion.key()
        claims, clocks = list(self.claims), list(self.clocks)
        claims[way] = MEMORY * claims[way] + (1 - MEMORY) * (GREATEST_CLAIM if gained else 1)
        clocks[way] += max(evaluations, 1) / claims[way]
        scouts = replace(self, claims=tuple(claims), clocks=tuple(clocks))
        if not gained:
            return scouts
        return replace(scouts, champion=found[:1].carrying(None), settled=False)

    def remembering(self, found: Population) -> "Scouts":
        if not is_new(found.genomes[:1], self.summits.genomes)[0]:
            return self
        return replace(self, summits=(found[:1] + self.summits).ranked()[:MOST_SUMMITS])

    def climb(self, living: Population, search: Search) -> Rounds["Scouts"]:
        """The champion's turn: single changes, or where they have all failed, larger ones."""
        encoding, rng, start = search.encoding, search.rng, self.champion
        if self.settled:
            advisers, votes = self.summits.genomes[:ADVISERS], self._votes(living, search)
            climbing = leap(start, advisers, votes, _round(search), encoding=encoding, rng=rng)
            found, trials = yield from counted(climbing)
            settled = np.array_equal(found.genomes, start.genomes)
        else:
            climbing = search.toolbox.climb(start, _round(search), encoding=encoding, rng=rng)
            found, trials = yield from counted(climbing)
            settled = not _is_under_way(start, found, trials, search)
        return replace(self.after(CLIMBING, found, trials), champion=found, settled=settled)

    def explore(self, search: Search) -> Rounds["Scouts"]:
        """The scout's turn."""
        encoding, rng = search.encoding, search.rng
        start = self.scout or (yield encoding.sample(search.size, rng)).best()
        climbing = search.toolbox.climb(start, _round(search), encoding=encoding, rng=rng)
        found, trials = yield from counted(climbing)
        scouted = self.scouted + trials
        if scouted < SWEEPS * encoding.neighbours and _is_under_way(start, found, trials, search):
            return replace(self.after(SCOUTING, found, trials), scout=found, scouted=scouted)

        scouts, finds = replace(self, scout=None, scouted=0).remembering(found), [found]
        for taker in (found, self.champion) if hasattr(search.toolbox, "mix") else ():
            donors = (scouts.summits + self.champion).genomes
            mixing = search.toolbox.mix(taker, donors, _round(search), encoding=encoding, rng=rng)
            mixed, more = yield from counted(mixing)
            scouts = scouts.remembering(mixed) if mixed.key() < taker.key() else scouts
            finds, trials = [*finds, mixed], trials + more
        return scouts.after(SCOUTING, Population.join(finds).best(), search.size + trials)

    def _votes(self, living: Population, search: Search) -> Genomes:
        """What most good candidates agree on. On a rough slope that can lie above them all."""
        votes = []
        for summits, others in (0, 31), (1, 2), (2, 3), (4, 5), (8, 9):
            drawn = living.genomes[search.rng.integers(len(living), size=others)]
            votes.append(kernels.majority(np.concatenate((self.summits.genomes[:summits], drawn))))
        return np.array(votes)


def _round(search: Search) -> int:
    """Small rounds of trials waste fewer. A large population is asked for to keep workers busy."""
    return (
        search.size if search.size > USUAL_POPULATION else min(search.size, USUAL_POPULATION // 2)
    )


def _is_under_way(start: Population, found: Population, trials: int, search: Search) -> bool:
    """Whether a climb was still gaining when its turn ran out."""
    return found.key() < start.key() and trials >= longest_turn(search.encoding, _round(search))
