"""Run, differentiate and train networks in which any node may feed any later one.

A tile's `signals` have a row for every node, the bias first, and a column for each sample. Only
links that exist cost time. Their weights lie in one row, in the order of `Wiring.sources`.
"""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import TILE, feed, inner
from evoframe_neural.kernels.functions import LOG2_E, activate, exp2, log2, slope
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

FASTER, SLOWER = 1.05, 0.5
SLOWEST, FASTEST = 1e-30, 100.0
# Training has converged when a stretch of steps gains less than this share of the error.
STRETCH, LEAST_GAIN = 20, 2e-5


class Wiring(NamedTuple):
    starts: Ints
    """Where the links into each hidden node and output begin in `sources`, and where all end."""
    sources: Ints
    hidden: int


class Rows(NamedTuple):
    inputs: Floats
    """A row of ones for the bias, and then a row for each input."""
    targets: Floats
    samples: int
    classes: bool
    squared: bool
    """Whether the error of classes is squared, as that of a quantity is, or the cross-entropy."""


@inner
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
    """A tile's total error. Fills in each sample's derivative with respect to the output."""
    output, total = len(signals) - 1, filled(0.0)
    for sample in range(0, count, LANES):
        miss = load(signals, output, sample) - load(rows.targets, 0, start + sample)
        miss = only_first(count - sample, miss)
        store(deltas, output, sample, miss * 2.0)
        total = fma(miss, miss, total)
    return sum_of(total)


@inner
def _cross_entropy(rows: Rows, signals: Floats, start: int, count: int, deltas: Floats) -> float:
    """The same for the outputs' softmax. A lone output stands against the first class's 0."""
    targets, outputs = rows.targets, len(rows.targets)
    first, total = len(signals) - outputs, filled(0.0)
    for sample in range(0, count, LANES):
        peak = filled(0.0) if outputs == 1 else load(signals, first, sample)
        for output in range(first, len(signals)):
            peak = larger(peak, load(signals, output, sample))
        odds = exp2(peak * -LOG2_E) if outputs == 1 else filled(0.0)
        for output in range(first, len(signals)):
            store(deltas, output, sample, exp2((load(signals, output, sample) - peak) * LOG2_E))
            odds += load(deltas, output, sample)

        surprise, squares, common = fma(log2(odds), 1 / LOG2_E, peak), filled(0.0), filled(0.0)
        for output in range(first, len(signals)):
            target = load(targets, output - first, start + sample)
            share = load(deltas, output, sample) / odds
            surprise = surprise - target * load(signals, output, sample)
            squares = fma(share - target, share - target, squares)
            common = fma(share - target, share, common)
            store(deltas, output, sample, share)
        both = 2.0 if outputs == 1 else 1.0  # the first class misses by as much as the second
        total += only_first(count - sample, squares * both if rows.squared else surprise)

        for output in range(first, len(signals)):
            share = load(deltas, output, sample)
            miss = share - load(targets, output - first, start + sample)
            if rows.squared:
                miss = share * (miss - common) * (2.0 * both)
            store(deltas, output, sample, only_first(count - sample, miss))
    return sum_of(total)


@inner
def _backpropagate(
    weights: Floats, wiring: Wiring, signals: Floats, count: int, deltas: Floats, sums: Floats
) -> None:
    """Pass the outputs' deltas back, adding a tile's share of the gradient to `sums`."""
    starts, sources, hidden = wiring
    first = len(signals) - (len(starts) - 1)
    for node in range(first, first + hidden):
        for sample in range(0, count, LANES):
            store(deltas, node, sample, filled(0.0))
    for node in range(len(signals) - 1, first - 1, -1):
        for sample in range(0, count if node < first + hidden else 0, LANES):
            steepness = slope(Activation.tanh, load(signals, node, sample))
            store(deltas, node, sample, load(deltas, node, sample) * steepness)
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
    """The mean error, plus the charge for decay. Fills `gradient`, unless that is empty."""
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
            total += _cross_entropy(rows, signals, start, count, deltas) / rows.samples
        else:
            total += _squared_error(rows, signals, start, count, deltas) / rows.samples
        if len(gradient):
            _backpropagate(weights, wiring, signals, count, deltas, sums)
    for link in range(len(weights)):
        pull = decay * weights[link] if wiring.sources[link] else 0.0  # biases do not decay
        total += pull * weights[link]
        if len(gradient):
            gradient[link] = sum_of(load(sums, link, 0)) / rows.samples + 2.0 * pull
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
    """MBP, in place. The rate rises while the error falls; else it drops, and the epoch is undone.

    Returns the last rate.
    """
    size = len(weights)
    trial, step = np.empty(size, np.float32), np.empty(size)
    gradient, next_gradient = np.empty(size), np.empty(size)
    least, kept = error(weights, wiring, rows, decay, gradient), 0.0
    before, steps = least, 0
    for _ in range(epochs):
        for link in range(size):
            step[link] = (kept * step[link] if kept else 0.0) - rate * gradient[link]
            trial[link] = weights[link] + step[link]
        score = error(trial, wiring, rows, decay, next_gradient)
        if score <= least:
            least, kept, rate = score, momentum, min(rate * FASTER, FASTEST)
            gradient, next_gradient = next_gradient, gradient
            for link in range(size):
                weights[link] = trial[link]
            steps += 1
            if steps % STRETCH == 0:
                if before - least <= LEAST_GAIN * least:
                    break
                before = least
        else:
            kept, rate = 0.0, max(rate * SLOWER, SLOWEST)
    return rate
