"""The forward pass, gradient and training of networks with shortcut (skip) connections.

Any node may feed any later one. A tile's `signals` array has a row for every node, the bias first,
and a column for each sample. The links are stored sparsely, so absent ones cost no time. Their
weights are a flat array in the order of `Wiring.sources`.
"""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import TILE, feed, inner
from evoframe_neural.kernels.functions import LOG2_E, activate, derivative, exp2, log2
from evoframe_neural.kernels.lanes import (
    LANES,
    broadcast,
    filled,
    fma,
    larger,
    load,
    only_first,
    store,
    sum_of,
)
from evoframe_neural.names import Activation

RATE_INCREASE, RATE_DECREASE = 1.05, 0.5
MIN_RATE, MAX_RATE = 1e-30, 100.0
# Training stops when CHECK_EVERY accepted steps give a relative improvement below MIN_IMPROVEMENT.
CHECK_EVERY, MIN_IMPROVEMENT = 20, 2e-5


class Wiring(NamedTuple):
    """The links in compressed sparse row (CSR) form, with a row per hidden node and output."""

    starts: Ints
    """The index in `sources` of each node's first incoming link, and then the number of links."""
    sources: Ints
    hidden: int


class Rows(NamedTuple):
    inputs: Floats
    """A row of ones for the bias, and then a row for each input."""
    targets: Floats
    samples: int
    classes: bool
    squared: bool
    """For classes: whether the error is the squared error, or else the cross-entropy."""


@kernel(no_cpython_wrapper=True)
def _new_tile(wiring: Wiring, inputs: Floats) -> Floats:
    return np.empty((len(inputs) + len(wiring.starts) - 1, TILE), np.float32)


@inner
def _propagate(weights: Floats, wiring: Wiring, signals: Floats, count: int) -> None:
    starts, sources, hidden = wiring
    first = len(signals) - (len(starts) - 1)
    for node in range(len(starts) - 1):
        for sample in range(0, count, LANES):
            total = filled(0.0)
            for link in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                total = fma(load(signals, sources[link], sample), broadcast(weights, link), total)
            if node < hidden:
                total = activate(Activation.tanh, total)
            store(signals, first + node, sample, total)


@inner
def _squared_error(rows: Rows, signals: Floats, start: int, count: int, deltas: Floats) -> float:
    """Return a tile's total error, and fill `deltas` with its derivative for each sample."""
    output, total = len(signals) - 1, filled(0.0)
    for sample in range(0, count, LANES):
        residual = load(signals, output, sample) - load(rows.targets, 0, start + sample)
        residual = only_first(count - sample, residual)
        store(deltas, output, sample, residual * 2.0)
        total = fma(residual, residual, total)
    return sum_of(total)


@inner
def _class_error(rows: Rows, signals: Floats, start: int, count: int, deltas: Floats) -> float:
    """As `_squared_error`, after a softmax. A single output is the second class's log odds."""
    targets, outputs = rows.targets, len(rows.targets)
    first, total = len(signals) - outputs, filled(0.0)
    for sample in range(0, count, LANES):
        peak = filled(0.0) if outputs == 1 else load(signals, first, sample)
        for output in range(first, len(signals)):
            peak = larger(peak, load(signals, output, sample))
        denominator = exp2(peak * -LOG2_E) if outputs == 1 else filled(0.0)
        for output in range(first, len(signals)):
            store(deltas, output, sample, exp2((load(signals, output, sample) - peak) * LOG2_E))
            denominator += load(deltas, output, sample)

        log_loss = fma(log2(denominator), 1 / LOG2_E, peak)
        squares, common = filled(0.0), filled(0.0)
        for output in range(first, len(signals)):
            target = load(targets, output - first, start + sample)
            probability = load(deltas, output, sample) / denominator
            log_loss = log_loss - target * load(signals, output, sample)
            squares = fma(probability - target, probability - target, squares)
            common = fma(probability - target, probability, common)
            store(deltas, output, sample, probability)
        # With a single output, the implicit first class has an equally large residual.
        multiplicity = 2.0 if outputs == 1 else 1.0
        total += only_first(count - sample, squares * multiplicity if rows.squared else log_loss)

        for output in range(first, len(signals)):
            probability = load(deltas, output, sample)
            residual = probability - load(targets, output - first, start + sample)
            if rows.squared:
                residual = probability * (residual - common) * (2.0 * multiplicity)
            store(deltas, output, sample, only_first(count - sample, residual))
    return sum_of(total)


@inner
def _backpropagate(
    weights: Floats, wiring: Wiring, signals: Floats, count: int, deltas: Floats, sums: Floats
) -> None:
    """Backpropagate the output deltas, and add this tile's part of the gradient to `sums`."""
    starts, sources, hidden = wiring
    first = len(signals) - (len(starts) - 1)
    for node in range(first, first + hidden):
        for sample in range(0, count, LANES):
            store(deltas, node, sample, filled(0.0))
    for node in range(len(signals) - 1, first - 1, -1):
        for sample in range(0, count if node < first + hidden else 0, LANES):
            slope = derivative(Activation.tanh, load(signals, node, sample))
            store(deltas, node, sample, load(deltas, node, sample) * slope)
        for link in range(starts[node - first], starts[node - first + 1]):
            source, total = sources[link], load(sums, link, 0)
            for sample in range(0, count, LANES):
                total = fma(load(deltas, node, sample), load(signals, source, sample), total)
            store(sums, link, 0, total)
            for sample in range(0, count if source >= first else 0, LANES):
                passed = load(deltas, node, sample) * broadcast(weights, link)
                store(deltas, source, sample, load(deltas, source, sample) + passed)


@kernel()
def write_outputs(weights: Floats, wiring: Wiring, inputs: Floats, outputs: Floats) -> None:
    """Fill `outputs`, which is samples × output nodes."""
    samples, width = outputs.shape
    signals = _new_tile(wiring, inputs)
    for start in range(0, samples, TILE):
        count = min(TILE, samples - start)
        feed(inputs, start, count, signals)
        _propagate(weights, wiring, signals, count)
        for sample in range(count):
            for output in range(width):
                outputs[start + sample, output] = signals[len(signals) - width + output, sample]


@kernel()
def error(weights: Floats, wiring: Wiring, rows: Rows, decay: float, gradient: Floats) -> float:
    """Return the mean error plus the weight decay penalty. Fill `gradient`, unless it is empty."""
    signals, deltas = _new_tile(wiring, rows.inputs), _new_tile(wiring, rows.inputs)
    sums = np.empty((len(gradient), LANES), np.float32)
    for link in range(len(gradient)):
        store(sums, link, 0, filled(0.0))
    total = 0.0
    for start in range(0, rows.samples, TILE):
        count = min(TILE, rows.samples - start)
        feed(rows.inputs, start, count, signals)
        _propagate(weights, wiring, signals, count)
        if rows.classes:
            total += _class_error(rows, signals, start, count, deltas) / rows.samples
        else:
            total += _squared_error(rows, signals, start, count, deltas) / rows.samples
        if len(gradient):
            _backpropagate(weights, wiring, signals, count, deltas, sums)
    for link in range(len(weights)):
        decay_term = decay * weights[link] if wiring.sources[link] else 0.0  # biases do not decay
        total += decay_term * weights[link]
        if len(gradient):
            gradient[link] = sum_of(load(sums, link, 0)) / rows.samples + 2.0 * decay_term
    return total


@kernel()
def train(
    weights: Floats,
    wiring: Wiring,
    rows: Rows,
    decay: float,
    rate: float,
    momentum: float,
    epochs: int,
) -> float:
    """Train `weights` in place by modified backpropagation (MBP), and return the last rate.

    The learning rate rises after an epoch that does not raise the error. Any other epoch is undone,
    the rate is lowered and the momentum is reset.
    """
    size = len(weights)
    trial, step = np.empty(size, np.float32), np.empty(size)
    gradient, next_gradient = np.empty(size), np.empty(size)
    best, inertia = error(weights, wiring, rows, decay, gradient), 0.0
    last_checked, steps = best, 0
    for _ in range(epochs):
        for link in range(size):
            step[link] = (inertia * step[link] if inertia else 0.0) - rate * gradient[link]
            trial[link] = weights[link] + step[link]
        score = error(trial, wiring, rows, decay, next_gradient)
        if score <= best:
            best, inertia, rate = score, momentum, min(rate * RATE_INCREASE, MAX_RATE)
            gradient, next_gradient = next_gradient, gradient
            for link in range(size):
                weights[link] = trial[link]
            steps += 1
            if steps % CHECK_EVERY == 0:
                if last_checked - best <= MIN_IMPROVEMENT * best:
                    break
                last_checked = best
        else:
            inertia, rate = 0.0, max(rate * RATE_DECREASE, MIN_RATE)
    return rate
