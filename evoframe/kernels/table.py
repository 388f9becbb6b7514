"""A hash table of the genomes that have been evaluated. Its size is a power of two."""

import numpy as np

from evoframe.arrays import Array, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U
from evoframe.kernels.copies import hash_rows


@kernel()
def _slot(slots: Array, stored: Array, words: Array, row: int, hashed: int) -> int:
    """The slot that holds this row of words, or the empty one where it belongs.

    A slot has the hash in its high half, and one more than the stored row's number in its low half.
    """
    slot = U(hashed) * U(len(slots)) >> U(32)
    while slots[slot]:
        if slots[slot] >> U(32) == hashed:
            other, difference = (slots[slot] & U(0xFFFFFFFF)) - U(1), np.uint32(0)
            for i in range(U(words.shape[1])):
                difference = np.uint32(difference | (stored[other, i] ^ words[row, i]))
            if difference == 0:
                break
        slot = (slot + U(1)) & U(len(slots) - 1)
    return int(slot)


@kernel()
def insert_rows(slots: Array, stored: Array, first: int, end: int) -> int:
    """Enter these stored rows, but for those that equal an earlier one. Returns how many."""
    words, hashes, count = stored[first:end], np.empty(end - first, np.uint32), 0
    hash_rows(words, hashes)
    for row in range(len(words)):
        slot = _slot(slots, stored, words, row, hashes[row])
        if not slots[slot]:
            slots[slot] = U(hashes[row]) << U(32) | U(first + row + 1)
            count += 1
    return count


@kernel()
def move_slots(old: Array, new: Array) -> None:
    for entry in old:
        if entry:
            slot = (entry >> U(32)) * U(len(new)) >> U(32)
            while new[slot]:
                slot = (slot + U(1)) & U(len(new) - 1)
            new[slot] = entry


@kernel()
def find_rows(slots: Array, stored: Array, words: Array, found: Ints) -> int:
    """Fill in the stored row that equals each row of words, or −1. Returns how many have one."""
    hashes, count = np.empty(len(words), np.uint32), 0
    hash_rows(words, hashes)
    for row in range(len(words)):
        entry = slots[_slot(slots, stored, words, row, hashes[row])]
        found[row] = np.int64(entry & U(0xFFFFFFFF)) - 1
        count += entry != 0
    return count
