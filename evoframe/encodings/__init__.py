"""What a candidate is."""

from evoframe.core.encoding import Encoding
from evoframe.encodings.bits import Bits
from evoframe.encodings.categories import Assignment, Choice
from evoframe.encodings.fixed_point import FixedPoint
from evoframe.encodings.numbers import Integers, Reals
from evoframe.encodings.permutation import Permutation
from evoframe.encodings.record import Record

__all__ = [
    "Assignment",
    "Bits",
    "Choice",
    "Encoding",
    "FixedPoint",
    "Integers",
    "Permutation",
    "Reals",
    "Record",
]
