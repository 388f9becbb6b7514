"""Loops that choose genes and change them."""

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U, uniform

SWAP_ATTEMPTS = 8


@kernel()
def mutation_sites(rates: Floats, genes: int, seed: int) -> tuple[Ints, Ints]:
    """Rows and genes, each chosen with its row's probability, found by drawing the gaps.

    A gap is an exponential draw, used up at each row's own pace, and what is left of it at the
    end of one row carries over to the next.
    """
    sites = []
    gap = -np.log(1 - uniform(seed))
    for row in range(len(rates)):
        rate = min(rates[row], 1 - 2.0**-53)
        pace = rate * (1 + rate * (1 / 2 + rate / 3)) if rate < 0.01 else -np.log(1 - rate)
        gene = 0
        while gap < pace * (genes - gene):
            gene += min(int(gap / pace), genes - gene - 1) + 1
            sites.append((row, gene - 1))
            gap = -np.log(1 - uniform(seed + len(sites)))
        gap -= pace * (genes - gene)
    rows, columns = np.empty(len(sites), np.int64), np.empty(len(sites), np.int64)
    for i in range(len(sites)):
        rows[i], columns[i] = sites[i]
    return rows, columns


@kernel(no_cpython_wrapper=True)
def _count_unlike(genome: Array, value: int, first: int, end: int) -> int:
    count = np.int32(0)
    for i in range(U(first), U(end)):
        count = np.int32(count + (genome[i] != value))
    return int(count)


@kernel(no_cpython_wrapper=True)
def _any_unlike(genome: Array, value: int, lot: float, otherwise: int) -> int:
    """A place with another value, drawn by the `lot`. Counting is quicker than many attempts."""
    first, end = 0, len(genome)
    left = int(lot * _count_unlike(genome, value, first, end))
    while end - first > 64:  # Counts are vectorised, and the search below is not.
        middle = (first + end) // 2
        count = _count_unlike(genome, value, first, middle)
        first, end, left = (first, middle, left) if left < count else (middle, end, left - count)
    for place in range(first, end):
        left -= genome[place] != value
        if left < 0:
            return place
    return otherwise


@kernel()
def relabel(genomes: Genomes, rows: Ints, genes: Ints, moves: Ints, codes: int, seed: int) -> None:
    """By its move, each gene takes another value, swaps with one that has another, or leads a run.

    A run of k adjacent genes has a chance near 1/k². Bits flip, and other genes take one value.
    """
    width = genomes.shape[1]
    for i in range(len(rows)):
        genome, gene, draw = genomes[rows[i]], genes[i], seed + (SWAP_ATTEMPTS + 1) * i
        if moves[i] == 1:
            other = gene
            for attempt in range(SWAP_ATTEMPTS):
                other = int(uniform(draw + attempt) * width)
                if genome[other] != genome[gene]:
                    break
            else:
                other = _any_unlike(genome, genome[gene], uniform(draw + SWAP_ATTEMPTS), gene)
            genome[gene], genome[other] = genome[other], genome[gene]
        else:
            value = (genome[gene] + 1 + int(uniform(draw) * (codes - 1))) % codes
            size = int(min(1.5 / (1 - uniform(draw + 1)) + 0.5, width)) if moves[i] else 1
            for place in range(gene, gene + size):
                place -= width * (place >= width)
                genome[place] = 1 - genome[place] if codes == 2 else value


@kernel()
def flip(bits: Array, rows: Ints, genes: Ints) -> None:
    for i in range(len(rows)):
        bits[rows[i], genes[i]] = bits[rows[i], genes[i]] == 0


@kernel()
def step_numbers(
    points: Floats, rows: Ints, genes: Ints, low: Floats, high: Floats, seed: int
) -> Floats:
    """New values within bounds for `points[rows, genes]`.

    Half of the rows move along the difference of two others, which has the scale and direction
    of the population. The rest jump, on any scale from half the range to a billionth of it.
    """
    values = np.empty(len(rows))
    first, second, factor = 0, 0, 0.0
    for i in range(len(rows)):
        row, gene, draw = rows[i], genes[i], seed + 5 * i
        if i == 0 or row != rows[i - 1]:
            first = int(uniform(draw) * len(points))
            second = int(uniform(draw + 1) * len(points))
            factor = max(2 * uniform(draw + 2) - 1, 0.0)
        step = factor * (points[first, gene] - points[second, gene])
        if step == 0:
            scale = (high[gene] - low[gene]) * np.exp(-20.7 * uniform(draw + 3) ** 3)
            step = scale * (uniform(draw + 4) - 0.5)
        value = points[row, gene]
        if (value == low[gene] and step < 0) or (value == high[gene] and step > 0):
            step = -step
        values[i] = min(max(value + step, low[gene]), high[gene])
    return values


@kernel()
def shift_numbers(
    points: Floats, rows: Ints, genes: Ints, others: Ints, steps: Floats, low: Floats, high: Floats
) -> None:
    """Add each step to its gene, and take it from the other, if that is another. Bounds cut it."""
    for i in range(len(rows)):
        point, gene, other, step = points[rows[i]], genes[i], others[i], steps[i]
        if point[gene] == (high[gene] if step > 0 else low[gene]):
            step = -step
        step = min(max(step, low[gene] - point[gene]), high[gene] - point[gene])
        if other != gene:
            step = min(max(step, point[other] - high[other]), point[other] - low[other])
            point[other] = min(max(point[other] - step, low[other]), high[other])
        point[gene] = min(max(point[gene] + step, low[gene]), high[gene])


@kernel()
def drift(rates: Floats, low: Floats, high: Floats, most: float, seed: int) -> Floats:
    """Each rate multiplied or divided by a factor of up to `most`, within its column's bounds."""
    changed = np.empty_like(rates)
    rows, columns = rates.shape
    for column in range(columns):
        for row in range(rows):
            step = (2 * uniform(seed + column * rows + row) - 1) * (most - 1)
            factor = (1 + max(step, 0.0)) / (1 - min(step, 0.0))
            changed[row, column] = min(max(rates[row, column] * factor, low[column]), high[column])
    return changed
