"""A plugin with its own encoding: directions, as vectors of length 1."""

import numpy as np
from pydantic import Field

import evoframe as ef


class Direction(ef.Encoding):
    n: int = Field(ge=2, description="How many coordinates")

    @property
    def length(self):
        return self.n

    def sample(self, count, rng):
        return self.repair(rng.normal(size=(count, self.n)))

    def is_valid(self, genomes):
        return np.isclose(np.linalg.norm(genomes, axis=1), 1)

    def repair(self, genomes):
        return genomes / np.linalg.norm(genomes, axis=1, keepdims=True)

    def change(self, genomes, rows, genes, rng):
        genomes[rows, genes] += rng.normal(0, 10 ** rng.uniform(-3, 0, len(rows)))
        genomes[rows] = self.repair(genomes[rows])

    def operators(self):
        # The default crossover swaps genes, which would change the vector's length.
        return {"mate": blend}


def blend(mothers, fathers, rates, *, encoding, rng):
    crossing = rng.random(len(rates)) < rates
    step = (crossing * rng.random(len(rates)))[:, None] * (fathers - mothers)
    return encoding.repair(np.concatenate((mothers + step, fathers - step)))


class Antenna(ef.Problem):
    """Aim between three transmitters, so that the weakest signal is as strong as possible."""

    name = "antenna"
    direction = "maximize"

    def encoding(self):
        return Direction(n=3)

    def evaluate(self, directions):
        return (directions * [1, 2, 2]).min(axis=1)


@ef.hookimpl
def evoframe_problems():
    return [Antenna]


if __name__ == "__main__":
    print(ef.run(Antenna, seed=1).best.round(2))
