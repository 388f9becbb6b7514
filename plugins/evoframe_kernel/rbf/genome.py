"""The hidden layer as a genome."""

from typing import Self

import numpy as np
from pydantic import Field, InstanceOf

import evoframe as ef
from evoframe.arrays import Floats, Genomes, Rng
from evoframe.learn import Samples

NARROWEST, WIDEST = 0.01, 10.0


class Units(ef.Reals):
    """For each unit its centre, then the logarithm of its width. Last come any nudges.

    Lengths are in spreads of the rows. A nudge is added to a weight of the output layer.
    """

    count_of_units: int = Field(description="How many Gaussian units there are")
    rows: InstanceOf[Samples] = Field(description="Where centres start", exclude=True, repr=False)

    @classmethod
    def among(cls, rows: Samples, count: int, nudges: int = 0) -> Self:
        low, high = rows.X.min(axis=0), rows.X.max(axis=0)
        margin = (high - low) / 4
        least = np.tile([*(low - margin), np.log(NARROWEST)], count).tolist() + [-2.0] * nudges
        most = np.tile([*(high + margin), np.log(WIDEST)], count).tolist() + [2.0] * nudges
        return cls(low=least, high=most, count_of_units=count, rows=rows)

    def sample(self, count: int, rng: Rng) -> Genomes:
        """Centres on rows, taken from the classes in turn, with about one width."""
        genomes, strata = np.zeros((count, self.length)), self.rows.strata
        chances = np.bincount(strata)[strata] ** -0.5
        for genome in genomes:
            order = np.argsort(rng.exponential(size=len(strata)) / chances)
            firsts = np.sort(np.unique(strata[order], return_index=True)[1])
            chosen = np.r_[order[firsts], np.delete(order, firsts)][: self.count_of_units]
            units = self.split(genome)[0]
            # In the order of the classes, so that crossover swaps like for like.
            units[:, :-1] = self.rows.X[np.resize(chosen[np.argsort(strata[chosen])], len(units))]
            units[:, -1] = rng.uniform(-1.2, 0.2) + rng.normal(0, 0.1, len(units))
        return self.repair(genomes)

    def split(self, genome: Floats) -> tuple[Floats, Floats]:
        """Views of a row for each unit, and of the nudges."""
        end = self.count_of_units * (self.rows.X.shape[1] + 1)
        return genome[:end].reshape(self.count_of_units, -1), genome[end:]
