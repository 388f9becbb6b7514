"""Each compiled loop of a map is compared with a plain NumPy version."""

import numba
import numpy as np
import pytest

from evoframe_kohonen import Lattice, Map
from evoframe_kohonen.nearest import nearest
from evoframe_kohonen.rows import extent
from evoframe_kohonen.scaling import Float32Scaler
from evoframe_kohonen.som import kernels
from evoframe_kohonen.som.energy import MapEnergy

LATTICES = [
    Lattice(5, 7),
    Lattice(7, 4, "hexagonal"),
    Lattice(4, 9, toroidal=True),
    Lattice(6, 5, "hexagonal", toroidal=True),
    Lattice(1, 6),
    Lattice(5, 1, "hexagonal"),
]
every_lattice = pytest.mark.parametrize("lattice", LATTICES, ids=str)


@pytest.fixture(params=[0, 0.2], ids=["complete", "missing"])
def X(request, rng):
    rows = rng.normal(size=(300, 7))
    rows[:, 1:][rng.random((300, 6)) < request.param] = np.nan
    return rows


def squares_between(X, points):
    return np.nansum(np.square(X[:, None] - points), axis=2)


def grid_squares(lattice):
    steps = np.abs(lattice.positions[:, None] - lattice.positions)
    if lattice.toroidal:
        steps = np.minimum(steps, [lattice.columns, lattice.rows * lattice.row_height] - steps)
    return np.square(steps).sum(axis=2)


def objective(X, lattice, fuzziness=None):
    scaler = Float32Scaler.fit(X, *extent(X))
    return MapEnergy(scaler.scale(X), scaler, lattice, 1.2, fuzziness)


def neighbourhood_errors(X, codebook, lattice):
    weights = np.exp(-grid_squares(lattice) / 1.2**2)
    weights /= weights.sum(axis=1, keepdims=True)
    return squares_between(X, codebook) @ weights.T, weights


def weighted_means(X, weights):
    return weights.T @ np.nan_to_num(X) / (weights.T @ ~np.isnan(X))


def test_the_two_nearest_points(X, rng):
    points = rng.normal(size=(37, 7))
    squares, found = squares_between(X, points), nearest(X, points, runner_up=True)
    np.testing.assert_array_equal([found.first, found.second], squares.argsort(axis=1).T[:2])
    np.testing.assert_allclose(found.squares, squares.min(axis=1))


def test_the_earlier_of_equal_points_is_nearest():
    found = nearest(np.zeros((1, 1)), np.array([[3.0], [1], [-1], [1]]), runner_up=True)
    assert (found.first[0], found.second[0]) == (1, 2)


def test_the_nearest_few(X, rng):
    trained = Map(Lattice(4, 5), rng.normal(size=(4, 5, 7)), voters=5)
    squares, (places, least) = squares_between(X, trained.points), trained.voters_of(X)
    np.testing.assert_array_equal(places, squares.argsort(axis=1)[:, :5])
    np.testing.assert_allclose(least, np.sort(squares)[:, :5])


@every_lattice
def test_the_online_rule(X, lattice, rng):
    codebook, order = rng.normal(size=(lattice.size, 7)), rng.permutation(len(X))[:70]
    moved = objective(X, lattice).online_epoch(codebook, order, np.full(2, 0.3), np.full(2, 1.5))
    pulls = 0.3 * np.exp(-grid_squares(lattice) / 1.5**2)
    for row in X[order]:
        winner = squares_between(row[None], codebook).argmin()
        codebook += pulls[winner, :, None] * np.nan_to_num(row - codebook)
    np.testing.assert_allclose(moved, codebook, atol=1e-3)


@every_lattice
def test_the_batch_rule(X, lattice, rng):
    codebook = rng.normal(size=(lattice.size, 7))
    weights = np.exp(-grid_squares(lattice) / 2**2)[squares_between(X, codebook).argmin(axis=1)]
    moved = objective(X, lattice).batch_epoch(codebook, 2.0)
    np.testing.assert_allclose(moved, weighted_means(X, weights), atol=1e-4)


@every_lattice
def test_the_energy(X, lattice, rng):
    codebook = rng.normal(size=(lattice.size, 7))
    errors, _ = neighbourhood_errors(X, codebook, lattice)
    assert objective(X, lattice).energy(codebook) == pytest.approx(errors.min(axis=1).mean(), 1e-5)


@every_lattice
def test_the_fuzzy_energy_and_its_step(X, lattice, rng):
    codebook, m = rng.normal(size=(lattice.size, 7)), 1.4
    errors, weights = neighbourhood_errors(X, codebook, lattice)
    degrees = errors ** (-1 / (m - 1))
    degrees /= degrees.sum(axis=1, keepdims=True)
    fuzzy = objective(X, lattice, m)
    assert fuzzy.energy(codebook) == pytest.approx((degrees**m * errors).sum() / len(X), 1e-5)
    expected = weighted_means(X, degrees**m @ weights)
    np.testing.assert_allclose(fuzzy.batch_epoch(codebook, 1.2), expected, atol=1e-4)


@pytest.mark.parametrize("fuzziness", [None, 1.3])
def test_descent_never_raises_the_energy(X, fuzziness, rng):
    map_energy, codebook = objective(X, LATTICES[1], fuzziness), rng.normal(size=(28, 7))
    energies = [
        map_energy.energy(map_energy.descend(codebook, np.empty(0), steps)) for steps in range(6)
    ]
    assert (np.diff(energies) < 0).all()


def test_the_sums_of_inverse_distances(X, rng):
    points, y = rng.normal(size=(9, 7)), rng.integers(3, size=len(X))
    expected = np.eye(3)[y].T @ squares_between(X, points) ** -0.5
    np.testing.assert_allclose(kernels.inverse_distances(X, y, points.T.copy(), 3, 1e-9), expected)


@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two cores")
@pytest.mark.parametrize("algorithm", ["kohonen", "batch"])
def test_one_core_and_two_give_the_same_map(algorithm, rng, monkeypatch):
    from evoframe_kohonen import SOM

    rows = rng.normal(size=(9000, 12))
    model = SOM((15, 15), epochs=2, algorithm=algorithm, random_state=0)
    codebook, energy = model.fit(rows).codebook_, model.energy_
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    np.testing.assert_array_equal(model.fit(rows).codebook_, codebook)
    assert model.energy_ == energy
