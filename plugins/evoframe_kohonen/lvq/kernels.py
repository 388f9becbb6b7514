"""The compiled loops of vector quantisation. Slow to import: import it late.

Each rule moves the prototypes in place, for the rows in `order`, with a learning rate per step.
"""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel

REORDERED = {"contract", "reassoc", "nsz"}
"""Lets a sum over the features be vectorised."""
BUFFER_ROWS = 32
"""Rows are copied into a buffer this many at a time, so that their cache misses overlap."""
LANES = 16
METRIC_STEPS = 16
"""gmlvq sums the metric's gradient over this many steps, and then projects the prototypes again."""


@kernel()
def _padded(points: Floats, rows: int) -> Floats:
    """A zero-padded copy, wide enough that a vectorised loop over a row has no slow remainder."""
    count, features = points.shape
    width = features if features <= LANES // 4 else -(-features // LANES) * LANES
    padded = np.zeros((rows, width), points.dtype)
    padded[:count, :features] = points
    return padded


@kernel(inline="always")
def _fetch(rows: Floats, X: Floats, order: Ints, step: int) -> int:
    """The index of this step's row in the buffer `rows`, which is refilled when it runs out."""
    if step % BUFFER_ROWS == 0:
        for i in range(min(BUFFER_ROWS, len(order) - step)):
            source = np.uint64(order[step + i])
            for f in range(X.shape[1]):
                rows[i, f] = X[source, f]
    return step & (BUFFER_ROWS - 1)


@kernel(fastmath=REORDERED, inline="always")
def _squared_distances(squares: Floats, points: Floats, X: Floats, row: int) -> None:
    """The squared distance from a row to each point. Four points share the row's loads."""
    last = len(points) - 1
    for k in range(0, len(points), 4):
        # Unsigned, so that no index is checked for a sign.
        p, q = np.uint64(k), np.uint64(min(k + 1, last))
        r, s = np.uint64(min(k + 2, last)), np.uint64(min(k + 3, last))
        a = b = c = d = squares.dtype.type(0)
        for f in range(X.shape[1]):
            cell = X[row, f]
            a += (cell - points[p, f]) ** 2
            b += (cell - points[q, f]) ** 2
            c += (cell - points[r, f]) ** 2
            d += (cell - points[s, f]) ** 2
        squares[p], squares[q], squares[r], squares[s] = a, b, c, d


@kernel(inline="always")
def _argmin(squares: Floats) -> int:
    index, least = 0, squares[0]
    for k in range(1, len(squares)):
        index = k if squares[k] < least else index
        least = min(least, squares[k])
    return index


@kernel(inline="always")
def _nearest_right_and_wrong(
    squares: Floats, classes: Ints, label: int
) -> tuple[int, int, float, float]:
    """The nearest prototype of this class and of any other, and their squared distances."""
    right, wrong, near, far = 0, 0, np.inf, np.inf
    for k in range(len(squares)):
        own = squares[k] if classes[k] == label else np.inf
        other = np.inf if classes[k] == label else squares[k]
        right, wrong = k if own < near else right, k if other < far else wrong
        near, far = min(near, own), min(far, other)
    return right, wrong, near, far


@kernel(fastmath=REORDERED, inline="always")
def _move(points: Floats, k: int, X: Floats, row: int, share: float) -> None:
    step = points.dtype.type(share)
    for f in range(X.shape[1]):
        points[k, f] += step * (X[row, f] - points[k, f])


@kernel(inline="always")
def _step_factors(near: float, far: float, steepness: float) -> tuple[float, float]:
    """GLVQ's step factors: for attracting the right prototype, and for repelling the wrong one."""
    total = near + far
    if not 0 < total < np.inf:
        return 0.0, 0.0
    sigmoid = 1 / (1 + np.exp(-steepness * (near - far) / total))
    slope = 4 * sigmoid * (1 - sigmoid)
    return slope * far / total, slope * near / total


@kernel(fastmath=REORDERED)
def vq(
    points: Floats, X: Floats, order: Ints, rates: Floats, penalty: bool, low: Floats, high: Floats
) -> None:
    squares = np.empty(len(points), X.dtype)
    for step, row in enumerate(order):
        _squared_distances(squares, points, X, row)
        winner = _argmin(squares)
        _move(points, winner, X, row, rates[step])
        for k in range(len(points) * penalty):
            if k != winner:
                _move(points, k, X, row, -rates[step])
                _clip(points, k, low, high)


@kernel(fastmath=REORDERED)
def lvq1(
    points: Floats,
    classes: Ints,
    X: Floats,
    y: Ints,
    order: Ints,
    rates: Floats,
    low: Floats,
    high: Floats,
) -> None:
    padded, rows = _padded(points, len(points)), _padded(X[:0], BUFFER_ROWS)
    squares = np.empty(len(points), X.dtype)
    for step, label in enumerate(y[order]):
        row = _fetch(rows, X, order, step)
        _squared_distances(squares, padded, rows, row)
        winner = _argmin(squares)
        if classes[winner] == label:
            _move(padded, winner, rows, row, rates[step])
        else:
            _move(padded, winner, rows, row, -rates[step])
            _clip(padded, winner, low, high)
    points[:] = padded[:, : X.shape[1]]


@kernel(inline="always")
def _clip(points: Floats, k: int, low: Floats, high: Floats) -> None:
    for f in range(len(low)):
        points[k, f] = min(max(points[k, f], low[f]), high[f])


@kernel(fastmath=REORDERED)
def glvq(
    points: Floats, classes: Ints, X: Floats, y: Ints, order: Ints, rates: Floats, steepness: float
) -> None:
    padded, rows = _padded(points, len(points)), _padded(X[:0], BUFFER_ROWS)
    squares = np.empty(len(points), X.dtype)
    for step, label in enumerate(y[order]):
        row = _fetch(rows, X, order, step)
        _squared_distances(squares, padded, rows, row)
        right, wrong, near, far = _nearest_right_and_wrong(squares, classes, label)
        pull, push = _step_factors(near, far, steepness)
        _move(padded, right, rows, row, rates[step] * pull)
        _move(padded, wrong, rows, row, -rates[step] * push)
    points[:] = padded[:, : X.shape[1]]


@kernel(fastmath=REORDERED)
def project(X: Floats, projection: Floats) -> Floats:
    """X @ projection.T, rounded alike however many rows or threads there are."""
    images = np.empty((len(X), len(projection)), X.dtype)
    for row in range(len(X)):
        for r in range(len(projection)):
            total = X.dtype.type(0)
            for f in range(X.shape[1]):
                total += projection[r, f] * X[row, f]
            images[row, r] = total
    return images


@kernel(fastmath=REORDERED)
def gmlvq(
    points: Floats,
    projection: Floats,
    classes: Ints,
    X: Floats,
    y: Ints,
    order: Ints,
    rates: Floats,
    steepness: float,
    metric_rate: float,
) -> None:
    """`glvq` on projected rows, in float32. The projection is kept at a Frobenius norm of 1."""
    squares, gradient = np.empty(len(points), X.dtype), np.empty_like(projection)
    for start in range(0, len(order), METRIC_STEPS):
        steps = order[start : start + METRIC_STEPS]
        rows = X[steps]
        row_images, point_images = project(rows, projection), project(points, projection)
        gradient[:] = 0
        for i in range(len(rows)):
            _squared_distances(squares, point_images, row_images, i)
            right, wrong, near, far = _nearest_right_and_wrong(squares, classes, y[steps[i]])
            pull, push = _step_factors(near, far, steepness)
            for k, share in (right, rates[start + i] * pull), (wrong, -rates[start + i] * push):
                if share != 0:
                    for r in range(len(projection)):
                        weight = np.float32(
                            share * (row_images[i, r] - point_images[k, r]) / (near + far)
                        )
                        for f in range(X.shape[1]):
                            gradient[r, f] += weight * (rows[i, f] - points[k, f])
                    _move(points, k, rows, i, share)
                    _move(point_images, k, row_images, i, share)
        # Clip the gradient, which is unbounded for a row that lies almost on both prototypes.
        length = metric_rate * np.sqrt(np.square(gradient).sum())
        if length < np.inf:
            projection -= np.float32(metric_rate / max(length / 0.1, 1)) * gradient
            projection /= np.sqrt(np.square(projection).sum())
