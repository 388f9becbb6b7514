"""The hot loops of a map. Slow to import: import it late.

`down` and `across` are a lattice's `offsets`. `lines` is a codebook with a row for each feature.
"""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_kohonen.nearest import FUSED, squares_to_row

FAINTEST = 1e-7
"""Along each side of the map, a neighbourhood weight below this counts as none."""
FAINTEST_PULL = 1e-4
"""The same for the rows of the map that one step of the online rule moves."""
STEADY_STEPS = 32
"""The online rule's rate and radius change after this many steps."""
VECTOR = 32
"""The float32s that a compiled loop takes at once. A remainder is several times slower."""


@kernel()
def bell(squares: Floats, radius: float) -> Floats:
    weights: Floats = np.exp(-squares / radius**2)
    weights *= weights >= FAINTEST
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
    """Kohonen's rule, in place, in float32. Rates and radii are for each `STEADY_STEPS` steps."""
    rows, columns = (len(down) + 1) // 2, (across.shape[1] + 1) // 2
    neurons, features = codebook.shape
    padded = -(-neurons // VECTOR) * VECTOR
    lines = np.full((features, padded), 2.0**50, np.float32)  # the padding is too far to win
    lines[:, :neurons] = codebook.T
    squares, pulls = np.empty(padded, np.float32), np.empty(padded, np.float32)
    ranks = squares.view(np.int32)  # they order as the squares do, and their minimum vectorises
    cells = np.empty(features, np.float32)
    for stretch in range(len(rates)):
        vertical = bell(down, radii[stretch])
        vertical = (rates[stretch] * vertical * (vertical >= FAINTEST_PULL)).astype(np.float32)
        horizontal = bell(across, radii[stretch]).astype(np.float32)
        shown = X[order[stretch * STEADY_STEPS : (stretch + 1) * STEADY_STEPS]]
        # Below, views would double the time, and signed indices keep loops from vectorising.
        for step in range(len(shown)):
            for f in range(features):
                cells[f] = shown[step, f]
            squares_to_row(squares, lines, cells)
            row, column = divmod(_first_least(ranks), columns)

            pulls[:] = 0
            first, last = neurons, 0
            for r in range(rows):
                weight = vertical[r - row + rows - 1]
                if weight > 0:
                    first, last = min(first, r * columns), (r + 1) * columns
                    parity = np.uint64(r % 2 - row % 2 + 1)
                    source, target = np.uint64(columns - 1 - column), np.uint64(r * columns)
                    for c in range(np.uint64(columns)):
                        pulls[target + c] = weight * horizontal[parity, source + c]

            start = np.uint64(first // VECTOR * VECTOR)
            stop = np.uint64(-(-last // VECTOR) * VECTOR)
            for f in range(features):
                cell = cells[f]
                if cell == cell:
                    for i in range(start, stop):
                        lines[f, i] += pulls[i] * (cell - lines[f, i])
    codebook[:] = lines[:, :neurons].T


@kernel(inline="always")
def _first_least(ranks: Ints) -> int:
    least = ranks[0]
    for i in range(len(ranks)):
        least = min(least, ranks[i])
    place = beyond = np.int32(len(ranks))
    for i in range(len(ranks)):
        place = min(place, np.int32(i) if ranks[i] == least else beyond)
    return int(place)


@kernel(fastmath=FUSED)
def smooth(values: Floats, down: Floats, across: Floats, radius: float) -> Floats:
    """For each neuron, the sum of all neurons' rows of values, weighted by exp(−d²/radius²).

    The weight is a product of a vertical and a horizontal part, so two short passes will do.
    """
    rows, columns, width = (len(down) + 1) // 2, (across.shape[1] + 1) // 2, values.shape[1]
    vertical, horizontal = bell(down, radius), bell(across, radius)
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
def gather(X: Floats, winners: Ints, neurons: int) -> Floats:
    """For each neuron, the sum of its rows' cells by feature, followed by their counts."""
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
def gather_fuzzily(
    X: Floats, lines: Floats, charges: Floats, fuzziness: float
) -> tuple[Floats, float]:
    """As `gather`, with each row given to every neuron by its membership to the power m.

    Also the sum over the rows of fuzzy c-means' objective. `charges` are shaped like `lines`.
    """
    features, neurons = lines.shape
    totals, whole_counts, objective = np.zeros((2 * features, neurons)), np.zeros(neurons), 0.0
    errors, weights = np.empty(neurons, np.float32), np.empty(neurons)
    whole_charges, power = charges.sum(axis=0), np.float32(1 / (fuzziness - 1))
    for row in X:
        squares_to_row(errors, lines, row)
        errors += whole_charges
        for f in range(features):
            if np.isnan(row[f]):
                errors -= charges[f]
        least, total = max(errors.min(), np.float32(1e-30)), 0.0
        for k in range(neurons):
            closeness = least / max(errors[k], least)
            share = closeness**power
            weights[k] = share * closeness  # the share to the power m
            total += share
        weights *= total**-fuzziness
        objective += least * total ** (1 - fuzziness)
        whole_counts += weights
        for f in range(features):
            place, cell = (features + f, -1.0) if np.isnan(row[f]) else (f, float(row[f]))
            for k in range(neurons):
                totals[place, k] += cell * weights[k]
    for f in range(features):
        totals[features + f] += whole_counts
    return totals.T.copy(), objective


@kernel()
def inverse_distances(X: Floats, y: Ints, lines: Floats, classes: int, floor: float) -> Floats:
    """P: for each class and neuron, the sum over the class's rows of 1 / max(distance, floor)."""
    sums, squares = np.zeros((classes, lines.shape[1])), np.empty(lines.shape[1])
    for i in range(len(X)):
        squares_to_row(squares, lines, X[i])
        target = sums[y[i]]
        for k in range(len(squares)):
            target[k] += 1 / max(np.sqrt(squares[k]), floor)
    return sums


@kernel()
def nearest_few(X: Floats, lines: Floats, places: Ints, squares: Floats) -> None:
    """Fill a row of `places` and `squares` with each row's nearest neurons, nearest first."""
    every, last = np.empty(lines.shape[1]), places.shape[1] - 1
    places[:], squares[:] = 0, np.inf
    for i in range(len(X)):
        squares_to_row(every, lines, X[i])
        for k in range(len(every)):
            if every[k] < squares[i, last]:
                rank = last
                while rank and every[k] < squares[i, rank - 1]:
                    places[i, rank], squares[i, rank] = places[i, rank - 1], squares[i, rank - 1]
                    rank -= 1
                places[i, rank], squares[i, rank] = k, every[k]
