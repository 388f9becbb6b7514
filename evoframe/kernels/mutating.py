"""Loops that choose genes and change them."""

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import uniform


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


@kernel()
def perturbation_sites(count: int, length: int, favoured: Ints, seed: int) -> tuple[Ints, Ints]:
    """Rows and genes: two or more to a row, and k of them with a chance near 1/k².

    In every other row they are adjacent. In the rest a gene's chance grows ninefold if it is
    listed once in `favoured`.
    """
    sizes = np.empty(count, np.int64)
    for row in range(count):
        sizes[row] = int(min(1.5 / (1 - uniform(seed + row)) + 0.5, max(length // 2, 2)))
    rows = np.repeat(np.arange(count), sizes)
    genes = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        ticket = int(uniform(seed + count + i) * (length + 8 * len(favoured) * (1 - rows[i] % 2)))
        if rows[i] % 2 and rows[i] == rows[i - 1]:
            ticket = (genes[i - 1] + 1) % length
        genes[i] = ticket if ticket < length else favoured[(ticket - length) // 8]
    return rows, genes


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
def _missing_link(order: Array, model: Array, start: int, side: int) -> tuple[int, int]:
    """From `start` on, the places of the first two things that are adjacent only in the model."""
    width = len(order)
    places = np.empty(width, np.int64)
    for place in range(width):
        places[order[place]] = place
    for i in range(start, start + width):
        here, there = places[model[i % width]], places[model[(i + side) % width]]
        if 1 < abs(here - there) < width - 1:
            return here, there
    return -1, -1


@kernel()
def rearrange(orders: Genomes, rows: Ints, genes: Ints, seed: int) -> None:
    """Between each gene and another place: a reversal, an insertion or a swap, 3 to 2 to 1.

    Half of the moves instead bring together two things that are adjacent in another row.
    """
    width = orders.shape[1]
    for i in range(len(rows) * (width > 1)):
        order, here, draw = orders[rows[i]], genes[i], seed + 4 * i
        there = (here + 1 + int(uniform(draw) * (width - 1))) % width
        move, side = uniform(draw + 1), int(4 * uniform(draw + 2))
        if side < 2:
            model = orders[int(uniform(draw + 3) * len(orders))]
            first, second = _missing_link(order, model, here, 2 * side - 1)
            if first >= 0:
                here, there = first, second - 1 if second > first else second + 1
        step = 1 if there > here else -1
        if move < 1 / 2:
            while (there - here) * step > 0:
                order[here], order[there] = order[there], order[here]
                here, there = here + step, there - step
        elif move < 5 / 6:
            for place in range(here, there, step):
                order[place], order[place + step] = order[place + step], order[place]
        else:
            order[here], order[there] = order[there], order[here]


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
