"""The gradient of a norm with respect to one network's weights, by backpropagation."""

import math

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import TILE, feed, inner, propagate
from evoframe_neural.kernels.functions import LOG2_E, derivative, exp2, log2
from evoframe_neural.kernels.lanes import (
    LANES,
    broadcast,
    filled,
    fma,
    if_positive,
    larger,
    load,
    only_first,
    store,
    sum_of,
)
from evoframe_neural.kernels.norms import LOG2_10, TINY, Task, log2_sum_exp
from evoframe_neural.names import Norm


@inner
def _output_deltas(
    task: Task, error: float, signals: Floats, start: int, count: int, deltas: Floats
) -> None:
    """Fill `deltas` with the derivative of each sample's loss with respect to each output.

    For `mee` they are divided by `error` × ln 10, to avoid overflow.
    """
    norm, targets = task.norm, task.targets
    first = len(signals) - len(targets)
    error = max(error, TINY)
    log2_error = math.log(error) * LOG2_E
    peak = log2_sum = filled(0.0)
    for sample in range(0, count, LANES):
        if norm == Norm.log_loss:
            peak, log2_sum = log2_sum_exp(signals, first, sample)
        for output in range(len(targets)):
            signal = load(signals, first + output, sample)
            target = load(targets, output, start + sample)
            residual = signal - target
            sign = if_positive(residual, 1.0, if_positive(0.0 - residual, -1.0, 0.0))
            if norm == Norm.log_loss:
                term = exp2((signal - peak) * LOG2_E - log2_sum) - target
            elif norm == Norm.mse:
                term = residual * 2.0
            elif norm == Norm.mae:
                term = sign
            elif norm == Norm.mee:
                term = sign * exp2(abs(residual) * LOG2_10 - log2_error)
            else:
                term = sign * exp2(
                    (log2(larger(abs(residual), TINY)) - log2_error) * (task.power - 1)
                )
            store(deltas, first + output, sample, only_first(count - sample, term))


@inner
def _backpropagate(
    weights: Floats,
    sizes: Ints,
    activations: Ints,
    signals: Floats,
    count: int,
    deltas: Floats,
    gradient: Floats,
) -> None:
    """Backpropagate the output deltas, and add this tile's contribution to `gradient`."""
    first_neuron, first_weight = len(signals), len(weights)
    for layer in range(len(activations) - 1, -1, -1):
        fan_in, width, activation = sizes[layer], sizes[layer + 1], activations[layer]
        first_neuron -= width
        first_weight -= width * (fan_in + 1)
        first_input = first_neuron - fan_in
        for offset in range(width):
            neuron, bias = first_neuron + offset, first_weight + offset * (fan_in + 1)
            total = filled(0.0)
            for sample in range(0, count, LANES):
                slope = derivative(activation, load(signals, neuron, sample))
                delta = load(deltas, neuron, sample) * slope
                store(deltas, neuron, sample, delta)
                total += delta
            gradient[bias] += sum_of(total)
            for source in range(fan_in):
                total = filled(0.0)
                for sample in range(0, count, LANES):
                    signal = load(signals, first_input + source, sample)
                    total = fma(load(deltas, neuron, sample), signal, total)
                gradient[bias + 1 + source] += sum_of(total)
        for source in range(fan_in if layer else 0):
            for sample in range(0, count, LANES):
                total = filled(0.0)
                for offset in range(width):
                    weight = broadcast(weights, first_weight + offset * (fan_in + 1) + 1 + source)
                    total = fma(load(deltas, first_neuron + offset, sample), weight, total)
                store(deltas, first_input + source, sample, total)


@kernel(allocates=False, inline="always")  # so that L-BFGS alone does not compile it twice
def write_gradient(
    weights: Floats, task: Task, error: float, signals: Floats, deltas: Floats, gradient: Floats
) -> None:
    """Fill `gradient`, decay included, after `write_errors` has given `error` and `signals`."""
    for index in range(len(weights)):
        gradient[index] = 0.0
    for start in range(0, task.samples, TILE):
        count = min(TILE, task.samples - start)
        if task.samples > TILE:  # or else the signals are still there
            feed(task.inputs, start, count, signals)
            propagate(weights, task.sizes, task.activations, signals, count)
        _output_deltas(task, error, signals, start, count, deltas)
        _backpropagate(weights, task.sizes, task.activations, signals, count, deltas, gradient)
    scale = (error * math.log(10.0) if task.norm == Norm.mee else 1.0) / task.samples
    for index in range(len(weights)):
        gradient[index] = scale * gradient[index] + 2.0 * task.decay[index] * weights[index]
