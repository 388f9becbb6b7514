"""Traversing nested encodings."""

from collections.abc import Callable

from evoframe.core.encoding import Encoding
from evoframe.encodings.list_of import ListOf
from evoframe.encodings.one_of import OneOf
from evoframe.encodings.record import Record


def map_leaves(encoding: Encoding, function: Callable[[Encoding], Encoding]) -> Encoding:
    """Replace each innermost encoding by `function(leaf)`. Returns `encoding` if none changes."""
    if isinstance(encoding, ListOf):
        item = map_leaves(encoding.item, function)
        is_same = item is encoding.item
        return encoding if is_same else ListOf(item, encoding.min_size, encoding.max_size)
    if not isinstance(encoding, Record | OneOf):
        return function(encoding)
    named = encoding.parts if isinstance(encoding, Record) else encoding.branches
    mapped = {name: map_leaves(part, function) for name, part in named.items()}
    if all(part is named[name] for name, part in mapped.items()):
        return encoding
    return Record(**mapped) if isinstance(encoding, Record) else OneOf(**mapped)
