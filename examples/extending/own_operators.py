"""A plugin whose problem brings its own operator. Other problems are not affected."""

import numpy as np

import evoframe as ef


def flip_tail(genomes, rates, *, encoding, rng):
    """Flip all bits from each mutation site onwards, which changes just one neighbouring pair."""
    sites = rng.random(genomes.shape) < rates[:, None]
    return genomes ^ (sites.cumsum(axis=1) % 2 == 1)


class Chain(ef.Problem):
    """Make neighbouring bits agree."""

    name = "chain"

    def encoding(self):
        return ef.Bits(200)

    def evaluate(self, bits):
        return np.abs(np.diff(bits, axis=1)).sum(axis=1)

    def operators(self, algorithm):
        return {"mutate": flip_tail}


@ef.hookimpl
def evoframe_problems():
    return [Chain]


if __name__ == "__main__":
    print(ef.run(Chain, seed=1, stop_at=0).fitness)
