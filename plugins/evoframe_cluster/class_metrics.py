"""The lecture's four class metrics: how decidedly a grouping labels a map. Higher is better."""

from typing import Literal, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Ints

ClassMetric: TypeAlias = Literal["absolute", "euclidean", "grouped-absolute", "grouped-euclidean"]

NEAREST = 0.01
"""A row counts as at least this share of the mean distance away, even from a neuron it lies on."""


def closeness(points: Floats, neurons: Floats) -> Floats:
    """1 / distance, as points × neurons."""
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(points, neurons)
    np.maximum(distances, NEAREST * distances.mean() or 1.0, out=distances)
    return np.reciprocal(distances, out=distances)


def pulls(metric: str, near: Floats, labels: Ints, groups: int) -> Floats:
    """P[c, j]: the closeness to neuron j, summed over the rows of group c, or averaged."""
    members = (labels == np.arange(groups)[:, None]).astype(np.float64)
    sums: Floats = members @ near
    return sums / members.sum(axis=1, keepdims=True) if metric.startswith("grouped") else sums


def score(metric: str, near: Floats, labels: Ints, groups: int) -> float:
    """A grouping's metric, given its rows' `closeness` to the neurons."""
    pull = pulls(metric, near, labels, groups)
    gaps = pull.max(axis=0) - pull
    return float((gaps if metric.endswith("absolute") else np.linalg.norm(gaps, axis=0)).sum())
