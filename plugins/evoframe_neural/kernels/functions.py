"""Vectorised activations and their derivatives. libm would handle one sample at a time."""

import math

from evoframe.compiled import kernel
from evoframe_neural.kernels.lanes import (
    Lanes,
    exponent,
    filled,
    fma,
    if_positive,
    larger,
    ldexp,
    rounded,
    smaller,
)
from evoframe_neural.names import Activation

LOG2_E = math.log2(math.e)
# Inputs and neuron outputs are clipped to this, so that their sums and squares fit in float32.
LARGEST_SIGNAL = 1e15
# exp2 clips its argument to this, to avoid denormal squares, which are slow on some processors.
LARGEST_POWER = 40.0

inlined = kernel(forceinline=True, no_cpython_wrapper=True, allocates=False)


@inlined
def exp2(x: Lanes) -> Lanes:
    """2^x with a relative error of 3e-7: a Chebyshev interpolant on [−½, ½], times 2^round(x)."""
    x = smaller(larger(x, -LARGEST_POWER), LARGEST_POWER)
    whole = rounded(x)
    part = x - whole
    series = fma(fma(0.00133813025, part, 0.00966636852), part, 0.0555038101)
    series = fma(fma(series, part, 0.24022349), part, 0.693147181)
    return ldexp(fma(series, part, 1.0), whole)


@inlined
def log2(x: Lanes) -> Lanes:
    """log₂ x for x ≥ 2^−126, from the series of artanh on [√½, √2]."""
    whole = exponent(x * math.sqrt(2.0))
    near_one = ldexp(x, 0.0 - whole)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    square = ratio * ratio
    series = fma(fma(fma(1 / 7, square, 1 / 5), square, 1 / 3), square, 1.0)
    return fma(series * ratio, 2 * LOG2_E, whole)


@inlined
def activate(activation: int, x: Lanes) -> Lanes:
    if activation == Activation.tanh:
        return 1.0 - 2.0 / (1.0 + exp2(x * (2 * LOG2_E)))
    if activation == Activation.logistic:
        return 1.0 / (1.0 + exp2(x * -LOG2_E))
    if activation == Activation.step:
        return if_positive(x, 1.0, 0.0)
    lowest = 0.0 if activation == Activation.relu else -LARGEST_SIGNAL
    return smaller(larger(x, lowest), LARGEST_SIGNAL)


@inlined
def derivative(activation: int, output: Lanes) -> Lanes:
    """The derivative of an activation, computed from its output."""
    if activation == Activation.tanh:
        return 1.0 - output * output
    if activation == Activation.logistic:
        return output * (1.0 - output)
    if activation == Activation.relu:
        return if_positive(output, 1.0, 0.0)
    return filled(0.0 if activation == Activation.step else 1.0)
