"""Placeholders for a `Choice`'s objects in a run folder: just enough to tell them apart."""

import hashlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from evoframe.core.encoding import Encoding
from evoframe.core.plain import OBJECT, OPTION, is_data, plain
from evoframe.encodings.categories import Choice
from evoframe.encodings.traversal import map_leaves

MAX_ARRAY_SIZE = 100
MAX_REPR_LENGTH = 200


def for_saving(encoding: Encoding) -> Encoding:
    """An encoding that decodes the same genomes to placeholders, or this one if it needs none."""
    return map_leaves(encoding, _with_placeholders)


def _with_placeholders(encoding: Encoding) -> Encoding:
    if isinstance(encoding, Choice):
        options = _placeholders(encoding.options)
        if not is_data(plain(options)):
            return Choice(options, encoding.size)
    return encoding


def _placeholders(options: Sequence[Any]) -> list[Any]:
    """The options as they are saved, without the fields that do not tell them apart."""
    kept = [_stand_in(option, index) for index, option in enumerate(options)]
    objects = [each for each in kept if isinstance(each, dict) and OPTION in each]
    names_differ = len({each[OBJECT] for each in objects}) == len(objects)
    for name in {name for each in objects for name in each} - {OBJECT, OPTION}:
        values = {repr(each.get(name)) for each in objects}
        all_equal = len(values) == 1 and len(objects) == len(kept)
        for each in objects if all_equal or (name == "$repr" and names_differ) else ():
            each.pop(name, None)
    return kept


def _stand_in(value: Any, index: int) -> Any:
    """Plain data unchanged, or else a placeholder that holds nothing that the repr hides."""
    if isinstance(value, list | tuple):
        items = [_stand_in(item, index) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: _stand_in(item, index) for key, item in value.items()}
    stand_in = {OBJECT: getattr(value, "__qualname__", type(value).__qualname__), OPTION: index}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        digest = hashlib.sha256(value.tobytes()).hexdigest()
        return value if value.size <= MAX_ARRAY_SIZE else stand_in | {"$hash": digest}
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        return stand_in  # a DataFrame's repr would leak its data
    text = repr(value)
    if isinstance(value, BaseModel) or (is_dataclass(value) and not isinstance(value, type)):
        shown = [name for name in _fields(value) if f"{name}={getattr(value, name)!r}" in text]
        return stand_in | {name: _stand_in(getattr(value, name), index) for name in shown}
    if is_data(plain(value)):
        return value
    if " at 0x" in text:  # a memory address differs in every process
        return stand_in
    return stand_in | {"$repr": " ".join(text.split())[:MAX_REPR_LENGTH]}


def _fields(value: Any) -> list[str]:
    if isinstance(value, BaseModel):
        return list(type(value).model_fields)
    return [field.name for field in fields(value) if field.repr]
