"""The importance of connections, by the nonconvergent test (Finnoff, Hergert and Zimmermann)."""

import numpy as np

from evoframe.arrays import Floats
from evoframe_neural.epnet.graph import Graph
from evoframe_neural.epnet.predictor import class_probabilities


def importance(graph: Graph, X: Floats, targets: Floats, classes: bool) -> Floats:
    """The test statistic |Σ ξ| / √Σ(ξ − mean ξ)² over the samples, for each link, present or not.

    ξ = w − η ∂L/∂w is the weight after a gradient step on one sample's absolute error L.
    """
    count = len(X)
    signals = _signals(graph, X)
    deltas = _deltas(graph, signals, targets, classes)
    sums, squares = deltas @ signals.T, np.square(deltas) @ np.square(signals).T
    spread = graph.rate * np.sqrt(np.maximum(squares - np.square(sums) / count, 1e-12 * squares))
    total = np.abs(count * graph.weights - graph.rate * sums)
    # A link that affects no sample's error has importance 0, whatever its weight.
    has_effect = graph.possible & (spread > 0)
    return np.asarray(np.divide(total, spread, out=np.zeros_like(total), where=has_effect))


def _signals(graph: Graph, X: Floats) -> Floats:
    """Every node's output, with a row per node and a column per sample."""
    signals = np.ones((graph.links.shape[1], len(X)))
    signals[1 : graph.first] = X.T
    signals[graph.first :] = graph.weights[:, : graph.first] @ signals[: graph.first]
    later = signals[graph.first :]
    for row, weights in enumerate(graph.weights[:, graph.first :]):
        later[row] += weights[:row] @ later[:row]
        if row < graph.hidden:
            np.tanh(later[row], out=later[row])
    return signals


def _deltas(graph: Graph, signals: Floats, targets: Floats, classes: bool) -> Floats:
    """The derivative of each sample's absolute error with respect to each node's weighted sum."""
    outputs = signals[-graph.outputs :].T
    deltas = np.zeros((len(graph.links), len(outputs)))
    if classes:
        probabilities = class_probabilities(outputs)[:, -graph.outputs :]
        signs = 1 - 2 * targets
        slopes = probabilities * (signs - (probabilities * signs).sum(axis=1, keepdims=True))
    else:
        slopes = np.sign(outputs - targets)
    deltas[graph.hidden :] = slopes.T
    for row in reversed(range(len(deltas))):
        node = graph.first + row
        deltas[row] += graph.weights[row + 1 :, node] @ deltas[row + 1 :]
        if row < graph.hidden:
            deltas[row] *= 1 - np.square(signals[node])
    return deltas
