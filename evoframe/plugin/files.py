"""A problem's options that name input files, including its instance file."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

from pydantic.fields import FieldInfo

from evoframe.core.config import Config, alternatives
from evoframe.core.errors import UsageError

OUTPUT_WORDS = {"out", "output", "log", "logfile", "save", "cache", "checkpoint", "export"}
"""A `Path` option with one of these words in its name is an output: it may be absent or change."""


def instance_option(config_type: type[Config]) -> str | None:
    """The option that `evoframe run PROBLEM FILE` sets.

    It is `data`, or else the only input file, or else the first required input file.
    """
    fields = config_type.model_fields
    if "data" in fields:
        return "data"
    files = [name for name, field in fields.items() if _is_path(field) and _is_input(name, field)]
    if len(files) == 1:
        return files[0]
    return next((name for name in files if fields[name].is_required()), None)


def _is_path(field: FieldInfo) -> bool:
    return any(kind is Path for kind in alternatives(field.annotation))


def instance_name(config: Config) -> str:
    """The name of the instance file without its folder, or "" where there is none."""
    option = instance_option(type(config))
    value = option and getattr(config, option)
    return Path(value).name if isinstance(value, str | PurePath) else ""


def file_hashes(config: Config) -> dict[str, str]:
    """The SHA-256 of each option's input files, so that resuming can detect an edit."""
    hashes: dict[str, str] = {}
    for name, path in _paths(config):
        if _is_input(name, type(config).model_fields[name]):
            with suppress(OSError):  # the file may be optional
                if path.is_file():  # hashing would drain a pipe
                    with path.open("rb") as file:
                        digest = hashlib.file_digest(file, "sha256").hexdigest()
                    hashes[name] = f"{hashes.get(name, '')} {digest}".lstrip()
    return hashes


@contextmanager
def explaining_unreadable(config: Config) -> Iterator[None]:
    """Turn a failure to open a file that an option names into a `UsageError`."""
    try:
        yield
    except OSError as error:
        for name, path in _paths(config):
            # NumPy gives the file's name only in the message.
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


def _is_input(name: str, field: FieldInfo) -> bool:
    """Whether a path is an input file, by its pydantic path type or else by the option's name."""
    marks = [*field.metadata, *_metadata(field.annotation)]
    stated = {mark.path_type for mark in marks if hasattr(mark, "path_type")}
    return "file" in stated if stated else not OUTPUT_WORDS.intersection(name.lower().split("_"))


def _metadata(annotation: Any) -> list[Any]:
    inner = [mark for part in getattr(annotation, "__args__", ()) for mark in _metadata(part)]
    return [*getattr(annotation, "__metadata__", ()), *inner]
