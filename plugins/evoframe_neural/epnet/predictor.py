"""An evolved network, as a run folder keeps it."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.learn import Scaler, softmax
from evoframe_neural.epnet.graph import Graph


@dataclass(frozen=True, eq=False)
class EvolvedNetwork:
    network: Graph
    target: Scaler | None = None
    """How a quantity was scaled for the output node. None for classes."""
    inputs: Scaler | None = None
    """How inputs were scaled that the network could not have learnt from as they were."""

    def predict(self, X: Floats) -> Array:
        if self.target is None:
            return np.asarray(self.probabilities(X).argmax(axis=1))
        return self.target.unscale(self._signals(X))[:, 0]

    def probabilities(self, X: Floats) -> Floats:
        return class_shares(self._signals(X))

    def _signals(self, X: Floats) -> Floats:
        from evoframe_neural.epnet.training import outputs

        return outputs(self.network, X if self.inputs is None else self.inputs.scale(X))


def class_shares(signals: Floats) -> Floats:
    """Each class's probability. A lone output is the log odds of the second class."""
    if signals.shape[1] == 1:
        signals = np.column_stack((np.zeros(len(signals)), signals))
    return softmax(signals)
