"""Ephemeral constants: what a primitive set's generator draws, and what is near such a number."""

import math
import reprlib
import sys
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from evoframe.arrays import Rng
from evoframe.core.global_random import seeded_globals

PROBES = 256
LARGEST = sys.float_info.max
NUMBER_TYPES: dict[str, type] = {"bool": bool, "int": int, "float": float}
"""Each holds the ones before it. The names are part of the saved format."""


@dataclass(frozen=True)
class Constant:
    """What some draws have shown of an ephemeral constant."""

    ephemeral: Any
    number_type: str
    low: float
    high: float
    is_continuous: bool

    @classmethod
    def of(cls, ephemeral: Any) -> "Constant":
        with seeded_globals(np.random.default_rng(0)):
            values = [ephemeral().value for _ in range(PROBES)]
        widest = max((_type_of(value, ephemeral) for value in values), key=list(NUMBER_TYPES).index)
        is_continuous = widest == "float" and len(set(values)) == PROBES
        return cls(ephemeral, widest, float(min(values)), float(max(values)), is_continuous)

    def draw(self, count: int, rng: Rng) -> list[float]:
        with seeded_globals(rng):
            values = [self.ephemeral().value for _ in range(count)]
        for value in values:
            if not self.holds(value):
                raise ValueError(_advice(value, self.ephemeral))
        return list(map(float, values))

    def holds(self, value: Any) -> bool:
        """Whether the value is a number that a gene of this constant keeps unchanged."""
        number: Any = value.item() if isinstance(value, np.generic) else value
        if not (isinstance(number, int | float) and abs(number) <= LARGEST):
            return False
        number = NUMBER_TYPES[self.number_type](value)
        return bool(number == value and float(number) == number)

    def node(self, value: float) -> Any:
        """DEAP's node, with this value in place of a new draw."""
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
    raise ValueError(_advice(value, ephemeral))


def _advice(value: Any, ephemeral: Any) -> str:
    return (
        f"The ephemeral constant {ephemeral.name!r} drew {reprlib.repr(value)}. A genome holds "
        "numbers, so it must draw finite floats, or ints up to 2**53, or bools. Add other objects "
        "one by one, with addTerminal."
    )
