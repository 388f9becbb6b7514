"""Keeping integers and categories from freezing, as in Hamano and others' CMA-ES with margin."""

from statistics import NormalDist

import numpy as np

from evoframe.algorithms.gaussian import Gaussian, mirrored
from evoframe.arrays import Floats, Ints
from evoframe.core.frozen import replace

UNCHANGED = 0.73
"""At the margin, the fraction of samples in which every discrete gene has its most likely value."""


def margin_for(levels: Ints) -> float:
    """The minimum probability that a discrete gene takes another value than its most likely one."""
    return float(1 - UNCHANGED ** (1 / max(int(np.count_nonzero(levels)), 1)))


def with_margin(gaussian: Gaussian, levels: Ints, example: Floats, margin: float) -> Gaussian:
    """Stretch the Gaussian along each integer until the next value has the probability `margin`.

    `example` is any genome's point in the unit cube. It shows which genes have evenly spaced
    values. Those on a log scale do not, and get no margin.
    """
    is_even = np.abs(example * levels % 1 - 0.5) < 1e-6
    ticks = mirrored(gaussian.mean) * levels
    gap = np.abs(ticks - np.clip(np.rint(ticks), 1, levels - 1)) / np.maximum(levels, 1)
    min_deviations = is_even * gap / -NormalDist().inv_cdf(margin)
    variances = gaussian.shape if gaussian.shape.ndim == 1 else gaussian.shape.diagonal()
    return replace(
        gaussian, scales=np.maximum(min_deviations / (gaussian.sigma * np.sqrt(variances)), 1)
    )
