"""A few steps of L-BFGS (Nocedal, 1980) on one network, with the weights clipped to a box."""

import math
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import inner, new_tile
from evoframe_neural.kernels.gradient import write_gradient
from evoframe_neural.kernels.norms import Task, add_decay, write_errors

U = np.uint64
MEMORY = 10
BACKTRACK_FACTOR = 0.3
MAX_BACKTRACKS = 10
# A relative improvement below this is lost in float32's rounding, so the descent stops.
MIN_IMPROVEMENT = 1e-6


RING = MEMORY + 1
"""L-BFGS keeps its latest moves and gradient changes in rings, with a place for the next pair."""

summing = kernel(no_cpython_wrapper=True, allocates=False, fastmath={"reassoc", "contract"})


class Workspace(NamedTuple):
    trial: Floats
    score: Floats
    signals: Floats
    deltas: Floats
    vectors: Floats
    """Three rows: the search direction, the gradient, and the previous gradient."""
    pairs: Floats
    """The ring of moves, and that of the gradient's changes."""
    products: Floats
    """For each of those pairs: its curvature, and its alpha."""


def descend(networks: Floats, task: Task, steps: int, limit: float) -> None:
    """Improve each row of float32 weights in place, within ±`limit`. No score gets worse."""
    size, nodes = networks.shape[1], int(task.sizes.sum())
    arrays = np.empty((1, size), np.float32), np.empty(1), new_tile(nodes), new_tile(nodes)
    space = Workspace(*arrays, np.empty((3, size)), np.empty((2, RING, size)), np.empty((2, RING)))
    for weights in networks:
        space.vectors[:] = 0
        _descend(weights, task, steps, limit, space)


@summing
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for index in range(U(len(a))):
        total += a[index] * b[index]
    return total


@summing
def _combine(vector: Floats, scale: float, factor: float, other: Floats) -> None:
    for index in range(U(len(vector))):
        vector[index] = scale * vector[index] + factor * other[index]


@inner
def _two_loop_recursion(direction: Floats, pairs: Floats, products: Floats, stored: int) -> None:
    """Multiply `direction` in place by the L-BFGS estimate of the inverse Hessian."""
    moves, changes, curvatures, alphas = pairs[0], pairs[1], products[0], products[1]
    oldest = stored - MEMORY if stored > MEMORY else 0
    for past in range(stored - 1, oldest - 1, -1):
        slot = past % RING
        alphas[slot] = _dot(moves[slot], direction) / curvatures[slot]
        _combine(direction, 1.0, -alphas[slot], changes[slot])
    if stored:
        slot = (stored - 1) % RING
        scale = curvatures[slot] / _dot(changes[slot], changes[slot])
    else:
        scale = 1.0 / math.sqrt(_dot(direction, direction))
    _combine(direction, scale, 0.0, direction)
    for past in range(oldest, stored):
        slot = past % RING
        beta = _dot(changes[slot], direction) / curvatures[slot]
        _combine(direction, 1.0, alphas[slot] - beta, moves[slot])


@kernel(allocates=False)
def _descend(weights: Floats, task: Task, steps: int, limit: float, space: Workspace) -> None:
    trial, score, signals, deltas, vectors, pairs, products = space
    direction, gradient, previous = vectors[0], vectors[1], vectors[2]
    best, stored = np.inf, int(np.int64(0))  # Not a literal, which would compile its callee twice.
    for step in range(steps + 1):  # step 0 does not move: it computes the score and the gradient
        length = 1.0
        for _ in range(MAX_BACKTRACKS):
            for index in range(U(len(weights))):
                moved = weights[index] + length * direction[index]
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
        move, change = pairs[0, stored % RING], pairs[1, stored % RING]
        for index in range(U(len(weights))):
            move[index], weights[index] = trial[0, index] - weights[index], trial[0, index]
        if step == steps or improvement < MIN_IMPROVEMENT * best:
            return

        write_gradient(weights, task, error, signals, deltas, gradient)
        for index in range(U(len(weights))):
            # The projected gradient is 0 for a weight that pushes against its bound.
            is_stuck = (abs(weights[index]) >= limit) & (weights[index] * gradient[index] < 0.0)
            slope = 0.0 if is_stuck else gradient[index]
            change[index] = slope - previous[index]
            previous[index], direction[index] = slope, -slope
        curvature = products[0, stored % RING] = _dot(move, change)
        stored = stored + 1 if curvature > 0.0 else 0  # A pair without it would mislead.
        _two_loop_recursion(direction, pairs, products, stored)
        if not _dot(direction, previous) < 0.0:  # no descent direction: the gradient is 0 or NaN
            return
