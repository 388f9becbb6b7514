"""Each compiled kernel is compared with a plain NumPy version."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from evoframe_cluster import kernels
from evoframe_cluster.geometry import count_distinct, means, nearest, sums_of_squares

GROUPS = 6


@pytest.fixture(params=[(40, 1), (129, 2), (300, 7)], ids=str)
def points(request, rng):
    return rng.normal(size=request.param)


@pytest.fixture
def labels(points, rng):
    return rng.permutation(len(points)) % GROUPS


def plain_means(points, labels):
    return np.array([points[labels == group].mean(axis=0) for group in range(labels.max() + 1)])


def plain_sse(points, labels):
    return np.square(points - plain_means(points, labels)[labels]).sum()


def squares(these, those):
    return cdist(these, those, "sqeuclidean")


def best_gain(points, labels):
    """What the best move of a single row would save."""
    sizes, rows = np.bincount(labels), np.arange(len(points))
    distances = squares(points, plain_means(points, labels))
    saved = distances[rows, labels] * (sizes / np.maximum(sizes - 1, 1))[labels]
    costs = distances * sizes / (sizes + 1)
    costs[rows, labels] = np.inf
    return (saved - costs.min(axis=1)).max()


def add_centre(points, labels, errors, group, draws):
    sites = np.searchsorted(errors.cumsum(), draws * errors.sum(), side="right")
    tried = squares(points[sites], points)
    best = tried[np.minimum(tried, errors).sum(axis=1).argmin()]
    return np.where(best < errors, group, labels), np.minimum(best, errors)


def after_hartigan(points, labels, tolerance=0.0):
    grouping = labels[None].copy()
    kernels.hartigan(points, grouping, labels.max() + 1, tolerance)
    return grouping[0]


def test_means_and_sums_of_squares(points, labels):
    assert means(points, labels, GROUPS) == pytest.approx(plain_means(points, labels))
    assert sums_of_squares(points, labels[None], GROUPS) == pytest.approx(plain_sse(points, labels))
    out = np.empty((1, GROUPS, points.shape[1]))
    kernels.all_means(points, labels[None], out)
    assert out[0] == pytest.approx(plain_means(points, labels))


def test_nearest_takes_the_first_of_equals(points):
    centres = points[[3, 1, 3, 9, 1]] + 0.1
    labels, errors = nearest(points, centres)
    assert (labels == squares(points, centres).argmin(axis=1)).all()
    assert errors == pytest.approx(squares(points, centres).min(axis=1))


def test_silhouette_widths(points, labels):
    labels[0] = GROUPS  # a row on its own
    rows = np.arange(0, len(points), 2)
    widths = np.empty(len(rows))
    kernels.widths(points, labels, np.bincount(labels), rows, widths)
    assert widths == pytest.approx(silhouette_samples(points, labels)[rows], abs=1e-7)


def test_hartigan_leaves_no_improving_move(points, labels):
    after = after_hartigan(points, labels)
    assert best_gain(points, after) < 1e-9 < best_gain(points, labels)
    assert plain_sse(points, after) < plain_sse(points, labels)
    assert list(dict.fromkeys(after)) == list(range(GROUPS))


def test_a_tolerance_stops_hartigan_early(rng):
    points, labels = rng.normal(size=(2000, 5)), np.arange(2000) % GROUPS
    sums = [
        plain_sse(points, after_hartigan(points, labels, tolerance)) for tolerance in (0.0, 0.01)
    ]
    assert sums[0] < sums[1] < plain_sse(points, labels)


def test_initialisation_is_greedy_k_means_plus_plus(points, rng):
    draws, seeded = rng.random((1, GROUPS, 3)), np.empty((1, len(points)), np.int64)
    kernels.kmeans_plus_plus(points, draws, seeded)
    labels, errors = 0, squares(points[[int(draws[0, 0, 0] * len(points))]], points)[0]
    for group in range(1, GROUPS):
        labels, errors = add_centre(points, labels, errors, group, draws[0, group])
    assert (seeded[0] == labels).all()


def test_reassigning_moves_only_disputed_rows(points, labels, rng):
    centres, disputed = points[:GROUPS], rng.random(len(points)) < 0.3
    expected = np.where(disputed, squares(points, centres).argmin(axis=1), labels)
    kernels.reassign(points, centres[None], disputed[None], labels[None])
    assert (labels == expected).all()


def test_reassigning_refills_emptied_groups(points, labels):
    centres = np.zeros((1, GROUPS, points.shape[1]))
    kernels.reassign(points, centres, np.ones((1, len(points)), bool), labels[None])
    assert len(set(labels)) == GROUPS


def test_relocating_removes_the_group_that_is_cheapest_to_merge(points, labels, rng):
    labels, shortlist, draws = after_hartigan(points, labels), np.array([0, 2, 5]), rng.random(3)
    centres, sizes = plain_means(points, labels), np.bincount(labels)
    ward = squares(centres, centres) * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    np.fill_diagonal(ward, np.inf)
    group = shortlist[ward[shortlist].min(axis=1).argmin()]
    distances = squares(points, centres)
    distances[:, group] = np.inf
    rest = np.where(labels == group, distances.argmin(axis=1), labels)
    expected, _ = add_centre(points, rest, distances[np.arange(len(rest)), rest], group, draws)

    kernels.relocate(points, GROUPS, shortlist[None], draws[None], labels[None])
    assert (labels == expected).all()


def test_a_tight_group_far_away_keeps_its_precision():
    points = np.array([[0.0], [1], [1e15], [1e15 + 1]])
    assert sums_of_squares(points, np.array([[0, 0, 1, 1]]), 2) == 1


def test_both_zeros_are_one_value():
    assert count_distinct(np.array([[0.0, 1], [-0.0, 1], [1, 0]])) == 2
