"""The options of a problem that name files to read, and the one that is its instance file."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

from pydantic.fields import FieldInfo

from evoframe.core.config import Config, alternatives
from evoframe.core.errors import UsageError

WRITTEN = {"out", "output", "log", "logfile", "save", "cache", "checkpoint", "export"}
"""A `Path` with one of these words in its name is for writing, so it may be absent or change."""


def instance_option(config_type: type[Config]) -> str | None:
    """The option that `evoframe run PROBLEM FILE` sets.

    It is `data`, else the only option that is a file to read, else the first required one of them.
    """
    fields = config_type.model_fields
    if "data" in fields:
        return "data"
    files = [name for name, field in fields.items() if is_path(field) and _is_read(name, field)]
    if len(files) == 1:
        return files[0]
    return next((name for name in files if fields[name].is_required()), None)


def is_path(field: FieldInfo) -> bool:
    return any(kind is Path for kind in alternatives(field.annotation))


def instance_name(config: Config) -> str:
    """The name of the instance file without its folder, or "" where there is none."""
    option = instance_option(type(config))
    value = option and getattr(config, option)
    return Path(value).name if isinstance(value, str | PurePath) else ""


def file_hashes(config: Config) -> dict[str, str]:
    """By option, the SHA-256 of the files to read, so that resume can tell an edited one."""
    hashes: dict[str, str] = {}
    for name, path in _paths(config):
        if _is_read(name, type(config).model_fields[name]):
            with suppress(OSError):  # the problem may do without it
                if path.is_file():  # hashing would drain a pipe
                    with path.open("rb") as file:
                        digest = hashlib.file_digest(file, "sha256").hexdigest()
                    hashes[name] = f"{hashes.get(name, '')} {digest}".lstrip()
    return hashes


@contextmanager
def explaining_unreadable(config: Config) -> Iterator[None]:
    """Make the failure to open a file that an option names the user's mistake, not the plugin's."""
    try:
        yield
    except OSError as error:
        for name, path in _paths(config):
            # NumPy names the file in its message alone.
            is_named = str(error.filename) == str(path) or str(error) == f"{path} not found."
            if is_named and not hasattr(error, "candidate"):
                reason = error.strerror or "No such file"
                raise UsageError(f"Cannot open {path}, the option {name}: {reason}.") from error
        raise


def _paths(config: Config) -> Iterator[tuple[str, Path]]:
    for name, value in config:
        items: Any = value if isinstance(value, list | tuple) else [value]
        for item in items:
            if isinstance(item, Path) or (name == "data" and item is value and type(item) is str):
                yield name, Path(item)


def _is_read(name: str, field: FieldInfo) -> bool:
    """pydantic's `FilePath`, `DirectoryPath` and `NewPath` say it. Of a plain `Path`, the name."""
    marks = [*field.metadata, *_marks(field.annotation)]
    stated = {mark.path_type for mark in marks if hasattr(mark, "path_type")}
    return "file" in stated if stated else not WRITTEN.intersection(name.lower().split("_"))


def _marks(annotation: Any) -> list[Any]:
    inner = [mark for part in getattr(annotation, "__args__", ()) for mark in _marks(part)]
    return [*getattr(annotation, "__metadata__", ()), *inner]
