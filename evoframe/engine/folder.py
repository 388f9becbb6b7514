"""The run folder. Every write is atomic, and none that fails ends the run."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from evoframe import store
from evoframe.errors import UsageError

FORMAT = 1

RECORD = "run.json"
CHECKPOINT = "checkpoint.npz"
HISTORY = "history.csv"
JOURNAL = "evaluations.jsonl"
RESULT = "result.npz"
MODEL = "model.npz"
PANELS = "panels.npz"
REPORT = "report.html"
FILES = RECORD, CHECKPOINT, HISTORY, JOURNAL, RESULT, MODEL, PANELS, REPORT
LOCK = ".lock"


class Folder:
    def __init__(self, path: str | os.PathLike[str], own_files: Iterable[str] = ()) -> None:
        """`own_files` are those that the problem writes."""
        self.path, self._files = Path(path), (*FILES, *own_files)
        self.faults: list[str] = []
        """What could not be written, and why."""
        self._journal: IO[bytes] | None = None

    @property
    def holds_run(self) -> bool:
        return os.path.exists(self.path / RECORD)  # noqa: PTH110 (Path.exists raises if refused)

    def record(self) -> dict[str, Any]:
        """The contents of run.json."""
        if not self.holds_run:
            raise UsageError(f"{self.path} is not a run folder: it has no {RECORD}.")
        try:
            record: dict[str, Any] = json.loads((self.path / RECORD).read_bytes())
            newer = record["format"] > FORMAT
            whole = newer or all(type(record[key]) is dict for key in ("search", "limits"))
        except (OSError, ValueError, TypeError, KeyError):
            newer = whole = False
        if newer:
            raise UsageError(
                f"{self.path} is in format {record['format']}, and this evoframe reads up to "
                f"format {FORMAT}. Upgrade evoframe."
            )
        if not whole:
            raise UsageError(f"{self.path / RECORD} is damaged, and cannot be read.")
        return record

    def refuse_overwriting(self) -> None:
        if self.holds_run:
            raise UsageError(f"{self.path} already holds a run. Resume it, or name another folder.")
        for name in self._files:
            if os.path.lexists(self.path / name):
                raise UsageError(f"A run would overwrite {self.path / name}. Name another folder.")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock if this process dies."""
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
            if self._journal:
                self._journal.close()
                self._journal = None
            lock.release()

    def discard(self) -> None:
        """Remove the traces of a run that never began."""
        with suppress(OSError):
            for name in (*self._files, LOCK):
                (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()

    def write_record(self, record: dict[str, Any]) -> bool:
        text = json.dumps({"format": FORMAT} | record, indent=2, ensure_ascii=False)
        return self.write_text(RECORD, text + "\n")

    def write_text(self, name: str, text: str) -> bool:
        return self._write(name, lambda file: file.write(text.encode(errors="backslashreplace")))

    def write_data(self, name: str, value: Any) -> bool:
        return self._write(name, lambda file: store.write(file, value, compress=name == PANELS))

    def append_to_journal(self, text: str) -> None:
        data = text.encode()
        try:
            self._journal = self._journal or (self.path / JOURNAL).open("ab", buffering=0)
            if (written := self._journal.write(data)) < len(data):
                self._journal.truncate(self._journal.tell() - written)
                raise OSError(0, "The disk is full")
        except OSError as error:
            self._failed(JOURNAL, error)

    def _write(self, name: str, write: Callable[[IO[bytes]], object]) -> bool:
        draft = self.path / f".{name}.part"
        try:
            draft.unlink(missing_ok=True)
            with draft.open("xb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path / name)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            self._failed(name, error)
            return False
        return True

    def _failed(self, name: str, error: OSError) -> None:
        fault = f"Could not write {self.path / name}: {error.strerror or error}."
        if not self.faults:
            warnings.warn(f"{fault} The run goes on in memory.", RuntimeWarning, stacklevel=1)
        if fault not in self.faults:
            self.faults.append(fault)
