"""The shape of a multilayer perceptron."""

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
    """The shape of a multilayer perceptron: its layer sizes and activations, without weights.

    Methods take the weights as one flat array, neuron by neuron: the bias, then a weight for each
    of the neuron's inputs. A contiguous part of the genome therefore holds whole neurons.

    Parameters
    ----------
    sizes : tuple of int
        The size of each layer, from the inputs to the outputs.
    activations : tuple of str
        One for each layer after the inputs: "linear", "logistic", "tanh", "relu" or "step".

    Examples
    --------
    >>> Network((4, 8, 1), ("tanh", "linear")).n_weights
    49
    >>> Network((2, 1), ("relu",)).outputs(weights=[0.5, 1, 2], inputs=[3, 4])
    array([11.5])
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
        """The network's outputs, for one array of weights and one of inputs.

        Either may have leading axes, which broadcast: one network for many inputs, or many networks
        that each get their own inputs.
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

    def neuron_weights(self, neuron: int) -> tuple[Ints, Ints]:
        """Indices of the weights into and out of a hidden neuron, numbered across all layers."""
        first = 0
        for fan_in, width, fan_out in zip(self.sizes, self.sizes[1:], self.sizes[2:], strict=False):
            next_layer = first + (fan_in + 1) * width
            if neuron < width:
                incoming = first + (fan_in + 1) * neuron + np.arange(fan_in + 1)
                return incoming, next_layer + 1 + neuron + (width + 1) * np.arange(fan_out)
            first, neuron = next_layer, neuron - width
        raise IndexError(f"A {self} network has no such hidden neuron.")
