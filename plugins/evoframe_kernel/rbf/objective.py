"""The loss of a hidden layer, with the output layer solved. Slow to import: import it late."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from evoframe.arrays import Floats, Rng
from evoframe.learn import NORMS, NormName, Samples, softmax
from evoframe_kernel.gaussians import gaussians, squared_distances
from evoframe_kernel.rbf.genome import Units

DECAYS = 3.0, 0.3, 0.03, 1e-3, 1e-5
"""The weight decays to try. Each is divided by the number of distinct rows."""
REFINING_STEPS = 30
SMOOTHING, POWER = 0.02, 32
"""To be differentiable, |e| becomes √(e² + `SMOOTHING`²), and the maximum error a `POWER`-norm."""


@dataclass(frozen=True)
class Objective:
    """`units` has a row for each unit: its centre, and the logarithm of its width."""

    X: Floats
    targets: Floats
    norm: NormName
    decay: float

    def hidden(self, units: Floats) -> Floats:
        """The units' activations, and a last column of ones for the biases."""
        activations = gaussians(self.X, units[:, :-1], np.exp(units[:, -1]))
        return np.column_stack((activations, np.ones(len(activations))))

    def solve(self, hidden: Floats) -> Floats:
        """The output layer: ridge regression, refined by L-BFGS for any loss other than mse."""
        moments = hidden.T @ hidden / len(hidden)
        moments += np.diag([max(self.decay, 1e-12)] * (len(moments) - 1) + [0])
        ridge: Floats = np.linalg.solve(moments, hidden.T @ self.targets / len(hidden))
        if self.norm == "mse":
            return ridge
        # Overlapping units make the problem ill-conditioned, so descend in whitened coordinates.
        whitening = np.linalg.inv(np.linalg.cholesky(moments)).T

        def cost(step: Floats) -> tuple[float, Floats]:
            layer = ridge + whitening @ step.reshape(ridge.shape)
            value, slope = self._smooth_cost(hidden, layer)
            gradient = hidden.T @ slope
            gradient[:-1] += 2 * self.decay * layer[:-1]
            return value, (whitening.T @ gradient).ravel()

        step = _lbfgs(cost, np.zeros(ridge.size), REFINING_STEPS)
        return ridge + whitening @ step.reshape(ridge.shape)

    def error(self, outputs: Floats) -> float:
        return NORMS[self.norm](
            self.targets, softmax(outputs) if self.norm == "log_loss" else outputs
        )

    def penalty(self, layer: Floats) -> float:
        return self.decay * float(np.square(layer[:-1]).sum())

    def gradient(self, genes: Floats) -> tuple[float, Floats]:
        """The smoothed cost and its gradient. The output layer is optimal, so it adds no term."""
        units = genes.reshape(-1, self.X.shape[1] + 1)
        centres, precisions = units[:, :-1], np.exp(-2 * units[:, -1])
        squares = squared_distances(self.X, centres) * precisions
        hidden = np.column_stack((np.exp(-0.5 * squares), np.ones(len(squares))))
        layer = self.solve(hidden)
        value, slope = self._smooth_cost(hidden, layer)
        by_unit = slope @ layer[:-1].T * hidden[:, :-1]
        by_centre = (by_unit.T @ self.X - by_unit.sum(axis=0)[:, None] * centres) * precisions[
            :, None
        ]
        return value, np.column_stack((by_centre, (by_unit * squares).sum(axis=0))).ravel()

    def descend(self, units: Floats, genome: Units, steps: int) -> Floats:
        """The units after about `steps` steps of L-BFGS, within the genome's bounds."""
        low, high = (bound[: units.size] for bound in genome.bounds)

        # SciPy's own bounds take longer to set up than the whole descent.
        def cost(genes: Floats) -> tuple[float, Floats]:
            inside = genes.clip(low, high)
            value, gradient = self.gradient(inside)
            return value, gradient * (genes == inside)

        return _lbfgs(cost, units.ravel(), steps).clip(low, high).reshape(units.shape)

    def _smooth_cost(self, hidden: Floats, layer: Floats) -> tuple[float, Floats]:
        """The smoothed loss plus the weight decay, and its derivative by each output."""
        outputs, rows = hidden @ layer, len(hidden)
        errors = outputs - self.targets
        if self.norm == "mse":
            return self.error(outputs) + self.penalty(layer), 2 * errors / rows
        if self.norm == "log_loss":
            slope = (softmax(outputs) - self.targets) / rows
            return self.error(outputs) + self.penalty(layer), slope
        sizes = np.sqrt(np.square(errors) + SMOOTHING**2)
        if self.norm == "mae":
            value, by_size = sizes.sum() / rows, 1 / rows
        elif self.norm == "mee":
            terms = 10 ** np.minimum(sizes, 100) / rows
            value, by_size = terms.sum(), np.log(10) * terms
        else:
            value = sizes.max() * np.sum((sizes / sizes.max()) ** POWER) ** (1 / POWER)
            by_size = (sizes / value) ** (POWER - 1)
        return value + self.penalty(layer), by_size * errors / sizes


def choose_decay(rows: Samples, genome: Units, norm: NormName, rng: Rng) -> float:
    """Lower the weight decay step by step, training on each time, until validation gets worse."""
    splits = [(rows[~held], rows[held]) for held in rows.for_cross_validation(3, rng)]
    units = [genome.split(start)[0] for start in genome.sample(len(splits), rng)]
    errors: list[float] = []
    for decay in DECAYS:
        errors.append(0)
        for number, (train, held) in enumerate(splits):
            training = Objective(train.X, train.targets, norm, decay / train.distinct)
            units[number] = training.descend(units[number], genome, 60)
            layer = training.solve(training.hidden(units[number]))
            validation = Objective(held.X, held.targets, norm, 0)
            errors[-1] += validation.error(validation.hidden(units[number]) @ layer)
        if errors[-1] > min(errors):
            break
    return DECAYS[int(np.argmin(errors))] / rows.distinct


def _lbfgs(cost: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int) -> Floats:
    limits = {"maxfun": steps, "gtol": 1e-9, "ftol": 1e-10}
    return np.asarray(minimize(cost, start, jac=True, method="L-BFGS-B", options=limits).x)
