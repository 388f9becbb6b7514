"""Loops of the crossovers."""

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U, uniform


@kernel()
def draw_arcs(rates: Floats, length: int, half: bool, seed: int) -> tuple[Ints, Ints]:
    """A start and a length for each pair. The length is 0 for a pair that does not cross."""
    starts, lengths = np.empty(len(rates), np.int64), np.zeros(len(rates), np.int64)
    longest = max(length // 2, 1)
    for pair in range(len(rates)):
        draw = seed + 3 * pair
        starts[pair] = int(uniform(draw) * length)
        if uniform(draw + 1) < rates[pair]:
            lengths[pair] = longest if half else 1 + int(uniform(draw + 2) * longest)
    return starts, lengths


@kernel()
def swap_arcs(mothers: Array, fathers: Array, starts: Ints, lengths: Ints, gene: int) -> Array:
    """The mothers' children, then the fathers', after each pair swaps an arc that may wrap."""
    pairs, width = mothers.shape
    children = np.empty((2 * pairs, width), np.uint8)
    daughters, sons = children[:pairs], children[pairs:]
    for pair in range(pairs):
        start, end = starts[pair] * gene, (starts[pair] + lengths[pair]) * gene
        for i in range(U(width)):
            daughters[pair, i], sons[pair, i] = mothers[pair, i], fathers[pair, i]
        for first, last in (start, min(end, width)), (0, max(end - width, 0)):
            for i in range(U(first), U(last)):
                daughters[pair, i], sons[pair, i] = fathers[pair, i], mothers[pair, i]
    return children


@kernel()
def toss_genes(children: Genomes, pairs: Ints, coins: Array) -> None:
    """In place, the two children of each of these pairs swap the genes whose coin shows 1."""
    for i in range(len(pairs)):
        daughter, son = children[pairs[i]], children[len(children) // 2 + pairs[i]]
        for gene in range(U(len(son))):
            hers, his, swap = daughter[gene], son[gene], coins[i, gene] != 0
            daughter[gene], son[gene] = his if swap else hers, hers if swap else his


@kernel()
def fill_rings(keepers: Genomes, donors: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    """Each keeper with its arc refilled: the same things, in the order that the donor has them."""
    children, width = keepers.copy(), keepers.shape[1]
    wanted = np.zeros(width, np.bool_)
    for row in range(len(keepers)):
        place = starts[row]
        for i in range(place, place + lengths[row]):
            wanted[keepers[row, i % width]] = True
        for i in range(starts[row], starts[row] + width * (lengths[row] > 0)):
            thing = donors[row, i if i < width else i - width]
            if wanted[thing]:
                children[row, place], wanted[thing] = thing, False
                place = place + 1 if place + 1 < width else 0
    return children


@kernel()
def match_rings(keepers: Genomes, donors: Genomes, starts: Ints, lengths: Ints) -> Genomes:
    """Each keeper with the donor's arc. What stood there goes to where those things were."""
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
