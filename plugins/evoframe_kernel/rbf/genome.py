"""The hidden layer as a genome."""

from typing import Self

import numpy as np
from pydantic import Field, InstanceOf

import evoframe as ef
from evoframe.arrays import Floats, Genomes, Rng
from evoframe.learn import Samples

MIN_WIDTH, MAX_WIDTH = 0.01, 10.0


class Units(ef.Reals):
    """Each unit's centre and the logarithm of its width, followed by any weight offsets.

    Lengths are in units of the rows' total standard deviation. Offsets are added to the solved
    output weights, so that evolution can fit those to a loss of the user's own.
    """

    count_of_units: int = Field(description="How many Gaussian units there are")
    rows: InstanceOf[Samples] = Field(description="Where centres start", exclude=True, repr=False)

    @classmethod
    def among(cls, rows: Samples, count: int, offsets: int = 0) -> Self:
        low, high = rows.X.min(axis=0), rows.X.max(axis=0)
        margin = (high - low) / 4
        lower = np.tile([*(low - margin), np.log(MIN_WIDTH)], count).tolist() + [-2.0] * offsets
        upper = np.tile([*(high + margin), np.log(MAX_WIDTH)], count).tolist() + [2.0] * offsets
        return cls(low=lower, high=upper, count_of_units=count, rows=rows)

    def sample(self, count: int, rng: Rng) -> Genomes:
        """Centres on random rows, one from each class first. A genome's widths are all similar."""
        genomes, strata = np.zeros((count, self.length)), self.rows.strata
        weights = np.bincount(strata)[strata] ** -0.5
        for genome in genomes:
            order = np.argsort(rng.exponential(size=len(strata)) / weights)
            firsts = np.sort(np.unique(strata[order], return_index=True)[1])
            chosen = np.r_[order[firsts], np.delete(order, firsts)][: self.count_of_units]
            units = self.split(genome)[0]
            # Sorted by class, so that crossover swaps centres of the same class.
            units[:, :-1] = self.rows.X[np.resize(chosen[np.argsort(strata[chosen])], len(units))]
            units[:, -1] = rng.uniform(-1.2, 0.2) + rng.normal(0, 0.1, len(units))
        return self.repair(genomes)

    def split(self, genome: Floats) -> tuple[Floats, Floats]:
        """Views of the units, with a row for each, and of the weight offsets."""
        end = self.count_of_units * (self.rows.X.shape[1] + 1)
        return genome[:end].reshape(self.count_of_units, -1), genome[end:]
