"""Acquisition functions: how promising a point is, by the models of objectives and constraints."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from evoframe.algorithms.gaussian_process import GaussianProcess
from evoframe.arrays import Floats, Rng

Acquisition: TypeAlias = Callable[[Floats], Floats]
"""Maps points in the unit cube to the logarithm of their acquisition value. Higher is better."""

EXCLUSION_RADIUS = 0.3
"""The radius kept clear around a pending point, over its distance to the nearest evaluated one."""
RAYS = 96
"""The random directions along which the hypervolume improvement is estimated."""
REFERENCE_MARGIN = 0.2
"""How far the hypervolume's reference point lies beyond the front, as a fraction of its extent."""


def log_feasibility(constraints: Sequence[GaussianProcess], places: Floats) -> Floats:
    """The log probability that every constraint is at most 0 (Gardner and others, 2014)."""
    from scipy.special import log_ndtr

    total = np.zeros(len(places))
    for constraint in constraints:
        mean, deviation = constraint.predict(places)
        total += log_ndtr(-mean / deviation)
    return total


def exclusion_penalty(pending: Floats, scored: Floats, min_distance: float) -> Acquisition:
    """A huge penalty near a pending point, and within `min_distance` of an evaluated one.

    Without it, a model with little variance left would propose near-duplicates.
    """
    from scipy.spatial.distance import cdist

    taken, radii = pending, EXCLUSION_RADIUS * cdist(pending, scored).min(axis=1)
    if min_distance:
        taken, radii = (
            np.vstack((taken, scored)),
            np.append(radii, np.full(len(scored), min_distance)),
        )
    return lambda places: np.where((cdist(places, taken) < radii).any(axis=1), -1e12, 0.0)


def expected_improvement(model: GaussianProcess, observed: Floats) -> Acquisition:
    """Log expected improvement (Ament and others, 2023) on the best prediction at `observed`."""
    from scipy.special import erfcx

    best = model.predict(observed)[0].min()

    def log_value(places: Floats) -> Floats:
        mean, deviation = model.predict(places)
        z = ((best - mean) / deviation).clip(-1e5, 30)
        tail = np.log1p(z * np.sqrt(np.pi / 2) * erfcx(-z / np.sqrt(2)))
        return np.asarray(np.log(deviation / np.sqrt(2 * np.pi)) - z**2 / 2 + tail)

    return log_value


def hypervolume_improvement(
    models: Sequence[GaussianProcess], observed: Floats, rng: Rng
) -> Acquisition:
    """Log expected hypervolume improvement, along random rays (Golovin and Zhang, 2020)."""
    costs = np.column_stack([model.warp.inverse(model.predict(observed)[0]) for model in models])
    dominated = ((costs[:, None] <= costs).all(axis=2) & (costs[:, None] < costs).any(axis=2)).any(
        0
    )
    front = costs[~dominated]
    extent = np.maximum(np.ptp(front, axis=0), REFERENCE_MARGIN * np.ptp(costs, axis=0))
    extent = np.where(extent > 0, extent, 1)
    reference = front.max(axis=0) + REFERENCE_MARGIN * extent
    rays, normals = rng.normal(size=(2, len(models), RAYS))
    rays = np.abs(rays) / np.linalg.norm(rays, axis=0) * extent[:, None]
    lengths = ((reference - front)[..., None] / rays).min(axis=1).max(axis=0)

    def log_value(places: Floats) -> Floats:
        reach = np.full((len(places), RAYS), 1e6)
        for model, corner, ray, draws in zip(models, reference, rays, normals, strict=True):
            mean, deviation = model.predict(places)
            drawn = model.warp.inverse(mean[:, None] + deviation[:, None] * draws)
            reach = np.minimum(reach, (corner - drawn) / ray)
        gain = (reach.clip(0) ** len(models) - lengths ** len(models)).clip(0).mean(axis=1)
        # Where no sample improves, the second term gives the search a slope to follow.
        return np.asarray(np.log(gain + 1e-12) + (reach - lengths).max(axis=1).clip(max=0))

    return log_value
