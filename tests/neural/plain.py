"""A network in plain NumPy."""

from itertools import pairwise

import numpy as np

ACTIVATIONS = {
    "linear": lambda x: x,
    "logistic": lambda x: (1 + np.tanh(x / 2)) / 2,
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "step": lambda x: (x > 0) * 1.0,
}


def plain_outputs(network, weights, signals):
    for (fan_in, width), name in zip(pairwise(network.sizes), network.activations, strict=True):
        layer, weights = np.split(weights, [(fan_in + 1) * width])
        layer = layer.reshape(width, fan_in + 1)
        signals = ACTIVATIONS[name](layer[:, 0] + signals @ layer[:, 1:].T)
    return signals


def plain_graph_outputs(graph, X):
    signals = [np.ones(len(X)), *X.T]
    for node, weights in enumerate(graph.weights):
        total = weights[: len(signals)] @ signals
        signals.append(np.tanh(total) if node < graph.hidden else total)
    return np.array(signals[-graph.outputs :]).T
