"""Finding equal genomes."""

import numpy as np

from evoframe.arrays import Array, Genomes, Ints
from evoframe.compiled import kernel
from evoframe.kernels.basics import U, as_bytes

# Constants of the hash, not a source of chance: equal hashes are checked byte by byte.
_HASH_KEYS = np.random.default_rng(0).integers(2**32, size=1024, dtype=np.uint32) | np.uint32(1)


def as_words(genomes: Genomes) -> Array:
    """The rows as 32-bit words, the last filled up with zeros."""
    rows = as_bytes(genomes)
    count, width = rows.shape
    if width % 4:
        rows = as_bytes(np.concatenate((rows, np.zeros((count, -width % 4), np.uint8)), axis=1))
    return rows.view(np.uint32)


@kernel(no_cpython_wrapper=True)
def hash_rows(words: Array, hashes: Array) -> None:
    for row in range(len(words)):
        total = U(0)
        for block in range(0, words.shape[1], len(_HASH_KEYS)):
            for i in range(U(min(len(_HASH_KEYS), words.shape[1] - block))):
                total += U(words[row, U(block) + i]) * U(_HASH_KEYS[i])
            total = (total ^ total >> U(32)) * U(0x9E3779B97F4A7C15)
        hashes[row] = total >> U(32)


@kernel()
def first_equal(known: Array, new: Array) -> Ints:
    """For each new row of words, the first row equal to it, counting the known rows first."""
    return first_equal_hashed(known, new, np.empty(len(known) + len(new), np.uint32))


@kernel(no_cpython_wrapper=True)
def first_equal_hashed(known: Array, new: Array, hashes: Array) -> Ints:
    """The same, leaving all rows' hashes in `hashes`."""
    old, total = len(known), len(known) + len(new)
    hash_rows(known, hashes[:old])
    hash_rows(new, hashes[old:])
    table, firsts = np.empty(3 * total, np.int64), np.empty(total, np.int64)
    for i in range(len(table)):  # `np.full` would be one more function to compile.
        table[i] = -1
    for row in range(total):
        slot = np.int64(U(hashes[row]) * U(len(table)) >> U(32))
        while table[slot] >= 0:
            other = table[slot]
            if row >= old and hashes[other] == hashes[row]:
                difference = np.uint32(0)
                for i in range(U(new.shape[1])):
                    word = known[other, i] if other < old else new[other - old, i]
                    difference = np.uint32(difference | (word ^ new[row - old, i]))
                if difference == 0:
                    break
            slot = (slot + 1) * (slot + 1 < len(table))
        if table[slot] < 0:
            table[slot] = row
        firsts[row] = table[slot]
    return firsts[old:]
