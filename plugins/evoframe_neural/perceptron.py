"""A trained multilayer perceptron, in the form that is saved in a run folder."""

from dataclasses import dataclass

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Floats
from evoframe.learn import Scaler, softmax
from evoframe_neural.names import ActivationName
from evoframe_neural.network import Network

# A numeric target is scaled into this range when the output activation is not linear.
TARGET_RANGES = {
    "logistic": (0.1, 0.9),
    "tanh": (-0.8, 0.8),
    "relu": (0.5, 4.5),
    "step": (0.0, 1.0),
}


@dataclass(frozen=True, eq=False)
class Perceptron:
    """A trained multilayer perceptron: the `result.model.predictor` of the problem `weights`.

    Its methods take a matrix of inputs that are already encoded and scaled. To predict from a
    table, use `result.model`.

    Parameters
    ----------
    network : Network
        Its shape.
    weights : ndarray
        A flat array. `network.layers(weights)` gives a matrix for each layer.
    target : Scaler, optional
        How a numeric target was scaled for the output neuron. None for classification.
    softmax : bool
        Whether the outputs go through a softmax.
    limits : ndarray, optional
        For classification: two rows, with each input's minimum and maximum in training. New rows
        are clipped to them, so that one outlier cannot outweigh all other inputs.
    inputs : Scaler, optional
        The scaler for input columns that were too badly scaled to learn from, if there were any.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe_neural import Network
    >>> weights = np.array([0.0, -1, 0, 1])  # each of two outputs has a bias and one weight
    >>> classifier = Perceptron(Network((1, 2), ("linear",)), weights, softmax=True)
    >>> classifier.predict(np.array([[-2.0], [3.0]])).tolist()
    [0, 1]
    """

    network: Network
    weights: Floats
    target: Scaler | None = None
    softmax: bool = False
    limits: Floats | None = None
    inputs: Scaler | None = None

    def __post_init__(self) -> None:
        if self.weights.shape != (self.network.n_weights,):
            raise UsageError(f"A {self.network} network has {self.network.n_weights} weights.")

    def outputs(self, X: Floats) -> Floats:
        """A column for each class, or one column of predictions in the target's own units."""
        from evoframe_neural.objective import ForwardPass

        if self.limits is not None and X.shape[1:] == self.limits.shape[1:]:
            X = X.clip(*self.limits)
        if self.inputs is not None and X.shape[1:] == self.inputs.mean.shape:
            X = self.inputs.scale(X)
        return self.decode(ForwardPass(self.network, X).outputs(self.weights[None])[0])

    def decode(self, signals: Floats) -> Floats:
        """Turn the output neurons' raw values into the target's units, or apply the softmax."""
        if self.target is not None:
            return self.target.unscale(signals)
        return softmax(signals) if self.softmax else signals

    def predict(self, X: Floats) -> Array:
        """Each row's class index, or its predicted value."""
        outputs = self.outputs(X)
        predictions: Array = outputs.argmax(axis=1) if self.target is None else outputs[:, 0]
        return predictions

    def probabilities(self, X: Floats) -> Floats:
        """The outputs, normalised to sum to 1. Those ≤ 0 become tiny, but keep their order."""
        outputs = self.outputs(X)
        probabilities: Floats = np.where(outputs > 0, outputs, 1e-30 / (1 + np.abs(outputs)))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities


def target_scaler(targets: Floats, activation: ActivationName) -> Scaler:
    """A scaler that standardises the targets, or maps them into the activation's range."""
    if activation not in TARGET_RANGES:
        return Scaler.fit(targets)
    low, high = TARGET_RANGES[activation]
    unit = np.where(np.ptp(targets, axis=0), np.ptp(targets, axis=0), 1.0) / (high - low)
    return Scaler(targets.min(axis=0) - low * unit, unit)
