"""The genome of a network with shortcuts."""

from collections.abc import Iterable

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

import evoframe as ef
from evoframe.arrays import Genomes, Ints, Mask, Rng
from evoframe_neural.epnet.graph import Graph, forward_links

HIDDEN, RATE, MATRICES = range(3)
NUDGE = 0.1
STEEPEST = 4.0


class Architectures(ef.Encoding):
    """The count of hidden nodes, the learning rate, the links and the weights.

    Both matrices have room for `max_hidden` nodes. A smaller network fills their top left corner.
    """

    inputs: PositiveInt = Field(description="The input nodes")
    outputs: PositiveInt = Field(description="The output nodes")
    max_hidden: NonNegativeInt = Field(description="The most hidden nodes")
    start_hidden: tuple[int, int] = Field(description="The range of a random network's nodes")
    start_density: tuple[float, float] = Field(description="The range of its share of links")

    @property
    def length(self) -> int:
        rows, columns = self._room
        return MATRICES + 2 * rows * columns

    def links_with(self, hidden: int) -> int:
        """The connections of a fully linked network with so many hidden nodes."""
        return int(forward_links(1 + self.inputs, hidden + self.outputs).sum())

    def graph(self, genome: Genomes) -> Graph:
        """The network that one genome stands for."""
        rows = int(genome[HIDDEN]) + self.outputs
        links, weights = self._matrices(genome[None])[0, :, :rows, : 1 + self.inputs + rows]
        return Graph(links != 0, weights.astype(np.float64), self.outputs, float(genome[RATE]))

    def genomes(self, graphs: Iterable[Graph]) -> Genomes:
        graphs = list(graphs)
        genomes = np.zeros((len(graphs), self.length))
        for genome, matrices, graph in zip(genomes, self._matrices(genomes), graphs, strict=True):
            rows, columns = graph.links.shape
            genome[:MATRICES] = graph.hidden, graph.rate
            matrices[:, :rows, :columns] = graph.links, graph.weights
        return genomes

    def sample(self, count: int, rng: Rng) -> Genomes:
        fewest, most = np.minimum(self.start_hidden, self.max_hidden)
        sizes = rng.integers(fewest, most + 1, count)
        densities = rng.uniform(*self.start_density, count)
        return self.genomes(map(self.random_graph, sizes, densities, [rng] * count))

    def random_graph(self, hidden: int, density: float, rng: Rng) -> Graph:
        """Every node has its bias, and every hidden node feeds an output."""
        first = 1 + self.inputs
        possible = forward_links(first, int(hidden) + self.outputs)
        links = possible & (rng.random(possible.shape) < density)
        links[:, 0] = True
        links[hidden + rng.integers(self.outputs, size=hidden), first + np.arange(hidden)] = True
        spreads = 1 / np.sqrt(links.sum(axis=1, keepdims=True))
        spreads[hidden:] *= NUDGE
        spreads[:hidden] *= STEEPEST ** rng.random()
        weights = np.where(links, rng.normal(0, spreads, links.shape), 0.0)
        return Graph(links, weights, self.outputs)

    def is_valid(self, genomes: Genomes) -> Mask:
        hidden, (links, weights) = genomes[:, HIDDEN], self._matrices(genomes).swapaxes(0, 1)
        rows = self._room[0]
        exists = np.arange(rows) < hidden[:, None] + self.outputs
        allowed = forward_links(1 + self.inputs, rows) & exists[:, :, None]
        wired = np.where(links == 0, weights == 0, allowed & (links == 1)).all(axis=(1, 2))
        wired &= (links[:, :, 0] == exists).all(axis=1)  # every node has its bias
        counted = (hidden == np.clip(hidden.round(), 0, self.max_hidden)) & (genomes[:, RATE] > 0)
        return np.asarray(wired & counted & np.isfinite(genomes).all(axis=1))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Nudge the weight at a gene's place, if there is a link. Mutations do the rest."""
        cells = (self.length - MATRICES) // 2
        links = MATRICES + (genes - MATRICES) % cells
        genomes[rows, links + cells] += genomes[rows, links] * rng.normal(0, NUDGE, len(rows))

    def diversity(self, genomes: Genomes) -> float:
        """The share of links that a network and the first do not have in common."""
        links = self._matrices(genomes)[:, 0] != 0
        return int((links ^ links[0]).sum()) / max(int((links | links[0]).sum()), 1)

    @property
    def _room(self) -> tuple[int, int]:
        rows = self.max_hidden + self.outputs
        return rows, 1 + self.inputs + rows

    def _matrices(self, genomes: Genomes) -> Genomes:
        return genomes[:, MATRICES:].reshape(len(genomes), 2, *self._room)
