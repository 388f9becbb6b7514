"""The loops of the crossovers."""

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U, random_bits, uniform


@kernel(allocates=False)
def draw_arcs(rates: Floats, length: int, half: bool, seed: int, arcs: Ints) -> None:
    """Each pair's start and length, as two rows. The length is 0 if the pair does not cross."""
    longest = length // 2 if length > 1 else 1
    for pair in range(len(rates)):
        draw = seed + 3 * pair
        size = longest if half else 1 + int(uniform(draw + 2) * longest)
        arcs[0, pair] = int(uniform(draw) * length)
        arcs[1, pair] = size if uniform(draw + 1) < rates[pair] else 0


@kernel(allocates=False)
def swap_arcs(children: Array, arcs: Ints, gene_bytes: int) -> None:
    """In place, each row of the first half swaps an arc, which may wrap, with its mate's row."""
    pairs, width = U(len(children) // 2), children.shape[1]
    for pair in range(pairs):
        first, left = arcs[0, pair] * gene_bytes, arcs[1, pair] * gene_bytes
        while left:
            end = first + left if first + left < width else width
            for i in range(U(first), U(end)):
                hers, his = children[pair, i], children[pairs + pair, i]
                children[pair, i], children[pairs + pair, i] = his, hers
            first, left = 0, left - (end - first)


@kernel()
def swap_at_random(children: Genomes, rates: Floats, seed: int) -> None:
    """In place, each pair that crosses swaps every gene with probability ½."""
    pairs, width = U(len(rates)), U(children.shape[1])
    words = np.empty(children.shape[1] // 8 + 1, np.uint64)
    coins = words.view(np.uint8)
    for pair in range(pairs):
        draw = seed + (len(words) + 1) * int(np.int64(pair))
        if uniform(draw) < rates[pair]:
            for n in range(len(words)):
                words[U(n)] = random_bits(draw + 1 + n)
            for i in range(width):
                hers, his, swap = children[pair, i], children[pairs + pair, i], coins[i] > 127
                children[pair, i] = his if swap else hers
                children[pairs + pair, i] = hers if swap else his


@kernel()
def fill_rings(keepers: Genomes, donors: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    """Each keeper with its arc refilled: the same items, in the donor's order."""
    children, width = keepers.copy(), keepers.shape[1]
    wanted = np.zeros(width, np.bool_)
    for row in range(len(keepers)):
        place = starts[row]
        for i in range(place, place + lengths[row]):
            wanted[keepers[row, i % width]] = True
        for i in range(starts[row], starts[row] + width * (lengths[row] > 0)):
            item = donors[row, i if i < width else i - width]
            if wanted[item]:
                children[row, place], wanted[item] = item, False
                place = place + 1 if place + 1 < width else 0
    return children


@kernel()
def match_rings(keepers: Genomes, donors: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    """Each keeper with the donor's arc. The displaced items go where the donor's were."""
    children, width = keepers.copy(), keepers.shape[1]
    places = np.empty(width, np.int64)
    for row in range(len(keepers)):
        child = children[row]
        for place in range(width):
            places[child[place]] = place
        for i in range(starts[row], starts[row] + lengths[row]):
            here, there = i % width, places[donors[row, i % width]]
            child[here], child[there] = child[there], child[here]
            places[child[here]], places[child[there]] = here, there
    return children
