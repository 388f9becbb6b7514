"""A network in which any node may feed any later one."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints, Mask

FIRST_RATE = 0.1


@dataclass(frozen=True, eq=False)
class Graph:
    """Its nodes are in order: the bias, the inputs, the hidden nodes (tanh), the outputs (linear).

    Both matrices have a column for every node, and a row for each hidden node and output.
    """

    links: Mask
    """Whether the column's node feeds the row's."""
    weights: Floats
    """Zero where there is no link."""
    outputs: int
    rate: float = FIRST_RATE
    """The learning rate that its training has arrived at."""

    def __post_init__(self) -> None:
        shape = self.links.shape
        fits = len(shape) == 2 and self.weights.shape == shape
        if not (fits and 0 < self.outputs <= shape[0] < shape[1]):
            raise ValueError(f"Links of shape {shape} do not fit the weights and outputs.")

    def __str__(self) -> str:
        return f"{self.inputs}-{self.hidden}-{self.outputs}"

    @property
    def first(self) -> int:
        """The column of the first node that has a row."""
        return int(self.links.shape[1] - len(self.links))

    @property
    def inputs(self) -> int:
        return self.first - 1

    @property
    def hidden(self) -> int:
        return len(self.links) - self.outputs

    @property
    def connections(self) -> int:
        """Biases included."""
        return int(np.count_nonzero(self.links))

    @property
    def possible(self) -> Mask:
        return forward_links(self.first, len(self.links))

    def relinked(self, links: Mask) -> Self:
        """New links have no weight yet. Hidden nodes that no longer reach an output are dropped."""
        graph = replace(self, links=links, weights=np.where(links, self.weights, 0.0))
        while not (feeds := graph.links[:, self.first : -self.outputs].any(axis=0)).all():
            graph = graph.with_hidden(np.flatnonzero(feeds))
        return graph

    def shifted(self, centre: Floats) -> Self:
        """The network that answers for X as this one does for X − `centre`."""
        weights = self.weights.copy()
        weights[:, 0] -= weights[:, 1 : self.first] @ centre
        return replace(self, weights=weights)

    def with_hidden(self, nodes: Ints) -> Self:
        """The network of these hidden nodes, each with its links. One may be named twice."""
        rows = np.concatenate((nodes, np.arange(self.hidden, len(self.links))))
        columns = np.concatenate((np.arange(self.first), self.first + rows))
        links, weights = (matrix[rows][:, columns] for matrix in (self.links, self.weights))
        return replace(self, links=links, weights=weights)


@cache
def forward_links(first: int, rows: int) -> Mask:
    """Every link from a node to a later one."""
    links = np.tri(rows, first + rows, first - 1, dtype=bool)
    links.setflags(write=False)
    return links
