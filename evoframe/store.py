"""Dataclasses as arrays and JSON. Nothing is pickled, so reading a file runs no code."""

import json
import math
from collections.abc import Mapping, Set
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
OPTION = "$option"
"""Beside that, the object's place among the options of its `Choice`."""
TUPLE = "$tuple"


def plain(value: Any, arrays: dict[str, Array] | None = None) -> Any:
    """The value as JSON values. Arrays move to `arrays` if it is given.

    Without `arrays` the JSON is for any reader: arrays and tuples become lists, NaN and infinity
    null, and fields with `repr=False` are left out.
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
        shown = {name: field.repr for name, field in type(value).model_fields.items()}
        value = {name: getattr(value, name) for name in shown if shown[name] or arrays is not None}
    elif is_dataclass(value) and not isinstance(value, type):
        shown = {field.name: field.repr for field in fields(value) if field.init}
        value = {name: getattr(value, name) for name in shown if shown[name] or arrays is not None}
    if isinstance(value, Mapping):
        return {str(key): plain(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [plain(item, arrays) for item in value]
        return {TUPLE: items} if isinstance(value, tuple) and arrays is not None else items
    if isinstance(value, Set) and arrays is None:
        return sorted(map(plain, value), key=json.dumps)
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
    """What `write` wrote, as dicts, lists, tuples and arrays."""

    def revived(item: dict[str, Any]) -> Any:
        if ARRAY in item:
            return archive[item[ARRAY]]
        return tuple(item[TUPLE]) if TUPLE in item else item

    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return json.loads(archive["json"].tobytes(), object_hook=revived)
    except Exception as error:  # zipfile, zlib and NumPy's parser each have errors of their own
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
