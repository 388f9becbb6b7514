import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from evoframe_kohonen import SOM, FuzzySOM, LVQClassifier, SOMClassifier

X, y = load_iris(return_X_y=True)


@parametrize_with_checks(
    [SOM(epochs=5), FuzzySOM(max_evaluations=3), SOMClassifier(epochs=5), LVQClassifier()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [SOMClassifier, LVQClassifier])
@pytest.mark.parametrize("names", [[30, 10, 20], ["c", "a", "b"]], ids=str)
def test_labels_come_back_unchanged_and_scores_agree_with_them(kind, names, rng):
    labels = np.array(names)[y]
    model = kind(random_state=0).fit(X, labels)
    assert np.mean(model.predict(X) == labels) > 0.95
    rows = np.concatenate((rng.normal(4, 3, (300, 4)), [[1e3] * 4]))
    shares = model.predict_proba(rows)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[shares.argmax(axis=1)], model.predict(rows))


def test_one_voter_gives_the_nearest_neurons_label():
    model = SOMClassifier((4, 4), voters=1, random_state=0).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), model.neuron_labels_.flat[model.neurons(X)])


def test_transform_gives_positions_on_the_map():
    som = SOM((3, 5), topology="hexagonal", random_state=0).fit(X)
    assert som.codebook_.shape == (3, 5, 4)
    assert som.hits(X).shape == som.u_matrix().shape == (3, 5)
    np.testing.assert_array_equal(som.predict(som.codebook_.reshape(15, 4)), np.arange(15))
    np.testing.assert_allclose(som.transform(som.codebook_[1, :1]), [[0.5, 0.75**0.5]])


def test_memberships_add_up_and_blur_with_the_fuzziness():
    peaks = []
    for fuzziness in 1.2, 2:
        som = FuzzySOM((3, 3), fuzziness=fuzziness, max_evaluations=20, random_state=0).fit(X)
        degrees = som.memberships(X)
        np.testing.assert_allclose(degrees.sum(axis=1), 1)
        np.testing.assert_array_equal(degrees.argmax(axis=1), som.predict(X))
        peaks.append(degrees.max(axis=1).mean())
    assert peaks[0] > peaks[1] + 0.1


def test_a_fuzzy_map_does_not_collapse_in_many_dimensions(rng):
    rows = rng.normal(size=(200, 60))
    som = FuzzySOM((3, 3), max_evaluations=20, random_state=0).fit(rows)
    assert som.u_matrix().min() > 0.5


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (SOMClassifier(random_state=0), {"shape": [np.array([3, 3]), (4, 5)]}),
        (LVQClassifier(random_state=0), {"n_prototypes": np.array([3, 6])}),
    ],
)
def test_a_grid_search_prints_and_writes_nothing(model, grid, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert GridSearchCV(model, grid, cv=2, error_score="raise").fit(X, y).best_score_ > 0.85
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
