"""cma's coordinate scan as a state machine, for a search that does not wait for results."""

from dataclasses import dataclass

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.arrays import Genomes, Ints
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.operators import is_new
from evoframe.operators.scanning import MIN_VALUES, across_range, at_local_minima

RANGES, DIPS, MERGES = range(3)
"""The rounds: each gene across its range, its interpolated minima, and the gains combined."""
WAIT = 3
"""A round stops waiting for late results when each worker has had this many other jobs since."""


@dataclass(frozen=True)
class Scan:
    """A scan of several genes at once, in three rounds."""

    start: Population
    genes: Ints
    queue: Genomes
    """This round's trials that have not been handed out yet."""
    tried: Population
    round: int = RANGES
    waited: int = 0
    """How many other genomes were asked for since the queue ran out."""

    @classmethod
    def of(cls, start: Population, genes: Ints, search: Search) -> "Scan":
        encoding, rng = search.encoding, search.rng
        trials = np.concatenate(
            [across_range(start, gene, MIN_VALUES, encoding, rng) for gene in genes.tolist()]
        )
        return cls(start, genes, trials[is_new(trials, start.genomes)], start[:0])

    @property
    def best(self) -> Population:
        return (self.start + self.tried).best()

    def take(self, count: int) -> tuple["Scan", Genomes]:
        """Up to `count` trials."""
        trials, waited = self.queue[:count], self.waited + max(count - len(self.queue), 0)
        return replace(self, queue=self.queue[count:], waited=waited), trials

    def round_is_over(self, pending: int) -> bool:
        return not len(self.queue) and self.waited >= WAIT * pending

    def next_round(self, search: Search) -> "Scan":
        changed = self.tried.genomes != self.start.genomes
        single = changed.sum(axis=1) == 1
        by_gene = {gene: self.tried[single & changed[:, gene]] for gene in self.genes.tolist()}
        by_gene = {gene: tried for gene, tried in by_gene.items() if len(tried)}
        trials = [self.start.genomes]
        if self.round == RANGES:
            trials += [
                at_local_minima(self.start, *each, search.encoding) for each in by_gene.items()
            ]
        else:
            bests = {gene: tried.best() for gene, tried in by_gene.items()}
            for gene in sorted(bests, key=lambda gene: bests[gene].key()):
                if bests[gene].key() < self.start.key():
                    trials.append(trials[-1].copy())
                    trials[-1][0, gene] = bests[gene].genomes[0, gene]
        queue = np.concatenate(trials)[1:]
        queue = queue[search.encoding.is_valid(queue)]
        return replace(self, queue=queue, round=self.round + 1, waited=0)
