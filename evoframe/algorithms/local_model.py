"""The gradients of a cost and its constraints at one point, and the SQP step that they give."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats

RELAXATIONS = 1, 0.5, 0.1, 0
"""If the linearised constraints conflict, a step removes only such a fraction of the violations."""


@dataclass(frozen=True)
class LocalModel:
    point: Floats
    """In the unit cube."""
    values: Floats
    """The cost, and then each constraint."""
    slopes: Floats
    """The gradient of each value, as a row."""

    def step(self, hessian: Floats, margin: float) -> tuple[Floats, Floats]:
        """The solution of the quadratic program, and each constraint's Lagrange multiplier.

        The step stays within the bounds, and `margin` inside each linearised constraint.
        """
        length = len(self.point)
        norms = np.linalg.norm(self.slopes[1:], axis=1)
        has_gradient = np.flatnonzero(norms > 0)
        planes = np.vstack(
            (
                self.slopes[1:][has_gradient] / norms[has_gradient, None],
                np.eye(length),
                -np.eye(length),
            )
        )
        distances = -self.values[1:][has_gradient] / norms[has_gradient] - margin
        multipliers = np.zeros(len(norms))
        for part in RELAXATIONS:
            limits = np.r_[np.maximum(distances, part * distances), 1 - self.point, self.point]
            if (solution := quadratic_program(hessian, self.slopes[0], planes, limits)) is not None:
                multipliers[has_gradient] = solution[1][: len(has_gradient)] / norms[has_gradient]
                return solution[0], multipliers
        return np.zeros(length), multipliers


def quadratic_program(
    hessian: Floats, slope: Floats, planes: Floats, limits: Floats
) -> tuple[Floats, Floats] | None:
    """Minimise d·hessian·d / 2 + slope·d subject to planes·d ≤ limits.

    It is solved as Lawson and Hanson's least distance problem. Returns d and the Lagrange
    multipliers, or None if there is no solution.
    """
    from scipy.optimize import nnls

    variances, axes = np.linalg.eigh(hessian)
    inverse_root = axes / np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
    free = -inverse_root @ (inverse_root.T @ slope)
    rows, excess = planes @ inverse_root, planes @ free - limits
    if excess.max() <= 0:
        return free, np.zeros(len(limits))
    norms = np.linalg.norm(rows, axis=1)
    scale = (excess / norms).max()
    system = np.vstack((-rows.T, excess / scale)) / norms
    try:
        weights = nnls(system, np.eye(len(system))[-1], maxiter=10 * len(limits))[0]
    except (RuntimeError, ValueError):  # too many iterations, or numbers that have overflowed
        return None
    if (rest := 1 - system[-1] @ weights) < 1e-12:
        return None
    multipliers = weights * scale / (rest * norms)
    step = free - inverse_root @ (rows.T @ multipliers)
    # Project onto the active constraints, which rounding errors have made it miss.
    active = multipliers > 0
    step += np.linalg.lstsq(planes[active], (limits - planes @ step)[active], 1e-10)[0]
    return step, multipliers


def bfgs(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS update for a step and its change in gradient. Powell's damping keeps it definite."""
    expected = hessian @ step
    expected_curvature, found = step @ expected, step @ change
    if not (expected_curvature > 0 and np.isfinite(found)):
        return hessian
    if found < 0.2 * expected_curvature:
        theta = 0.8 * expected_curvature / (expected_curvature - found)
        change, found = theta * change + (1 - theta) * expected, 0.2 * expected_curvature
    correction = np.outer(change, change / found) - np.outer(
        expected, expected / expected_curvature
    )
    return np.asarray(hessian + correction)


def probes(point: Floats, width: float, is_central: bool) -> Floats:
    """Points for finite differences: one along each axis, or two for central differences."""
    ahead = np.where(point + width <= 1, width, -width)
    behind = np.where(np.abs(point - ahead - 0.5) <= 0.5, -ahead, 2 * ahead)
    moves: Floats = np.vstack([np.diag(side) for side in (ahead, behind)[: 1 + is_central]])
    return np.asarray(point + moves)


def slopes_from(point: Floats, values: Floats, probed: Floats, found: Floats) -> Floats:
    """The gradients, from the values found at the `probes`. Without a value, a slope is 0."""
    length = len(point)
    moves = (probed - point).sum(axis=1).reshape(-1, length, 1)
    quotients = (found - values).reshape(len(moves), length, -1) / moves
    slopes = quotients[0]
    if len(moves) == 2:  # Use the parabola through all three points, or else a one-sided slope.
        slopes = (quotients[0] * moves[1] - quotients[1] * moves[0]) / (moves[1] - moves[0])
        for side in quotients:
            slopes = np.where(np.isfinite(slopes), slopes, side)
    return np.asarray(np.where(np.isfinite(slopes), slopes, 0).T)
