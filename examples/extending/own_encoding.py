"""A plugin with its own encoding: shares that add up to 1."""

import numpy as np
from pydantic import Field

import evoframe as ef


class Shares(ef.Encoding):
    n: int = Field(ge=2, description="How many shares")

    @property
    def length(self):
        return self.n

    def sample(self, count, rng):
        return rng.dirichlet(np.ones(self.n), count)

    def is_valid(self, genomes):
        return (genomes >= 0).all(axis=1) & np.isclose(genomes.sum(axis=1), 1)

    def change(self, genomes, rows, genes, rng):
        genomes[rows, genes] *= rng.lognormal(0, 0.3, len(rows))
        genomes[rows] /= genomes[rows].sum(axis=1, keepdims=True)

    def operators(self):
        return {"mate": blend}  # swapping genes, as the usual crossover does, would spoil the sum


def blend(mothers, fathers, rates, *, encoding, rng):
    crossing = rng.random(len(rates)) < rates
    step = (crossing * rng.random(len(rates)))[:, None] * (fathers - mothers)
    return np.concatenate((mothers + step, fathers - step)).clip(0)


class Portfolio(ef.Problem):
    """Spread money over four independent assets with the least variance."""

    name = "portfolio"

    def encoding(self):
        return Shares(n=4)

    def evaluate(self, shares):
        return (shares**2 * [1, 2, 4, 4]).sum(axis=1)


@ef.hookimpl
def evoframe_problems():
    return [Portfolio]


if __name__ == "__main__":
    print(ef.run(Portfolio, seed=1).best.round(2))
