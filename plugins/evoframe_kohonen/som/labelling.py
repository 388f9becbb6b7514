"""Labelling neurons with classes. Slow to import: import it late."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Samples
from evoframe_kohonen.som.kernels import inverse_distances
from evoframe_kohonen.som.map import Map, inverse_distance_weights

MIN_DISTANCE = 1e-9
"""The floor of a distance, as a fraction of the map's extent. It keeps 1 / distance finite."""
BLOCK_CELLS = 2**18
TIE_BREAK = 0.5
"""The total weight of the inverse distances, in votes. It breaks ties, but cannot outweigh a
vote."""


@dataclass(frozen=True)
class NeuronVotes:
    """The evidence for each neuron's class. `votes` and `closeness` are neurons × classes."""

    votes: Floats
    closeness: Floats
    """P: the sum of 1 / distance over all rows of the class."""
    y: Ints
    repeats: Ints
    """How many duplicates of each row there are in its class, itself included."""
    voters: Ints
    """Each row's nearest neurons, nearest first."""
    squares: Floats
    floor: float
    """The floor of a distance in P."""

    @classmethod
    def of(cls, trained: Map, samples: Samples) -> Self:
        """From rows that all have a class."""
        X, y = np.ascontiguousarray(samples.X, np.float64), samples.y.astype(np.int64)
        voters, squares = trained.voters_of(X)
        votes = np.zeros((trained.lattice.size, len(samples.classes)))
        np.add.at(votes, (voters[:, 0], y), 1)
        floor = MIN_DISTANCE * float(np.ptp(trained.points, axis=0).max()) or MIN_DISTANCE
        closeness = inverse_distances(X, y, trained.points.T.copy(), votes.shape[1], floor).T
        sets = samples.copies * votes.shape[1] + y
        _, indices, counts = np.unique(sets, return_inverse=True, return_counts=True)
        return cls(votes, closeness, y, counts[indices], voters, squares, floor)

    def shares(self, by_vote: bool) -> Floats:
        return _shares(self.votes, self.closeness, by_vote)

    def leave_one_out_accuracy(self, by_vote: bool) -> float:
        return float(np.mean(self.leave_one_out_shares(by_vote).argmax(axis=1) == self.y))

    def leave_one_out_shares(self, by_vote: bool) -> Floats:
        """Each row's vote shares, with the neurons labelled without it and its duplicates."""
        shares = np.empty((len(self.y), self.votes.shape[1]))
        step = max(BLOCK_CELLS // (self.voters.shape[1] * self.votes.shape[1]), 1)
        for start in range(0, len(self.y), step):
            rows = slice(start, start + step)
            y, squares = self.y[rows], self.squares[rows]
            votes, closeness = self.votes[self.voters[rows]], self.closeness[self.voters[rows]]
            each, repeats = np.arange(len(y)), self.repeats[rows]
            own = repeats[:, None] / np.maximum(np.sqrt(squares), self.floor)
            votes[each, 0, y] -= repeats
            closeness[each, :, y] = np.maximum(closeness[each, :, y] - own, 0)
            weights = inverse_distance_weights(squares)[..., None]
            shares[rows] = (weights * _shares(votes, closeness, by_vote)).sum(axis=1)
        return shares


def _shares(votes: Floats, closeness: Floats, by_vote: bool) -> Floats:
    scores = _normalised(closeness)
    return _normalised(votes + TIE_BREAK * scores) if by_vote else scores


def _normalised(scores: Floats) -> Floats:
    totals = scores.sum(axis=-1, keepdims=True)
    return np.ascontiguousarray(scores / np.where(totals, totals, 1))
