"""Saving dataclasses as arrays and JSON. Nothing is pickled, so reading a file runs no code."""

import json
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from evoframe.core.errors import UsageError
from evoframe.core.plain import ARRAY, TUPLE, plain

T = TypeVar("T")


def write(file: IO[bytes], value: Any, compress: bool = False) -> None:
    """Write one `.npz` archive: the value's arrays, and the rest as JSON in the array `json`."""
    arrays: dict[str, Any] = {}
    text = json.dumps(plain(value, arrays))
    save = np.savez_compressed if compress else np.savez
    save(file, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def read(path: Path | IO[bytes]) -> Any:
    """Read an archive back, as dicts, lists, tuples and arrays."""

    def decoded(item: dict[str, Any]) -> Any:
        if ARRAY in item:
            return archive[item[ARRAY]]
        return tuple(item[TUPLE]) if TUPLE in item else item

    def opened() -> IO[bytes]:
        return path.open("rb") if isinstance(path, Path) else path

    try:
        with opened() as file, np.load(file, allow_pickle=False) as archive:
            return json.loads(archive["json"].tobytes(), object_hook=decoded)
    except Exception as error:  # zipfile, zlib and NumPy's parser each have errors of their own
        raise UsageError(f"{path} is damaged or missing, and cannot be read.") from error


def restore(kind: type[T], saved: Any, name: str = "") -> T:
    """Rebuild a dataclass from its saved fields. Use it in a problem's `load_model`.

    Parameters
    ----------
    kind : type
        The dataclass. Its type annotations say how to rebuild and validate each field.
    saved : dict
        The saved fields, as `load_model` receives them.
    name : str, optional
        What to call the saved object in an error message.

    Returns
    -------
    object
        An instance of `kind`.

    Raises
    ------
    UsageError
        If a field is missing, has the wrong type, or is unknown to the class. So renaming a field
        cannot silently lose its saved value.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass
    ... class Line:
    ...     slope: float
    >>> ef.restore(Line, {"slope": 2.0})
    Line(slope=2.0)
    """
    try:
        return cast(T, _adapter(cast(Any, kind)).validate_python([saved])[0])
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:]))
        is_unknown = fault["type"] == "unexpected_keyword_argument"
        raise UsageError(
            f"{name or f'The saved {kind.__name__}'} is damaged, or was written by different code: "
            f"{place}: {'Unknown key' if is_unknown else fault['msg']}."
        ) from error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Wrapped in a list, because pydantic takes no config for a bare dataclass.
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True, extra="forbid"))
