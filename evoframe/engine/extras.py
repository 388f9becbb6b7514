"""Reading the extras of a `Score`, which must be values that any reader of the table can open."""

import reprlib
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from evoframe.arrays import Array
from evoframe.engine.answers import FaultyFunction
from evoframe.evaluations.rows import EXTRA, Details, as_objects

MAX_VALUES, DEEPEST = 100_000, 8


def read_extras(extras: Any, source: str) -> dict[str, Any]:
    """A copy of one candidate's extras, under their names in the table's details."""
    return {EXTRA + name: _plain(value, name, source) for name, value in _items(extras, source)}


def read_extra_columns(extras: Any, count: int, source: str) -> Details:
    """A batch's extras. A single number or text stands for every row."""
    columns = {}
    for name, values in _items(extras, source):
        if isinstance(values, np.ndarray) and values.shape == (count,) and values.dtype.kind == "f":
            columns[EXTRA + name] = np.ma.filled(values.astype(np.float64), np.nan)
            continue
        values = np.asarray(values) if hasattr(values, "__array__") else values
        is_column = isinstance(values, list | tuple) or getattr(values, "ndim", 0) > 0
        if is_column and len(values) != count:
            raise FaultyFunction(
                f"{source} must give the extra {name!r} a value for each of the batch's {count} "
                f"rows, not {len(values)}."
            )
        each = values if is_column else [values] * count
        columns[EXTRA + name] = as_column([_plain(value, name, source) for value in each])
    return columns


def as_column(values: Sequence[Any]) -> Array:
    return np.array(values) if all(type(v) is float for v in values) else as_objects(values)


def _items(extras: Any, source: str) -> Any:
    if not (isinstance(extras, Mapping) and all(isinstance(name, str) for name in extras)):
        raise FaultyFunction(
            f"{source} must give its extras as a dict of names and values, "
            f"not {reprlib.repr(extras)}."
        )
    return extras.items()


def _plain(value: Any, name: str, source: str, depth: int = DEEPEST) -> Any:
    if value is None or type(value) in (float, int, str, bool):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufUO":
        if value.size <= MAX_VALUES:
            value = value.astype(np.float64) if value.dtype.kind == "f" else value
            return _plain(value.tolist(), name, source, depth)
    elif isinstance(value, PurePath):
        return str(value)
    elif depth and isinstance(value, list | tuple) and len(value) <= MAX_VALUES:
        return [_plain(item, name, source, depth - 1) for item in value]
    elif depth and isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _plain(item, name, source, depth - 1) for key, item in value.items()}
    raise FaultyFunction(
        f"{source} gave the extra {name!r} a {type(value).__name__} that a table cannot hold. "
        f"Give a number, text, True, False, None, or up to {MAX_VALUES:,} of them in a list. "
        "Save anything else in a file of your own, and give its path."
    )
