import tracemalloc

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from evoframe_cluster import GeneticClustering

IRIS = load_iris().data
BLOBS, KNOWN = make_blobs(120, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)


def fit(X, *groups, **options):
    return GeneticClustering(*groups, random_state=0, **options).fit(X)


def notes_of(model):
    return " ".join(model.result_.notes)


@parametrize_with_checks([GeneticClustering(max_clusters=3, max_evaluations=12)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_grid_search_prints_and_writes_nothing(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grid = {"n_clusters": np.arange(1, 4)}
    search = GridSearchCV(GeneticClustering(random_state=0), grid, cv=2, error_score="raise")
    assert search.fit(BLOBS).best_params_ == {"n_clusters": 3}
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("groups", "optimum"), [(3, 78.8514), (7, 34.2982), (10, 25.8340)])
def test_the_known_optima_of_iris(groups, optimum):
    model = fit(IRIS, groups)
    assert model.inertia_ == pytest.approx(optimum, rel=5e-6)
    assert model.score(IRIS) == pytest.approx(-model.inertia_)
    assert model.silhouette_ == pytest.approx(silhouette_score(IRIS, model.labels_))
    assert (model.predict(IRIS) == model.labels_).all()


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-100, 0), (1e100, 0), (1, 1e12)])
def test_auto_finds_the_groups_in_any_unit(unit, offset):
    model = fit(BLOBS * unit + offset, max_clusters=6)
    assert adjusted_rand_score(KNOWN, model.labels_) == 1
    assert (model.n_clusters_, model.clear_groups_, notes_of(model)) == (3, True, "")


@pytest.mark.parametrize("columns", [1, 2, 10])
@pytest.mark.parametrize("kind", ["uniform", "normal", "exponential", "lognormal"])
def test_noise_has_no_clear_groups(kind, columns, rng):
    model = fit(getattr(rng, kind)(size=(300, columns)), max_clusters=6)
    assert not model.clear_groups_
    assert "no clear groups" in notes_of(model)


def test_groups_that_touch_are_pointed_out():
    assert "run into a neighbour" in notes_of(fit(scale(IRIS), 3))


def test_a_choice_at_the_limit_is_pointed_out():
    assert "limit of 3 groups" in notes_of(fit(BLOBS, max_clusters=3))


def test_an_outlier_hides_no_groups():
    model = fit(np.vstack((BLOBS, [999, 999])), max_clusters=6)
    assert np.bincount(model.labels_).tolist() == [40, 40, 40, 1]
    assert model.clear_groups_
    assert "being so small: group 3." in notes_of(model)


@pytest.mark.parametrize("groups", [2, "auto"])
def test_an_outlier_makes_no_groups_of_noise(groups, rng):
    X = np.vstack((rng.normal(size=(200, 2)), [999, 999]))
    assert not fit(X, groups, max_clusters=6).clear_groups_


@pytest.mark.parametrize("X", [np.ones((9, 2)), IRIS[:1], IRIS[:2]], ids=len)
def test_too_few_different_rows_make_one_group(X):
    model = fit(X)
    assert (model.n_clusters_, model.clear_groups_) == (1, False)
    assert "too few different rows" in notes_of(model)


def test_as_many_groups_as_different_rows():
    X = IRIS[:5].repeat(4, axis=0)
    model = fit(X, 5)
    assert (model.inertia_, np.bincount(model.labels_).tolist()) == (0, [4] * 5)
    assert "copies of one row" in notes_of(model)
    with pytest.raises(ValueError, match="there are only 5"):
        fit(X, 6)


def test_the_bare_search_needs_no_k_means():
    assert adjusted_rand_score(KNOWN, fit(BLOBS, 3, bare=True).labels_) == 1
    assert adjusted_rand_score(KNOWN, fit(BLOBS, 3, bare=True, max_evaluations=20).labels_) < 0.2


@pytest.mark.parametrize("metric", ["grouped-absolute", "grouped-euclidean"])
def test_a_grouped_metric_finds_plain_groups_on_a_map(metric):
    model = fit(BLOBS, 3, metric=metric)
    assert adjusted_rand_score(KNOWN, model.labels_) == 1
    assert [stage.problem for stage in model.result_.stages] == ["som", "cluster"]


@pytest.mark.parametrize("metric", ["absolute", "grouped-euclidean"])
@pytest.mark.parametrize(("min_size", "least"), [(None, 12), (1, 1)])
def test_what_a_bare_class_metric_finds_is_not_passed_off_as_good(metric, min_size, least):
    model = fit(IRIS[::2], 3, metric=metric, bare=True, min_size=min_size, max_evaluations=8000)
    assert np.bincount(model.labels_).min() == least
    assert not model.clear_groups_
    assert notes_of(model)


def test_min_size_holds_and_says_so():
    model = fit(np.vstack((BLOBS, [999, 999])), 4, min_size=5)
    assert np.bincount(model.labels_).min() == 5
    assert "minimum size" in notes_of(model)


def test_a_row_takes_its_neurons_group():
    model = fit(BLOBS, neurons=True, shape=(5, 6), max_clusters=6)
    assert adjusted_rand_score(KNOWN, model.labels_) == 1
    assert model.predictor_.points.shape == (30, 2)


@pytest.mark.parametrize("budget", [1, 2, 3, 25])
@pytest.mark.parametrize("options", [{}, {"n_clusters": 4}, {"bare": True}], ids=str)
def test_a_tiny_budget_is_kept_and_gives_full_groups(budget, options):
    model = fit(IRIS, max_evaluations=budget, **options)
    assert model.result_.evaluations <= budget
    assert set(model.labels_) == set(range(model.n_clusters_))
    assert ("budget ran out" in notes_of(model)) == (budget < 20 and "n_clusters" not in options)


@pytest.mark.parametrize("algorithm", ["ega", "sga", "ep"])
def test_other_algorithms_work_too(algorithm):
    model = fit(BLOBS, 3, algorithm=algorithm, max_evaluations=100)
    assert (model.result_.algorithm, adjusted_rand_score(KNOWN, model.labels_)) == (algorithm, 1)


def test_large_data_ends_fully_converged(rng):
    X = rng.normal(size=(5000, 20))
    model = fit(X, 10, max_evaluations=40)
    assert [stage.evaluations for stage in model.result_.stages] == [38, 2]
    assert (model.predict(X) == model.labels_).all()
    assert model.inertia_ < KMeans(10, n_init=1, random_state=0).fit(X).inertia_


def test_auto_on_many_rows_samples_them_and_holds_no_square_matrix():
    X, known = make_blobs(12_000, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    tracemalloc.start()
    model = fit(X, max_clusters=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(known, model.labels_) == 1
    assert peak < 100e6
