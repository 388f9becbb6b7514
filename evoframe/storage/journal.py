"""evaluations.bin: the journal, to which evaluations are appended as they finish.

The file is a sequence of frames. Each is a `HEADER`, the header's checksum and a body. The body of
a frame with no rows is a `StageHeader`, as an `.npz` archive. Any other body is JSON metadata that
describes the detail columns, followed by the raw arrays: figures, genomes and numeric details.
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
from evoframe.encodings.placeholders import for_saving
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
from evoframe.storage.folder import JOURNAL, TEXT_LOG, Folder

HEADER = struct.Struct("<IIIQI")
"""The stage, the rows, the bytes of JSON, the bytes of the whole body, and the body's checksum."""
CHECKSUM = struct.Struct("<I")
SYNC_SECONDS, SYNC_SHARE = 1.0, 0.002
"""The least pause between syncs, and their largest share of the time.

Each frame goes to the operating system at once, so it survives a kill. Syncing only protects
against a power cut.
"""


@dataclass(frozen=True)
class StageHeader:
    """Each process writes one before its first rows of a stage. The field names are saved."""

    heading: Heading
    no_genomes: Genomes
    """An array with no rows, which gives the genomes' length and dtype."""


class Journal:
    """Writes nothing until the first `flush`, so that a rejected resume changes no file."""

    def __init__(self, folder: Folder, size: int) -> None:
        """`size` is the length of the file's complete frames. Any rest was cut off by a kill."""
        self.folder, self.complete_size = folder, size
        self._backlog: deque[bytes] = deque()
        self._lines: deque[str] = deque()
        self._writing = Lock()
        self._stages: dict[int, tuple[Encoding, bool]] = {}
        self._has_begun, self._sync_due = False, 0.0

    def append(self, stage: int, heading: Heading, encoding: Encoding, rows: Evaluations) -> None:
        """Add evaluations to the journal. It is thread-safe."""
        with self._writing:
            if stage not in self._stages:
                file = io.BytesIO()
                archive.write(file, StageHeader(heading, rows.genomes[:0]))
                self._backlog.append(_frame(stage, 0, b"", file.getvalue()))
                self._stages[stage] = for_saving(encoding), rebuild(heading.encoding) is None
        saved_form, needs_candidates = self._stages[stage]
        details = rows.details
        if needs_candidates:
            details = details | {CANDIDATE: _decoded(saved_form, rows.genomes)}
        metadata, arrays = _packed(details) if details else (b"", [])
        arrays = [rows.figures.tobytes(), rows.genomes.tobytes(), *arrays]
        self._backlog.append(_frame(stage, len(rows), metadata, b"".join(arrays)))
        is_slow = rows.figures.item(0, SECONDS) >= slow_seconds(encoding.length)
        if is_slow or ERROR in details:
            self._lines.append("".join(_text_lines(stage, heading, saved_form, rows, is_slow)))
        if self._has_begun:
            self.flush(sync=is_slow and perf_counter() > self._sync_due)

    @property
    def size(self) -> int:
        return self.folder.size(JOURNAL) if self._has_begun else self.complete_size

    @property
    def has_backlog(self) -> bool:
        return bool(self._backlog)

    def flush(self, sync: bool) -> bool:
        """Write the backlog, and return whether all of it was written. The rest is retried."""
        with self._writing:
            if not self._has_begun:
                self._has_begun = True
                self.folder.truncate(JOURNAL, self.complete_size)
                self.folder.truncate(TEXT_LOG, _size_of_complete_lines(self.folder.path / TEXT_LOG))
            while self._backlog and self.folder.append(JOURNAL, self._backlog[0]):
                self._backlog.popleft()
            while self._lines:
                self.folder.append(TEXT_LOG, self._lines.popleft().encode())
        if sync:
            began = perf_counter()
            self.folder.sync(JOURNAL)
            self._sync_due = began + max((perf_counter() - began) / SYNC_SHARE, SYNC_SECONDS)
        return not self._backlog


def _frame(stage: int, rows: int, metadata: bytes, arrays: bytes) -> bytes:
    checksum = crc32(arrays, crc32(metadata))
    header = HEADER.pack(stage, rows, len(metadata), len(metadata) + len(arrays), checksum)
    return b"".join((header, CHECKSUM.pack(crc32(header)), metadata, arrays))


def _decoded(encoding: Encoding, genomes: Genomes) -> Array:
    """The candidates of a custom encoding, saved because a reader may lack its code."""
    if type(encoding).candidates is Encoding.candidates:
        batch = encoding.decode(genomes)
        if isinstance(batch, np.ndarray) and batch.dtype.kind in "biuf":
            return batch
    return as_objects(map(plain, encoding.candidates(genomes)))


def _packed(details: Details) -> tuple[bytes, list[bytes]]:
    metadata = {
        name: {"values": column.tolist()}
        if column.dtype.hasobject
        else {"dtype": column.dtype.str, "shape": column.shape}
        for name, column in details.items()
    }
    arrays = [column.tobytes() for column in details.values() if not column.dtype.hasobject]
    return json.dumps(metadata).encode(), arrays


def _text_lines(
    stage: int, heading: Heading, encoding: Encoding, rows: Evaluations, all_rows: bool
) -> Iterator[str]:
    """Lines for evaluations.jsonl, the log for people to read."""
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


def _size_of_complete_lines(path: Path) -> int:
    """The size of the file without a last line that was cut off."""
    if not path.exists():
        return 0
    with path.open("rb") as file:
        return sum(len(line) for line in file if line.endswith(b"\n"))


# Reading


@dataclass
class _StageReader:
    header: StageHeader
    figures: list[memoryview] = field(default_factory=list)
    genomes: list[memoryview] = field(default_factory=list)
    details: list[tuple[int, Details]] = field(default_factory=list)
    count: int = 0
    resumed_at: int = 0

    def add(self, rows: int, metadata: memoryview, arrays: memoryview) -> None:
        template = self.header.no_genomes
        first = 8 * rows * (COSTS + len(self.header.heading.objectives))
        end = first + rows * template.shape[1] * template.itemsize
        self.figures.append(arrays[:first])
        self.genomes.append(arrays[first:end])
        details = {}
        for name, column in json.loads(bytes(metadata)).items() if metadata else ():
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
        heading, template, details = self.header.heading, self.header.no_genomes, Details()
        figures = np.frombuffer(bytearray().join(self.figures), "<f8")
        figures = figures.reshape(self.count, COSTS + len(heading.objectives))
        genomes = np.frombuffer(bytearray().join(self.genomes), template.dtype)
        for first, part in self.details:
            put(details, self.count, first, part)
        rows = Evaluations(figures, genomes.reshape(self.count, template.shape[1]), details)
        # Drop errors that stopped an earlier process: resume has evaluated those candidates again.
        outdated = (rows.numbers == FATAL) & (np.arange(self.count) < self.resumed_at)
        rows = rows[~outdated] if outdated.any() else rows
        return StageTable(heading, rebuild(heading.encoding), rows)


def read_journal(path: Path, size: int = -1) -> tuple[dict[int, StageTable], int]:
    """Each stage's table from the first `size` bytes, and the length of the complete frames."""
    stages: dict[int, _StageReader] = {}
    complete = 0
    try:
        with path.open("rb") as file:
            data = memoryview(file.read(size))
        for number, rows, metadata, arrays, complete in _frames(data):  # noqa: B007
            if rows:
                stages[number].add(rows, metadata, arrays)
                continue
            header = archive.restore(StageHeader, archive.read(io.BytesIO(arrays)))
            if number not in stages or _layout(stages[number].header) != _layout(header):
                stages[number] = _StageReader(header)
            stages[number].resumed_at = stages[number].count
        return {number: stages[number].table() for number in sorted(stages)}, complete
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(
            f"{path} is damaged after byte {complete:,}. Restore it, or cut it off there to go on "
            "without the later evaluations."
        ) from error


def _frames(data: memoryview) -> Iterator[tuple[int, int, memoryview, memoryview, int]]:
    """Each frame's stage, row count, metadata, arrays and end offset.

    It stops at a last frame that was cut off, or that a power cut has left as zeros.
    """
    start, previous = 0, memoryview(b"")
    while (body := start + HEADER.size + CHECKSUM.size) <= len(data):
        header = data[start : start + HEADER.size]
        stage, rows, json_size, size, checksum = HEADER.unpack(header)
        end = body
        if crc32(header) == CHECKSUM.unpack_from(data, start + HEADER.size)[0]:
            if (end := body + size) > len(data):
                return
            if crc32(data[body:end]) == checksum:
                # Skip a duplicate: a frame is written again if Ctrl-C comes just after its write.
                if header != previous or not rows:
                    split = body + json_size
                    yield stage, rows, data[body:split], data[split:end], end
                start, previous = end, header
                continue
        if any(data[end - 1 :]):
            raise ValueError("a checksum is wrong")
        return


def _layout(header: StageHeader) -> Any:
    heading, template = header.heading, header.no_genomes
    return heading.label, heading.objectives, template.shape, template.dtype
