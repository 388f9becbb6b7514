"""DEAP's operators on the trees within an encoding. Any other genes keep their own operators."""

import inspect
from typing import Any

import numpy as np
from deap import gp
from pydantic import Field

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.encoding import Encoding, Operators
from evoframe.deap.bridged import Bridged
from evoframe.encodings import Tree
from evoframe.encodings.traversal import map_leaves
from evoframe.encodings.trees.grammar import MAX_HEIGHT


def with_bridged_trees(
    encoding: Encoding, bridged: Bridged, extra: dict[str, Any]
) -> Encoding | None:
    """A copy of the encoding whose trees use this operator, or None if it is not for trees."""

    def bridge(leaf: Encoding) -> Encoding:
        if not isinstance(leaf, Tree):
            return leaf
        takes_set = "pset" in inspect.signature(bridged.operator).parameters
        own = {"pset": leaf.primitives} if takes_set and "pset" not in bridged.settings else {}
        keywords = bridged.keywords(own | extra, 2 if bridged.kind == "crossover" else 1)
        tree = _BridgedTree.model_construct(
            primitives=leaf.primitives, bridged=bridged, keywords=keywords
        )
        vars(tree).update(vars(leaf))  # including its cached grammar
        return tree

    if bridged.deap_name and not bridged.is_for_trees:
        return None
    if (varied := map_leaves(encoding, bridge)) is not encoding:
        return varied
    if bridged.is_for_trees:
        raise bridged.usage_error(
            f"works on a Tree, and does not suit this {type(encoding).__name__}"
        )
    return None


class _BridgedTree(Tree):
    bridged: Bridged = Field(description="The crossover or the mutation")
    keywords: dict[str, Any] = Field(description="Its settings")

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        with self.bridged.seeded(rng):
            for row in np.unique(rows)[:, None]:
                genomes[row] = self.varied(genomes[row])

    def operators(self) -> Operators:
        return {"mate": _mate}

    def varied(self, parents: Genomes) -> Genomes:
        """Apply the operator. A child that is too large is replaced by its parent."""
        trees = self.bridged.operator(*self.decode(parents), **self.keywords)
        is_sequence = isinstance(trees, tuple | list) and len(trees) == len(parents)
        if not (is_sequence and all(isinstance(tree, gp.PrimitiveTree) for tree in trees)):
            shape = "both children" if len(parents) == 2 else "a tuple of one tree"
            raise self.bridged.usage_error(f"must return {shape}, as DEAP's do")
        children = parents.copy()
        for row, tree in enumerate(trees):
            if len(tree) <= self.max_size and tree.height <= MAX_HEIGHT:
                try:
                    children[row] = self.encode([tree])[0]
                except ValueError as error:
                    cause = f"gave a tree that does not suit this Tree: {str(error).rstrip('.')}"
                    raise self.bridged.usage_error(cause) from None
        return children


def _mate(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: _BridgedTree, rng: Rng
) -> Genomes:
    children = np.concatenate((mothers, fathers))
    crossing = np.flatnonzero(rng.random(len(rates)) < rates)
    with encoding.bridged.seeded(rng):
        for pair in np.column_stack((crossing, len(mothers) + crossing)):
            children[pair] = encoding.varied(children[pair])
    return children
