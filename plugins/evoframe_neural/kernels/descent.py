"""A few steps of L-BFGS (Nocedal, 1980) on one network, with the weights clipped to a box."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import new_tile
from evoframe_neural.kernels.gradient import write_gradient
from evoframe_neural.kernels.norms import Task, add_decay, write_errors

U = np.uint64
MEMORY = 10
BACKTRACK_FACTOR = 0.3
MAX_BACKTRACKS = 10
# A relative improvement below this is lost in float32's rounding, so the descent stops.
MIN_IMPROVEMENT = 1e-6


DIRECTION, GRADIENT, LAST_GRADIENT, MOVES = range(4)
CHANGES = MOVES + MEMORY + 1
VECTORS = CHANGES + MEMORY + 1
"""The rows of the workspace. Two rings hold the latest moves, and the gradient's changes."""

summing = kernel(no_cpython_wrapper=True, allocates=False, fastmath={"reassoc", "contract"})


def descend(networks: Floats, task: Task, steps: int, limit: float) -> None:
    """Improve each row of float32 weights in place, within ±`limit`. No score gets worse."""
    size, nodes = networks.shape[1], int(task.sizes.sum())
    tiles, trial = (new_tile(nodes), new_tile(nodes)), np.empty((1, size), np.float32)
    for weights in networks:
        workspace = np.zeros((VECTORS, size)), np.empty(VECTORS), np.empty(1)
        _descend(weights, task, steps, limit, trial, *tiles, *workspace)


@summing
def _dot(vectors: Floats, a: int, b: int) -> float:
    total = 0.0
    for index in range(U(vectors.shape[1])):
        total += vectors[U(a), index] * vectors[U(b), index]
    return total


@summing
def _two_loop_recursion(vectors: Floats, numbers: Floats, stored: int) -> None:
    """Multiply the direction by the L-BFGS estimate of the inverse Hessian.

    `numbers` has each stored pair's curvature in the place of its move, and takes its alpha.
    """
    kept, direction = stored if stored < MEMORY else MEMORY, stored - stored + DIRECTION
    for turn in range(2 * kept + 1):  # from the newest pair to the oldest, then scale, then back
        slot = (stored - 1 - (turn if turn < kept else 2 * kept - turn)) % (MEMORY + 1)
        move, change, scale, factor = MOVES + slot, CHANGES + slot, 1.0, 0.0
        if turn == kept:
            newest = (stored - 1) % (MEMORY + 1)
            change = CHANGES + newest if stored else direction
            square = _dot(vectors, change, change)
            scale = numbers[MOVES + newest] / square if stored else 1 / math.sqrt(square)
        else:
            share = _dot(vectors, move if turn < kept else change, direction) / numbers[move]
            if turn < kept:
                numbers[change], factor = share, -share
            else:
                change, factor = move, numbers[change] - share
        for index in range(U(vectors.shape[1])):
            vectors[DIRECTION, index] *= scale
            vectors[DIRECTION, index] += factor * vectors[U(change), index]


@kernel(allocates=False)
def _descend(
    weights: Floats,
    task: Task,
    steps: int,
    limit: float,
    trial: Floats,
    signals: Floats,
    deltas: Floats,
    vectors: Floats,
    numbers: Floats,
    score: Floats,
) -> None:
    size, gradient, best, stored = U(len(weights)), vectors[GRADIENT], np.inf, steps - steps
    for step in range(steps + 1):  # step 0 does not move: it computes the score and the gradient
        length = 1.0
        for _ in range(MAX_BACKTRACKS):
            for index in range(size):
                moved = weights[index] + length * vectors[DIRECTION, index]
                trial[0, index] = min(max(moved, -limit), limit)
            write_errors(trial, task, signals, score)
            error = score[0]
            add_decay(trial, task.decay, score)
            if score[0] < best:
                break
            length *= BACKTRACK_FACTOR
        else:
            return
        improvement, best = best - score[0], score[0]
        move, change = MOVES + stored % (MEMORY + 1), CHANGES + stored % (MEMORY + 1)
        for index in range(size):
            vectors[move, index], weights[index] = trial[0, index] - weights[index], trial[0, index]
        if step == steps or improvement < MIN_IMPROVEMENT * best:
            return

        write_gradient(weights, task, error, signals, deltas, gradient)
        for index in range(size):
            # The projected gradient is 0 for a weight that pushes against its bound.
            is_stuck = (abs(weights[index]) >= limit) & (weights[index] * gradient[index] < 0.0)
            slope = 0.0 if is_stuck else gradient[index]
            vectors[change, index] = slope - vectors[LAST_GRADIENT, index]
            vectors[LAST_GRADIENT, index], vectors[DIRECTION, index] = slope, -slope
        numbers[move] = _dot(vectors, move, change)
        stored = stored + 1 if numbers[move] > 0.0 else 0  # Without positive curvature, forget.
        _two_loop_recursion(vectors, numbers, stored)
        if not _dot(vectors, move - move + DIRECTION, move - move + LAST_GRADIENT) < 0.0:
            return  # The gradient is zero or NaN.
