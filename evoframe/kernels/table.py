"""Hash tables of genomes, which are compared as rows of 32-bit words.

A table is an array of slots, with linear probing. A slot holds a row's hash in its high half, and
the row's number plus 1 in its low half. An empty slot is 0.
"""

import numpy as np

from evoframe.arrays import Array, Floats, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U

HASH, MATCH, PLACE, NEW, DISTINCT = range(5)
"""The rows of `found`, a zeroed matrix in which the kernels leave a column for each genome."""
SLOTS_PER_ROW = 8
"""In a table for one batch. So few are taken that a probe mostly ends at its first slot."""
NO_TABLE = np.zeros(1, np.uint64)

# Constants of the hash, not a source of randomness: rows with equal hashes are compared in full.
_HASH_KEYS = np.random.default_rng(0).integers(2**32, size=1024, dtype=np.uint32) | np.uint32(1)


def insert_rows(slots: Array, stored: Array, words: Array, first: int) -> int:
    """Enter `words`, the stored rows from `first` on, except duplicates. Returns how many."""
    return _match(slots, stored, words, np.zeros((MATCH + 1, len(words)), np.int64), 0, first)


def look_up(slots: Array, stored: Array, parents: Array, words: Array) -> tuple[Ints, Ints, Ints]:
    """Where each row's score is, the rows that have none yet, and those that are no duplicates.

    A place counts through the parents and then the new rows. The stored row r has the place
    −1 − r. A duplicate equals a parent or an earlier row.
    """
    count, old = len(words), len(parents)
    found = np.zeros((DISTINCT + 1, count if count > old else old), np.int64)
    spare_slots = np.zeros(SLOTS_PER_ROW * (old + count) + 2, np.uint64)
    new, distinct = _look_up(slots, stored, spare_slots, parents, words, found)
    return found[PLACE, :count], found[NEW, :new], found[DISTINCT, :distinct]


def first_equal(known: Array, words: Array) -> Ints:
    """For each row, the first row equal to it, counting the known rows first."""
    places, new, _ = look_up(NO_TABLE, known, known, words)
    firsts: Ints = np.concatenate((np.arange(len(known)), len(known) + new))[places]
    return firsts


@kernel(allocates=False)
def _match(slots: Array, stored: Array, words: Array, found: Ints, offset: int, first: int) -> int:
    """Give each row that has no match yet `offset` + 1 + the number of the equal stored row.

    With a `first` of 0 or more, a row that has no equal is entered as the stored row `first` +
    its own number. Returns how many were entered.
    """
    entered, width, keys = 0, U(words.shape[1]), U(len(_HASH_KEYS))
    for row in range(U(len(words))):
        if found[MATCH, row]:
            continue
        code, block = U(found[HASH, row]), U(0)
        if not code:
            while block < width:
                for i in range(keys if block + keys < width else width - block):
                    code += U(words[row, block + i]) * U(_HASH_KEYS[i])
                code, block = (code ^ code >> U(32)) * U(0x9E3779B97F4A7C15), block + keys
            found[HASH, row] = code = code >> U(32)
        slot = code * U(len(slots)) >> U(32)
        while slots[slot]:
            if slots[slot] >> U(32) == code:
                other, difference = (slots[slot] & U(0xFFFFFFFF)) - U(1), np.uint32(0)
                for i in range(width):
                    difference = np.uint32(difference | (stored[other, i] ^ words[row, i]))
                if difference == 0:
                    found[MATCH, row] = offset + 1 + np.int64(other)
                    break
            slot = slot + U(1) if slot + U(1) < U(len(slots)) else U(0)
        if first >= 0 and not found[MATCH, row]:
            slots[slot], entered = code << U(32) | (U(first + 1) + row), entered + 1
    return entered


@kernel(allocates=False)
def _look_up(
    slots: Array, stored: Array, spare_slots: Array, parents: Array, words: Array, found: Ints
) -> tuple[int, int]:
    old, total = len(parents), len(parents) + len(words)
    # Computed, since numba would compile `_match` once more for each literal argument.
    zero = old - old
    split = SLOTS_PER_ROW * old + 1
    parent_slots, own_slots = spare_slots[:split], spare_slots[split:]
    _match(parent_slots, parents, parents, found, zero, zero)
    for row in range(old):
        found[HASH, row] = found[MATCH, row] = 0
    _match(parent_slots, parents, words, found, zero, zero - 1)
    _match(own_slots, words, words, found, old, zero)
    _match(slots, stored, words, found, total, zero - 1)
    new = distinct = 0
    for row in range(len(words)):
        match = found[MATCH, row] - 1
        if 0 <= match < total:
            found[PLACE, row] = match if match < old else found[PLACE, match - old]
        else:
            found[PLACE, row] = old + new if match < 0 else total - 1 - match
            found[NEW, new], found[DISTINCT, distinct] = row, row
            new, distinct = new + (match < 0), distinct + 1
    return new, distinct


@kernel(allocates=False)
def move_slots(old: Array, new: Array) -> None:
    for i in range(U(len(old))):
        if old[i]:
            slot = (old[i] >> U(32)) * U(len(new)) >> U(32)
            while new[slot]:
                slot = slot + U(1) if slot + U(1) < U(len(new)) else U(0)
            new[slot] = old[i]


@kernel(allocates=False)
def gather_scores(places: Ints, stored: Floats, recent: Floats, scores: Floats) -> None:
    """Copy the score at each place into a column of `scores`: the violation, then the costs.

    `recent` has such a column for each place from 0 on. The rows of `stored` end in the same.
    """
    first = stored.shape[1] - len(scores)
    for n in range(len(scores)):
        for i in range(len(places)):
            place = places[i]
            scores[n, i] = stored[-1 - place, first + n] if place < 0 else recent[n, place]


@kernel(allocates=False)
def pack_bits(words: Array, packed: Array) -> None:
    """Pack rows of at least 64 words, whose bytes are 0 or 1: each eighth takes one bit.

    The last eighth ends with the row, so it may overlap the one before.
    """
    width = U(packed.shape[1])
    last = U(words.shape[1]) - width
    for row in range(U(len(words))):
        for i in range(width):
            word = np.uint32(words[row, last + i] << 7)
            for bit in range(U(7)):
                word = np.uint32(word | np.uint32(words[row, bit * width + i] << bit))
            packed[row, i] = word
