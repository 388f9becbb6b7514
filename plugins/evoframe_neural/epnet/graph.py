"""A network in which any node may feed any later one."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints, Mask

INITIAL_RATE = 0.1


@dataclass(frozen=True, eq=False)
class Graph:
    """A feed-forward network with skip connections: any node may feed any later one.

    The nodes are in order: the bias, the inputs, the hidden nodes (tanh), the outputs (linear).
    Both matrices have a column for every node, and a row for each hidden node and output.

    Parameters
    ----------
    links : ndarray of bool
        Whether the column's node feeds the row's.
    weights : ndarray
        The weight of each link, and zero where there is none.
    outputs : int
        The number of output nodes.
    rate : float
        The current learning rate, which training adapts.

    Attributes
    ----------
    inputs, hidden, connections : int
        The numbers of input nodes, hidden nodes and links, biases included.

    Examples
    --------
    >>> import numpy as np
    >>> weights = np.array([[0.1, 2, 0, 0, 0], [0.3, 0, -1, 0.5, 0]])
    >>> graph = Graph(weights != 0, weights, outputs=1)
    >>> str(graph), graph.connections
    ('2-1-1', 5)
    """

    links: Mask
    weights: Floats
    outputs: int
    rate: float = INITIAL_RATE

    def __post_init__(self) -> None:
        shape = self.links.shape
        fits = len(shape) == 2 and self.weights.shape == shape
        if not (fits and 0 < self.outputs <= shape[0] < shape[1]):
            raise ValueError(f"Links of shape {shape} do not fit the weights and outputs.")

    def __str__(self) -> str:
        return f"{self.inputs}-{self.hidden}-{self.outputs}"

    @property
    def first(self) -> int:
        """The column of the first node after the inputs, which is the node of row 0."""
        return int(self.links.shape[1] - len(self.links))

    @property
    def inputs(self) -> int:
        return self.first - 1

    @property
    def hidden(self) -> int:
        return len(self.links) - self.outputs

    @property
    def connections(self) -> int:
        """The number of links, biases included."""
        return int(np.count_nonzero(self.links))

    @property
    def possible(self) -> Mask:
        """The links that this graph could have."""
        return forward_links(self.first, len(self.links))

    def with_links(self, links: Mask) -> Self:
        """A copy with these links, new ones at weight 0. Unused hidden nodes are dropped."""
        graph = replace(self, links=links, weights=np.where(links, self.weights, 0.0))
        while not (feeds := graph.links[:, self.first : -self.outputs].any(axis=0)).all():
            graph = graph.with_hidden(np.flatnonzero(feeds))
        return graph

    def shifted(self, centre: Floats) -> Self:
        """A copy whose outputs for X equal this graph's outputs for X − `centre`."""
        weights = self.weights.copy()
        weights[:, 0] -= weights[:, 1 : self.first] @ centre
        return replace(self, weights=weights)

    def with_hidden(self, nodes: Ints) -> Self:
        """A copy with just these hidden nodes and their links. List one twice to duplicate it."""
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
