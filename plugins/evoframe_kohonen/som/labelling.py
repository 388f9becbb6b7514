"""Giving neurons classes. Slow to import: import it late."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Samples
from evoframe_kohonen.points import nearness
from evoframe_kohonen.som.kernels import inverse_distances
from evoframe_kohonen.som.map import Map

NEAREST = 1e-9
"""As a share of the map's extent, the distance of a row that lies on a neuron."""
BLOCK_CELLS = 2**18
TIE_BREAK = 0.5
"""In votes, the weight of all the inverse distances together: too little to overturn one."""


@dataclass(frozen=True)
class NeuronVotes:
    """What the labelled rows say of each neuron. Both tables are neurons × classes."""

    votes: Floats
    closeness: Floats
    """P: the sum of 1 / distance over all rows of the class."""
    y: Ints
    repeats: Ints
    """How many copies of each row there are in its class, itself included."""
    voters: Ints
    """Each row's nearest neurons, nearest first."""
    squares: Floats
    floor: float
    """The least distance that counts in P."""

    @classmethod
    def of(cls, trained: Map, samples: Samples) -> Self:
        known = samples if (samples.y >= 0).all() else samples[samples.y >= 0]
        X, y = np.ascontiguousarray(known.X, np.float64), known.y.astype(np.int64)
        voters, squares = trained.voters_of(X)
        votes = np.zeros((trained.lattice.size, len(samples.classes)))
        np.add.at(votes, (voters[:, 0], y), 1)
        floor = NEAREST * float(np.ptp(trained.points, axis=0).max()) or NEAREST
        closeness = inverse_distances(X, y, trained.points.T.copy(), votes.shape[1], floor).T
        sets = known.copies * votes.shape[1] + y
        _, places, counts = np.unique(sets, return_inverse=True, return_counts=True)
        return cls(votes, closeness, y, counts[places], voters, squares, floor)

    def shares(self, by_vote: bool) -> Floats:
        return _shares(self.votes, self.closeness, by_vote)

    def accuracy(self, by_vote: bool, *, leave_one_out: bool = False) -> float:
        """How often a row gets its class. `leave_one_out` labels without it and its copies."""
        answers = [shares.argmax(axis=1) for shares in self.row_shares(by_vote, leave_one_out)]
        return float(np.mean(np.concatenate(answers) == self.y))

    def row_shares(self, by_vote: bool, leave_one_out: bool) -> Iterator[Floats]:
        """Each class's share of each row's vote, a block of rows at a time."""
        step = max(BLOCK_CELLS // (self.voters.shape[1] * self.votes.shape[1]), 1)
        for start in range(0, len(self.y), step):
            rows = slice(start, start + step)
            y, squares = self.y[rows], self.squares[rows]
            votes, closeness = self.votes[self.voters[rows]], self.closeness[self.voters[rows]]
            if leave_one_out:
                each, repeats = np.arange(len(y)), self.repeats[rows]
                own = repeats[:, None] / np.maximum(np.sqrt(squares), self.floor)
                votes[each, 0, y] -= repeats
                closeness[each, :, y] = np.maximum(closeness[each, :, y] - own, 0)
            yield (nearness(squares)[..., None] * _shares(votes, closeness, by_vote)).sum(axis=1)


def _shares(votes: Floats, closeness: Floats, by_vote: bool) -> Floats:
    scores = _normalised(closeness)
    return _normalised(votes + TIE_BREAK * scores) if by_vote else scores


def _normalised(scores: Floats) -> Floats:
    totals = scores.sum(axis=-1, keepdims=True)
    return np.ascontiguousarray(scores / np.where(totals, totals, 1))
