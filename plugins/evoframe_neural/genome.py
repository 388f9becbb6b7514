"""The genome of a layered network: its weights, as fixed-point numbers."""

import math
from typing import Any

from pydantic import Field

import evoframe as ef
from evoframe.arrays import Genomes, Rng
from evoframe_neural.network import Network

# The largest float32 that a fixed-point number can hold.
LARGEST_WEIGHT = 8 - 2.0**-21
CLASSIC_START = 0.0625


class NetworkWeights(ef.FixedPoint):
    """A fixed-point number for each weight of a network, in the network's order."""

    network: Network = Field(description="The network that the weights belong to")

    def __init__(self, network: Network, **fields: Any) -> None:
        # Any smaller, and all neurons start nearly linear, which is a trap on curved data.
        usual: dict[str, Any] = {
            "size": network.n_weights,
            "start": 1 / math.sqrt(network.sizes[0]),
        }
        super().__init__(network=network, **(usual | fields))

    def as_bits(self) -> ef.Encoding:
        return ef.FixedPoint(self.size, start=CLASSIC_START).as_bits()

    def reinitialise_neuron(self, genomes: Genomes, rng: Rng) -> Genomes:
        """A copy in which one hidden neuron, if there is any, has fresh weights in and out."""
        renewed = genomes.copy()
        if hidden := sum(self.network.sizes[1:-1]):
            incoming, outgoing = self.network.wires(int(rng.integers(hidden)))
            renewed[:, incoming] = rng.normal(0, 2 / math.sqrt(len(incoming)), len(incoming))
            renewed[:, outgoing] = rng.normal(0, 0.1, len(outgoing))
        return self.repair(renewed)
