"""A plugin with its own algorithm. Its state is plain data, so resuming needs no extra code."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

import evoframe as ef


@dataclass(frozen=True)
class AnnealingState(ef.State):
    temperature: float

    def log(self):
        return {"temperature": self.temperature}


class Annealing(ef.Algorithm[AnnealingState]):
    """Simulated annealing, on a population of independent walkers."""

    name = "annealing"

    cooling: float = Field(0.97, gt=0, lt=1, description="The cooling factor per generation")

    def start(self, search):
        walkers = yield search.first_genomes()  # yield genomes, and get them back evaluated
        return AnnealingState(walkers.ranked(), temperature=1.0)

    def step(self, state, search):
        walkers, rng = state.population, search.rng
        rows, moved = np.arange(len(walkers)), walkers.genomes.copy()
        search.encoding.change(moved, rows, rng.integers(moved.shape[1], size=len(rows)), rng)
        tried = yield moved
        threshold = state.temperature * rng.exponential(size=len(rows))
        accepted = (tried.violation <= walkers.violation) & (tried.cost <= walkers.cost + threshold)
        return AnnealingState(
            (tried[accepted] + walkers[~accepted]).ranked(), state.temperature * self.cooling
        )


@ef.hookimpl
def evoframe_algorithms():
    return [Annealing]


if __name__ == "__main__":
    print(ef.maximize(sum, ef.Bits(30), algorithm=Annealing(), population=4, seed=1).fitness)
