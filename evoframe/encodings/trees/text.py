"""Trees as a run folder knows them: by the names of their nodes, and with no code."""

from typing import Any, NoReturn

import numpy as np
from deap import gp
from pydantic import Field

from evoframe.arrays import Genomes
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.encodings.trees.constants import NUMBER_TYPES
from evoframe.encodings.trees.grammar import read
from evoframe.encodings.trees.tree import Tree

NO_SEARCH = "A run folder holds no primitive set. To search, make the Tree again."


def described_nodes(tree: Tree) -> list[dict[str, Any]]:
    """For each code from 1 on: its name and type, and what it takes or which numbers it holds."""
    grammar, nodes = tree.grammar, []
    for code, node in enumerate(grammar.nodes[1:], 1):
        entry: dict[str, Any] = {"name": grammar.label(code), "type": node.ret.__name__}
        if code in grammar.constants:
            entry["holds"] = grammar.constants[code].number_type
        elif isinstance(node, gp.Primitive):
            entry["takes"] = [kind.__name__ for kind in node.args]
        nodes.append(entry)
    return nodes


class TreeText(Encoding):
    """Decodes a `Tree`'s genomes to text."""

    primitives: list[dict[str, Any]] = Field(description="As `described_nodes` gives them")
    max_size: int = Field(description="The most nodes")

    @property
    def length(self) -> int:
        return self.max_size * (1 + any("holds" in node for node in self.primitives))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    def decode(self, genomes: Genomes) -> list[str]:
        trees = read(genomes, self.max_size)
        return [str(gp.PrimitiveTree(self._node(*node) for node in tree)) for tree in trees]

    def _node(self, code: int, value: float) -> Any:
        node = self.primitives[code - 1]
        if "takes" in node:
            return gp.Primitive(node["name"], node["takes"], object)
        spelt = NUMBER_TYPES[node["holds"]](value) if "holds" in node else node["name"]
        return gp.Terminal(spelt, True, object)

    def sample(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(NO_SEARCH)

    def is_valid(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(NO_SEARCH)

    def change(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(NO_SEARCH)
