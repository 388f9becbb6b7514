"""The compiled loops of a map. Slow to import: import it late.

`down` and `across` are a lattice's `offsets`. `transposed` is a codebook with a row per feature.
"""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_kohonen.nearest import FUSED, squares_to_row

MIN_WEIGHT = 1e-7
"""A vertical or horizontal neighbourhood weight below this counts as 0."""
MIN_ONLINE_WEIGHT = 1e-4
"""One step of the online rule skips the map's rows whose vertical weight is below this."""
BLOCK_STEPS = 32
"""The online rule's learning rate and radius are constant for this many steps."""
VECTOR = 32
"""How many float32s a vectorised loop takes at once. A remainder is several times slower."""


@kernel()
def gaussian(squares: Floats, radius: float) -> Floats:
    weights: Floats = np.exp(-squares / radius**2)
    weights *= weights >= MIN_WEIGHT
    return weights


@kernel(fastmath=FUSED)
def online_epoch(
    codebook: Floats,
    X: Floats,
    order: Ints,
    down: Floats,
    across: Floats,
    rates: Floats,
    radii: Floats,
) -> None:
    """Kohonen's rule, in place, in float32. Each rate and radius lasts `BLOCK_STEPS` steps."""
    rows, columns = (len(down) + 1) // 2, (across.shape[1] + 1) // 2
    neurons, features = codebook.shape
    padded = -(-neurons // VECTOR) * VECTOR
    transposed = np.full((features, padded), 2.0**50, np.float32)  # the padding is too far to win
    transposed[:, :neurons] = codebook.T
    squares, step_sizes = np.empty(padded, np.float32), np.empty(padded, np.float32)
    ranks = squares.view(np.int32)  # these sort as the squares do, and their minimum vectorises
    cells = np.empty(features, np.float32)
    for block in range(len(rates)):
        vertical = gaussian(down, radii[block])
        vertical = (rates[block] * vertical * (vertical >= MIN_ONLINE_WEIGHT)).astype(np.float32)
        horizontal = gaussian(across, radii[block]).astype(np.float32)
        block_rows = X[order[block * BLOCK_STEPS : (block + 1) * BLOCK_STEPS]]
        # Below, views would double the time, and signed indices keep loops from vectorising.
        for step in range(len(block_rows)):
            for f in range(features):
                cells[f] = block_rows[step, f]
            squares_to_row(squares, transposed, cells)
            row, column = divmod(_argmin(ranks), columns)

            step_sizes[:] = 0
            first, last = neurons, 0
            for r in range(rows):
                weight = vertical[r - row + rows - 1]
                if weight > 0:
                    first, last = min(first, r * columns), (r + 1) * columns
                    parity = np.uint64(r % 2 - row % 2 + 1)
                    source, target = np.uint64(columns - 1 - column), np.uint64(r * columns)
                    for c in range(np.uint64(columns)):
                        step_sizes[target + c] = weight * horizontal[parity, source + c]

            start = np.uint64(first // VECTOR * VECTOR)
            stop = np.uint64(-(-last // VECTOR) * VECTOR)
            for f in range(features):
                cell = cells[f]
                if cell == cell:
                    for i in range(start, stop):
                        transposed[f, i] += step_sizes[i] * (cell - transposed[f, i])
    codebook[:] = transposed[:, :neurons].T


@kernel(inline="always")
def _argmin(ranks: Ints) -> int:
    least = ranks[0]
    for i in range(len(ranks)):
        least = min(least, ranks[i])
    index = beyond = np.int32(len(ranks))
    for i in range(len(ranks)):
        index = min(index, np.int32(i) if ranks[i] == least else beyond)
    return int(index)


@kernel(fastmath=FUSED)
def smooth(values: Floats, down: Floats, across: Floats, radius: float) -> Floats:
    """For each neuron, the sum of all neurons' rows of values, weighted by exp(−d²/radius²).

    The weight is a product of a vertical and a horizontal part, so two short passes will do.
    """
    rows, columns, width = (len(down) + 1) // 2, (across.shape[1] + 1) // 2, values.shape[1]
    vertical, horizontal = gaussian(down, radius), gaussian(across, radius)
    by_row, smoothed = values.reshape(rows, columns * width), np.zeros_like(values)
    gathered = np.empty(columns * width)
    by_column = gathered.reshape(columns, width)
    for row in range(rows):
        for parity in range(2):
            gathered[:] = 0
            for r in range(parity, rows, 2):
                weight = vertical[r - row + rows - 1]
                if weight > 0:
                    for i in range(len(gathered)):
                        gathered[i] += weight * by_row[r, i]
            for column in range(columns):
                target = smoothed[row * columns + column]
                for c in range(columns):
                    weight = horizontal[parity - row % 2 + 1, c - column + columns - 1]
                    if weight > 0:
                        for i in range(width):
                            target[i] += weight * by_column[c, i]
    return smoothed


@kernel()
def sum_by_winner(X: Floats, winners: Ints, neurons: int) -> Floats:
    """For each neuron, the sum of its rows by feature, followed by the counts of non-NaN values."""
    features = X.shape[1]
    totals = np.zeros((neurons, 2 * features))
    for i in range(len(X)):
        sums, counts = totals[winners[i], :features], totals[winners[i], features:]
        for f in range(features):
            known = X[i, f] == X[i, f]
            sums[f] += X[i, f] if known else 0
            counts[f] += known
    return totals


@kernel(fastmath=FUSED)
def sum_by_membership(
    X: Floats, transposed: Floats, penalties: Floats, fuzziness: float
) -> tuple[Floats, float]:
    """As `sum_by_winner`, but each row counts for every neuron, by its membership to the power m.

    Also returns fuzzy c-means' objective, summed over the rows. `penalties` are as for `nearest`,
    but shaped like `transposed`.
    """
    features, neurons = transposed.shape
    totals, total_weights, objective = np.zeros((2 * features, neurons)), np.zeros(neurons), 0.0
    errors, weights = np.empty(neurons, np.float32), np.empty(neurons)
    total_penalties, power = penalties.sum(axis=0), np.float32(1 / (fuzziness - 1))
    for row in X:
        squares_to_row(errors, transposed, row)
        errors += total_penalties
        for f in range(features):
            if np.isnan(row[f]):
                errors -= penalties[f]
        least, total = max(errors.min(), np.float32(1e-30)), 0.0
        for k in range(neurons):
            closeness = least / max(errors[k], least)
            share = closeness**power
            weights[k] = share * closeness  # the share to the power m
            total += share
        weights *= total**-fuzziness
        objective += least * total ** (1 - fuzziness)
        total_weights += weights
        for f in range(features):
            index, cell = (features + f, -1.0) if np.isnan(row[f]) else (f, float(row[f]))
            for k in range(neurons):
                totals[index, k] += cell * weights[k]
    for f in range(features):
        totals[features + f] += total_weights
    return totals.T.copy(), objective


@kernel()
def inverse_distances(X: Floats, y: Ints, transposed: Floats, classes: int, floor: float) -> Floats:
    """P: for each class and neuron, the sum over the class's rows of 1 / max(distance, floor)."""
    sums, squares = np.zeros((classes, transposed.shape[1])), np.empty(transposed.shape[1])
    for i in range(len(X)):
        squares_to_row(squares, transposed, X[i])
        target = sums[y[i]]
        for k in range(len(squares)):
            target[k] += 1 / max(np.sqrt(squares[k]), floor)
    return sums


@kernel()
def nearest_few(X: Floats, transposed: Floats, indices: Ints, squares: Floats) -> None:
    """Fill `indices` and `squares` with each row's nearest neurons, nearest first."""
    every, last = np.empty(transposed.shape[1]), indices.shape[1] - 1
    indices[:], squares[:] = 0, np.inf
    for i in range(len(X)):
        squares_to_row(every, transposed, X[i])
        for k in range(len(every)):
            if every[k] < squares[i, last]:
                rank = last
                while rank and every[k] < squares[i, rank - 1]:
                    indices[i, rank], squares[i, rank] = indices[i, rank - 1], squares[i, rank - 1]
                    rank -= 1
                indices[i, rank], squares[i, rank] = k, every[k]
