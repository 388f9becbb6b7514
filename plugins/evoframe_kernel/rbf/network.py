"""The saved model of `rbf`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.learn import Calibration, softmax
from evoframe_kernel.gaussians import gaussians, in_blocks


@dataclass(frozen=True)
class RBFNetwork:
    centres: Floats
    widths: Floats
    weights: Floats
    """A row for each centre, and a column for each output."""
    biases: Floats
    reading: Literal["quantity", "shares", "logits"]
    """What the outputs are."""
    calibration: Calibration | None = None

    def outputs(self, X: Floats) -> Floats:
        def of(rows: Floats) -> Floats:
            return gaussians(rows, self.centres, self.widths) @ self.weights + self.biases

        return in_blocks(of, X, len(self.centres))

    def predict(self, X: Floats) -> Array:
        outputs = self.outputs(X)
        return outputs[:, 0] if self.reading == "quantity" else outputs.argmax(axis=1)

    def probabilities(self, X: Floats) -> Floats:
        outputs = self.outputs(X)
        if self.calibration is not None:
            return self.calibration.probabilities(outputs, outputs.argmax(axis=1))
        if self.reading == "shares":
            # A soft floor at 0, which keeps the order of the classes.
            outputs = np.log(np.logaddexp(0, 50 * outputs) + 1e-300)
        return softmax(outputs)

    def class_scores(self, X: Floats) -> Floats:
        return self.outputs(X)

    def details(self, X: Floats) -> dict[str, Array]:
        return (
            {} if self.reading == "quantity" else {"confidence": self.probabilities(X).max(axis=1)}
        )
