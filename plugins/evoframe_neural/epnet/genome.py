"""The genome of a network with skip connections."""

from collections.abc import Iterable

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

import evoframe as ef
from evoframe.arrays import Genomes, Ints, Mask, Rng
from evoframe_neural.epnet.graph import Graph, forward_links

HIDDEN, RATE, MATRICES = range(3)
SMALL_WEIGHT = 0.1
MAX_HIDDEN_GAIN = 4.0


class Architectures(ef.Encoding):
    """The encoding of the problem `epnet`: networks of varying size, as genomes of fixed length.

    A genome holds the number of hidden nodes, the learning rate, the link matrix and the weight
    matrix. Both matrices have room for `max_hidden` nodes, and a smaller network fills their top
    left corner. `graph` and `genomes` convert between genomes and `Graph` objects.

    Parameters
    ----------
    inputs, outputs : int
        The numbers of input and output nodes.
    max_hidden : int
        The maximum number of hidden nodes.
    start_hidden : tuple of int
        The minimum and maximum hidden nodes of a random network.
    start_density : tuple of float
        The minimum and maximum fraction of the possible links that it has.

    Examples
    --------
    >>> import numpy as np
    >>> ranges = {"start_hidden": (2, 2), "start_density": (1, 1)}
    >>> encoding = Architectures(inputs=3, outputs=1, max_hidden=4, **ranges)
    >>> print(encoding.graph(encoding.sample(1, np.random.default_rng(1))[0]))
    3-2-1
    """

    inputs: PositiveInt = Field(description="The input nodes")
    outputs: PositiveInt = Field(description="The output nodes")
    max_hidden: NonNegativeInt = Field(description="The most hidden nodes")
    start_hidden: tuple[int, int] = Field(description="The range of initial hidden nodes")
    start_density: tuple[float, float] = Field(description="The range of initial link density")

    @property
    def length(self) -> int:
        rows, columns = self._matrix_shape
        return MATRICES + 2 * rows * columns

    def max_connections(self, hidden: int) -> int:
        """The number of links in a fully connected network with this many hidden nodes."""
        return int(forward_links(1 + self.inputs, hidden + self.outputs).sum())

    def graph(self, genome: Genomes) -> Graph:
        """Decode one genome."""
        rows = int(genome[HIDDEN]) + self.outputs
        links, weights = self._matrices(genome[None])[0, :, :rows, : 1 + self.inputs + rows]
        return Graph(links != 0, weights.astype(np.float64), self.outputs, float(genome[RATE]))

    def genomes(self, graphs: Iterable[Graph]) -> Genomes:
        """Encode graphs, as one row each."""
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
        """A random graph in which every node has a bias and every hidden node feeds an output."""
        first = 1 + self.inputs
        possible = forward_links(first, int(hidden) + self.outputs)
        links = possible & (rng.random(possible.shape) < density)
        links[:, 0] = True
        links[hidden + rng.integers(self.outputs, size=hidden), first + np.arange(hidden)] = True
        deviations = 1 / np.sqrt(links.sum(axis=1, keepdims=True))
        deviations[hidden:] *= SMALL_WEIGHT
        deviations[:hidden] *= MAX_HIDDEN_GAIN ** rng.random()
        weights = np.where(links, rng.normal(0, deviations, links.shape), 0.0)
        return Graph(links, weights, self.outputs)

    def is_valid(self, genomes: Genomes) -> Mask:
        hidden, (links, weights) = genomes[:, HIDDEN], self._matrices(genomes).swapaxes(0, 1)
        rows = self._matrix_shape[0]
        exists = np.arange(rows) < hidden[:, None] + self.outputs
        allowed = forward_links(1 + self.inputs, rows) & exists[:, :, None]
        valid_links = np.where(links == 0, weights == 0, allowed & (links == 1)).all(axis=(1, 2))
        valid_links &= (links[:, :, 0] == exists).all(axis=1)  # every node has its bias
        valid_header = hidden == np.clip(hidden.round(), 0, self.max_hidden)
        valid_header &= genomes[:, RATE] > 0
        return np.asarray(valid_links & valid_header & np.isfinite(genomes).all(axis=1))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Add noise to the weight of each gene's link, if it exists. Links are not changed."""
        cells = (self.length - MATRICES) // 2
        links = MATRICES + (genes - MATRICES) % cells
        noise = rng.normal(0, SMALL_WEIGHT, len(rows))
        genomes[rows, links + cells] += genomes[rows, links] * noise

    def diversity(self, genomes: Genomes) -> float:
        """The Jaccard distance between each network's links and the first's, pooled over all."""
        links = self._matrices(genomes)[:, 0] != 0
        return int((links ^ links[0]).sum()) / max(int((links | links[0]).sum()), 1)

    @property
    def _matrix_shape(self) -> tuple[int, int]:
        rows = self.max_hidden + self.outputs
        return rows, 1 + self.inputs + rows

    def _matrices(self, genomes: Genomes) -> Genomes:
        return genomes[:, MATRICES:].reshape(len(genomes), 2, *self._matrix_shape)
