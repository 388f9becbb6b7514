"""An evolved network, in the form that is saved in a run folder."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.learn import Scaler, softmax
from evoframe_neural.epnet.graph import Graph


@dataclass(frozen=True, eq=False)
class EvolvedNetwork:
    """A trained `Graph`: the `result.model.predictor` of the problem `epnet`.

    Its methods take a matrix of inputs that are already encoded and scaled. To predict from a
    table, use `result.model`.

    Parameters
    ----------
    network : Graph
        Its links and weights.
    target : Scaler, optional
        How a numeric target was scaled for the output node. None for classification.
    inputs : Scaler, optional
        The scaler for input columns that were too badly scaled to learn from, if there were any.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe_neural import Graph
    >>> weights = np.array([[-1.0, 2, 0]])  # the log odds of class 1 are 2x - 1
    >>> classifier = EvolvedNetwork(Graph(weights != 0, weights, outputs=1))
    >>> classifier.predict(np.array([[0.0], [1.0]])).tolist()
    [0, 1]
    """

    network: Graph
    target: Scaler | None = None
    inputs: Scaler | None = None

    def predict(self, X: Floats) -> Array:
        """Each row's class index, or its predicted value."""
        if self.target is None:
            return np.asarray(self.probabilities(X).argmax(axis=1))
        return self.target.unscale(self._signals(X))[:, 0]

    def probabilities(self, X: Floats) -> Floats:
        return class_probabilities(self._signals(X))

    def _signals(self, X: Floats) -> Floats:
        from evoframe_neural.epnet.training import outputs

        return outputs(self.network, X if self.inputs is None else self.inputs.scale(X))


def class_probabilities(signals: Floats) -> Floats:
    """The softmax of the outputs. A single output is the log odds of the second class."""
    if signals.shape[1] == 1:
        signals = np.column_stack((np.zeros(len(signals)), signals))
    return softmax(signals)
