"""Adaptive selection among an encoding's kinds of move, by probability matching."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints

EXPLORATION = 0.1
"""The fraction of trials whose move is chosen uniformly at random."""
MEMORY = 1000
"""The number of trials over which a reward decays."""
NO_MOVE = -1


@dataclass(frozen=True)
class MoveChoice:
    rewards: Floats
    trials: Floats
    """For each move, decaying sums of its rewards and of the times that it was tried."""

    @classmethod
    def among(cls, moves: int) -> "MoveChoice":
        return cls(np.ones(moves), np.ones(moves))

    def draw(self, uniforms: Floats) -> Ints:
        """A move for each number in [0, 1), in proportion to the moves' mean rewards."""
        mean_rewards = self.rewards / self.trials
        floor = sum(mean_rewards.tolist()) / len(mean_rewards) * EXPLORATION / (1 - EXPLORATION)
        cumulative = (mean_rewards + floor).cumsum()
        moves: Ints = cumulative.searchsorted(uniforms * cumulative[-1])
        return moves

    def told(self, moves: list[float], rewards: list[float]) -> "MoveChoice":
        """Record the reward of each trial's move."""
        decay = (1 - 1 / MEMORY) ** len(moves)
        earned, tried = (decay * self.rewards).tolist(), (decay * self.trials).tolist()
        for move, reward in zip(map(int, moves), rewards, strict=True):
            if move != NO_MOVE:
                earned[move] += reward + 1e-9  # If no move is rewarded, all are equally likely.
                tried[move] += 1
        return MoveChoice(np.array(earned), np.array(tried))
