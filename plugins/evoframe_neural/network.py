"""The shape of a layered perceptron."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evoframe.arrays import Floats, Ints, Mask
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

    @property
    def differentiable(self) -> bool:
        return "step" not in self.activations

    def biases(self) -> Mask:
        """Which of the weights are biases."""
        layers = pairwise(self.sizes)
        return np.concatenate([np.tile(np.arange(fan_in + 1) == 0, n) for fan_in, n in layers])

    def layers(self, weights: Floats) -> list[Floats]:
        """The weights as a matrix for each layer: a row per neuron, with its bias first."""
        shapes = [(width, fan_in + 1) for fan_in, width in pairwise(self.sizes)]
        parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def wires(self, neuron: int) -> tuple[Ints, Ints]:
        """The places of the weights into and out of a hidden neuron, counted across the layers."""
        first = 0
        for fan_in, width, fan_out in zip(self.sizes, self.sizes[1:], self.sizes[2:], strict=False):
            next_layer = first + (fan_in + 1) * width
            if neuron < width:
                incoming = first + (fan_in + 1) * neuron + np.arange(fan_in + 1)
                return incoming, next_layer + 1 + neuron + (width + 1) * np.arange(fan_out)
            first, neuron = next_layer, neuron - width
        raise IndexError(f"A {self} network has no such hidden neuron.")
