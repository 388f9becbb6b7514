"""A DEAP primitive set as lookup tables of node codes, and trees as lists of those codes."""

import math
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import Any, TypeAlias

import numpy as np
from deap import gp

from evoframe.arrays import Genomes
from evoframe.encodings.trees.constants import Constant

Node: TypeAlias = tuple[int, float]
"""A node's code, and its value if it is a constant. Code 0 is the padding of a genome."""
Nodes: TypeAlias = list[Node]
"""A tree, in prefix order."""

MAX_HEIGHT = 90
"""DEAP's limit for what `gp.compile` can pass to Python's parser."""


class Grammar:
    """Numbers the nodes of a primitive set from 1, and its types from 0, which is the root's.

    `nodes`, `return_types`, `argument_types`, `arities` and `min_size_by_code` are indexed by code.
    `allowed`, `leaves`, `inner` and `min_size_by_type` are indexed by type.
    """

    def __init__(self, primitives: Any) -> None:
        self.set_size: int = primitives.prims_count + primitives.terms_count
        listed = (*primitives.terminals.values(), *primitives.primitives.values())
        distinct = {_identity(node): node for nodes in listed for node in nodes}
        self.nodes: list[Any] = [None, *distinct.values()]
        signatures = [(node.ret, *getattr(node, "args", ())) for node in distinct.values()]
        self.types: list[type] = list(dict.fromkeys([primitives.ret, *sum(signatures, ())]))
        self.return_types = [0, *(self.types.index(own[0]) for own in signatures)]
        self.argument_types = [(), *(tuple(map(self.types.index, own[1:])) for own in signatures)]
        self.arities = list(map(len, self.argument_types))
        self.constants = {
            code: Constant.of(node)
            for code, node in enumerate(self.nodes)
            if isinstance(node, type)
        }
        self.allowed = [
            frozenset(code for code, own in enumerate(signatures, 1) if issubclass(own[0], wanted))
            for wanted in self.types
        ]
        """For each type, the codes that return it or a subclass of it."""
        self.leaves = [[c for c in sorted(own) if not self.arities[c]] for own in self.allowed]
        self.inner = [[c for c in sorted(own) if self.arities[c]] for own in self.allowed]
        self.min_size_by_type = [math.inf] * len(self.types)
        """For each type, the size of its smallest tree, or infinity if it has none."""
        for _ in range(len(self.types) + 1):
            self.min_size_by_code = [
                1 + sum(self.min_size_by_type[t] for t in own) for own in self.argument_types
            ]
            self.min_size_by_type = [
                min((self.min_size_by_code[code] for code in codes), default=math.inf)
                for codes in self.allowed
            ]
        self._codes = {identity: code for code, identity in enumerate(distinct, 1)}
        self._parents: dict[tuple[int, ...], list[tuple[int, tuple[int, ...]]]] = {}

    def parents(self, wanted: int, *children: int) -> list[tuple[int, tuple[int, ...]]]:
        """The codes of the wanted type that accept these children, with the argument positions."""
        key = wanted, *(self.return_types[child] for child in children)
        if key not in self._parents:
            self._parents[key] = [
                (code, positions)
                for code in self.inner[wanted]
                for positions in permutations(range(self.arities[code]), len(children))
                if self.min_size_by_code[code] < math.inf
                and all(
                    child in self.allowed[self.argument_types[code][position]]
                    for child, position in zip(children, positions, strict=True)
                )
            ]
        return self._parents[key]

    # The shape of a tree

    def end_of(self, tree: Nodes, start: int) -> int:
        """The index just past the subtree that begins at `start`."""
        missing, arities = 1, self.arities
        while missing:
            missing += arities[tree[start][0]] - 1
            start += 1
        return start

    def wanted_at(self, tree: Nodes, index: int) -> int:
        """The type that the parent of the node at `index` requires there."""
        if len(self.types) == 1:
            return 0
        wanted = [0]
        for code, _ in tree[:index]:
            wanted[-1:] = reversed(self.argument_types[code])
        return wanted[-1]

    def is_tree(self, tree: Nodes) -> bool:
        """Whether the tree is complete, correctly typed and within the height limit."""
        wanted = [(0, 0)]
        for code, value in tree:
            if not wanted:
                return False
            kind, depth = wanted.pop()
            constant = self.constants.get(code)
            has_valid_value = constant.can_store(value) if constant else value == 0
            if not (has_valid_value and code in self.allowed[kind] and depth <= MAX_HEIGHT):
                return False
            wanted += [(kind, depth + 1) for kind in reversed(self.argument_types[code])]
        return not wanted

    # Constants

    def constant(self, code: int, value: float) -> Node:
        """The canonical node for this value, which a terminal or another constant may also give."""
        own = self.constants[code]
        text = own.node(value).format()
        if terminal := self._codes.get((text, own.ephemeral.ret, ())):
            return terminal, 0.0
        for other, alternative in self.constants.items():
            same_type = alternative.number_type == own.number_type
            same_return = self.return_types[other] == self.return_types[code]
            if same_type and same_return and alternative.low <= value <= alternative.high:
                return other, value + 0.0
        return code, value + 0.0

    # To and from DEAP's nodes

    def as_deap(self, tree: Nodes) -> list[Any]:
        nodes, constants = self.nodes, self.constants
        return [constants[c].node(value) if c in constants else nodes[c] for c, value in tree]

    def label(self, code: int) -> str:
        """The name of a primitive or a constant, or the text of a terminal."""
        return _identity(self.nodes[code])[0]


def _identity(node: Any) -> tuple[str, type, tuple[type, ...] | None]:
    """The name, return type and argument types, which identify a node in its primitive set."""
    if isinstance(node, type):
        return node.name, node.ret, None  # type: ignore[attr-defined]
    if isinstance(node, gp.Primitive):
        return node.name, node.ret, tuple(node.args)
    return node.format(), node.ret, ()


def from_genomes(genomes: Genomes, max_size: int) -> list[Nodes]:
    """Decode valid genomes: `max_size` codes, then as many values if the set has constants."""
    sizes = np.count_nonzero(genomes[:, :max_size], axis=1).tolist()
    longest = max(sizes, default=0)
    codes = genomes[:, :longest].astype(np.int64).tolist()
    values: Iterable[Any] = [[0.0] * longest] * len(genomes)
    if genomes.shape[1] > max_size:
        values = genomes[:, max_size : max_size + longest].tolist()
    return [
        list(zip(own[:size], numbers, strict=False))
        for own, numbers, size in zip(codes, values, sizes, strict=True)
    ]


def to_genomes(trees: Sequence[Nodes], max_size: int, has_constants: bool) -> Genomes:
    """The inverse of `from_genomes`."""
    used = np.arange(max_size) < np.array(list(map(len, trees)))[:, None]
    codes = np.zeros(used.shape, np.int32)
    codes[used] = [code for tree in trees for code, _ in tree]
    if not has_constants:
        return codes
    values = np.zeros(used.shape)
    values[used] = [value for tree in trees for _, value in tree]
    return np.hstack((codes, values))
