"""Each compiled loop of vector quantisation is compared with a plain NumPy version."""

import numpy as np
import pytest

from evoframe_kohonen.lvq import kernels
from evoframe_kohonen.lvq.margins import margins, tiled

CLASSES = np.array([0, 0, 1, 1, 1, 2, 2])


@pytest.fixture(params=[1, 5, 37])
def epoch(request, rng):
    """Prototypes, rows, their classes, an order and its rates."""
    points, X = (rng.normal(size=(n, request.param)).astype(np.float32) for n in (7, 300))
    return points, X, rng.integers(3, size=300), rng.permutation(300)[:75], np.linspace(0.2, 0, 75)


def squares_to(row, points):
    return np.square(points - row).sum(axis=-1)


def right_and_wrong(squares, label):
    own = label == CLASSES
    return np.where(own, squares, np.inf).argmin(), np.where(own, np.inf, squares).argmin()


def cost(row, label, points, projection, steepness):
    squares = squares_to(row @ projection.T, points @ projection.T)
    near, far = squares[[*right_and_wrong(squares, label)]]
    return 1 / (1 + np.exp(-steepness * (near - far) / (near + far)))


def test_errors_and_margins(epoch):
    points, X, y, *_ = epoch
    points[2] = points[1]  # a tie between classes goes to the earlier prototype
    squares, own = squares_to(X[:, None], points), y[:, None] == CLASSES
    near, far = (np.where(mask, squares, np.inf).min(axis=1) for mask in (own, ~own))
    errors, mean_ratio = margins(points, CLASSES, tiled(X), y)
    assert errors == np.count_nonzero(CLASSES[squares.argmin(axis=1)] != y)
    assert mean_ratio == pytest.approx(np.mean(near / (near + far)), 1e-5)


@pytest.mark.parametrize("penalty", [False, True])
def test_vq(epoch, penalty):
    points, X, _, order, rates = epoch
    points, X, high = points.astype(float), X.astype(float), np.full(X.shape[1], 50.0)
    expected = points.copy()
    for row, rate in zip(X[order], rates, strict=True):
        signs = np.where(np.arange(7) == squares_to(row, expected).argmin(), 1, -penalty)
        expected = np.clip(expected + rate * signs[:, None] * (row - expected), -high, high)
    kernels.vq(points, X, order, rates, penalty, -high, high)
    np.testing.assert_allclose(points, expected)


def test_lvq1(epoch):
    points, X, y, order, rates = epoch
    high = np.full(X.shape[1], 2, np.float32)
    expected = points.copy()
    for row, label, rate in zip(X[order], y[order], rates, strict=True):
        k = squares_to(row, expected).argmin()
        step = rate * (row - expected[k])
        expected[k] = (
            expected[k] + step if CLASSES[k] == label else (expected[k] - step).clip(-2, 2)
        )
    kernels.lvq1(points, CLASSES, X, y, order, rates, -high, high)
    np.testing.assert_allclose(points, expected, atol=1e-4)


def test_glvq(epoch):
    points, X, y, order, rates = epoch
    expected = points.copy()
    for row, label, rate in zip(X[order], y[order], rates, strict=True):
        squares = squares_to(row, expected)
        right, wrong = right_and_wrong(squares, label)
        sigmoid = cost(row, label, expected, np.eye(len(row)), 3)
        step = rate * 4 * sigmoid * (1 - sigmoid) / (squares[right] + squares[wrong])
        expected[right] += step * squares[wrong] * (row - expected[right])
        expected[wrong] -= step * squares[right] * (row - expected[wrong])
    kernels.glvq(points, CLASSES, X, y, order, rates, 3.0)
    np.testing.assert_allclose(points, expected, atol=1e-4)


def test_gmlvq_with_a_fixed_metric_is_glvq(epoch):
    points, X, y, order, rates = epoch
    expected, even = points.copy(), np.eye(X.shape[1], dtype=np.float32) / X.shape[1] ** 0.5
    kernels.glvq(expected, CLASSES, X, y, order, rates, 3.0)
    kernels.gmlvq(points, even, CLASSES, X, y, order, rates, 3.0, 0.0)
    np.testing.assert_allclose(points, expected, atol=1e-4)


def test_gmlvq_moves_the_metric_down_the_gradient(rng):
    points, X, start = (rng.normal(size=(n, 4)) for n in (7, 1, 3))
    start /= np.linalg.norm(start)
    steps = 1e-6 * np.eye(12).reshape(12, 3, 4)
    slopes = [
        cost(X[0], 1, points, start + d, 2) - cost(X[0], 1, points, start - d, 2) for d in steps
    ]
    expected = start - 0.01 * 0.5 / 2 * np.reshape(slopes, (3, 4)) / 2e-6

    points, X, projection = (each.astype(np.float32) for each in (points, X, start))
    label, order = np.array([1]), np.array([0])
    kernels.gmlvq(points, projection, CLASSES, X, label, order, np.array([0.5]), 2.0, 0.01)
    expected /= np.linalg.norm(expected)
    np.testing.assert_allclose(projection - start, expected - start, rtol=0.01, atol=3e-7)


def test_projecting(epoch):
    points, X, *_ = epoch
    np.testing.assert_allclose(kernels.project(X, points), X @ points.T, atol=1e-4)
