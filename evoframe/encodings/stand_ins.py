"""What a run folder keeps of a `Choice`'s objects: enough to tell them apart, and no more."""

import hashlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from evoframe.core.encoding import Encoding
from evoframe.core.plain import OBJECT, OPTION, is_data, plain
from evoframe.encodings.categories import Choice
from evoframe.encodings.walking import with_leaves

LARGEST_ARRAY = 100
LONGEST_REPR = 200


def for_saving(encoding: Encoding) -> Encoding:
    """The encoding that decodes the same genomes to stand-ins. Itself if it needs none."""
    return with_leaves(encoding, _with_stand_ins)


def _with_stand_ins(encoding: Encoding) -> Encoding:
    if isinstance(encoding, Choice):
        options = _stand_ins(encoding.options)
        if not is_data(plain(options)):
            return Choice(options, encoding.size)
    return encoding


def _stand_ins(options: Sequence[Any]) -> list[Any]:
    kept = [_described(option, place) for place, option in enumerate(options)]
    objects = [each for each in kept if isinstance(each, dict) and OPTION in each]
    named_apart = len({each[OBJECT] for each in objects}) == len(objects)
    for name in {name for each in objects for name in each} - {OBJECT, OPTION}:
        alike = len({repr(each.get(name)) for each in objects}) == 1 and len(objects) == len(kept)
        for each in objects if alike or (name == "$repr" and named_apart) else ():
            each.pop(name, None)
    return kept


def _described(value: Any, place: int) -> Any:
    """Plain values stay as they are. Of an object, nothing is kept that its repr hides."""
    if isinstance(value, list | tuple):
        items = [_described(item, place) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: _described(item, place) for key, item in value.items()}
    stand_in = {OBJECT: getattr(value, "__qualname__", type(value).__qualname__), OPTION: place}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        digest = hashlib.sha256(value.tobytes()).hexdigest()
        return value if value.size <= LARGEST_ARRAY else stand_in | {"$hash": digest}
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        return stand_in  # the repr of a table shows its cells
    text = repr(value)
    if isinstance(value, BaseModel) or (is_dataclass(value) and not isinstance(value, type)):
        shown = [name for name in _fields(value) if f"{name}={getattr(value, name)!r}" in text]
        return stand_in | {name: _described(getattr(value, name), place) for name in shown}
    if is_data(plain(value)):
        return value
    if " at 0x" in text:  # it would differ in every process
        return stand_in
    return stand_in | {"$repr": " ".join(text.split())[:LONGEST_REPR]}


def _fields(value: Any) -> list[str]:
    if isinstance(value, BaseModel):
        return list(type(value).model_fields)
    return [field.name for field in fields(value) if field.repr]
