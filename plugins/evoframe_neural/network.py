"""The shape of a layered perceptron."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evoframe.arrays import Mask
from evoframe_neural.names import ActivationName


@dataclass(frozen=True)
class Network:
    """Layer sizes from the inputs to the outputs, and an activation for each layer of neurons.

    Its weights are kept apart, as one flat row: neuron by neuron, the bias and then a weight for
    each input. A stretch of the genome therefore holds whole neurons.
    """

    sizes: tuple[int, ...]
    activations: tuple[ActivationName, ...]

    def __post_init__(self) -> None:
        if len(self.sizes) != len(self.activations) + 1 or min(self.sizes) < 1:
            raise ValueError(f"Layers of {self.sizes} do not fit activations {self.activations}.")

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))

    @property
    def n_weights(self) -> int:
        return sum((fan_in + 1) * width for fan_in, width in pairwise(self.sizes))

    def biases(self) -> Mask:
        """Which of the weights are biases."""
        layers = pairwise(self.sizes)
        return np.concatenate([np.tile(np.arange(fan_in + 1) == 0, n) for fan_in, n in layers])
