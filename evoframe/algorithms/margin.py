"""Keeping whole numbers and choices from freezing, as in Hamano and others' CMA-ES with margin."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from evoframe.algorithms.gaussian import Gaussian, mirrored
from evoframe.arrays import Floats, Ints

UNCHANGED = 0.73
"""The share of samples in which, at the margin, every such gene has its likeliest value."""


def margin_for(levels: Ints) -> float:
    """The least chance that a gene takes another value than its likeliest."""
    return float(1 - UNCHANGED ** (1 / max(int(np.count_nonzero(levels)), 1)))


def with_margin(gaussian: Gaussian, levels: Ints, example: Floats, margin: float) -> Gaussian:
    """Stretched along each whole number until the nearest other value has the chance `margin`.

    `example` is any genome's places. It shows which values are evenly spaced: those on a log
    scale are not, and get no margin.
    """
    is_even = np.abs(example * levels % 1 - 0.5) < 1e-6
    ticks = mirrored(gaussian.mean) * levels
    gap = np.abs(ticks - np.clip(np.rint(ticks), 1, levels - 1)) / np.maximum(levels, 1)
    least = is_even * gap / -NormalDist().inv_cdf(margin)
    variances = gaussian.shape if gaussian.shape.ndim == 1 else gaussian.shape.diagonal()
    return replace(gaussian, scales=np.maximum(least / (gaussian.sigma * np.sqrt(variances)), 1))
