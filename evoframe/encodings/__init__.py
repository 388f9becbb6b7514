"""Encodings: the search spaces, each with its sampling, mutation and crossover."""

from evoframe.core.encoding import Encoding
from evoframe.encodings.bits import Bits
from evoframe.encodings.categories import Assignment, Choice
from evoframe.encodings.fixed_point import FixedPoint
from evoframe.encodings.list_of import ListOf
from evoframe.encodings.numbers import Integers, Reals
from evoframe.encodings.one_of import OneOf
from evoframe.encodings.permutation import Permutation
from evoframe.encodings.record import Record
from evoframe.encodings.shares import Shares
from evoframe.encodings.subset import Subset
from evoframe.encodings.trees.tree import Tree

__all__ = [
    "Assignment",
    "Bits",
    "Choice",
    "Encoding",
    "FixedPoint",
    "Integers",
    "ListOf",
    "OneOf",
    "Permutation",
    "Reals",
    "Record",
    "Shares",
    "Subset",
    "Tree",
]
