"""Any value as JSON values and arrays."""

import json
import math
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
from deap.gp import PrimitiveTree
from pydantic import BaseModel

from evoframe.arrays import Array

ARRAY = "$array"
OBJECT = "$object"
"""Marks the place of something that is not data, such as a function, and holds its name."""
OPTION = "$option"
"""Beside that, the object's place among the options of its `Choice`."""
TUPLE = "$tuple"


def plain(value: Any, arrays: dict[str, Array] | None = None) -> Any:
    """The value as JSON values. Trees become text, and arrays move to `arrays` if it is given.

    Without `arrays` the JSON is for any reader: arrays and tuples become lists, NaN and infinity
    null, and fields with `repr=False` are left out.
    """
    if isinstance(value, np.ndarray) and arrays is not None and not value.dtype.hasobject:
        arrays[key := f"a{len(arrays)}"] = value
        return {ARRAY: key}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and np.isfinite(value).all():
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and arrays is None and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PurePath | PrimitiveTree):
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
