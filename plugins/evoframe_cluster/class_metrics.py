"""Kuri's four class metrics: how clearly one group dominates each neuron. Higher is better."""

from typing import Literal, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Ints

ClassMetric: TypeAlias = Literal["absolute", "euclidean", "grouped-absolute", "grouped-euclidean"]

MIN_DISTANCE = 0.01
"""The floor of a distance, as a fraction of the mean distance. It keeps 1 / distance finite."""


def closeness(points: Floats, neurons: Floats) -> Floats:
    """1 / distance, as points × neurons."""
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(points, neurons)
    np.maximum(distances, MIN_DISTANCE * distances.mean() or 1.0, out=distances)
    return np.reciprocal(distances, out=distances)


def group_closeness(metric: str, inverse_distances: Floats, labels: Ints, groups: int) -> Floats:
    """P[c, j]: the closeness of group c's rows to neuron j, summed or (if grouped) averaged."""
    members = (labels == np.arange(groups)[:, None]).astype(np.float64)
    sums: Floats = members @ inverse_distances
    return sums / members.sum(axis=1, keepdims=True) if metric.startswith("grouped") else sums


def score(metric: str, inverse_distances: Floats, labels: Ints, groups: int) -> float:
    """A grouping's metric, given its rows' `closeness` to the neurons."""
    by_group = group_closeness(metric, inverse_distances, labels, groups)
    gaps = by_group.max(axis=0) - by_group
    return float((gaps if metric.endswith("absolute") else np.linalg.norm(gaps, axis=0)).sum())
