"""A hash table of the genomes that have been evaluated. Its size is a power of two."""

import numpy as np

from evoframe.arrays import Array, Floats, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U
from evoframe.kernels.copies import first_equal_hashed, hash_rows


@kernel(no_cpython_wrapper=True)
def _find(slots: Array, stored: Array, words: Array, hashes: Array, first: int) -> Ints:
    """For each row of words, the stored row that equals it, or −1.

    If they are the stored rows from `first` on, those that are new are entered. A slot has the hash
    in its high half, and one more than the stored row's number in its low half.
    """
    found, last = np.empty(len(words), np.int64), U(len(slots) - 1)
    for row in range(U(len(words))):
        found[row] = -1
        slot = U(hashes[row]) * U(len(slots)) >> U(32)
        while slots[slot]:
            if slots[slot] >> U(32) == hashes[row]:
                other, difference = (slots[slot] & U(0xFFFFFFFF)) - U(1), np.uint32(0)
                for i in range(U(words.shape[1])):
                    difference = np.uint32(difference | (stored[other, i] ^ words[row, i]))
                if difference == 0:
                    found[row] = other
                    break
            slot = (slot + U(1)) & last
        if first >= 0 and found[row] < 0:
            slots[slot] = U(hashes[row]) << U(32) | (U(first + 1) + row)
    return found


@kernel()
def insert_rows(slots: Array, stored: Array, words: Array, first: int) -> int:
    """Enter `words`, the stored rows from `first` on, but for copies. Returns how many."""
    hashes = np.empty(len(words), np.uint32)
    hash_rows(words, hashes)
    entered = 0
    for found in _find(slots, stored, words, hashes, first):
        entered += found < 0
    return entered


@kernel()
def move_slots(old: Array, new: Array) -> None:
    for entry in old:
        if entry:
            slot = (entry >> U(32)) * U(len(new)) >> U(32)
            while new[slot]:
                slot = (slot + U(1)) & U(len(new) - 1)
            new[slot] = entry


@kernel()
def look_up(slots: Array, stored: Array, living: Array, words: Array) -> tuple[Ints, Ints, Ints]:
    """Where each row's score is, the rows that have none yet, and those that are no copies.

    A place counts through the living and then the new rows. A stored row r has the place −1 − r.
    """
    hashes, old = np.empty(len(living) + len(words), np.uint32), len(living)
    places = first_equal_hashed(living, words, hashes)
    # numba would compile `_find` once more for a literal −1.
    found = _find(slots, stored, words, hashes[old:], np.int64(-1))  # type: ignore[arg-type]
    new, distinct = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
    news = distincts = 0
    for row in range(len(words)):
        if places[row] == old + row:
            distinct[distincts], distincts = row, distincts + 1
            places[row] = old + news if found[row] < 0 else -1 - found[row]
            new[news] = row
            news += found[row] < 0
        elif places[row] >= old:
            places[row] = places[places[row] - old]
    return places, new[:news], distinct[:distincts]


@kernel()
def gather_scores(
    places: Ints, stored: Floats, costs: Floats, violation: Floats
) -> tuple[Floats, Floats]:
    """The costs and the violation at each place. `stored` has rows that end in both, costs last."""
    objectives = costs.shape[1]
    first = stored.shape[1] - objectives
    own_costs, own_violation = np.empty((len(places), objectives)), np.empty(len(places))
    for row, place in enumerate(places):
        own_violation[row] = stored[-1 - place, first - 1] if place < 0 else violation[place]
        for n in range(objectives):
            own_costs[row, n] = stored[-1 - place, first + n] if place < 0 else costs[place, n]
    return own_costs, own_violation


@kernel()
def fold_bits(words: Array) -> Array:
    """Words whose bytes are 0 or 1, in an eighth of the room: each eighth goes into one bit."""
    width = -(-words.shape[1] // 8)
    folded = np.zeros((len(words), width), np.uint32)
    for row in range(len(words)):
        for bit in range(8):
            first = bit * width
            for i in range(U(max(min(width, words.shape[1] - first), 0))):
                folded[row, i] |= np.uint32(words[row, U(first) + i] << np.uint32(bit))
    return folded
