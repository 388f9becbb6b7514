"""Expressions and programs, as trees."""

import math
import reprlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from deap import gp
from pydantic import Field, PositiveInt, model_validator

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, Operators, whole_rows
from evoframe.core.errors import UsageError
from evoframe.encodings.trees.grammar import MAX_HEIGHT, Grammar, Nodes, from_genomes, to_genomes
from evoframe.encodings.trees.parsing import Parser
from evoframe.encodings.trees.variation import TreeOperators

MAX_SIZE = 64
MUTATION_WEIGHT = 8
"""A tree counts as this many genes when mutations are shared out. Each then picks its own node."""


class Expression(gp.PrimitiveTree):  # type: ignore[misc]
    """A `PrimitiveTree` that prints as its formula, also within a dict or a DataFrame."""

    def __init__(self, content: Iterable[Any]) -> None:
        super().__init__(content)
        self.__next__ = None  # pandas then takes it for an iterator, and does not list its nodes

    def __repr__(self) -> str:
        return str(super().__str__())


class Tree(Encoding):
    """Trees for genetic programming. A candidate is a `deap.gp.PrimitiveTree`.

    A genome is the nodes' codes in prefix order followed by the constants' values, both padded
    with zeros. A batch is a list of trees. `ef.load` returns trees as text, which `gp.compile`
    accepts.

    Parameters
    ----------
    primitives : deap.gp.PrimitiveSet or deap.gp.PrimitiveSetTyped
        The functions, arguments and constants that a tree may use.
    max_size : int, default 64
        The maximum number of nodes.

    Examples
    --------
    >>> import operator
    >>> from deap import gp
    >>> primitives = gp.PrimitiveSet("main", 1)
    >>> primitives.addPrimitive(operator.mul, 2)
    >>> def error(tree):
    ...     return abs(gp.compile(tree, primitives)(3) - 9)
    >>> print(ef.minimize(error, ef.Tree(primitives, max_size=15), seed=1).best)
    mul(ARG0, ARG0)
    """

    primitives: Any = Field(description="A `deap.gp.PrimitiveSet` or `PrimitiveSetTyped`")
    max_size: PositiveInt = Field(MAX_SIZE, le=10_000, description="The maximum number of nodes")

    def __init__(self, primitives: Any, max_size: int = MAX_SIZE, **fields: Any) -> None:
        if not isinstance(primitives, gp.PrimitiveSetTyped):
            raise UsageError(
                f"Tree takes a deap.gp.PrimitiveSet, not {type(primitives).__name__}. Make one, "
                "and give it your functions with addPrimitive."
            )
        Config.__init__(self, primitives=primitives, max_size=max_size, **fields)

    @model_validator(mode="after")
    def _check_a_tree_exists(self) -> Self:
        grammar = self.grammar
        if (least := grammar.min_size_by_type[0]) == math.inf:
            sizes = zip(grammar.types, grammar.min_size_by_type, strict=True)
            lacking = " or ".join(kind.__name__ for kind, size in sizes if size == math.inf)
            raise ValueError(
                f"The primitive set has no terminal{f' of type {lacking}' * (lacking != 'object')}"
                ", so no tree can end. Give it an argument, a terminal or an ephemeral constant."
            )
        if least > self.max_size:
            raise ValueError(f"The smallest tree of this primitive set needs max_size={least}.")
        return self

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar(self.primitives)

    @property
    def length(self) -> int:
        return self.max_size * (2 if self.grammar.constants else 1)

    @property
    def free_genes(self) -> Ints:
        return np.arange(min(MUTATION_WEIGHT, self.max_size))

    @property
    def neighbours(self) -> int:
        return 10 * self.max_size

    @property
    def mutation_rates(self) -> tuple[float, float]:
        # Low, because most offspring come from crossover, whose gains a mutation tends to undo.
        return 0.25 / self.dimension, min(2 / self.dimension, 1)

    def sample(self, count: int, rng: Rng) -> Genomes:
        if self.primitives.prims_count + self.primitives.terms_count != self.grammar.set_size:
            raise UsageError(
                "The primitive set has grown since its Tree was made. "
                "Complete the set before you make the Tree."
            )
        variation = TreeOperators(self.grammar, self.max_size, rng)
        return self._genomes([variation.random_tree() for _ in range(count)])

    def is_valid(self, genomes: Genomes) -> Mask:
        valid = whole_rows(np.isin(genomes[:, : self.max_size], range(len(self.grammar.nodes))))
        trees = self._trees(genomes[valid])
        is_padded = (self._genomes(trees) == genomes[valid]).all(axis=1)
        valid[valid] = is_padded & np.array(list(map(self.grammar.is_tree, trees)), bool)
        return valid

    def complexity(self, genomes: Genomes) -> Ints:
        sizes: Ints = np.count_nonzero(genomes[:, : self.max_size], axis=1)
        return sizes

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Apply subtree, point, insert or hoist mutation to a random node, or perturb a
        constant."""
        variation = TreeOperators(self.grammar, self.max_size, rng)
        mutated_rows, indices = np.unique(rows, return_inverse=True)
        trees = self._trees(genomes[mutated_rows])
        for index in indices.tolist():
            trees[index] = variation.mutated(trees[index])
        genomes[mutated_rows] = self._genomes(trees)

    def decode(self, genomes: Genomes) -> list[Expression]:
        return [Expression(self.grammar.as_deap(tree)) for tree in self._trees(genomes)]

    def encode(self, candidates: Sequence[Any]) -> Genomes:
        """Encode trees, given as `PrimitiveTree`s or as text."""
        if isinstance(candidates, str | gp.PrimitiveTree):
            raise ValueError("put the one tree in a list.")
        trees = list(map(self._parse, candidates))
        if (largest := max(map(len, trees), default=0)) > self.max_size:
            raise ValueError(f"a tree has {largest} nodes, and max_size is {self.max_size}.")
        return self._genomes(trees)

    def _parse(self, tree: Any) -> Nodes:
        if not isinstance(tree, str | gp.PrimitiveTree):
            raise ValueError(f"each must be a PrimitiveTree or its text, not {reprlib.repr(tree)}.")
        if not isinstance(tree, str):
            tree = gp.PrimitiveTree(map(_with_a_python_number, tree))
        nodes = self._parser(str(tree))
        if not self.grammar.is_tree(nodes):
            raise ValueError(f"a tree is higher than {MAX_HEIGHT}, which is DEAP's limit.")
        return nodes

    def diversity(self, genomes: Genomes) -> float:
        """The fraction of occupied positions at which a tree's node differs from the first's."""
        nodes = genomes.reshape(len(genomes), -1, self.max_size)
        used = np.count_nonzero(nodes[:, 0] + nodes[0, 0])
        return float(np.count_nonzero((nodes != nodes[0]).any(axis=1)) / used)

    def operators(self) -> Operators:
        return {"mate": _subtree_crossover}

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.grammar)

    def _trees(self, genomes: Genomes) -> list[Nodes]:
        return from_genomes(genomes, self.max_size)

    def _genomes(self, trees: Sequence[Nodes]) -> Genomes:
        return to_genomes(trees, self.max_size, bool(self.grammar.constants))


def _with_a_python_number(node: Any) -> Any:
    """Convert a NumPy constant, which would print as np.float64(0.5) and so not parse."""
    if isinstance(type(node), gp.MetaEphemeral) and isinstance(node.value, np.generic):
        return gp.Terminal(node.value.item(), False, node.ret)
    return node


def _subtree_crossover(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Tree, rng: Rng
) -> Genomes:
    variation = TreeOperators(encoding.grammar, encoding.max_size, rng)
    children = np.concatenate((mothers, fathers))
    pairs = np.flatnonzero(rng.random(len(rates)) < rates)
    maternal, paternal = encoding._trees(mothers[pairs]), encoding._trees(fathers[pairs])
    crossed = list(map(variation.crossed, maternal + paternal, paternal + maternal))
    children[np.r_[pairs, len(mothers) + pairs]] = encoding._genomes(crossed)
    return children
