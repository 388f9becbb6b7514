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
    """The encoding of a network's weights: a 32-bit fixed-point number within ±8 for each.

    A candidate is a flat array of weights, ready for `Network.outputs`.

    Parameters
    ----------
    network : Network
        The network whose weights are searched.
    **fields
        Options of `evoframe.FixedPoint`. By default, random weights start within ±1/√inputs.

    Examples
    --------
    >>> from evoframe_neural import Network
    >>> network = Network((2, 1), ("tanh",))
    >>> def output(weights):
    ...     return network.outputs(weights, [1, -1])[0]
    >>> ef.maximize(output, NetworkWeights(network), stop_at=0.9, seed=1).fitness >= 0.9
    True
    """

    network: Network = Field(description="The network that the weights belong to")

    def __init__(self, network: Network, **fields: Any) -> None:
        # With smaller initial weights all neurons are nearly linear, and get stuck on curved data.
        defaults: dict[str, Any] = {
            "size": network.n_weights,
            "start": 1 / math.sqrt(network.sizes[0]),
        }
        super().__init__(network=network, **(defaults | fields))

    def as_bits(self) -> ef.Encoding:
        return ef.FixedPoint(self.size, start=CLASSIC_START).as_bits()

    def reinitialise_neuron(self, genomes: Genomes, rng: Rng) -> Genomes:
        """A copy with random weights into and out of one random hidden neuron, if there is any."""
        changed = genomes.copy()
        if hidden := sum(self.network.sizes[1:-1]):
            incoming, outgoing = self.network.neuron_weights(int(rng.integers(hidden)))
            changed[:, incoming] = rng.normal(0, 2 / math.sqrt(len(incoming)), len(incoming))
            changed[:, outgoing] = rng.normal(0, 0.1, len(outgoing))
        return self.repair(changed)
