"""Learning which of an encoding's moves pay, by probability matching."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints

EXPLORATION = 0.1
"""The share of trials whose move is any at all."""
MEMORY = 1000
"""The trials over which a move is judged."""
NO_MOVE = -1


@dataclass(frozen=True)
class MoveChoice:
    rewards: Floats
    trials: Floats
    """For each move, what it has lately earned, and how often it was tried."""

    @classmethod
    def among(cls, moves: int) -> "MoveChoice":
        return cls(np.ones(moves), np.ones(moves))

    def draw(self, lots: Floats) -> Ints:
        """A move for each lot from 0 to 1, in proportion to its reward a trial."""
        worths = self.rewards / self.trials
        floor = sum(worths.tolist()) / len(worths) * EXPLORATION / (1 - EXPLORATION)
        chances = (worths + floor).cumsum()
        moves: Ints = chances.searchsorted(lots * chances[-1])
        return moves

    def told(self, moves: list[float], rewards: list[float]) -> "MoveChoice":
        kept = (1 - 1 / MEMORY) ** len(moves)
        earned, tried = (kept * self.rewards).tolist(), (kept * self.trials).tolist()
        for move, reward in zip(map(int, moves), rewards, strict=True):
            if move != NO_MOVE:
                earned[move] += reward + 1e-9  # Where none pays, all are alike.
                tried[move] += 1
        return MoveChoice(np.array(earned), np.array(tried))
