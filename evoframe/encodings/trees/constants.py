"""Ephemeral constants: the type and range of their values, estimated by sampling."""

import math
import reprlib
import sys
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from evoframe.arrays import Rng
from evoframe.core.global_random import seeded_globals

SAMPLE_SIZE = 256
MAX_FLOAT = sys.float_info.max
NUMBER_TYPES: dict[str, type] = {"bool": bool, "int": int, "float": float}
"""From narrowest to widest. The names are part of the saved format."""


@dataclass(frozen=True)
class Constant:
    """An ephemeral constant, with the type and range of a sample of its values."""

    ephemeral: Any
    number_type: str
    low: float
    high: float
    is_continuous: bool

    @classmethod
    def of(cls, ephemeral: Any) -> "Constant":
        with seeded_globals(np.random.default_rng(0)):
            values = [ephemeral().value for _ in range(SAMPLE_SIZE)]
        widest = max((_type_of(value, ephemeral) for value in values), key=list(NUMBER_TYPES).index)
        is_continuous = widest == "float" and len(set(values)) == SAMPLE_SIZE
        return cls(ephemeral, widest, float(min(values)), float(max(values)), is_continuous)

    def draw(self, count: int, rng: Rng) -> list[float]:
        with seeded_globals(rng):
            values = [self.ephemeral().value for _ in range(count)]
        for value in values:
            if not self.can_store(value):
                raise ValueError(_bad_value_message(value, self.ephemeral))
        return list(map(float, values))

    def can_store(self, value: Any) -> bool:
        """Whether a gene of this constant can store the value exactly."""
        number: Any = value.item() if isinstance(value, np.generic) else value
        if not (isinstance(number, int | float) and abs(number) <= MAX_FLOAT):
            return False
        number = NUMBER_TYPES[self.number_type](value)
        return bool(number == value and float(number) == number)

    def node(self, value: float) -> Any:
        """DEAP's node with this value, made without drawing a new one."""
        node = object.__new__(self.ephemeral)
        node.value = NUMBER_TYPES[self.number_type](value)
        return node


def _type_of(value: Any, ephemeral: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "bool"
    if isinstance(value, Integral) and abs(int(value)) <= 2**53:
        return "int"
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return "float"
    raise ValueError(_bad_value_message(value, ephemeral))


def _bad_value_message(value: Any, ephemeral: Any) -> str:
    return (
        f"The ephemeral constant {ephemeral.name!r} drew {reprlib.repr(value)}. A genome holds "
        "numbers, so it must draw finite floats, or ints up to 2**53, or bools. Add other objects "
        "one by one, with addTerminal."
    )
