"""The saved model of `rbf`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.learn import Calibration, softmax
from evoframe_kernel.gaussians import gaussians, in_blocks


@dataclass(frozen=True)
class RBFNetwork:
    """A fitted radial basis function network: Gaussian units and a linear output layer.

    A run of `rbf` leaves one in `result.model.predictor`. It takes scaled inputs.

    Parameters
    ----------
    centres : array of shape (units, features)
        The centre of each unit.
    widths : array of shape (units,)
        The width σ of each unit.
    weights : array of shape (units, outputs), biases : array of shape (outputs,)
        The output layer.
    reading : "quantity", "shares" or "logits"
        What the outputs are: a regression's prediction, fits to one-hot targets, or logits.
    calibration : Calibration, optional
        Turns a classifier's outputs into probabilities.

    Examples
    --------
    >>> import numpy as np
    >>> centres, widths, weights = np.array([[0.0]]), np.array([1.0]), np.array([[2.0]])
    >>> network = RBFNetwork(centres, widths, weights, np.zeros(1), "quantity")
    >>> network.predict(np.array([[0.0], [1.0]])).round(2).tolist()
    [2.0, 1.21]
    """

    centres: Floats
    widths: Floats
    weights: Floats
    biases: Floats
    reading: Literal["quantity", "shares", "logits"]
    calibration: Calibration | None = None

    def outputs(self, X: Floats) -> Floats:
        def block_outputs(rows: Floats) -> Floats:
            return gaussians(rows, self.centres, self.widths) @ self.weights + self.biases

        return in_blocks(block_outputs, X, len(self.centres))

    def predict(self, X: Floats) -> Array:
        outputs = self.outputs(X)
        return outputs[:, 0] if self.reading == "quantity" else outputs.argmax(axis=1)

    def probabilities(self, X: Floats) -> Floats:
        outputs = self.outputs(X)
        if self.calibration is not None:
            return self.calibration.probabilities(outputs, outputs.argmax(axis=1))
        if self.reading == "shares":
            # Softplus makes the outputs positive and keeps the order of the classes.
            outputs = np.log(np.logaddexp(0, 50 * outputs) + 1e-300)
        return softmax(outputs)

    def class_scores(self, X: Floats) -> Floats:
        return self.outputs(X)

    def details(self, X: Floats) -> dict[str, Array]:
        return (
            {} if self.reading == "quantity" else {"confidence": self.probabilities(X).max(axis=1)}
        )
