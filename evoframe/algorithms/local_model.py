"""The slopes of a cost and its constraints at one point, and the step that they recommend."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats

RELAXATIONS = 1, 0.5, 0.1, 0
"""Where the constraints' models cannot all be met, a step mends only such a part of them."""


@dataclass(frozen=True)
class LocalModel:
    point: Floats
    """From 0 to 1."""
    values: Floats
    """The cost, and then each constraint."""
    slopes: Floats
    """A row for each value."""

    def step(self, curvature: Floats, margin: float) -> tuple[Floats, Floats]:
        """The solution of the quadratic program, and each constraint's multiplier.

        It stays within the bounds, and `margin` inside of each constraint's plane.
        """
        length = len(self.point)
        sizes = np.linalg.norm(self.slopes[1:], axis=1)
        sloping = np.flatnonzero(sizes > 0)
        planes = np.vstack(
            (self.slopes[1:][sloping] / sizes[sloping, None], np.eye(length), -np.eye(length))
        )
        distances = -self.values[1:][sloping] / sizes[sloping] - margin
        multipliers = np.zeros(len(sizes))
        for part in RELAXATIONS:
            limits = np.r_[np.maximum(distances, part * distances), 1 - self.point, self.point]
            if (
                solution := quadratic_program(curvature, self.slopes[0], planes, limits)
            ) is not None:
                multipliers[sloping] = solution[1][: len(sloping)] / sizes[sloping]
                return solution[0], multipliers
        return np.zeros(length), multipliers


def quadratic_program(
    curvature: Floats, slope: Floats, planes: Floats, limits: Floats
) -> tuple[Floats, Floats] | None:
    """The d with the least d·curvature·d / 2 + slope·d and planes·d ≤ limits, and the multipliers.

    It is solved as Lawson and Hanson's least distance problem. None if there is no such d.
    """
    from scipy.optimize import nnls

    variances, axes = np.linalg.eigh(curvature)
    root = axes / np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
    free = -root @ (root.T @ slope)
    rows, excess = planes @ root, planes @ free - limits
    if excess.max() <= 0:
        return free, np.zeros(len(limits))
    sizes = np.linalg.norm(rows, axis=1)
    scale = (excess / sizes).max()
    system = np.vstack((-rows.T, excess / scale)) / sizes
    try:
        weights = nnls(system, np.eye(len(system))[-1], maxiter=10 * len(limits))[0]
    except (RuntimeError, ValueError):  # too many iterations, or numbers that have overflowed
        return None
    if (rest := 1 - system[-1] @ weights) < 1e-12:
        return None
    multipliers = weights * scale / (rest * sizes)
    step = free - root @ (rows.T @ multipliers)
    # Rounding leaves it beside the planes that bind it.
    binding = multipliers > 0
    step += np.linalg.lstsq(planes[binding], (limits - planes @ step)[binding], 1e-10)[0]
    return step, multipliers


def bfgs(curvature: Floats, step: Floats, change: Floats) -> Floats:
    """The curvature after a step has changed the slope so. Powell's damping keeps it positive."""
    expected = curvature @ step
    bend, found = step @ expected, step @ change
    if not (bend > 0 and np.isfinite(found)):
        return curvature
    if found < 0.2 * bend:
        trust = 0.8 * bend / (bend - found)
        change, found = trust * change + (1 - trust) * expected, 0.2 * bend
    correction = np.outer(change, change / found) - np.outer(expected, expected / bend)
    return np.asarray(curvature + correction)


def probes(point: Floats, width: float, is_central: bool) -> Floats:
    """Points for finite differences: one along each axis, and if central, then one more each."""
    ahead = np.where(point + width <= 1, width, -width)
    behind = np.where(np.abs(point - ahead - 0.5) <= 0.5, -ahead, 2 * ahead)
    moves: Floats = np.vstack([np.diag(side) for side in (ahead, behind)[: 1 + is_central]])
    return np.asarray(point + moves)


def slopes_from(point: Floats, values: Floats, probed: Floats, found: Floats) -> Floats:
    """From the values found at the `probes`. A slope that none shows is 0."""
    length = len(point)
    moves = (probed - point).sum(axis=1).reshape(-1, length, 1)
    quotients = (found - values).reshape(len(moves), length, -1) / moves
    slopes = quotients[0]
    if len(moves) == 2:  # the parabola through all three, or else the one line that there is
        slopes = (quotients[0] * moves[1] - quotients[1] * moves[0]) / (moves[1] - moves[0])
        for side in quotients:
            slopes = np.where(np.isfinite(slopes), slopes, side)
    return np.asarray(np.where(np.isfinite(slopes), slopes, 0).T)
