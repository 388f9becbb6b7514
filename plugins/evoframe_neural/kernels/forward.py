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

inner = kernel(no_cpython_wrapper=True)


@inner
def new_tile(sizes: Ints) -> Floats:
    rows = 0
    for size in sizes:
        rows += size
    return np.empty((rows, TILE), np.float32)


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
        # Two neurons at once share each load, and keep the processor's multipliers busy.
        for one in range(0, width, 2):
            other = one + 1 if one + 1 < width else one
            one_bias = first_weight + one * (fan_in + 1)
            other_bias = first_weight + other * (fan_in + 1)
            for sample in range(0, count, LANES):
                one_sum, other_sum = broadcast(weights, one_bias), broadcast(weights, other_bias)
                for source in range(fan_in):
                    signal = load(signals, first_input + source, sample)
                    one_sum = fma(signal, broadcast(weights, one_bias + 1 + source), one_sum)
                    other_sum = fma(signal, broadcast(weights, other_bias + 1 + source), other_sum)
                store(signals, first_neuron + one, sample, one_sum)
                store(signals, first_neuron + other, sample, other_sum)
        for neuron in range(first_neuron, first_neuron + width):
            for sample in range(0, count, LANES):
                store(signals, neuron, sample, activate(activation, load(signals, neuron, sample)))
        first_input = first_neuron
        first_weight += width * (fan_in + 1)


@kernel()
def write_outputs(
    networks: Floats, sizes: Ints, activations: Ints, inputs: Floats, outputs: Floats
) -> None:
    """Fill `outputs`, which is networks × samples × output neurons."""
    _, samples, width = outputs.shape
    signals = new_tile(sizes)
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
