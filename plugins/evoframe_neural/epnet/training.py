"""Run, score and train graphs on arrays. Importing numba is slow, so import this lazily."""

from dataclasses import replace
from typing import Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats
from evoframe_neural.epnet.graph import Graph
from evoframe_neural.kernels import shortcuts
from evoframe_neural.objective import kernel_layout

NO_GRADIENT = np.empty(0)
MIN_INHERITED_RATE = 0.01
"""At a minimum the learning rate falls towards zero, and offspring could not learn with that."""
GA = ef.EGA(eta=0)  # no local search: backpropagation has done that already
GA_POPULATION = 20
GA_RADIUS = 0.5
"""How far the GA may move a weight, as a fraction of its magnitude plus the mean magnitude."""


def outputs(graph: Graph, X: Floats) -> Floats:
    """The output nodes' values, with a row per sample."""
    signals = np.empty((len(X), graph.outputs))
    shortcuts.write_outputs(*_sparse(graph), _with_bias(X, graph.inputs), signals)
    return signals


class GraphObjective:
    """The loss of graphs on fixed samples, and ways to minimise it.

    The loss includes `decay` × the sum of squared weights, without the biases. `targets` has a
    column for each output node.
    """

    def __init__(
        self, X: Floats, targets: Floats, classes: bool, decay: float = 0.0, norm: str = "mse"
    ) -> None:
        self.X, self.targets, self.classes = X, targets, classes
        self.decay, self.norm = float(decay), norm
        columns = _with_bias(X, X.shape[1]), kernel_layout(targets, targets.shape[1])
        self._rows = shortcuts.Rows(*columns, len(X), classes, norm == "mse")

    def error(self, graph: Graph) -> float:
        return shortcuts.error(*self._checked(graph), self._rows, self.decay, NO_GRADIENT)

    def gradient(self, graph: Graph) -> Floats:
        """The error's derivative for each link, row by row."""
        gradient = np.empty(graph.connections)
        shortcuts.error(*self._checked(graph), self._rows, self.decay, gradient)
        return gradient

    def train(self, graph: Graph, epochs: int, momentum: float) -> Graph:
        """The graph after at most `epochs` of modified backpropagation (MBP)."""
        weights, wiring = self._checked(graph)
        settings = self.decay, graph.rate, momentum, epochs
        rate = shortcuts.train(weights, wiring, self._rows, *settings)
        return replace(_with_weights(graph, weights), rate=max(rate, MIN_INHERITED_RATE))

    def evolve(self, graph: Graph, trials: int, seed: int) -> Graph:
        """The graph with the best weights that `ega` finds near its own."""
        weights, wiring = self._checked(graph)
        radius = GA_RADIUS * (np.abs(weights) + np.abs(weights).mean() + 0.01)
        moves = ef.Reals(-1, 1, size=len(weights))
        # Fully random moves would all be far worse, so these range in size from 0 to the radius.
        scales = np.linspace(0, 1, GA_POPULATION)[:, None] ** 4
        initial = scales * moves.sample(GA_POPULATION, np.random.default_rng(seed))
        start: dict[str, Any] = {"initial": initial[:trials], "population": GA_POPULATION}
        search = ef.Optimizer(moves, algorithm=GA, **start, max_evaluations=trials, seed=seed)
        while not search.done:
            tried = (weights + radius * np.array(search.ask())).astype(np.float32)
            search.tell(
                shortcuts.error(row, wiring, self._rows, self.decay, NO_GRADIENT) for row in tried
            )
        return _with_weights(graph, weights + radius * search.result.best)

    def _checked(self, graph: Graph) -> tuple[Floats, shortcuts.Wiring]:
        if (graph.inputs, graph.outputs) != (self.X.shape[1], self.targets.shape[1]):
            raise ValueError(f"A {graph} network does not fit these samples.")
        return _sparse(graph)  # the kernels check no bounds


def _sparse(graph: Graph) -> tuple[Floats, shortcuts.Wiring]:
    nodes, sources = graph.links.nonzero()
    starts = np.searchsorted(nodes, np.arange(len(graph.links) + 1))
    wiring = shortcuts.Wiring(starts, sources.copy(), graph.hidden)
    return graph.weights[nodes, sources].astype(np.float32), wiring


def _with_weights(graph: Graph, weights: Floats) -> Graph:
    matrix = np.zeros(graph.links.shape)
    matrix[graph.links] = weights
    return replace(graph, weights=matrix)


def _with_bias(X: Floats, inputs: int) -> Floats:
    return kernel_layout(np.column_stack((np.ones(len(X)), X)), 1 + inputs)
