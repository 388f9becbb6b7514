"""Run, score and train graphs on arrays. It loads numba, which is slow: import it late."""

from dataclasses import replace
from typing import Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats
from evoframe_neural.epnet.graph import Graph
from evoframe_neural.kernels import shortcuts
from evoframe_neural.objective import kernel_layout

NO_GRADIENT = np.empty(0)
LEAST_KEPT_RATE = 0.01
"""At a minimum the rate sinks towards zero, where a child could never learn."""
GA = ef.EGA(eta=0)  # MBP has done the climbing
GA_POPULATION = 20
GA_REACH = 0.5
"""How far the GA may move a weight, as a share of its size plus that of a typical weight."""


def outputs(graph: Graph, X: Floats) -> Floats:
    """The output nodes' signals, with a row per sample."""
    signals = np.empty((len(X), graph.outputs))
    shortcuts.write_outputs(*_compact(graph), _with_bias(X, graph.inputs), signals)
    return signals


class Task:
    """Samples for graphs to learn. Errors include `decay` times the squared weights, biases apart.

    `targets` has a column for each output node.
    """

    def __init__(
        self, X: Floats, targets: Floats, classes: bool, decay: float = 0.0, norm: str = "mse"
    ) -> None:
        self.X, self.targets, self.classes = X, targets, classes
        self.decay, self.norm = float(decay), norm
        columns = _with_bias(X, X.shape[1]), kernel_layout(targets, targets.shape[1])
        self._rows = shortcuts.Rows(*columns, len(X), classes, norm == "mse")

    def error(self, graph: Graph) -> float:
        return shortcuts.error(*self._fitting(graph), self._rows, self.decay, NO_GRADIENT)

    def gradient(self, graph: Graph) -> Floats:
        """The error's derivative for each link, row by row."""
        gradient = np.empty(graph.connections)
        shortcuts.error(*self._fitting(graph), self._rows, self.decay, gradient)
        return gradient

    def train(self, graph: Graph, epochs: int, momentum: float) -> Graph:
        """The graph after some epochs of MBP."""
        weights, wiring = self._fitting(graph)
        settings = self.decay, graph.rate, momentum, epochs
        rate = shortcuts.train(weights, wiring, self._rows, *settings)
        return replace(_reweighted(graph, weights), rate=max(rate, LEAST_KEPT_RATE))

    def evolve(self, graph: Graph, trials: int, seed: int) -> Graph:
        """The graph with the best weights that `ega` finds near its own."""
        weights, wiring = self._fitting(graph)
        reach = GA_REACH * (np.abs(weights) + np.abs(weights).mean() + 0.01)
        moves = ef.Reals(-1, 1, size=len(weights))
        # Wholly random founders would all be far worse. These stray from not at all to all the way.
        strays = np.linspace(0, 1, GA_POPULATION)[:, None] ** 4
        founders = strays * moves.sample(GA_POPULATION, np.random.default_rng(seed))
        start: dict[str, Any] = {"initial": founders[:trials], "population": GA_POPULATION}
        search = ef.Optimizer(moves, algorithm=GA, **start, max_evaluations=trials, seed=seed)
        while not search.done:
            tried = (weights + reach * np.array(search.ask())).astype(np.float32)
            search.tell(
                shortcuts.error(row, wiring, self._rows, self.decay, NO_GRADIENT) for row in tried
            )
        return _reweighted(graph, weights + reach * search.result.best)

    def _fitting(self, graph: Graph) -> tuple[Floats, shortcuts.Wiring]:
        if (graph.inputs, graph.outputs) != (self.X.shape[1], self.targets.shape[1]):
            raise ValueError(f"A {graph} network does not fit these samples.")
        return _compact(graph)  # the kernels check no bounds


def _compact(graph: Graph) -> tuple[Floats, shortcuts.Wiring]:
    nodes, sources = graph.links.nonzero()
    starts = np.searchsorted(nodes, np.arange(len(graph.links) + 1))
    wiring = shortcuts.Wiring(starts, sources.copy(), graph.hidden)
    return graph.weights[nodes, sources].astype(np.float32), wiring


def _reweighted(graph: Graph, weights: Floats) -> Graph:
    matrix = np.zeros(graph.links.shape)
    matrix[graph.links] = weights
    return replace(graph, weights=matrix)


def _with_bias(X: Floats, inputs: int) -> Floats:
    return kernel_layout(np.column_stack((np.ones(len(X)), X)), 1 + inputs)
