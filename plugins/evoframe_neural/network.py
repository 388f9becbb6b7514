"""The shape of a layered perceptron."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from evoframe import UsageError
from evoframe.arrays import Floats, Ints, Mask
from evoframe_neural.names import ActivationName

ACTIVATIONS: dict[ActivationName, Callable[[Floats], Floats]] = {
    "linear": lambda sums: sums,
    "logistic": lambda sums: (1 + np.tanh(sums / 2)) / 2,
    "tanh": np.tanh,
    "relu": lambda sums: np.maximum(sums, 0),
    "step": lambda sums: (sums > 0) * 1.0,
}


@dataclass(frozen=True)
class Network:
    """Layer sizes from the inputs to the outputs, and an activation for each layer of neurons.

    Its weights are kept apart, as one flat row: neuron by neuron, the bias and then a weight for
    each input. A stretch of the genome therefore holds whole neurons.

        network = Network((4, 8, 1), ("tanh", "tanh"))
        ef.maximize(lambda w: network.outputs(w, [0, 1, 0, 1])[0], NetworkWeights(network))
    """

    sizes: tuple[int, ...]
    activations: tuple[ActivationName, ...]

    def __post_init__(self) -> None:
        if len(self.sizes) != len(self.activations) + 1 or min(self.sizes) < 1:
            raise ValueError(
                f"Layers of {self.sizes} do not fit activations {self.activations}. Give one for "
                "each layer after the inputs."
            )
        for name in set(self.activations) - ACTIVATIONS.keys():
            raise ValueError(f"The activation {name!r} is none of {', '.join(ACTIVATIONS)}.")

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))

    @property
    def n_weights(self) -> int:
        return sum((fan_in + 1) * width for fan_in, width in pairwise(self.sizes))

    @property
    def differentiable(self) -> bool:
        return "step" not in self.activations

    def outputs(self, weights: ArrayLike, inputs: ArrayLike) -> Floats:
        """The output neurons' signals, for one row of weights and one of inputs.

        Either may have further axes in front, which broadcast: one network for many inputs, or
        many networks that each get their own.
        """
        weights = np.asarray(weights, np.float64)
        signals: Floats = np.asarray(inputs, np.float64)
        if (weights.shape[-1:], signals.shape[-1:]) != ((self.n_weights,), (self.sizes[0],)):
            raise UsageError(
                f"A {self} network takes {self.n_weights} weights and {self.sizes[0]} inputs, "
                f"not the shapes {weights.shape} and {signals.shape}."
            )
        for layer, name in zip(self.layers(weights), self.activations, strict=True):
            sums = layer[..., 0] + (layer[..., 1:] @ signals[..., None])[..., 0]
            signals = ACTIVATIONS[name](sums)
        return signals

    def biases(self) -> Mask:
        """Which of the weights are biases."""
        layers = pairwise(self.sizes)
        return np.concatenate([np.tile(np.arange(fan_in + 1) == 0, n) for fan_in, n in layers])

    def layers(self, weights: Floats) -> list[Floats]:
        """The weights as a matrix for each layer: a row per neuron, with its bias first."""
        layers, end = [], 0
        for fan_in, width in pairwise(self.sizes):
            start, end = end, end + width * (fan_in + 1)
            layers.append(weights[..., start:end].reshape(*weights.shape[:-1], width, fan_in + 1))
        return layers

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
