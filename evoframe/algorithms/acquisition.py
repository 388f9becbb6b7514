"""What a candidate promises, by the models of its objectives and constraints."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from evoframe.algorithms.gaussian_process import GaussianProcess
from evoframe.arrays import Floats, Rng

Acquisition: TypeAlias = Callable[[Floats], Floats]
"""Gives a logarithm for each place, and more is better."""

APART = 0.3
"""The room around a pending place, as a share of its distance from the nearest score."""
RAYS = 96
MARGIN = 0.2
"""How far the hypervolume's reference point lies beyond the front, as a share of its extent."""


def log_feasibility(limits: Sequence[GaussianProcess], places: Floats) -> Floats:
    """The chance that each of the models is at 0 or less (Gardner and others, 2014)."""
    from scipy.special import log_ndtr

    total = np.zeros(len(places))
    for limit in limits:
        mean, deviation = limit.predict(places)
        total += log_ndtr(-mean / deviation)
    return total


def apart_from(pending: Floats, scored: Floats, room: float) -> Acquisition:
    """Bars near copies of pending places, and what is within `room` of a scored one.

    A very sure model would propose them all the same.
    """
    from scipy.spatial.distance import cdist

    taken, radii = pending, APART * cdist(pending, scored).min(axis=1)
    if room:
        taken, radii = np.vstack((taken, scored)), np.append(radii, np.full(len(scored), room))
    return lambda places: np.where((cdist(places, taken) < radii).any(axis=1), -1e12, 0.0)


def expected_improvement(model: GaussianProcess, reached: Floats) -> Acquisition:
    """Over the best prediction at the places `reached`, in the form of Ament and others (2023)."""
    from scipy.special import erfcx

    best = model.predict(reached)[0].min()

    def logarithm(places: Floats) -> Floats:
        mean, deviation = model.predict(places)
        z = ((best - mean) / deviation).clip(-1e5, 30)
        tail = np.log1p(z * np.sqrt(np.pi / 2) * erfcx(-z / np.sqrt(2)))
        return np.asarray(np.log(deviation / np.sqrt(2 * np.pi)) - z**2 / 2 + tail)

    return logarithm


def hypervolume_improvement(
    models: Sequence[GaussianProcess], reached: Floats, rng: Rng
) -> Acquisition:
    """The expected gain, along random rays from a reference point (Golovin and Zhang, 2020)."""
    costs = np.column_stack([model.warp.inverse(model.predict(reached)[0]) for model in models])
    beaten = ((costs[:, None] <= costs).all(axis=2) & (costs[:, None] < costs).any(axis=2)).any(0)
    front = costs[~beaten]
    extent = np.maximum(np.ptp(front, axis=0), MARGIN * np.ptp(costs, axis=0))
    extent = np.where(extent > 0, extent, 1)
    reference = front.max(axis=0) + MARGIN * extent
    rays, luck = rng.normal(size=(2, len(models), RAYS))
    rays = np.abs(rays) / np.linalg.norm(rays, axis=0) * extent[:, None]
    lengths = ((reference - front)[..., None] / rays).min(axis=1).max(axis=0)

    def logarithm(places: Floats) -> Floats:
        reach = np.full((len(places), RAYS), 1e6)
        for model, corner, ray, draws in zip(models, reference, rays, luck, strict=True):
            mean, deviation = model.predict(places)
            drawn = model.warp.inverse(mean[:, None] + deviation[:, None] * draws)
            reach = np.minimum(reach, (corner - drawn) / ray)
        gain = (reach.clip(0) ** len(models) - lengths ** len(models)).clip(0).mean(axis=1)
        # Where no draw gains, the nearest miss shows the way.
        return np.asarray(np.log(gain + 1e-12) + (reach - lengths).max(axis=1).clip(max=0))

    return logarithm
