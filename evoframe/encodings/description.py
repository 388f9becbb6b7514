"""Encodings as JSON values, so that a run folder's genomes decode without the user's code."""

from typing import Any

from evoframe.core.encoding import Encoding
from evoframe.encodings.bits import Bits
from evoframe.encodings.categories import Assignment, Choice
from evoframe.encodings.fixed_point import FixedPoint, FixedPointBits
from evoframe.encodings.list_of import ListOf
from evoframe.encodings.numbers import Integers, Reals
from evoframe.encodings.one_of import OneOf
from evoframe.encodings.permutation import Permutation
from evoframe.encodings.placeholders import for_saving
from evoframe.encodings.record import Record
from evoframe.encodings.shares import Shares
from evoframe.encodings.subset import Subset
from evoframe.encodings.trees.text import TreeText, describe_nodes
from evoframe.encodings.trees.tree import Tree

KINDS: dict[str, type[Encoding]] = {
    "assignment": Assignment,
    "bits": Bits,
    "choice": Choice,
    "fixed_point": FixedPoint,
    "fixed_point_bits": FixedPointBits,
    "integers": Integers,
    "list_of": ListOf,
    "one_of": OneOf,
    "permutation": Permutation,
    "reals": Reals,
    "record": Record,
    "shares": Shares,
    "subset": Subset,
    "tree": Tree,
}
"""The names are part of the saved format."""
CUSTOM = "custom"
OPTIONAL = {Integers: ("log", "step"), Reals: ("step",)}
"""Fields that are saved only if they differ from their defaults. Formats 1 and 2 lack them."""


def describe(encoding: Encoding) -> dict[str, Any]:
    """The encoding's `kind` and fields, with placeholders for the objects of a `Choice`."""
    encoding = for_saving(encoding)
    optional = next((names for kind, names in OPTIONAL.items() if isinstance(encoding, kind)), ())
    fields = {
        name: _describe_field(getattr(encoding, name))
        for name, field in type(encoding).model_fields.items()
        if field.repr and name != "kind"
        if not (name in optional and getattr(encoding, name) == field.default)
    }
    if isinstance(encoding, Tree):
        fields["primitives"] = describe_nodes(encoding)
    return {"kind": _kind(encoding), **fields}


def rebuild(description: dict[str, Any]) -> Encoding | None:
    """An encoding that decodes like the described one, or None if that needs a plugin's code."""
    kind = KINDS.get(description["kind"])
    if kind is Record or kind is OneOf:
        named = description["parts" if kind is Record else "branches"]
        parts = {name: rebuild(part) for name, part in named.items()}
        return None if None in parts.values() else kind(**parts)
    if kind is ListOf:
        item = rebuild(description["item"])
        return item and ListOf(item, description["min_size"], description["max_size"])
    if kind is FixedPointBits:
        numbers = rebuild(description["numbers"])
        return numbers and numbers.as_bits()
    if kind is None:
        return None
    fields = {name: description[name] for name in kind.model_fields.keys() & description.keys()}
    return TreeText(**fields) if kind is Tree else kind(**fields)


def _kind(encoding: Encoding) -> str:
    """The saved name of the encoding's class.

    A subclass is saved as its built-in base, unless it overrides decoding or hides one of the
    base's fields.
    """
    actual = type(encoding)
    base = next((base for base in actual.__mro__ if base in KINDS.values()), None)
    for name, kind in KINDS.items():
        if kind is base and actual.decode is kind.decode and actual.candidates is kind.candidates:
            shows_base_fields = all(actual.model_fields[field].repr for field in kind.model_fields)
            return name if shows_base_fields else CUSTOM
    return CUSTOM


def _describe_field(value: Any) -> Any:
    if isinstance(value, dict) and all(isinstance(part, Encoding) for part in value.values()):
        return {name: describe(part) for name, part in value.items()}
    return describe(value) if isinstance(value, Encoding) else value
