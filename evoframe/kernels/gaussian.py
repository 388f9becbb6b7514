"""The loops of CMA-ES. On a dozen small samples, NumPy's call overhead would dominate."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.compiled import kernel
from evoframe.kernels.basics import U

MIN_VARIANCE = 1e-16
"""As a share of the greatest."""


@kernel(fastmath={"reassoc", "contract"})
def orthogonalise(steps: Floats) -> None:
    """In place, orthogonalise rows by Gram–Schmidt, in blocks of n. Each keeps its length."""
    count, n = steps.shape
    squares = np.empty(count)
    for row in range(count):
        before = after = 0.0
        for i in range(U(n)):
            before += steps[row, i] ** 2
        for other in range(row - row % n, row):
            overlap = 0.0
            for i in range(U(n)):
                overlap += steps[row, i] * steps[other, i]
            overlap /= squares[other]
            for i in range(U(n)):
                steps[row, i] -= overlap * steps[other, i]
        for i in range(U(n)):
            after += steps[row, i] ** 2
        squares[row], stretch = before, math.sqrt(before / after)
        for i in range(U(n)):
            steps[row, i] *= stretch


@kernel(allocates=False, fastmath={"reassoc", "contract"})
def factorise(shape: Floats) -> tuple[float, float]:
    """In place, turn a covariance matrix into its Cholesky factor.

    Returns the least standard deviation of a coordinate given the earlier ones, and the greatest
    of a coordinate alone. Where rounding has left no variance, a trace of it is put in.
    """
    n, least, greatest = U(len(shape)), np.inf, 0.0
    for row in range(n):
        greatest = max(greatest, shape[row, row])
    floor = MIN_VARIANCE * greatest
    for column in range(n):
        inverse = 0.0
        for row in range(column, n):
            rest = shape[row, column]
            for i in range(column):
                rest -= shape[row, i] * shape[column, i]
            if row == column:
                shape[row, row] = math.sqrt(rest if rest > floor else floor)
                least, inverse = min(least, shape[row, row]), (rest > floor) / shape[row, row]
            else:
                shape[row, column], shape[column, row] = rest * inverse, 0.0
    return least, math.sqrt(greatest)


@kernel(allocates=False, fastmath={"reassoc", "contract"})
def colour(factor: Floats, mean: Floats, sigma: float, scales: Floats, steps: Floats) -> None:
    """In place, turn standard normal steps into points. A `factor` of one row is the diagonal."""
    n = U(len(mean))
    for k in range(U(len(steps))):
        for later in range(n):
            row, move = n - U(1) - later, 0.0
            if len(factor) < n:
                move = factor[0, row] * steps[k, row]
            else:
                for i in range(row + U(1)):
                    move += factor[row, i] * steps[k, i]
            steps[k, row] = mean[row] + sigma * scales[row] * move


@kernel(allocates=False, fastmath={"reassoc", "contract"})
def whiten(factor: Floats, moves: Floats, steps: Floats) -> None:
    """Solve `factor` @ step = move for each row of `moves`, into a column of `steps`."""
    n, count = U(len(steps)), U(len(moves))
    for row in range(n):
        for k in range(count):
            steps[row, k] = moves[k, row]
        for other in range(row if len(factor) == n else U(0)):
            weight = factor[row, other]
            for k in range(count):
                steps[row, k] -= weight * steps[other, k]
        inverse = 1 / factor[row if len(factor) == n else U(0), row]
        for k in range(count):
            steps[row, k] *= inverse


@kernel(fastmath={"reassoc", "contract"})
def adapt(
    ranked: Floats,
    weights: Floats,
    rates: tuple[float, float, float, float, float, float],
    age: int,
    factor: Floats,
    sigma: float,
    scales: Floats,
    mean: Floats,
    sigma_path: Floats,
    shape_path: Floats,
    shape: Floats,
) -> float:
    """One generation of CMA-ES on the last four arrays, in place. Returns the new sigma.

    A `shape` of one row is the diagonal. The equations' numbers are those of Hansen's tutorial.
    """
    mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = rates
    n, count, parents = U(len(mean)), U(len(ranked)), U(len(ranked) // 2)
    moves, steps = np.empty(ranked.shape), np.empty(ranked.shape[::-1])
    for k in range(count):
        for i in range(n):
            moves[k, i] = (ranked[k, i] - mean[i]) / (sigma * scales[i])
    whiten(factor, moves, steps)

    move, square = np.empty(len(mean)), 0.0
    for i in range(n):
        move[i] = step = 0.0
        for k in range(parents):
            move[i] += weights[k] * moves[k, i]  # (41)
            step += weights[k] * steps[i, k]
        mean[i] += sigma * scales[i] * move[i]  # (42)
        sigma_path[i] *= 1 - c_sigma
        sigma_path[i] += math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * step  # (43)
        square += sigma_path[i] * sigma_path[i]
    excess = math.sqrt(square / n) / (1 - 1 / (4 * n) + 1 / (21 * n * n))

    # While sigma is far too small, the covariance matrix's path stalls.
    warmed_up = math.sqrt(1 - math.pow(1 - c_sigma, 2.0 * (age + 1)))
    stalls = excess / warmed_up >= 1.4 + 2 / (n + 1)
    kept = 1 - c_1 * (1 - stalls * c_c * (2 - c_c))
    for k in range(count):
        kept -= c_mu * weights[k]
    for i in range(n):
        shape_path[i] *= 1 - c_c
        shape_path[i] += (not stalls) * math.sqrt(c_c * (2 - c_c) * mu_eff) * move[i]  # (45)
    shares = np.empty(len(weights))
    for k in range(count):
        square = 1e-8
        for i in range(n):
            square += steps[i, k] * steps[i, k]
        shares[k] = c_mu * weights[k] * (1.0 if k < parents else n / square)  # (46)

    for i in range(n):  # (47)
        if len(shape) < n:
            variance = kept * shape[0, i] + c_1 * shape_path[i] * shape_path[i]
            for k in range(count):
                variance += shares[k] * moves[k, i] * moves[k, i]
            shape[0, i] = max(variance, shape[0, i] / 4)
            continue
        for j in range(n):
            shape[i, j] = kept * shape[i, j] + c_1 * shape_path[i] * shape_path[j]
        for k in range(count):
            weight = shares[k] * moves[k, i]
            for j in range(n):
                shape[i, j] += weight * moves[k, j]
    return sigma * math.exp(min(c_sigma / d_sigma * (excess - 1), 1.0))  # (44)


@kernel(allocates=False)
def fold_into_range(points: Floats, margin: float, overshoot: float) -> None:
    """In place, mirror numbers into the range from 0 to 1, and bend those near its ends."""
    span = 1 + 2 * margin
    for i in range(U(len(points))):
        x = points[i]
        if not abs(x - 0.5) < 0.5:
            x = span - abs((x + margin) % (2 * span) - span) - margin
        if x < margin:
            x = (x + margin) ** 2 / (4 * margin)
        elif x > 1 - margin:
            x = 1 - (1 + margin - x) ** 2 / (4 * margin)
        points[i] = min(max(x + 2 * overshoot * (x - 0.5), 0.0), 1.0)
