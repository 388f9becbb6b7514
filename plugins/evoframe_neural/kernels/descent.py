"""A few steps of L-BFGS (Nocedal, 1980) on one network, with the weights clipped to a box."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import inner
from evoframe_neural.kernels.gradient import write_gradient
from evoframe_neural.kernels.norms import Task, add_decay, write_errors

MEMORY = 10
BACKTRACK_FACTOR = 0.3
MAX_BACKTRACKS = 10
# A relative improvement below this is lost in float32's rounding, so the descent stops.
MIN_IMPROVEMENT = 1e-6


@kernel(fastmath={"reassoc"})
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@inner
def _add(vector: Floats, factor: float, other: Floats) -> None:
    for index in range(len(vector)):
        vector[index] += factor * other[index]


@inner
def _two_loop_recursion(
    direction: Floats, moves: Floats, gradient_changes: Floats, stored: int
) -> None:
    """Multiply `direction` in place by the L-BFGS estimate of the inverse Hessian."""
    alphas, curvatures = np.empty(MEMORY), np.empty(MEMORY)
    oldest = max(stored - MEMORY, 0)
    for past in range(stored - 1, oldest - 1, -1):
        slot = past % MEMORY
        curvatures[slot] = _dot(moves[slot], gradient_changes[slot])
        alphas[slot] = _dot(moves[slot], direction) / curvatures[slot]
        _add(direction, -alphas[slot], gradient_changes[slot])
    if stored:
        slot = (stored - 1) % MEMORY
        scale = curvatures[slot] / _dot(gradient_changes[slot], gradient_changes[slot])
    else:
        scale = 1.0 / math.sqrt(_dot(direction, direction))
    for index in range(len(direction)):
        direction[index] *= scale
    for past in range(oldest, stored):
        slot = past % MEMORY
        beta = _dot(gradient_changes[slot], direction) / curvatures[slot]
        _add(direction, alphas[slot] - beta, moves[slot])


@kernel()
def descend(weights: Floats, task: Task, steps: int, limit: float) -> None:
    """Improve float32 `weights` in place, within ±`limit`. The score never gets worse."""
    size = len(weights)
    trial, score = np.empty((1, size), np.float32), np.empty(1)
    gradient, last_gradient, direction = np.empty(size), np.empty(size), np.empty(size)
    moves, gradient_changes = np.empty((MEMORY, size)), np.empty((MEMORY, size))
    move, gradient_change = np.empty(size), np.empty(size)
    for index in range(size):
        direction[index] = 0.0
    best, stored = np.inf, 0
    for step in range(steps + 1):  # step 0 does not move: it computes the score and the gradient
        length = 1.0
        for _ in range(MAX_BACKTRACKS):
            for index in range(size):
                moved = weights[index] + length * direction[index]
                trial[0, index] = min(max(moved, -limit), limit)
            write_errors(trial, task, score)
            error = score[0]
            add_decay(trial, task.decay, score)
            if score[0] < best:
                break
            length *= BACKTRACK_FACTOR
        else:
            return
        improvement, best = best - score[0], score[0]
        for index in range(size):
            move[index] = trial[0, index] - weights[index]
            weights[index] = trial[0, index]
        if step == steps or improvement < MIN_IMPROVEMENT * best:
            return

        write_gradient(weights, task, error, gradient)
        for index in range(size):
            if abs(weights[index]) >= limit and weights[index] * gradient[index] < 0.0:
                gradient[index] = 0.0  # projected gradient: this weight is at its bound
            gradient_change[index] = gradient[index] - last_gradient[index] if step else 0.0
            last_gradient[index] = gradient[index]
            direction[index] = -gradient[index]
        if _dot(move, gradient_change) > 0.0:
            for index in range(size):
                moves[stored % MEMORY, index] = move[index]
                gradient_changes[stored % MEMORY, index] = gradient_change[index]
            stored += 1
        else:
            stored = 0  # the curvature is not positive, so discard the history
        _two_loop_recursion(direction, moves, gradient_changes, stored)
        if not _dot(direction, gradient) < 0.0:  # no descent direction: the gradient is zero or NaN
            return
