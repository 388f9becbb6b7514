"""The forward pass of multilayer perceptrons, in cache-sized blocks of samples ("tiles").

A tile's `signals` array has a row for each input and then for each neuron, and a column for each
sample. A network's weights are stored neuron by neuron: the bias, then one weight per input.
"""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_neural.kernels.functions import activate
from evoframe_neural.kernels.lanes import LANES, broadcast, fma, load, store

# Fits in the L1 cache. It is not a power of two, so that rows do not evict each other.
TILE = 7 * LANES

CACHE_LINE = 64

inner = kernel(no_cpython_wrapper=True, allocates=False)


def new_tile(rows: int) -> Floats:
    """It starts on a cache line, since a vector that straddles two takes twice as long to load."""
    spare = np.empty(rows * TILE + CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // 4
    return spare[start : start + rows * TILE].reshape(rows, TILE)


@inner
def feed(inputs: Floats, start: int, count: int, signals: Floats) -> None:
    """Copy `count` samples, from `start` on, into the tile."""
    for feature in range(len(inputs)):
        for sample in range(0, count, LANES):
            store(signals, feature, sample, load(inputs, feature, start + sample))


@inner
def propagate(weights: Floats, sizes: Ints, activations: Ints, signals: Floats, count: int) -> None:
    """Compute every neuron's output, once `feed` has copied the inputs into the tile."""
    first_input = first_weight = 0
    for layer in range(len(activations)):
        fan_in, width, activation = sizes[layer], sizes[layer + 1], activations[layer]
        first_neuron = first_input + fan_in
        # Three neurons at once share each load, and keep the processor's multipliers busy.
        for a in range(0, width, 3):
            b = a + (a + 1 < width)
            c = b + (a + 2 < width)
            at_a = first_weight + a * (fan_in + 1)
            at_b = first_weight + b * (fan_in + 1)
            at_c = first_weight + c * (fan_in + 1)
            for sample in range(0, count, LANES):
                sum_a, sum_b = broadcast(weights, at_a), broadcast(weights, at_b)
                sum_c = broadcast(weights, at_c)
                for source in range(1, fan_in + 1):
                    signal = load(signals, first_input + source - 1, sample)
                    sum_a = fma(signal, broadcast(weights, at_a + source), sum_a)
                    sum_b = fma(signal, broadcast(weights, at_b + source), sum_b)
                    sum_c = fma(signal, broadcast(weights, at_c + source), sum_c)
                store(signals, first_neuron + a, sample, sum_a)
                store(signals, first_neuron + b, sample, sum_b)
                store(signals, first_neuron + c, sample, sum_c)
        for neuron in range(first_neuron, first_neuron + width):
            for sample in range(0, count, LANES):
                store(signals, neuron, sample, activate(activation, load(signals, neuron, sample)))
        first_input = first_neuron
        first_weight += width * (fan_in + 1)


@kernel(allocates=False)
def write_outputs(
    networks: Floats,
    sizes: Ints,
    activations: Ints,
    inputs: Floats,
    signals: Floats,
    outputs: Floats,
) -> None:
    """Fill `outputs`, which is networks × samples × output neurons."""
    _, samples, width = outputs.shape
    first_output = len(signals) - width
    for start in range(0, samples, TILE):
        count = min(TILE, samples - start)
        feed(inputs, start, count, signals)
        for network in range(len(networks)):
            propagate(networks[network], sizes, activations, signals, count)
            for sample in range(count):
                for output in range(width):
                    outputs[network, start + sample, output] = signals[
                        first_output + output, sample
                    ]
