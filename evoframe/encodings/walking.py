"""Going through the encodings within an encoding."""

from collections.abc import Callable

from evoframe.core.encoding import Encoding
from evoframe.encodings.list_of import ListOf
from evoframe.encodings.one_of import OneOf
from evoframe.encodings.record import Record


def with_leaves(encoding: Encoding, swap: Callable[[Encoding], Encoding]) -> Encoding:
    """With `swap(leaf)` in place of each encoding that holds no others. Itself if none differs."""
    if isinstance(encoding, ListOf):
        item = with_leaves(encoding.item, swap)
        is_same = item is encoding.item
        return encoding if is_same else ListOf(item, encoding.min_size, encoding.max_size)
    if not isinstance(encoding, Record | OneOf):
        return swap(encoding)
    named = encoding.parts if isinstance(encoding, Record) else encoding.branches
    swapped = {name: with_leaves(part, swap) for name, part in named.items()}
    if all(part is named[name] for name, part in swapped.items()):
        return encoding
    return Record(**swapped) if isinstance(encoding, Record) else OneOf(**swapped)
