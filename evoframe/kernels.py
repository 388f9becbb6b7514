"""The compiled loops behind the operators and the engine. Slow to import: import it late.

Genomes come in as rows of bytes, so that one compilation serves every encoding.
"""

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints, Rng
from evoframe.compiled import kernel

# Constants of the hash, not a source of chance: equal hashes are checked byte by byte.
_HASH_KEYS = np.random.default_rng(0).integers(2**64, size=1024, dtype=np.uint64) | np.uint64(1)


def as_bytes(genomes: Genomes) -> Array:
    view = np.ascontiguousarray(genomes).view(np.uint8)
    view.flags.writeable = False
    return view


def seed_from(rng: Rng) -> np.uint64:
    """A seed for a kernel: handing numba the generator itself costs more than most kernels."""
    return np.uint64(rng.bit_generator.random_raw())


@kernel()
def _uniform(state: Array) -> float:
    """The next number in (0, 1] of a SplitMix64 stream."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(((z ^ (z >> np.uint64(31))) >> np.uint64(11)) + np.uint64(1)) / 2.0**53


@kernel()
def _copy(source: Array, target: Array) -> None:
    # Slice assignment in numba checks for overlap, and is several times slower.
    for i in range(len(source)):
        target[i] = source[i]


@kernel()
def swap_arcs(mothers: Array, fathers: Array, starts: Ints, lengths: Ints) -> Array:
    """The mothers' children, then the fathers', after each pair swaps an arc that may wrap."""
    pairs, width = mothers.shape
    children = np.empty((2 * pairs, width), np.uint8)
    for pair in range(pairs):
        start, end = starts[pair], starts[pair] + lengths[pair]
        wrapped, end = max(end - width, 0), min(end, width)
        for side in range(2):
            own = mothers[pair] if side == 0 else fathers[pair]
            other = fathers[pair] if side == 0 else mothers[pair]
            child = children[side * pairs + pair]
            _copy(own, child)
            _copy(other[start:end], child[start:end])
            _copy(other[:wrapped], child[:wrapped])
    return children


@kernel()
def strike(rates: Floats, genes: int, seed: np.uint64) -> tuple[Ints, Ints]:
    """Rows and genes, each struck with its row's probability, found by drawing the gaps."""
    state = np.full(1, seed)
    struck = []
    for row in range(len(rates)):
        if rates[row] <= 0:
            continue
        scale = 1 / np.log1p(-min(rates[row], 1.0))
        gene = np.floor(np.log(_uniform(state)) * scale)
        while gene < genes:
            struck.append((row, int(gene)))
            gene += 1 + np.floor(np.log(_uniform(state)) * scale)
    rows, columns = np.empty(len(struck), np.int64), np.empty(len(struck), np.int64)
    for i in range(len(struck)):
        rows[i], columns[i] = struck[i]
    return rows, columns


@kernel()
def step_numbers(
    points: Floats, rows: Ints, genes: Ints, low: Floats, high: Floats, seed: np.uint64
) -> Floats:
    """New values within bounds for `points[rows, genes]`.

    Half of the rows move along the difference of two others, which has the scale and direction
    of the population. The rest jump, on any scale from half the range to a billionth of it.
    """
    state = np.full(1, seed)
    values = np.empty(len(rows))
    last, first, second, factor = -1, 0, 0, 0.0
    for i in range(len(rows)):
        row, gene = rows[i], genes[i]
        if row != last:
            last = row
            first = int((1 - _uniform(state)) * len(points))
            second = int((1 - _uniform(state)) * len(points))
            factor = max(2 * _uniform(state) - 1, 0.0)
        step = factor * (points[first, gene] - points[second, gene])
        if step == 0:
            scale = (high[gene] - low[gene]) * np.exp(-20.7 * _uniform(state) ** 3)
            step = scale * (_uniform(state) - 0.5)
        value = points[row, gene]
        if (value == low[gene] and step < 0) or (value == high[gene] and step > 0):
            step = -step
        values[i] = min(max(value + step, low[gene]), high[gene])
    return values


@kernel()
def _hash(row: Array) -> np.uint64:
    whole = len(row) // 8 * 8
    words = row[:whole].view(np.uint64)
    total = np.uint64(0)
    for i in range(len(words)):
        total += (words[i] ^ (words[i] >> np.uint64(29))) * _HASH_KEYS[i & 1023]
    for i in range(whole, len(row)):
        total += row[i] * _HASH_KEYS[1023 - (i - whole)]
    return total


@kernel()
def _equal(first: Array, second: Array) -> bool:
    difference = 0
    for i in range(len(first)):
        difference |= first[i] ^ second[i]
    return difference == 0


@kernel()
def first_equal(known: Array, new: Array) -> Ints:
    """For each new row, the number of the first row equal to it, counting the known rows first."""
    total = len(known) + len(new)
    bits = 2
    while 1 << bits < 3 * total:
        bits += 1
    table, hashes = np.full(1 << bits, -1), np.empty(total, np.uint64)
    firsts = np.empty(total, np.int64)
    for i in range(total):
        row = known[i] if i < len(known) else new[i - len(known)]
        hashes[i] = _hash(row)
        slot = np.int64(hashes[i] >> np.uint64(64 - bits))
        while table[slot] >= 0:
            j = table[slot]
            other = known[j] if j < len(known) else new[j - len(known)]
            if hashes[j] == hashes[i] and _equal(row, other):
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = i
        firsts[i] = table[slot]
    return firsts[len(known) :]


@kernel()
def summarise(cost: Floats, violation: Floats) -> tuple[float, float, float, float]:
    """The least, mean, greatest and standard deviation of the finite, feasible costs."""
    count, least, greatest, mean, squares = 0, np.inf, -np.inf, 0.0, 0.0
    for i in range(len(cost)):
        if violation[i] == 0 and np.isfinite(cost[i]):
            count += 1
            least, greatest = min(least, cost[i]), max(greatest, cost[i])
            deviation = cost[i] - mean
            mean += deviation / count
            squares += deviation * (cost[i] - mean)
    if count == 0:
        return np.nan, np.nan, np.nan, np.nan
    return least, mean, greatest, np.sqrt(squares / count)
