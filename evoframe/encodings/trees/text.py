"""Trees in a run folder, which saves the names of the nodes and no code."""

from typing import Any, NoReturn

import numpy as np
from deap import gp
from pydantic import Field

from evoframe.arrays import Genomes
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.encodings.trees.constants import NUMBER_TYPES
from evoframe.encodings.trees.grammar import from_genomes
from evoframe.encodings.trees.tree import Tree

NO_SEARCH = "A run folder holds no primitive set. To search, make the Tree again."


def describe_nodes(tree: Tree) -> list[dict[str, Any]]:
    """For each code from 1 up: its name, return type, and argument types or number type."""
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
    """Decodes a saved `Tree`'s genomes to text. It cannot be searched."""

    primitives: list[dict[str, Any]] = Field(description="As `describe_nodes` gives them")
    max_size: int = Field(description="The maximum number of nodes")

    @property
    def length(self) -> int:
        return self.max_size * (1 + any("holds" in node for node in self.primitives))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    def decode(self, genomes: Genomes) -> list[str]:
        trees = from_genomes(genomes, self.max_size)
        return [str(gp.PrimitiveTree(self._node(*node) for node in tree)) for tree in trees]

    def _node(self, code: int, value: float) -> Any:
        node = self.primitives[code - 1]
        if "takes" in node:
            return gp.Primitive(node["name"], node["takes"], object)
        terminal = NUMBER_TYPES[node["holds"]](value) if "holds" in node else node["name"]
        return gp.Terminal(terminal, True, object)

    def sample(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(NO_SEARCH)

    def is_valid(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(NO_SEARCH)

    def change(self, *_: Any, **__: Any) -> NoReturn:
        raise UsageError(NO_SEARCH)
