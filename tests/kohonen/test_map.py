"""A map's geometry, quality measures and labels."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import evoframe as ef
from evoframe.learn import Samples
from evoframe_kohonen import Lattice, Map
from evoframe_kohonen.som.labelling import NeuronVotes
from evoframe_kohonen.som.starts import PrincipalAxes


def line(*places, **fields):
    return Map(Lattice(1, len(places)), np.reshape(places, (1, -1, 1)).astype(float), **fields)


def labelled(places, y):
    return Samples(np.array(places, float)[:, None], np.array(y), ("a", "b", "c"))


@pytest.mark.parametrize("shape", [(11, 7), (7, 11)])
@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_the_topographic_error_equals_a_brute_force_count(shape, topology, rng):
    hexagonal = topology == "hexagonal"
    height, reach = (0.75**0.5, 1.01) if hexagonal else (1, 1.42)
    page = np.array([(c + hexagonal * (r % 2) / 2, r * height) for r, c in np.ndindex(shape)])
    points, X = page + rng.normal(0, 0.6, page.shape), rng.uniform(0, 9, (2000, 2))
    first, second = cdist(X, points).argsort(axis=1).T[:2]
    expected = np.mean(np.linalg.norm(page[first] - page[second], axis=1) > reach)

    trained = Map(Lattice(*shape, topology), points.reshape(*shape, 2))
    assert 0.1 < expected < 0.9
    assert trained.topographic_error(X) == expected
    assert trained.quantization_error(X) == pytest.approx(cdist(X, points).min(axis=1).mean())


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_an_evenly_spaced_map_has_a_constant_u_matrix(topology):
    lattice = Lattice(5, 6, topology)
    np.testing.assert_allclose(Map(lattice, 3 * lattice.positions.reshape(5, 6, 2)).u_matrix(), 3)


def test_a_torus_wraps():
    ring = Map(Lattice(1, 4, toroidal=True), np.arange(4.0).reshape(1, 4, 1))
    np.testing.assert_allclose(ring.u_matrix(), [[2, 1, 1, 2]])
    for topology, neighbours in ("rectangular", 4), ("hexagonal", 6):
        assert set(np.bincount(Lattice(4, 5, topology, toroidal=True).edges()[0])) == {neighbours}


def test_a_hexagonal_torus_needs_even_rows():
    with pytest.raises(ef.UsageError, match="even number of rows"):
        Lattice(5, 4, "hexagonal", toroidal=True)


@pytest.mark.parametrize("shape", [(4, 9), (9, 4)])
@pytest.mark.parametrize("rows", [5, 500])
def test_a_pca_start_spans_the_first_two_principal_axes(shape, rows, rng):
    X = 100 + rng.normal(size=(rows, 6)) * [9, 4, 1, 1, 1, 1] @ np.linalg.qr(rng.random((6, 6))).Q
    axes = np.linalg.svd(X - X.mean(axis=0)).Vh
    along = (PrincipalAxes.of(X, X[0], rng).plane(Lattice(*shape)) - X.mean(axis=0)) @ axes.T
    np.testing.assert_allclose(along[:, 2:], 0, atol=1e-9)
    assert [len(np.unique(each.round(6))) for each in along.T[:2]] == [9, 4]


def test_scoring_never_holds_a_matrix_of_rows_by_neurons(rng):
    X, shares = rng.normal(size=(20_000, 3)), np.full((900, 2), 0.5)
    trained = Map(Lattice(30, 30), rng.normal(size=(30, 30, 3)), shares=shares, voters=5)
    scores = trained.quantization_error, trained.topographic_error, trained.hits, trained.predict
    for score in scores:
        score(X[:5])  # compiles
    tracemalloc.start()
    for score in scores:
        score(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 900 / 2


def test_the_vote_follows_the_hits_and_inverse_distances_the_large_class():
    neuron_votes = NeuronVotes.of(line(0, 10), labelled([-1, 1] + [9] * 30, [1, 1] + [0] * 30))
    assert neuron_votes.shares(by_vote=True).argmax(axis=1).tolist() == [1, 0]
    assert neuron_votes.shares(by_vote=False).argmax(axis=1).tolist() == [0, 0]


def test_inverse_distances_decide_ties_and_empty_neurons():
    # The first neuron has a tie and a row on top of it, and the last has no rows.
    shares = NeuronVotes.of(line(0, 10, 13), labelled([0, 1, 11], [1, 0, 2])).shares(by_vote=True)
    assert shares.argmax(axis=1).tolist() == [1, 2, 2]
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_near_neurons_outvote_a_divided_one():
    shares, row = np.array([[0.55, 0.45], [0, 1]]), np.array([[0.45]])
    assert line(0, 1, shares=shares, voters=1).predict(row) == 0
    assert line(0, 1, shares=shares, voters=5).predict(row) == 1


@pytest.mark.parametrize("by_vote", [True, False])
@pytest.mark.parametrize("voters", [1, 3])
def test_leave_one_out_is_labelling_anew_without_each_row(by_vote, voters, rng):
    places, samples = rng.normal(size=12), labelled(rng.normal(size=40), rng.integers(3, size=40))
    unlabelled, right = line(*places, voters=voters), []
    for row in range(40):
        shares = NeuronVotes.of(unlabelled, samples[np.arange(40) != row]).shares(by_vote)
        answers = line(*places, shares=shares, voters=voters).predict(samples.X)
        right.append(answers[row] == samples.y[row])
    assert NeuronVotes.of(unlabelled, samples).leave_one_out_accuracy(by_vote) == np.mean(right)


def test_rows_of_the_wrong_width_are_refused():
    with pytest.raises(ef.UsageError, match="Rows of 1 inputs"):
        line(0, 1).predict(np.zeros((3, 2)))
