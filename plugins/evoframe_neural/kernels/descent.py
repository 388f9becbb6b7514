"""A short descent of one network's error: L-BFGS (Nocedal, 1980), with the weights clipped."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import inner
from evoframe_neural.kernels.gradient import write_gradient
from evoframe_neural.kernels.norms import Task, add_decay, write_errors

MEMORY = 10
SHRINK = 0.3
MOST_SHRINKS = 10
# A step that gains less than this share of the error has met float32's rounding.
LEAST_GAIN = 1e-6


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
def _two_loop_recursion(direction: Floats, moves: Floats, turns: Floats, known: int) -> None:
    """Multiply by the inverse Hessian that the last moves, and the gradient's turns, imply."""
    shares, curvatures = np.empty(MEMORY), np.empty(MEMORY)
    oldest = max(known - MEMORY, 0)
    for past in range(known - 1, oldest - 1, -1):
        slot = past % MEMORY
        curvatures[slot] = _dot(moves[slot], turns[slot])
        shares[slot] = _dot(moves[slot], direction) / curvatures[slot]
        _add(direction, -shares[slot], turns[slot])
    if known:
        slot = (known - 1) % MEMORY
        scale = curvatures[slot] / _dot(turns[slot], turns[slot])
    else:
        scale = 1.0 / math.sqrt(_dot(direction, direction))
    for index in range(len(direction)):
        direction[index] *= scale
    for past in range(oldest, known):
        slot = past % MEMORY
        excess = _dot(turns[slot], direction) / curvatures[slot]
        _add(direction, shares[slot] - excess, moves[slot])


@kernel()
def descend(weights: Floats, task: Task, steps: int, limit: float) -> None:
    """Improve float32 `weights` in place, within ±`limit`. They never get worse."""
    size = len(weights)
    trial, score = np.empty((1, size), np.float32), np.empty(1)
    gradient, before, direction = np.empty(size), np.empty(size), np.empty(size)
    moves, turns = np.empty((MEMORY, size)), np.empty((MEMORY, size))
    move, turn = np.empty(size), np.empty(size)
    for index in range(size):
        direction[index] = 0.0
    best, known = np.inf, 0
    for step in range(steps + 1):  # step 0 stays in place, to learn the score and the gradient
        length = 1.0
        for _ in range(MOST_SHRINKS):
            for index in range(size):
                moved = weights[index] + length * direction[index]
                trial[0, index] = min(max(moved, -limit), limit)
            write_errors(trial, task, score)
            error = score[0]
            add_decay(trial, task.decay, score)
            if score[0] < best:
                break
            length *= SHRINK
        else:
            return
        gain, best = best - score[0], score[0]
        for index in range(size):
            move[index] = trial[0, index] - weights[index]
            weights[index] = trial[0, index]
        if step == steps or gain < LEAST_GAIN * best:
            return

        write_gradient(weights, task, error, gradient)
        for index in range(size):
            if abs(weights[index]) >= limit and weights[index] * gradient[index] < 0.0:
                gradient[index] = 0.0  # it pushes against the limit
            turn[index] = gradient[index] - before[index] if step else 0.0
            before[index] = gradient[index]
            direction[index] = -gradient[index]
        if _dot(move, turn) > 0.0:
            for index in range(size):
                moves[known % MEMORY, index] = move[index]
                turns[known % MEMORY, index] = turn[index]
            known += 1
        else:
            known = 0  # the error curves downwards here, so what was learnt misleads
        _two_loop_recursion(direction, moves, turns, known)
        if not _dot(direction, gradient) < 0.0:  # flat, or not a number
            return
