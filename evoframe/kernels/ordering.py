"""The moves of a permutation."""

import numpy as np

from evoframe.arrays import Array, Genomes, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import uniform

REVERSAL, INSERTION, SWAP, BLOCK = range(4)
ANYWHERE, NEARBY, LINKED = range(3)


@kernel()
def rearrange(orders: Genomes, rows: Ints, genes: Ints, moves: Ints, seed: int) -> None:
    """A reversal, an insertion, a swap or a block's insertion, from each gene to another place.

    Moves 0 to 3 go anywhere, and the next four nearby. The last four bring together two things
    that are adjacent in another row.
    """
    width = orders.shape[1]
    for i in range(len(rows) * (width > 1)):
        order, here, draw = orders[rows[i]], genes[i], seed + 6 * i
        (reach, kind), side = divmod(moves[i], 4), 1 if uniform(draw) < 0.5 else -1
        there = (here + 1 + int(uniform(draw + 1) * (width - 1))) % width
        if reach == NEARBY:
            there = (here + side * int((width / 4 + 1) ** uniform(draw + 1))) % width
        elif reach == LINKED:
            model = orders[int(uniform(draw + 2) * len(orders))]
            first, second = _missing_link(order, model, here, side)
            if first >= 0:
                here, there = first, second - 1 if second > first else second + 1
        step = 1 if there > here else -1
        if kind == REVERSAL:
            _reverse(order, here, there)
        elif kind == SWAP:
            order[here], order[there] = order[there], order[here]
        else:
            size = int(2 * (width / 4 + 1) ** uniform(draw + 3) ** 2) if kind == BLOCK else 1
            # The block trails behind the gene, and may be turned over.
            tail = min(max(here - step * (size - 1), 0), width - 1)
            _reverse(order, here + step, there)
            if uniform(draw + 4) < 0.5 or reach == LINKED:
                _reverse(order, tail, here)
            _reverse(order, tail, there)


@kernel()
def _reverse(order: Array, one_end: int, other_end: int) -> None:
    first, last = min(one_end, other_end), max(one_end, other_end)
    for offset in range((last - first + 1) // 2):
        order[first + offset], order[last - offset] = order[last - offset], order[first + offset]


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
