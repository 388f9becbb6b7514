"""A trained network, as a run folder keeps it."""

from dataclasses import dataclass

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Floats
from evoframe.learn import Scaler, softmax
from evoframe_neural.names import ActivationName
from evoframe_neural.network import Network

# Where quantities must lie for an output neuron to reach them, if it cannot reach everywhere.
REACH = {"logistic": (0.1, 0.9), "tanh": (-0.8, 0.8), "relu": (0.5, 4.5), "step": (0.0, 1.0)}


@dataclass(frozen=True, eq=False)
class Perceptron:
    network: Network
    weights: Floats
    """One flat row. `network.layers(weights)` gives a matrix for each layer."""
    target: Scaler | None = None
    """How a quantity was scaled for the output neuron. None for classes."""
    softmax: bool = False
    """Whether the outputs go through a softmax."""
    limits: Floats | None = None
    """For classes: each input's least and greatest training value, as two rows. New rows are held
    within them, so that one extreme cell cannot outvote all the others."""
    inputs: Scaler | None = None
    """How inputs were scaled that the network could not have learnt from as they were."""

    def __post_init__(self) -> None:
        if self.weights.shape != (self.network.n_weights,):
            raise UsageError(f"A {self.network} network has {self.network.n_weights} weights.")

    def outputs(self, X: Floats) -> Floats:
        """A column for each class, or one of quantities in the target's own units."""
        from evoframe_neural.objective import ForwardPass

        if self.limits is not None and X.shape[1:] == self.limits.shape[1:]:
            X = X.clip(*self.limits)
        if self.inputs is not None and X.shape[1:] == self.inputs.mean.shape:
            X = self.inputs.scale(X)
        return self.decode(ForwardPass(self.network, X).outputs(self.weights[None])[0])

    def decode(self, signals: Floats) -> Floats:
        """What the output neurons' signals stand for."""
        if self.target is not None:
            return self.target.unscale(signals)
        return softmax(signals) if self.softmax else signals

    def predict(self, X: Floats) -> Array:
        outputs = self.outputs(X)
        answers: Array = outputs.argmax(axis=1) if self.target is None else outputs[:, 0]
        return answers

    def probabilities(self, X: Floats) -> Floats:
        """Each class's share of the outputs. Outputs at or below zero keep only their order."""
        outputs = self.outputs(X)
        shares: Floats = np.where(outputs > 0, outputs, 1e-30 / (1 + np.abs(outputs)))
        shares /= shares.sum(axis=1, keepdims=True)
        return shares


def target_scaler(targets: Floats, activation: ActivationName) -> Scaler:
    """Standardises quantities, or fits them to the range of the output neuron."""
    if activation not in REACH:
        return Scaler.fit(targets)
    low, high = REACH[activation]
    unit = np.where(np.ptp(targets, axis=0), np.ptp(targets, axis=0), 1.0) / (high - low)
    return Scaler(targets.min(axis=0) - low * unit, unit)
