"""Run, score and train layered networks. Importing numba is slow, so import this lazily."""

import numpy as np

from evoframe.arrays import Array, Floats, Ints
from evoframe.compiled import spread
from evoframe.learn import NormName
from evoframe_neural.kernels.descent import descend
from evoframe_neural.kernels.forward import new_tile, write_outputs
from evoframe_neural.kernels.functions import LARGEST_SIGNAL
from evoframe_neural.kernels.gradient import write_gradient
from evoframe_neural.kernels.lanes import LANES
from evoframe_neural.kernels.norms import Task, add_decay, write_errors
from evoframe_neural.names import Activation, Norm
from evoframe_neural.network import Network


class ForwardPass:
    """Computes the outputs of networks of one shape for fixed inputs, with a row per sample."""

    def __init__(self, network: Network, inputs: Floats) -> None:
        self.network = network
        self.samples = len(inputs)
        self._sizes = np.array(network.sizes, np.int64)
        self._activations = np.array([Activation[name] for name in network.activations], np.int64)
        self._inputs = kernel_layout(inputs, network.sizes[0])
        self._n_weights = network.n_weights

    def outputs(self, weights: Floats) -> Floats:
        """Networks × samples × outputs, given a row of weights for each network."""
        networks = self._networks(weights)
        outputs = np.empty((len(networks), self.samples, self.network.sizes[-1]))

        def run(part: slice) -> None:
            shape = self._sizes, self._activations
            write_outputs(networks[part], *shape, self._inputs, self._tile(), outputs[part])

        spread(run, len(networks), networks.size * self.samples)
        return outputs

    def _tile(self) -> Floats:
        return new_tile(sum(self.network.sizes))

    def _networks(self, weights: Floats) -> Floats:
        if weights.shape[1:] != (self._n_weights,):  # the kernels check no bounds
            raise ValueError(f"A {self.network} network has {self._n_weights} weights.")
        return np.array(weights, np.float32, order="C")


class Objective(ForwardPass):
    """The loss of networks: a norm of their errors, plus `decay` × the sum of squared weights.

    If `norm` is a number, it is the p of a p-norm. Biases are not penalised.
    """

    def __init__(
        self,
        network: Network,
        inputs: Floats,
        targets: Floats,
        norm: NormName | float,
        decay: float = 0.0,
    ) -> None:
        super().__init__(network, inputs)
        if len(targets) != len(inputs):
            raise ValueError(f"{len(inputs)} samples cannot have {len(targets)} targets.")
        kind, power = (Norm[norm], 1.0) if isinstance(norm, str) else (Norm.power, float(norm))
        self._task = Task(
            self._sizes,
            self._activations,
            self._inputs,
            kernel_layout(targets, network.sizes[-1]),
            self.samples,
            kind.value,
            power,
            np.where(network.biases(), 0.0, decay),
        )

    def scores(self, weights: Floats) -> Floats:
        """The objective for each row of weights."""
        networks = self._networks(weights)
        scores = np.empty(len(networks))

        def run(part: slice) -> None:
            write_errors(networks[part], self._task, self._tile(), scores[part])

        spread(run, len(networks), networks.size * self.samples)
        add_decay(networks, self._task.decay, scores)
        return scores

    def gradient(self, weights: Floats, samples: Ints | None = None) -> Floats:
        """The objective's gradient for one network, on all samples or on some. `sae` has none."""
        task, network = self._task, self._networks(weights[None])
        if samples is not None:
            padded = np.resize(samples, _padded_length(len(samples)))
            inputs, targets = task.inputs.take(padded, axis=1), task.targets.take(padded, axis=1)
            task = task._replace(inputs=inputs, targets=targets, samples=len(samples))
        error, gradient = np.empty(1), np.empty(self._n_weights)
        signals = self._tile()
        write_errors(network, task, signals, error)
        write_gradient(network[0], task, error[0], signals, self._tile(), gradient)
        return gradient

    def descend(self, weights: Floats, steps: int, limit: float) -> Floats:
        """The weights after at most `steps` steps of L-BFGS, kept within ±`limit`."""
        networks = self._networks(weights)

        def run(part: slice) -> None:
            descend(networks[part], self._task, steps, limit)

        spread(run, len(networks), networks.size * self.samples * steps)
        return networks.astype(np.float64)


def _padded_length(samples: int) -> int:
    return -(-samples // LANES) * LANES


def kernel_layout(table: Array, width: int) -> Floats:
    """An array in the kernels' layout: transposed, in float32, and padded with zeros."""
    if table.shape[1:] != (width,):
        raise ValueError(f"The network needs {width} columns, not an array of {table.shape}.")
    columns = np.zeros((width, _padded_length(len(table))), np.float32)
    np.clip(table.T, -LARGEST_SIGNAL, LARGEST_SIGNAL, out=columns[:, : len(table)])
    return columns
