"""Quick ways to copy and to protect frozen dataclasses, for what every generation does."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe.arrays import Array

__all__ = ["freeze", "read_only", "replace"]

_ATOMS = {int, float, bool, str, type(None)}

if TYPE_CHECKING:  # mypy checks the fields for this name alone
    from dataclasses import replace
else:

    def replace(instance, /, **changes):
        """`dataclasses.replace`, ten times as fast, for a class that caches nothing."""
        copied = object.__new__(type(instance))
        object.__setattr__(copied, "__dict__", instance.__dict__ | changes)
        return copied


def read_only(array: Array) -> Array:
    array.setflags(False)  # type: ignore[call-arg]  # Naming `write` takes three times as long.
    return array


def freeze(holder: Any, frozen: Any = None) -> None:
    """Make a dataclass's arrays read-only. Fields that it shares with `frozen` already are."""
    done = frozen.__dict__ if type(frozen) is type(holder) else {}
    for name, value in holder.__dict__.items():
        if type(value) not in _ATOMS and value is not done.get(name):
            _freeze_within(value)


def _freeze_within(value: Any) -> None:
    if isinstance(value, np.ndarray):
        read_only(value)
    elif hasattr(value, "__dataclass_fields__") and hasattr(value, "__dict__"):
        freeze(value)
    elif type(value) is tuple:
        for item in value:
            _freeze_within(item)
