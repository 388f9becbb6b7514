"""Dataclasses as arrays and JSON. Nothing is pickled, so reading a file runs no code."""

import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import IO, Any, TypeVar, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from evoframe.arrays import Array
from evoframe.errors import UsageError

T = TypeVar("T")

ARRAY = "$array"
OBJECT = "$object"
"""Marks the place of something that is not data, such as a function, and holds its name."""


def plain(value: Any, arrays: dict[str, Array] | None = None) -> Any:
    """The value as JSON values. Arrays move to `arrays` if it is given.

    Without `arrays` the JSON is for any reader: arrays become lists, and NaN and infinity null.
    """
    if isinstance(value, np.ndarray) and arrays is not None and not value.dtype.hasobject:
        arrays[key := f"a{len(arrays)}"] = value
        return {ARRAY: key}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and arrays is None and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, BaseModel):
        value = {name: getattr(value, name) for name in type(value).model_fields}
    elif is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    if isinstance(value, Mapping):
        return {str(key): plain(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, arrays) for item in value]
    return {OBJECT: getattr(value, "__qualname__", type(value).__qualname__)}


def is_data(tree: Any) -> bool:
    """Whether the result of `plain` holds all of the original."""
    if isinstance(tree, dict):
        return OBJECT not in tree and all(map(is_data, tree.values()))
    return not isinstance(tree, list) or all(map(is_data, tree))


def write(file: IO[bytes], value: Any, compress: bool = False) -> None:
    """Write one `.npz` archive: the value's arrays, and the rest as JSON in the array `json`."""
    arrays: dict[str, Any] = {}
    text = json.dumps(plain(value, arrays))
    save = np.savez_compressed if compress else np.savez
    save(file, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def read(path: Path) -> Any:
    """What `write` wrote, as dicts, lists and arrays."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return json.loads(
                archive["json"].tobytes(),
                object_hook=lambda item: archive[item[ARRAY]] if ARRAY in item else item,
            )
    except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path} is damaged or missing, and cannot be read.") from error


def restore(kind: type[T], saved: Any) -> T:
    """The dataclass `kind` from its saved fields, guided by its annotations."""
    try:
        return cast(T, _adapter(cast(Any, kind)).validate_python([saved])[0])
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"][1:]))
        raise UsageError(
            f"The saved {kind.__name__} is damaged, or from other code: "
            f"{place}: {error.errors()[0]['msg']}."
        ) from error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Wrapped in a list, because pydantic takes no config for a bare dataclass.
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))
