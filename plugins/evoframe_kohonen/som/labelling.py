"""Giving neurons classes. Slow to import: import it late."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Samples
from evoframe_kohonen.som.kernels import inverse_distances
from evoframe_kohonen.som.map import Map

NEAREST = 1e-9
"""As a share of the map's extent, the distance of a row that lies on a neuron."""
TIE_BREAK = 0.5
"""In votes, the weight of all the inverse distances together: too little to overturn one."""


@dataclass(frozen=True)
class Ballot:
    """What the labelled rows say of each neuron. Both tables are neurons × classes."""

    votes: Floats
    closeness: Floats
    """P: the sum of 1 / distance over all rows of the class."""
    neurons: Ints
    y: Ints
    own_closeness: Floats
    """What each row adds to P at its own neuron."""

    @classmethod
    def of(cls, trained: Map, samples: Samples) -> Self:
        known = samples if (samples.y >= 0).all() else samples[samples.y >= 0]
        X, y = np.ascontiguousarray(known.X, np.float64), known.y.astype(np.int64)
        neurons, squares, *_ = trained.match(X)
        votes = np.zeros((trained.lattice.size, len(samples.classes)))
        np.add.at(votes, (neurons, y), 1)
        floor = NEAREST * float(np.ptp(trained.points, axis=0).max()) or NEAREST
        closeness = inverse_distances(X, y, trained.points.T.copy(), votes.shape[1], floor).T
        return cls(votes, closeness, neurons, y, 1 / np.maximum(np.sqrt(squares), floor))

    def shares(self, by_vote: bool) -> Floats:
        return _shares(self.votes, self.closeness, by_vote)

    def leave_one_out_accuracy(self, by_vote: bool) -> float:
        """How often a row gets its class from a neuron that was labelled without it."""
        right = 0
        for rows in np.array_split(np.arange(len(self.y)), -(-len(self.y) // 4096)):
            votes, closeness = self.votes[self.neurons[rows]], self.closeness[self.neurons[rows]]
            own = np.arange(len(rows)), self.y[rows]
            votes[own] -= 1
            closeness[own] = np.maximum(closeness[own] - self.own_closeness[rows], 0)
            right += np.count_nonzero(_shares(votes, closeness, by_vote).argmax(axis=1) == own[1])
        return float(right / len(self.y))


def _shares(votes: Floats, closeness: Floats, by_vote: bool) -> Floats:
    scores = _normalised(closeness)
    return _normalised(votes + TIE_BREAK * scores) if by_vote else scores


def _normalised(scores: Floats) -> Floats:
    totals = scores.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(scores / np.where(totals, totals, 1))
