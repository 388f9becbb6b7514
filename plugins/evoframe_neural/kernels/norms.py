"""Compute the built-in norms (loss functions) for a whole population of networks."""

import math
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.compiled import kernel
from evoframe_neural.kernels.forward import TILE, feed, inner, propagate
from evoframe_neural.kernels.functions import LOG2_E, exp2, inlined, log2
from evoframe_neural.kernels.lanes import (
    LANES,
    Lanes,
    filled,
    fma,
    larger,
    largest_of,
    load,
    only_first,
    sum_of,
)
from evoframe_neural.names import Norm

LOG2_10 = math.log2(10)
TINY = 1e-18


class Task(NamedTuple):
    """Everything that a kernel needs to score a network, except its weights."""

    sizes: Ints
    activations: Ints
    inputs: Floats  # a row per input and a column per sample, padded to a multiple of LANES
    targets: Floats  # in the same layout
    samples: int
    norm: int
    power: float
    decay: Floats  # each weight's L2 penalty coefficient


@inlined
def log2_sum_exp(signals: Floats, first: int, sample: int) -> tuple[Lanes, Lanes]:
    """The softmax's denominator for rows `first` onwards: the maximum, and log₂ Σ e^(x − max)."""
    peak = load(signals, first, sample)
    for output in range(first + 1, len(signals)):
        peak = larger(peak, load(signals, output, sample))
    total = filled(0.0)
    for output in range(first, len(signals)):
        total += exp2((load(signals, output, sample) - peak) * LOG2_E)
    return peak, log2(total)


@inner
def _log_loss(signals: Floats, targets: Floats, start: int, count: int) -> float:
    first = len(signals) - len(targets)
    total = filled(0.0)
    for sample in range(0, count, LANES):
        peak, log2_sum = log2_sum_exp(signals, first, sample)
        loss = log2_sum * (1 / LOG2_E)
        for output in range(len(targets)):
            below_peak = peak - load(signals, first + output, sample)
            loss = fma(load(targets, output, start + sample), below_peak, loss)
        total += only_first(count - sample, loss)
    return sum_of(total)


@inner
def _sum_errors(
    norm: int, power: float, peak: float, signals: Floats, targets: Floats, start: int, count: int
) -> float:
    """Sum the norm's terms over a tile. Those that could overflow are relative to `peak`."""
    first = len(signals) - len(targets)
    total = filled(0.0)
    for output in range(len(targets)):
        for sample in range(0, count, LANES):
            term = abs(
                load(signals, first + output, sample) - load(targets, output, start + sample)
            )
            if norm == Norm.mse:
                term = term * term
            elif norm == Norm.mee:
                term = exp2((term - peak) * LOG2_10)
            elif norm == Norm.power:
                term = exp2(log2(larger(term, TINY) / peak) * power)
            term = only_first(count - sample, term)
            total = larger(total, term) if norm == Norm.sae else total + term
    return largest_of(total) if norm == Norm.sae else sum_of(total)


@kernel(allocates=False)
def write_errors(networks: Floats, task: Task, signals: Floats, errors: Floats) -> None:
    """Fill `errors` with each network's norm over all samples."""
    norm, power, targets = task.norm, task.power, task.targets
    in_log_space = norm == Norm.mee or norm == Norm.power
    for network in range(len(networks)):
        errors[network] = -np.inf if in_log_space else 0.0
    for start in range(0, task.samples, TILE):
        count = min(TILE, task.samples - start)
        feed(task.inputs, start, count, signals)
        for network in range(len(networks)):
            propagate(networks[network], task.sizes, task.activations, signals, count)
            if norm == Norm.log_loss:
                errors[network] += _log_loss(signals, targets, start, count)
                continue
            kind = Norm.sae.value if in_log_space else norm
            part = _sum_errors(kind, power, 1.0, signals, targets, start, count)
            if in_log_space:
                peak = max(part, TINY)
                part = math.log(_sum_errors(norm, power, peak, signals, targets, start, count))
                part += peak * math.log(10.0) if norm == Norm.mee else power * math.log(peak)
                errors[network] = np.logaddexp(errors[network], part)
            elif norm == Norm.sae:
                errors[network] = max(errors[network], part)
            else:
                errors[network] += part
    for network in range(len(networks)):
        if in_log_space:
            log_mean = errors[network] - math.log(task.samples)
            errors[network] = math.exp(log_mean if norm == Norm.mee else log_mean / power)
        elif norm != Norm.sae:
            errors[network] /= task.samples


@kernel(fastmath={"reassoc"}, allocates=False)
def add_decay(networks: Floats, decay: Floats, errors: Floats) -> None:
    for network in range(len(networks)):
        penalty = 0.0
        for index in range(len(decay)):
            penalty += decay[index] * networks[network, index] * networks[network, index]
        errors[network] += penalty
