"""Activations and their slopes, on lanes. libm would take them one sample at a time."""

import math

from evoframe.compiled import kernel
from evoframe_neural.kernels.lanes import (
    Lanes,
    exponent,
    filled,
    fma,
    if_positive,
    larger,
    rounded,
    shifted,
    smaller,
)
from evoframe_neural.names import Activation

LOG2_E = math.log2(math.e)
# No signal is larger than this, so no sum or square of signals overflows float32.
LARGEST_SIGNAL = 1e15
# Powers of two stop here: their squares would be denormal, which some processors take slowly.
LARGEST_POWER = 40.0

inlined = kernel(forceinline=True, no_cpython_wrapper=True)


@inlined
def exp2(x: Lanes) -> Lanes:
    """2^x to a relative 3e-7: Chebyshev's interpolant on [−½, ½], shifted by the whole part."""
    x = smaller(larger(x, -LARGEST_POWER), LARGEST_POWER)
    whole = rounded(x)
    part = x - whole
    series = fma(fma(0.00133813025, part, 0.00966636852), part, 0.0555038101)
    series = fma(fma(series, part, 0.24022349), part, 0.693147181)
    return shifted(fma(series, part, 1.0), whole)


@inlined
def log2(x: Lanes) -> Lanes:
    """log₂ x for x ≥ 2^−126, from the series of artanh on [√½, √2]."""
    whole = exponent(x * math.sqrt(2.0))
    near_one = shifted(x, 0.0 - whole)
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
def slope(activation: int, output: Lanes) -> Lanes:
    """An activation's derivative, given what it put out."""
    if activation == Activation.tanh:
        return 1.0 - output * output
    if activation == Activation.logistic:
        return output * (1.0 - output)
    if activation == Activation.relu:
        return if_positive(output, 1.0, 0.0)
    return filled(0.0 if activation == Activation.step else 1.0)
