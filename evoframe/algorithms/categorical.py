"""A distribution for each gene whose values have no order, as in Hamano and others' CatCMA."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.gaussian import rates_for
from evoframe.arrays import Floats, Ints, Rng

RATE, FASTEST = 0.4, 0.5
"""The learning rate for one parent and one free chance, and its limit."""


@dataclass(frozen=True)
class Categorical:
    """It draws, and learns from, places in the unit cube."""

    levels: Ints
    margin: float
    """The least chance that a gene takes another value than its likeliest."""
    chances: Floats
    """A row for each gene, filled up with zeros."""

    @classmethod
    def uniform(cls, levels: Ints, margin: float) -> "Categorical":
        return cls(levels, margin, (np.arange(levels.max()) < levels[:, None]) / levels[:, None])

    @property
    def mode(self) -> Floats:
        values: Ints = self.chances.argmax(axis=1)
        return (values + 0.5) / self.levels

    def sample(self, count: int, rng: Rng) -> Floats:
        lots = rng.random((count, len(self.levels), 1))
        values: Ints = (self.chances.cumsum(axis=1) < lots).sum(axis=2)
        return (np.minimum(values, self.levels - 1) + 0.5) / self.levels

    def told(self, ranked: Floats) -> "Categorical":
        """A step along the natural gradient, towards the values of the better half."""
        rates, parents = rates_for(1, len(ranked), False), len(ranked) // 2
        rate = min(RATE * math.sqrt(rates.mu_eff / (self.levels - 1).sum()), FASTEST)
        return self.towards(ranked[:parents], rate * rates.weights[:parents])

    def towards(self, places: Floats, weights: Floats) -> "Categorical":
        """Each place's values gain its weight. The old chances share what is left of 1."""
        chances, levels = (1 - weights.sum()) * self.chances, self.levels[:, None]
        values = np.minimum(places * self.levels, self.levels - 1).astype(np.int64)
        np.add.at(chances, (np.arange(len(levels)), values), weights[:, None])
        least = (np.arange(chances.shape[1]) < levels) * self.margin / (levels - 1)
        above = np.maximum(chances - least, 0)
        above *= (1 - least.sum(axis=1, keepdims=True)) / above.sum(axis=1, keepdims=True)
        return replace(self, chances=least + above)
