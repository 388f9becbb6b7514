"""Loops that choose genes and change them."""

import math

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U, uniform

SWAP = 1
SWAP_ATTEMPTS = 8
BLOCK = 64


def mutation_sites(rates: Floats, genes: int, seed: int) -> tuple[Ints, Ints]:
    """The rows and genes to mutate. Each gene is chosen with its row's probability."""
    sites = np.empty((2, int(min(len(rates), 1.2 * abs(np.add.reduce(rates))) * genes) + 32), int)
    while (count := _draw_sites(rates, genes, seed, sites)) > sites.shape[1]:  # seldom
        sites = np.empty((2, count), int)
    return sites[0, :count], sites[1, :count]


@kernel(allocates=False)
def _draw_sites(rates: Floats, genes: int, seed: int, sites: Ints) -> int:
    """Draw the gaps between sites, and write as many sites as fit. Returns how many there are.

    A gap is an exponential draw, used up at each row's own pace. What is left of it at the end of
    one row carries over to the next.
    """
    count, gap = 0, -math.log(1 - uniform(seed))
    for row in range(len(rates)):
        rate, gene = rates[row] if rates[row] < 1 else 1 - 2.0**-53, 0
        pace = rate * (1 + rate * (1 / 2 + rate / 3)) if rate < 0.01 else -math.log(1 - rate)
        while gap < pace * (genes - gene):
            gene += int(gap / pace) + 1
            gene -= gene > genes  # by rounding
            if count < sites.shape[1]:
                sites[0, count], sites[1, count] = row, gene - 1
            count += 1
            gap = -math.log(1 - uniform(seed + count))
        gap -= pace * (genes - gene)
    return count


@kernel(allocates=False, no_cpython_wrapper=True)
def _list_unlike(genome: Array, value: int, places: Ints) -> int:
    """Write the places of the genes with another value, and return how many there are."""
    count = 0
    for first in range(0, len(genome), BLOCK):
        end, differs = min(first + BLOCK, len(genome)), False
        for place in range(U(first), U(end)):  # This loop is vectorised, and the next is not.
            differs |= genome[place] != value
        for place in range(U(first), U(end if differs else first)):
            places[U(count)] = place
            count += genome[place] != value
    return count


@kernel()
def relabel(genomes: Genomes, rows: Ints, genes: Ints, moves: Ints, codes: int, seed: int) -> None:
    """By its move, each gene takes another value, swaps with a different gene, or starts a run.

    A run of k adjacent genes has a probability near 1/k². Bits flip; other genes take one value.
    """
    width = genomes.shape[1]
    # In a row of nearly one value, guessing a partner fails. The others are then listed, once.
    others, listed_row, listed_value, listed = np.empty(width + 1, np.int64), -1, -1, 0
    for i in range(len(rows)):
        row, gene, draw = U(rows[i]), U(genes[i]), seed + (SWAP_ATTEMPTS + 1) * i
        own = genomes[row, gene]
        if moves[i] != SWAP:
            value = (own + 1 + int(uniform(draw) * (codes - 1))) % codes if codes != 2 else 0
            size = int(min(1.5 / (1 - uniform(draw + 1)) + 0.5, width)) if moves[i] else 1
            for step in range(genes[i], genes[i] + size):
                place = U(step - width * (step >= width))
                genomes[row, place] = 1 - genomes[row, place] if codes == 2 else value
            listed_row = -1
            continue
        if rows[i] != listed_row or own != listed_value:
            for attempt in range(SWAP_ATTEMPTS):
                other = U(uniform(draw + attempt) * width)
                if genomes[row, other] != own:
                    genomes[row, gene], genomes[row, other] = genomes[row, other], own
                    listed_row = -1
                    break
            else:
                listed_row, listed_value = rows[i], int(np.int64(own))
                listed = _list_unlike(genomes[row], own, others)
        if listed_row >= 0 and listed:
            entry = U(uniform(draw + SWAP_ATTEMPTS) * listed)
            other, others[entry] = U(others[entry]), gene
            genomes[row, gene], genomes[row, other] = genomes[row, other], own


@kernel(allocates=False)
def flip(bits: Array, rows: Ints, genes: Ints) -> None:
    for i in range(len(rows)):
        bits[rows[i], genes[i]] = bits[rows[i], genes[i]] == 0


def step_numbers(
    points: Floats, rows: Ints, genes: Ints, low: Floats, high: Floats, seed: int
) -> Floats:
    """New values within bounds for `points[rows, genes]`.

    Half of the rows move along the difference of two others, which has the scale and direction
    of the population. The rest jump, on any scale from half the range to a billionth of it.
    """
    values = np.empty(len(rows))
    _step_numbers(points, rows, genes, low, high, seed, values)
    return values


@kernel(allocates=False)
def _step_numbers(
    points: Floats, rows: Ints, genes: Ints, low: Floats, high: Floats, seed: int, values: Floats
) -> None:
    first, second, factor = 0, 0, 0.0
    for i in range(len(rows)):
        row, gene, draw = rows[i], genes[i], seed + 5 * i
        if i == 0 or row != rows[i - 1]:
            first = int(uniform(draw) * len(points))
            second = int(uniform(draw + 1) * len(points))
            factor = max(2 * uniform(draw + 2) - 1, 0.0)
        step = factor * (points[first, gene] - points[second, gene])
        if step == 0:
            scale = (high[gene] - low[gene]) * math.exp(-20.7 * uniform(draw + 3) ** 3)
            step = scale * (uniform(draw + 4) - 0.5)
        value = points[row, gene]
        if (value == low[gene] and step < 0) or (value == high[gene] and step > 0):
            step = -step
        values[i] = min(max(value + step, low[gene]), high[gene])


@kernel(allocates=False)
def shift_numbers(
    points: Floats, rows: Ints, genes: Ints, others: Ints, steps: Floats, low: Floats, high: Floats
) -> None:
    """Add each step to its gene, and subtract it from the other gene, within their bounds."""
    for i in range(len(rows)):
        point, gene, other, step = points[rows[i]], genes[i], others[i], steps[i]
        if point[gene] == (high[gene] if step > 0 else low[gene]):
            step = -step
        step = min(max(step, low[gene] - point[gene]), high[gene] - point[gene])
        if other != gene:
            step = min(max(step, point[other] - high[other]), point[other] - low[other])
            point[other] = min(max(point[other] - step, low[other]), high[other])
        point[gene] = min(max(point[gene] + step, low[gene]), high[gene])


@kernel(allocates=False)
def drift(rates: Floats, bounds: Floats, most: float, seed: int) -> None:
    """In place, multiply or divide by up to `most` in each column that has `bounds`."""
    for column in range(bounds.shape[1]):
        low, high = bounds[0, column], bounds[1, column]
        for row in range(len(rates)):
            step = (2 * uniform(seed + column * len(rates) + row) - 1) * (most - 1)
            rate = rates[U(row), U(column)] * (1 + max(step, 0.0)) / (1 - min(step, 0.0))
            rates[U(row), U(column)] = min(max(rate, low), high)


@kernel(allocates=False)
def redraw(lots: Floats, first: int, probability: float, seed: int) -> None:
    """In place, draw some of the numbers from column `first` on anew, from 0 to 1."""
    for column in range(first, lots.shape[1]):
        for row in range(len(lots)):
            lot = uniform(seed + column * len(lots) + row) / probability
            lots[U(row), U(column)] = lot if lot < 1 else lots[U(row), U(column)]
