"""Evaluations as columns, and a buffer that collects them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints
from evoframe.core.frozen import read_only
from evoframe.core.population import Population

NUMBER, SECONDS, ENDED, VIOLATION, COSTS = range(5)
KNOWN, FATAL = -1, -2
"""In place of a number: a score that the user gave, and an error that ended the run."""
ERROR, EXTRA, CANDIDATE = "error", "extras.", "candidate"

Details: TypeAlias = dict[str, Array]
"""Further columns by name: constraint values as matrices, and extras and errors as vectors.

They hold floats or Python objects, and NaN where a row has no value.
"""


@dataclass(slots=True)
class Evaluations:
    figures: Floats
    """A row each: its number in the stage, the seconds that it took, the run's clock when it
    ended, its total violation, and a cost for each objective."""
    genomes: Genomes
    details: Details

    @classmethod
    def of(
        cls,
        numbers: Any,
        scored: Population,
        objectives: int,
        times: tuple[Any, Any],
        details: Details,
    ) -> "Evaluations":
        """`times` are the seconds and the clock."""
        figures = np.empty((len(scored.cost), COSTS + objectives))
        columns = figures.T
        columns[NUMBER], columns[VIOLATION] = numbers, scored.violation
        columns[COSTS:] = scored.cost if scored.costs is None else scored.costs.T
        columns[SECONDS], columns[ENDED] = times
        return cls(figures, scored.genomes, details)

    @staticmethod
    def join(parts: Sequence["Evaluations"]) -> "Evaluations":
        buffer = Buffer(parts[0], sum(map(len, parts)))
        for part in parts:
            buffer.append(part)
        return buffer.rows

    def __len__(self) -> int:
        return len(self.figures)

    def __getitem__(self, rows: slice | Array) -> "Evaluations":
        return Evaluations(self.figures[rows], self.genomes[rows], take(self.details, rows))

    @property
    def numbers(self) -> Ints:
        return self.figures[:, NUMBER].astype(np.int64)

    @property
    def seconds(self) -> Floats:
        return self.figures[:, SECONDS]

    @property
    def ended(self) -> Floats:
        return self.figures[:, ENDED]

    @property
    def scored(self) -> Population:
        costs, violation = self.figures[:, COSTS:].copy(), self.figures[:, VIOLATION].copy()
        return Population.of(np.ascontiguousarray(self.genomes), costs, violation)

    def in_order(self) -> "Evaluations":
        """Known scores first, then as they were asked for, and last an error that ended the run."""
        numbers = self.figures[:, NUMBER]
        return self[np.where(numbers == FATAL, np.inf, numbers).argsort(kind="stable")]


def take(details: Details, rows: slice | Array) -> Details:
    return {name: column[rows] for name, column in details.items()}


def put(columns: Details, room: int, first: int, details: Details) -> None:
    """Write details into columns of `room` rows, which are added or widened as needed."""
    for name, values in details.items():
        column = columns.get(name)
        if column is None:
            column = np.full((room, *values.shape[1:]), np.nan, values.dtype)
        if column.shape[1:] < values.shape[1:]:
            column = _enlarged(column, (room, *values.shape[1:]), np.nan)
        if values.dtype.hasobject and not column.dtype.hasobject:
            column = column.astype(object)
        column[first : first + len(values), *map(slice, values.shape[1:])] = values
        columns[name] = column


def as_objects(values: Iterable[Any]) -> Array:
    """A vector of the values, even if they are lists of one length."""
    return np.fromiter(values, object)


class Buffer:
    """Rows in one block of memory. They never change, so views of them stay valid."""

    GROWTH = 8
    LARGE_BYTES = 500_000
    """Past this size it reserves all it may need. Memory that is never written costs nothing."""

    def __init__(self, like: Evaluations, room: int, likely_most: float = 0) -> None:
        self._likely_most = likely_most
        self.count, self._length = 0, like.genomes.shape[1]
        per_word = max(4 // like.genomes.itemsize, 1)
        self._genomes = np.zeros(
            (room, self._length + -self._length % per_word), like.genomes.dtype
        )
        self.figures = np.empty((room, like.figures.shape[1]))
        self._details: Details = {}
        self._make_views()

    def _make_views(self) -> None:
        self._unpadded = self._genomes[:, : self._length]
        self.words = read_only(self._genomes.view(np.uint32))
        """The genomes as the hash table compares them: read-only, like all its words."""

    @property
    def rows(self) -> Evaluations:
        everything = Evaluations(self.figures, self._unpadded, self._details)
        return everything[: self.count]

    def append(self, rows: Evaluations) -> None:
        first, end = self.count, self.count + len(rows.figures)
        if end > len(self.figures):
            is_large = end * self._genomes.strides[0] > self.LARGE_BYTES
            room = self._likely_most if is_large else min(self.GROWTH * end, self._likely_most)
            self._grow(int(max(room, 1.25 * end)))
        self.figures[first:end] = rows.figures
        self._unpadded[first:end] = rows.genomes
        if rows.details:
            put(self._details, len(self.figures), first, rows.details)
        self.count = end

    def _grow(self, room: int) -> None:
        self.figures, self._genomes = (
            _enlarged(array[: self.count], (room, array.shape[1]), 0)
            for array in (self.figures, self._genomes)
        )
        self._make_views()
        for name, column in self._details.items():
            self._details[name] = _enlarged(column, (room, *column.shape[1:]), np.nan)


def _enlarged(array: Array, shape: tuple[int, ...], fill: float) -> Array:
    # Zeros take no memory until they are written.
    larger = np.full(shape, fill, array.dtype) if fill else np.zeros(shape, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
