"""An encoding as data, from which a run folder's genomes are decoded without the user's code."""

from typing import Any

from evoframe.core.encoding import Encoding
from evoframe.encodings.bits import Bits
from evoframe.encodings.categories import Assignment, Choice
from evoframe.encodings.fixed_point import FixedPoint, FixedPointBits
from evoframe.encodings.numbers import Integers, Reals
from evoframe.encodings.permutation import Permutation
from evoframe.encodings.record import Record
from evoframe.encodings.stand_ins import for_saving

KINDS: dict[str, type[Encoding]] = {
    "assignment": Assignment,
    "bits": Bits,
    "choice": Choice,
    "fixed_point": FixedPoint,
    "fixed_point_bits": FixedPointBits,
    "integers": Integers,
    "permutation": Permutation,
    "reals": Reals,
    "record": Record,
}
"""The names are part of the saved format."""
CUSTOM = "custom"


def describe(encoding: Encoding) -> dict[str, Any]:
    """Its `kind` and its fields, with stand-ins for the objects of a `Choice`."""
    encoding = for_saving(encoding)
    shown = [name for name, field in type(encoding).model_fields.items() if field.repr]
    fields = {name: _described(getattr(encoding, name)) for name in shown if name != "kind"}
    return {"kind": _kind(encoding), **fields}


def rebuild(description: dict[str, Any]) -> Encoding | None:
    """An encoding that decodes as the described one did. None if that takes a plugin's code."""
    kind = KINDS.get(description["kind"])
    if kind is Record:
        parts = {name: rebuild(part) for name, part in description["parts"].items()}
        return None if None in parts.values() else Record(**parts)
    if kind is FixedPointBits:
        numbers = rebuild(description["numbers"])
        return numbers and numbers.as_bits()
    return kind(**{name: description[name] for name in kind.model_fields}) if kind else None


def _kind(encoding: Encoding) -> str:
    """A subclass counts as its base, unless it decodes in its own way."""
    own = type(encoding)
    base = next((base for base in own.__mro__ if base in KINDS.values()), None)
    for name, kind in KINDS.items():
        if kind is base and own.decode is kind.decode and own.candidates is kind.candidates:
            is_whole = all(own.model_fields[field].repr for field in kind.model_fields)
            return name if is_whole else CUSTOM
    return CUSTOM


def _described(value: Any) -> Any:
    if isinstance(value, dict) and all(isinstance(part, Encoding) for part in value.values()):
        return {name: describe(part) for name, part in value.items()}
    return describe(value) if isinstance(value, Encoding) else value
