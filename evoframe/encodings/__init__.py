"""What a candidate is."""

from evoframe.encodings.base import Encoding
from evoframe.encodings.bits import Bits
from evoframe.encodings.fixed_point import FixedPoint
from evoframe.encodings.numbers import Integers, Reals

__all__ = ["Bits", "Encoding", "FixedPoint", "Integers", "Reals"]
