"""A stage's evaluations: the user's table, and the cache that prevents repeated evaluations."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints, Mask
from evoframe.core.encoding import Encoding
from evoframe.core.frozen import read_only
from evoframe.core.population import Population
from evoframe.encodings import Bits
from evoframe.evaluations.rows import (
    COSTS,
    ERROR,
    FATAL,
    NUMBER,
    VIOLATION,
    Buffer,
    Evaluations,
)
from evoframe.lazy import kernels

MAX_GENES, MAX_ROWS = 10_000_000, 2_000_000
"""A run's table is complete until it reaches either limit."""
MAX_DETAILS = 10_000_000
"""The limit on constraint values and extras of quick evaluations. A row may have thousands."""
MAX_QUICK_FAILURES = 10_000
SLOW, SLOW_PER_GENE = 0.002, 2e-5
FIRST_ROOM = 256
MANY_BITS = 256
"""Bit strings this long are stored packed, which makes a cheap search a tenth faster."""


def slow_seconds(length: int) -> float:
    """An evaluation is slow from here on: storing it then costs under 2% of its time."""
    return SLOW + SLOW_PER_GENE * length


def capacity_for(length: int, genes_used: int, table_genes: int | None) -> int:
    """How many evaluations a stage is sure to keep. Even a late stage gets a tenth of the limit."""
    most = table_genes or MAX_GENES
    return min(max(most - genes_used, most // 10) // length, MAX_ROWS)


class EvaluationLog:
    """Keeps the first `capacity` evaluations, and all later ones if those were slow on average.

    Otherwise it goes on to keep only slow and failed evaluations, and new bests. Those are not used
    as a cache, or the machine's timing would change the search.
    """

    def __init__(
        self, encoding: Encoding, none: Evaluations, capacity: int, trusted_from: int, budget: float
    ) -> None:
        """Scores from before the evaluation `trusted_from` are listed, but not used again."""
        self.capacity, self.trusted_from = capacity, trusted_from
        self.distinct = 0
        """How many different candidates can be looked up."""
        is_bits = isinstance(encoding, Bits) and none.genomes.dtype == np.uint8
        self._bits = encoding.length if is_bits and encoding.length >= MANY_BITS else None
        self._current: tuple[Any, Any] = None, None
        """The latest population's genomes, with their words, which are needed again."""
        self._latest: tuple[Any, Any] = None, None
        """The latest genomes that were looked up, with their words."""
        self._buffer = Buffer(
            self._stored(none),
            min(FIRST_ROOM, capacity),
            min(capacity, budget, MAX_GENES // encoding.length),
        )
        self._slots = np.zeros(4 * FIRST_ROOM, np.uint64)
        self._slow = slow_seconds(none.genomes.shape[1])
        self._details = self._quick_failures = 0
        self._keeps_all: bool | None = None
        self._bests: list[tuple[float, float]] = []

    @property
    def rows(self) -> Evaluations:
        """The evaluations, in order of arrival."""
        return self.reader()()

    def reader(self) -> Callable[[], Evaluations]:
        """A function that returns the current rows. It costs nothing until it is called."""
        return partial(_unpacked, self._buffer.rows, self._bits)

    @property
    def numbers(self) -> Ints:
        return self._buffer.rows.numbers

    @property
    def is_slow(self) -> bool:
        """Whether the evaluations within the capacity were slow on average."""
        rows = self._buffer.rows
        within = (rows.numbers >= 0) & (rows.numbers < self.capacity)
        seconds = rows.seconds[within & ~np.isnan(rows.seconds)]
        if len(seconds):
            return bool(seconds.mean() >= self._slow)
        # Scores that the user told an Optimizer have no duration, so go by the clock.
        return bool(rows.ended[within].max(initial=0) > within.sum() * self._slow)

    def look_up(self, genomes: Genomes, current: Genomes) -> tuple[Ints, Ints, Ints]:
        """The places for `scores_at`, the rows to evaluate, and the rows that are no duplicates.

        A duplicate equals an earlier row or a genome of the population. A negative place is in the
        log.
        """
        if current is not self._current[0]:
            self._current = current, self._words(current)
        _, words = self._latest = genomes, self._words(genomes)
        return kernels.look_up(self._slots, self._buffer.words, self._current[1], words)

    def has(self, genomes: Genomes) -> Mask:
        return self.look_up(genomes, genomes[:0])[0] < 0

    def details_of(self, genomes: Genomes, name: str) -> Floats:
        """A matrix of constraint values, with NaN for the genomes that cannot be looked up."""
        if (column := self._buffer.rows.details.get(name)) is None:
            return np.empty((len(genomes), 0))
        places = self.look_up(genomes, genomes[:0])[0]
        return np.where((places < 0)[:, None], column[~places.clip(max=-1)], np.nan)

    def scores_at(
        self, genomes: Genomes, places: Ints, current: Population, new: Population
    ) -> Population:
        """The genomes with their scores. `new` holds those of the rows that were to evaluate."""
        figures, old = self._buffer.figures, len(current.cost)
        height = figures.shape[1] - VIOLATION
        recent, scores = np.empty((height, old + len(new.cost))), np.empty((height, len(places)))
        recent[0, :old], recent[1:, :old] = current.violation, _cost_rows(current)
        recent[0, old:], recent[1:, old:] = new.violation, _cost_rows(new)
        kernels.gather_scores(places, figures, recent, scores)
        costs = scores[1:].T.copy() if height > 2 else None
        return Population(genomes, scores[1], scores[0], costs=costs)

    def add(self, rows: Evaluations) -> Evaluations | None:
        """Add evaluations, in rising order of number. Returns those that it keeps."""
        if rows.details:
            rows = self._within_detail_limit(rows)
        if rows.figures.item(-1, NUMBER) < self.capacity or self._is_unlimited():
            self._append(rows, findable=True)
            return rows
        within = int(rows.figures[:, NUMBER].searchsorted(self.capacity))
        kept = self._worth_keeping(rows)
        if not (within or np.count_nonzero(kept)):
            return None
        kept[:within] = True
        rows = rows[kept]
        self._append(rows[:within], findable=True)
        self._append(rows[within:], findable=False)
        return rows

    def restore(self, rows: Evaluations) -> None:
        """Add evaluations from the journal, in any order."""
        rows = rows[rows.numbers != FATAL].in_order()
        numbers = rows.numbers
        trusted = np.maximum(numbers, 0) >= self.trusted_from
        within = numbers < self.capacity
        self._append(rows[within & ~trusted], findable=False)
        self._append(rows[within & trusted], findable=True)
        if not within.all():
            self._append(rows[~within & ~trusted], findable=False)
            self._append(rows[~within & trusted], findable=self._is_unlimited())
        self._details += sum(column.size for column in rows.details.values())

    def add_fatal(self, rows: Evaluations) -> Evaluations:
        """List evaluations whose error ends the run. A resumed run tries them again."""
        rows.figures[:, NUMBER] = FATAL
        self._append(rows, findable=False)
        return rows

    def distrust(self, before: int) -> None:
        """Stop using the scores so far, which are outdated."""
        self.trusted_from, self.distinct = before, 0
        self._slots[:] = 0

    def _append(self, rows: Evaluations, findable: bool) -> None:
        buffer = self._buffer
        first = buffer.count
        buffer.append(self._stored(rows))
        if findable:
            if 2 * buffer.count > len(self._slots):
                self._enlarge_slots(buffer.count)
            words = buffer.words[first : buffer.count]
            self.distinct += kernels.insert_rows(self._slots, buffer.words, words, first)

    def _words(self, genomes: Genomes) -> Array:
        words = kernels.as_words(genomes)
        if not self._bits:
            return words
        packed = np.empty((len(words), -(-words.shape[1] // 8)), np.uint32)
        kernels.pack_bits(words, packed)
        return read_only(packed)

    def _stored(self, rows: Evaluations) -> Evaluations:
        if not self._bits:
            return rows
        words = self._latest[1] if rows.genomes is self._latest[0] else self._words(rows.genomes)
        return Evaluations(rows.figures, words, rows.details)

    def _enlarge_slots(self, count: int) -> None:
        larger: Array = np.zeros(1 << (6 * count).bit_length(), np.uint64)
        kernels.move_slots(self._slots, larger)
        self._slots = larger

    def _is_unlimited(self) -> bool:
        if self._keeps_all is None:
            self._keeps_all = self.is_slow
        return self._keeps_all

    def _within_detail_limit(self, rows: Evaluations) -> Evaluations:
        self._details += sum(column.size for column in rows.details.values())
        if self._details <= MAX_DETAILS or not rows.seconds.max() < self._slow:
            return rows
        errors = {ERROR: rows.details[ERROR]} if ERROR in rows.details else {}
        return Evaluations(rows.figures, rows.genomes, errors)

    def _worth_keeping(self, rows: Evaluations) -> Mask:
        kept: Mask = rows.seconds >= self._slow
        violation = rows.figures[:, VIOLATION]
        violated = bool(np.count_nonzero(violation))
        if violated and self._quick_failures < MAX_QUICK_FAILURES:
            kept |= violation == np.inf
            self._quick_failures += int(np.count_nonzero(violation == np.inf))
        if not self._bests:
            self._bests = [
                _best(self._buffer.rows, n, True)[1] for n in range(rows.figures.shape[1] - COSTS)
            ]
        for objective, former in enumerate(self._bests):
            row, key = _best(rows, objective, violated)
            if key < former:
                kept[row], self._bests[objective] = True, key
        return kept


def _unpacked(rows: Evaluations, bits: int | None) -> Evaluations:
    if bits is None:
        return rows
    *eighths, last = (rows.genomes >> bit & 0x01010101 for bit in range(8))
    overlap = 8 * last.shape[1] - math.ceil(bits / 4)
    words = np.hstack([*eighths, last[:, overlap:]])
    return Evaluations(rows.figures, words.view(np.uint8)[:, :bits], rows.details)


def _cost_rows(scored: Population) -> Floats:
    """With several objectives, only candidates that were never scored lack `costs`."""
    return scored.cost if scored.costs is None else scored.costs.T


def _best(rows: Evaluations, objective: int, violated: bool) -> tuple[int, tuple[float, float]]:
    """The best row in one objective, with its violation and cost."""
    if not len(rows):
        return 0, (math.inf, math.inf)
    violation, cost = rows.figures[:, VIOLATION], rows.figures[:, COSTS + objective]
    row = int(np.lexsort((cost, violation))[0] if violated else cost.argmin())
    return row, (violation.item(row), cost.item(row))
