"""The run folder. Every write is atomic, and a failed write does not end the run."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zlib import crc32

from evoframe.core.errors import UsageError
from evoframe.storage import archive

FORMAT = 5

MANIFEST = "run.json"
CHECKPOINT = "checkpoint.npz"
HISTORY = "history.csv"
FRONT = "front.csv"
JOURNAL = "evaluations.bin"
TEXT_LOG = "evaluations.jsonl"
RESULT = "result.npz"
MODEL = "model.npz"
PANELS = "panels.npz"
REPORT = "report.html"
FILES = MANIFEST, CHECKPOINT, HISTORY, FRONT, JOURNAL, TEXT_LOG, RESULT, MODEL, PANELS, REPORT
LOCK = ".lock"


class Folder:
    def __init__(self, path: str | os.PathLike[str], own_files: Iterable[str] = ()) -> None:
        """`own_files` names the extra files that the problem writes."""
        self._given = Path(path).expanduser()
        self.path, self._files = self._given.absolute(), (*FILES, *own_files)
        self.faults: dict[str, str] = {}
        """Each file that could not be written, and why."""
        self._open: dict[str, IO[bytes]] = {}

    @property
    def given_path(self) -> Path:
        """The path as the user wrote it, unless the working directory has changed since."""
        with suppress(OSError):  # the working directory may have been deleted
            if self._given.absolute() == self.path:
                return self._given
        return self.path

    @property
    def holds_run(self) -> bool:
        return os.path.exists(self.path / MANIFEST)  # noqa: PTH110 (Path.exists: PermissionError)

    def refuse_overwriting(self) -> None:
        if self.holds_run:
            raise UsageError(f"{self.path} already holds a run. Resume it, or name another folder.")
        for name in self._files:
            if os.path.lexists(self.path / name):
                raise UsageError(f"A run would overwrite {self.path / name}. Name another folder.")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder against other runs. The system frees the lock if this process dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / LOCK, timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise UsageError(f"{self.path} is in use by another process that is running.") from None
        except OSError as error:
            raise UsageError(f"Cannot write to {self.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            while self._open:
                self._open.popitem()[1].close()
            lock.release()

    def discard(self) -> None:
        """Delete the files of a run that failed before it started."""
        with suppress(OSError):
            for name in (*self._files, LOCK):
                (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()

    def write(self, files: Mapping[str, Any], outdated: Iterable[str] = ()) -> bool:
        """Replace all of these files, in order, or none. Returns whether it succeeded.

        Each is given as text, or as a value to archive. The `outdated` files are deleted once the
        new ones are safely written.
        """
        temporaries = {name: self.path / f".{name}.part" for name in files}
        try:
            for name, temporary in temporaries.items():
                temporary.unlink(missing_ok=True)
                with temporary.open("xb") as file:
                    _write_content(file, name, files[name])
                    file.flush()
                    os.fsync(file.fileno())
            for name in outdated:
                (self.path / name).unlink(missing_ok=True)
            for name, temporary in temporaries.items():
                temporary.replace(self.path / name)
                self.faults.pop(name, None)
        except OSError as error:
            self._record_fault(name, error)
            return False
        finally:
            for temporary in temporaries.values():
                with suppress(OSError):
                    temporary.unlink()
        return True

    def append(self, name: str, data: bytes) -> bool:
        """Append all of the data to a file, or none of it. Returns whether it succeeded."""
        try:
            if name not in self._open:
                self._open[name] = (self.path / name).open("ab", buffering=0)
            file = self._open[name]
            if (written := file.write(data)) < len(data):
                file.truncate(file.tell() - written)
                raise OSError(0, "The disk is full")
        except OSError as error:
            self._record_fault(name, error)
            return False
        self.faults.pop(name, None)
        return True

    def sync(self, name: str) -> None:
        """Wait until the appended data has reached the disk."""
        if name in self._open:
            try:
                os.fsync(self._open[name].fileno())
            except OSError as error:
                self._record_fault(name, error)

    def truncate(self, name: str, size: int) -> None:
        if self.size(name) > size:
            os.truncate(self.path / name, size)

    def size(self, name: str) -> int:
        """A file's size in bytes, or 0 if it does not exist."""
        path = self.path / name
        return path.stat().st_size if path.is_file() else 0

    def stamp(self) -> tuple[int, int]:
        """A fingerprint that changes whenever a search is saved here."""
        checkpoint = (self.path / CHECKPOINT).read_bytes() if self.size(CHECKPOINT) else b""
        return crc32(checkpoint), self.size(JOURNAL)

    def _record_fault(self, name: str, error: OSError) -> None:
        fault = f"Could not write {self.path / name}: {error.strerror or error}."
        if not self.faults:
            warnings.warn(f"{fault} The run goes on in memory.", RuntimeWarning, stacklevel=1)
        self.faults[name] = fault


def _write_content(file: IO[bytes], name: str, content: Any) -> None:
    if isinstance(content, str) and name != MODEL:
        file.write(content.encode(errors="backslashreplace"))
    else:
        archive.write(file, content, compress=name == PANELS)
