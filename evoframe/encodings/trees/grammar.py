"""A DEAP primitive set as tables of codes, and the trees that it allows."""

import math
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import Any, TypeAlias

import numpy as np
from deap import gp

from evoframe.arrays import Genomes
from evoframe.encodings.trees.constants import Constant

Node: TypeAlias = tuple[int, float]
"""A code, and the value if it is a constant's. Code 0 fills up a genome."""
Nodes: TypeAlias = list[Node]
"""A tree, in prefix order."""

MOST_HEIGHT = 90
"""DEAP's limit for what `gp.compile` can pass to Python's parser."""


class Grammar:
    """Its lists have an entry for each code. Types are numbered too, and the root's is 0."""

    def __init__(self, primitives: Any) -> None:
        self.additions: int = primitives.prims_count + primitives.terms_count
        listed = (*primitives.terminals.values(), *primitives.primitives.values())
        distinct = {_look(node): node for nodes in listed for node in nodes}
        self.nodes: list[Any] = [None, *distinct.values()]
        signatures = [(node.ret, *getattr(node, "args", ())) for node in distinct.values()]
        self.types: list[type] = list(dict.fromkeys([primitives.ret, *sum(signatures, ())]))
        self.returns = [0, *(self.types.index(own[0]) for own in signatures)]
        self.takes = [(), *(tuple(map(self.types.index, own[1:])) for own in signatures)]
        self.arities = list(map(len, self.takes))
        self.constants = {
            code: Constant.of(node)
            for code, node in enumerate(self.nodes)
            if isinstance(node, type)
        }
        self.fitting = [
            frozenset(code for code, own in enumerate(signatures, 1) if issubclass(own[0], wanted))
            for wanted in self.types
        ]
        """For each type, the codes that may stand where it is wanted."""
        self.leaves = [[c for c in sorted(own) if not self.arities[c]] for own in self.fitting]
        self.inner = [[c for c in sorted(own) if self.arities[c]] for own in self.fitting]
        self.least_sizes = [math.inf] * len(self.types)
        """For each type, the nodes of its smallest tree. Infinite if it has none."""
        for _ in range(len(self.types) + 1):
            self.least_under = [1 + sum(self.least_sizes[t] for t in own) for own in self.takes]
            self.least_sizes = [
                min((self.least_under[code] for code in codes), default=math.inf)
                for codes in self.fitting
            ]
        self._codes = {look: code for code, look in enumerate(distinct, 1)}
        self._parents: dict[tuple[int, ...], list[tuple[int, tuple[int, ...]]]] = {}

    def parents(self, wanted: int, *children: int) -> list[tuple[int, tuple[int, ...]]]:
        """The codes of the wanted type that can have these children, and at which places."""
        key = wanted, *(self.returns[child] for child in children)
        if key not in self._parents:
            self._parents[key] = [
                (code, places)
                for code in self.inner[wanted]
                for places in permutations(range(self.arities[code]), len(children))
                if self.least_under[code] < math.inf
                and all(
                    child in self.fitting[self.takes[code][place]]
                    for child, place in zip(children, places, strict=True)
                )
            ]
        return self._parents[key]

    # The shape of a tree

    def end_of(self, tree: Nodes, start: int) -> int:
        """Where the subtree at `start` ends."""
        missing, arities = 1, self.arities
        while missing:
            missing += arities[tree[start][0]] - 1
            start += 1
        return start

    def wanted_at(self, tree: Nodes, place: int) -> int:
        """The type that the node's parent asks for."""
        if len(self.types) == 1:
            return 0
        wanted = [0]
        for code, _ in tree[:place]:
            wanted[-1:] = reversed(self.takes[code])
        return wanted[-1]

    def is_tree(self, tree: Nodes) -> bool:
        """Whether it is complete, well typed and not too high."""
        wanted = [(0, 0)]
        for code, value in tree:
            if not wanted:
                return False
            kind, depth = wanted.pop()
            constant = self.constants.get(code)
            is_sound = constant.holds(value) if constant else value == 0
            if not (is_sound and code in self.fitting[kind] and depth <= MOST_HEIGHT):
                return False
            wanted += [(kind, depth + 1) for kind in reversed(self.takes[code])]
        return not wanted

    # Constants

    def constant(self, code: int, value: float) -> Node:
        """The one node for this number, though a terminal or another constant may spell it too."""
        own = self.constants[code]
        text = own.node(value).format()
        if terminal := self._codes.get((text, own.ephemeral.ret, ())):
            return terminal, 0.0
        for other, rival in self.constants.items():
            is_alike = (rival.number_type, self.returns[other]) == (
                own.number_type,
                self.returns[code],
            )
            if is_alike and rival.low <= value <= rival.high:
                return other, value + 0.0
        return code, value + 0.0

    # To and from DEAP's nodes

    def as_deap(self, tree: Nodes) -> list[Any]:
        nodes, constants = self.nodes, self.constants
        return [constants[c].node(value) if c in constants else nodes[c] for c, value in tree]

    def label(self, code: int) -> str:
        """The name of a primitive or a constant, or a terminal as a tree spells it."""
        return _look(self.nodes[code])[0]


def _look(node: Any) -> tuple[str, type, tuple[type, ...] | None]:
    """What tells a node of a primitive set from the others."""
    if isinstance(node, type):
        return node.name, node.ret, None  # type: ignore[attr-defined]
    if isinstance(node, gp.Primitive):
        return node.name, node.ret, tuple(node.args)
    return node.format(), node.ret, ()


def read(genomes: Genomes, max_size: int) -> list[Nodes]:
    """The trees of valid genomes: `max_size` codes, and as many values if there are constants."""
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


def written(trees: Sequence[Nodes], max_size: int, has_constants: bool) -> Genomes:
    used = np.arange(max_size) < np.array(list(map(len, trees)))[:, None]
    codes = np.zeros(used.shape, np.int32)
    codes[used] = [code for tree in trees for code, _ in tree]
    if not has_constants:
        return codes
    values = np.zeros(used.shape)
    values[used] = [value for tree in trees for _, value in tree]
    return np.hstack((codes, values))
