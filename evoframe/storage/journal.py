"""evaluations.bin: the table, appended to as evaluations finish.

It is a run of frames, each with checksums. A frame with no rows holds a stage's heading, as an
`.npz` archive. Any other holds some JSON about its details, and then its arrays one after another.
"""

import io
import json
import struct
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from time import perf_counter
from typing import Any
from zlib import crc32

import numpy as np

from evoframe.arrays import Array, Genomes
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.encodings.description import rebuild
from evoframe.encodings.stand_ins import for_saving
from evoframe.evaluations.log import slow_seconds
from evoframe.evaluations.rows import (
    CANDIDATE,
    COSTS,
    ERROR,
    FATAL,
    SECONDS,
    Details,
    Evaluations,
    as_objects,
    put,
)
from evoframe.evaluations.table import Heading, StageTable, fitness_of
from evoframe.storage import archive
from evoframe.storage.folder import JOURNAL, READABLE, Folder

HEADER = struct.Struct("<IIIQI")
"""The stage, the rows, the bytes of JSON, the bytes of the whole body, and the body's checksum."""
CHECKSUM = struct.Struct("<I")
SYNC_SECONDS, SYNC_SHARE = 1.0, 0.002
"""The system has each frame at once, which is safe from a kill. Syncing is against a power cut."""


@dataclass(frozen=True)
class Opening:
    """Written by each process before its first rows of a stage."""

    heading: Heading
    no_genomes: Genomes


class Journal:
    """Writes nothing until `flush` is first called, so that a refused resume leaves no trace."""

    def __init__(self, folder: Folder, size: int) -> None:
        """`size` is how much of the file is whole. The rest was cut off by a kill."""
        self.folder, self.whole_size = folder, size
        self._backlog: deque[bytes] = deque()
        self._lines: deque[str] = deque()
        self._writing = Lock()
        self._stages: dict[int, tuple[Encoding, bool]] = {}
        self._has_begun, self._sync_due = False, 0.0

    def append(self, stage: int, heading: Heading, encoding: Encoding, rows: Evaluations) -> None:
        """Any thread may call it."""
        with self._writing:
            if stage not in self._stages:
                file = io.BytesIO()
                archive.write(file, Opening(heading, rows.genomes[:0]))
                self._backlog.append(_frame(stage, 0, b"", file.getvalue()))
                self._stages[stage] = for_saving(encoding), rebuild(heading.encoding) is None
        saved_form, needs_candidates = self._stages[stage]
        details = rows.details
        if needs_candidates:
            details = details | {CANDIDATE: _decoded(saved_form, rows.genomes)}
        about, arrays = _packed(details) if details else (b"", [])
        arrays = [rows.figures.tobytes(), rows.genomes.tobytes(), *arrays]
        self._backlog.append(_frame(stage, len(rows), about, b"".join(arrays)))
        is_slow = rows.figures.item(0, SECONDS) >= slow_seconds(encoding.length)
        if is_slow or ERROR in details:
            self._lines.append("".join(_readable(stage, heading, saved_form, rows, is_slow)))
        if self._has_begun:
            self.flush(sync=is_slow and perf_counter() > self._sync_due)

    @property
    def size(self) -> int:
        return self.folder.size(JOURNAL) if self._has_begun else self.whole_size

    @property
    def has_backlog(self) -> bool:
        return bool(self._backlog)

    def flush(self, sync: bool) -> bool:
        """Returns whether all is written. What is not will be tried again."""
        with self._writing:
            if not self._has_begun:
                self._has_begun = True
                self.folder.cut_short(JOURNAL, self.whole_size)
                self.folder.cut_short(READABLE, _whole_lines(self.folder.path / READABLE))
            while self._backlog and self.folder.append(JOURNAL, self._backlog[0]):
                self._backlog.popleft()
            while self._lines:
                self.folder.append(READABLE, self._lines.popleft().encode())
        if sync:
            began = perf_counter()
            self.folder.sync(JOURNAL)
            self._sync_due = began + max((perf_counter() - began) / SYNC_SHARE, SYNC_SECONDS)
        return not self._backlog


def _frame(stage: int, rows: int, about: bytes, arrays: bytes) -> bytes:
    checksum = crc32(arrays, crc32(about))
    header = HEADER.pack(stage, rows, len(about), len(about) + len(arrays), checksum)
    return b"".join((header, CHECKSUM.pack(crc32(header)), about, arrays))


def _decoded(encoding: Encoding, genomes: Genomes) -> Array:
    """What only a plugin's code can make of the genomes."""
    if type(encoding).candidates is Encoding.candidates:
        batch = encoding.decode(genomes)
        if isinstance(batch, np.ndarray) and batch.dtype.kind in "biuf":
            return batch
    return as_objects(map(plain, encoding.candidates(genomes)))


def _packed(details: Details) -> tuple[bytes, list[bytes]]:
    about = {
        name: {"values": column.tolist()}
        if column.dtype.hasobject
        else {"dtype": column.dtype.str, "shape": column.shape}
        for name, column in details.items()
    }
    arrays = [column.tobytes() for column in details.values() if not column.dtype.hasobject]
    return json.dumps(about).encode(), arrays


def _readable(
    stage: int, heading: Heading, encoding: Encoding, rows: Evaluations, all_rows: bool
) -> Iterator[str]:
    """Lines for evaluations.jsonl, which people can follow as it grows."""
    errors = rows.details.get(ERROR, [None] * len(rows))
    scored, numbers = rows.scored, rows.numbers.tolist()
    for row, error in enumerate(errors):
        if all_rows or isinstance(error, str):
            line = {
                "stage": stage + 1,
                "evaluation": numbers[row] + 1 if numbers[row] >= 0 else None,
                "candidate": encoding.candidates(scored.genomes[row : row + 1])[0],
                "value": fitness_of(scored[row : row + 1], heading.signs),
                "violation": scored.violation[row],
                "error": error,
                "seconds": round(rows.seconds[row], 4),
            }
            yield json.dumps(plain(line)) + "\n"


def _whole_lines(path: Path) -> int:
    """The size of the file without a last line that was cut off."""
    if not path.exists():
        return 0
    with path.open("rb") as file:
        return sum(len(line) for line in file if line.endswith(b"\n"))


# Reading


@dataclass
class _Stage:
    opening: Opening
    figures: list[memoryview] = field(default_factory=list)
    genomes: list[memoryview] = field(default_factory=list)
    details: list[tuple[int, Details]] = field(default_factory=list)
    count: int = 0
    resumed_at: int = 0

    def add(self, rows: int, about: memoryview, arrays: memoryview) -> None:
        like = self.opening.no_genomes
        first = 8 * rows * (COSTS + len(self.opening.heading.objectives))
        end = first + rows * like.shape[1] * like.itemsize
        self.figures.append(arrays[:first])
        self.genomes.append(arrays[first:end])
        details = {}
        for name, column in json.loads(bytes(about)).items() if about else ():
            if "values" in column:
                details[name] = as_objects(column["values"])
                continue
            size = int(np.prod(column["shape"]))
            array = np.frombuffer(arrays, column["dtype"], size, end).reshape(column["shape"])
            details[name] = as_objects(array.copy()) if name == CANDIDATE else array
            end += array.nbytes
        if details:
            self.details.append((self.count, details))
        self.count += rows

    def table(self) -> StageTable:
        heading, like, details = self.opening.heading, self.opening.no_genomes, Details()
        figures = np.frombuffer(bytearray().join(self.figures), "<f8")
        figures = figures.reshape(self.count, COSTS + len(heading.objectives))
        genomes = np.frombuffer(bytearray().join(self.genomes), like.dtype)
        for first, part in self.details:
            put(details, self.count, first, part)
        rows = Evaluations(figures, genomes.reshape(self.count, like.shape[1]), details)
        # An error that ended an earlier process has been tried again.
        outdated = (rows.numbers == FATAL) & (np.arange(self.count) < self.resumed_at)
        rows = rows[~outdated] if outdated.any() else rows
        return StageTable(heading, rebuild(heading.encoding), rows)


def read_journal(path: Path, size: int = -1) -> tuple[dict[int, StageTable], int]:
    """Each stage's table from the file's first `size` bytes, and how many of those are whole."""
    stages: dict[int, _Stage] = {}
    whole = 0
    try:
        with path.open("rb") as file:
            data = memoryview(file.read(size))
        for number, rows, about, arrays, whole in _frames(data):  # noqa: B007
            if rows:
                stages[number].add(rows, about, arrays)
                continue
            opening = archive.restore(Opening, archive.read(io.BytesIO(arrays)))
            if number not in stages or _layout(stages[number].opening) != _layout(opening):
                stages[number] = _Stage(opening)
            stages[number].resumed_at = stages[number].count
        return {number: stages[number].table() for number in sorted(stages)}, whole
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(
            f"{path} is damaged after byte {whole:,}. Restore it, or cut it off there to go on "
            "without the later evaluations."
        ) from error


def _frames(data: memoryview) -> Iterator[tuple[int, int, memoryview, memoryview, int]]:
    """Up to a last frame that was cut off, or that a power cut has left as zeros."""
    start, previous = 0, memoryview(b"")
    while (body := start + HEADER.size + CHECKSUM.size) <= len(data):
        header = data[start : start + HEADER.size]
        stage, rows, about, size, checksum = HEADER.unpack(header)
        end = body
        if crc32(header) == CHECKSUM.unpack_from(data, start + HEADER.size)[0]:
            if (end := body + size) > len(data):
                return
            if crc32(data[body:end]) == checksum:
                # Ctrl-C just after a write has it made again.
                if header != previous or not rows:
                    yield stage, rows, data[body : body + about], data[body + about : end], end
                start, previous = end, header
                continue
        if any(data[end - 1 :]):
            raise ValueError("a checksum is wrong")
        return


def _layout(opening: Opening) -> Any:
    heading, like = opening.heading, opening.no_genomes
    return heading.label, heading.objectives, like.shape, like.dtype
