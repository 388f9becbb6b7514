"""How good a hidden layer is, once its output layer is solved. Slow to import: import it late."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from evoframe.arrays import Floats, Rng
from evoframe.learn import NORMS, NormName, Samples, softmax
from evoframe_kernel.gaussians import gaussians, squared_distances
from evoframe_kernel.rbf.genome import Units

STRENGTHS = 3.0, 0.3, 0.03, 1e-3, 1e-5
"""The decays that validation tries, times the distinct rows."""
REFINING_STEPS = 30
CORNER, POWER = 0.02, 32
"""For a slope, |e| is rounded off within `CORNER`, and the largest error is a `POWER`-norm."""


@dataclass(frozen=True)
class Objective:
    """`units` has a row for each unit: its centre, and the logarithm of its width."""

    X: Floats
    targets: Floats
    norm: NormName
    decay: float

    def hidden(self, units: Floats) -> Floats:
        """The units' answers, and a last column of ones for the biases."""
        answers = gaussians(self.X, units[:, :-1], np.exp(units[:, -1]))
        return np.column_stack((answers, np.ones(len(answers))))

    def solve(self, hidden: Floats) -> Floats:
        """The output layer: ridge regression, and from there descent under any other norm."""
        moments = hidden.T @ hidden / len(hidden)
        moments += np.diag([max(self.decay, 1e-12)] * (len(moments) - 1) + [0])
        ridge: Floats = np.linalg.solve(moments, hidden.T @ self.targets / len(hidden))
        if self.norm == "mse":
            return ridge
        # Overlapping units make a narrow valley, which these axes turn into a round bowl.
        axes = np.linalg.inv(np.linalg.cholesky(moments)).T

        def cost(step: Floats) -> tuple[float, Floats]:
            layer = ridge + axes @ step.reshape(ridge.shape)
            value, slope = self._smooth_cost(hidden, layer)
            gradient = hidden.T @ slope
            gradient[:-1] += 2 * self.decay * layer[:-1]
            return value, (axes.T @ gradient).ravel()

        step = _descend(cost, np.zeros(ridge.size), REFINING_STEPS)
        return ridge + axes @ step.reshape(ridge.shape)

    def error(self, outputs: Floats) -> float:
        return NORMS[self.norm](
            self.targets, softmax(outputs) if self.norm == "log_loss" else outputs
        )

    def charge(self, layer: Floats) -> float:
        return self.decay * float(np.square(layer[:-1]).sum())

    def gradient(self, genes: Floats) -> tuple[float, Floats]:
        """The smoothed cost and its gradient. The output layer is at its best, so adds no term."""
        units = genes.reshape(-1, self.X.shape[1] + 1)
        centres, sharpness = units[:, :-1], np.exp(-2 * units[:, -1])
        squares = squared_distances(self.X, centres) * sharpness
        hidden = np.column_stack((np.exp(-0.5 * squares), np.ones(len(squares))))
        layer = self.solve(hidden)
        value, slope = self._smooth_cost(hidden, layer)
        pull = slope @ layer[:-1].T * hidden[:, :-1]
        moves = (pull.T @ self.X - pull.sum(axis=0)[:, None] * centres) * sharpness[:, None]
        return value, np.column_stack((moves, (pull * squares).sum(axis=0))).ravel()

    def descend(self, units: Floats, genome: Units, steps: int) -> Floats:
        low, high = (bound[: units.size] for bound in genome.bounds)

        # SciPy's own bounds take longer to set up than the whole descent.
        def cost(genes: Floats) -> tuple[float, Floats]:
            inside = genes.clip(low, high)
            value, gradient = self.gradient(inside)
            return value, gradient * (genes == inside)

        return _descend(cost, units.ravel(), steps).clip(low, high).reshape(units.shape)

    def _smooth_cost(self, hidden: Floats, layer: Floats) -> tuple[float, Floats]:
        """The charged norm without its corners, and its slope by each output."""
        outputs, rows = hidden @ layer, len(hidden)
        errors = outputs - self.targets
        if self.norm == "mse":
            return self.error(outputs) + self.charge(layer), 2 * errors / rows
        if self.norm == "log_loss":
            return self.error(outputs) + self.charge(layer), (
                softmax(outputs) - self.targets
            ) / rows
        sizes = np.sqrt(np.square(errors) + CORNER**2)
        if self.norm == "mae":
            value, slope = sizes.sum() / rows, 1 / rows
        elif self.norm == "mee":
            terms = 10 ** np.minimum(sizes, 100) / rows
            value, slope = terms.sum(), np.log(10) * terms
        else:
            value = sizes.max() * np.sum((sizes / sizes.max()) ** POWER) ** (1 / POWER)
            slope = (sizes / value) ** (POWER - 1)
        return value + self.charge(layer), slope * errors / sizes


def choose_decay(rows: Samples, genome: Units, norm: NormName, rng: Rng) -> float:
    """Weaken the decay, and descend further, for as long as validation gains by it."""
    splits = [(rows[~held], rows[held]) for held in rows.for_cross_validation(3, rng)]
    units = [genome.split(start)[0] for start in genome.sample(len(splits), rng)]
    errors: list[float] = []
    for strength in STRENGTHS:
        errors.append(0)
        for number, (train, held) in enumerate(splits):
            taught = Objective(train.X, train.targets, norm, strength / train.distinct)
            units[number] = taught.descend(units[number], genome, 60)
            layer = taught.solve(taught.hidden(units[number]))
            judge = Objective(held.X, held.targets, norm, 0)
            errors[-1] += judge.error(judge.hidden(units[number]) @ layer)
        if errors[-1] > min(errors):
            break
    return STRENGTHS[int(np.argmin(errors))] / rows.distinct


def _descend(cost: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int) -> Floats:
    limits = {"maxfun": steps, "gtol": 1e-9, "ftol": 1e-10}
    return np.asarray(minimize(cost, start, jac=True, method="L-BFGS-B", options=limits).x)
