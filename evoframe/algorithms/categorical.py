"""A categorical distribution for each unordered gene, as in Hamano and others' CatCMA."""

import math
from dataclasses import dataclass

import numpy as np

from evoframe.algorithms.gaussian import rates_for
from evoframe.arrays import Floats, Ints, Rng
from evoframe.core.frozen import replace

LEARNING_RATE, MAX_LEARNING_RATE = 0.4, 0.5
"""The learning rate with one parent and one free probability, and its upper limit."""


@dataclass(frozen=True)
class Categorical:
    """Independent distributions, whose samples and training data are points in the unit cube."""

    levels: Ints
    """How many values each gene has."""
    margin: float
    """The minimum probability that a gene takes another value than its most likely one."""
    chances: Floats
    """The probabilities: a row for each gene, padded with zeros."""

    @classmethod
    def uniform(cls, levels: Ints, margin: float) -> "Categorical":
        return cls(levels, margin, (np.arange(levels.max()) < levels[:, None]) / levels[:, None])

    @property
    def mode(self) -> Floats:
        values: Ints = self.chances.argmax(axis=1)
        return (values + 0.5) / self.levels

    def sample(self, count: int, rng: Rng) -> Floats:
        uniforms = rng.random((count, len(self.levels), 1))
        values: Ints = (self.chances.cumsum(axis=1) < uniforms).sum(axis=2)
        return (np.minimum(values, self.levels - 1) + 0.5) / self.levels

    def told(self, ranked: Floats) -> "Categorical":
        """Take a natural gradient step towards the values in the better half of the samples."""
        rates, parents = rates_for(1, len(ranked), False), len(ranked) // 2
        rate = min(
            LEARNING_RATE * math.sqrt(rates.mu_eff / (self.levels - 1).sum()), MAX_LEARNING_RATE
        )
        return self.towards(ranked[:parents], rate * rates.weights[:parents])

    def towards(self, places: Floats, weights: Floats) -> "Categorical":
        """Scale the probabilities down, and add each point's weight to those of its values."""
        chances, levels = (1 - weights.sum()) * self.chances, self.levels[:, None]
        values = np.minimum(places * self.levels, self.levels - 1).astype(np.int64)
        np.add.at(chances, (np.arange(len(levels)), values), weights[:, None])
        floor = (np.arange(chances.shape[1]) < levels) * self.margin / (levels - 1)
        above = np.maximum(chances - floor, 0)
        above *= (1 - floor.sum(axis=1, keepdims=True)) / above.sum(axis=1, keepdims=True)
        return replace(self, chances=floor + above)
