import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge

import evoframe as ef
from evoframe.learn import NORMS, Samples
from evoframe_kernel import GeneticRBFClassifier, GeneticRBFRegressor, RadialBasis, gaussians
from evoframe_kernel.rbf.objective import Objective

QUICK = {"max_evaluations": 12, "random_state": 0}


@pytest.fixture
def wave(rng):
    X = rng.uniform(-3, 3, (80, 2))
    return X, 100 + 10 * np.sin(X[:, 0]) + rng.normal(0, 0.3, 80)


def test_distances_are_exact_far_from_the_origin(rng):
    rows, centres = 1e9 + rng.normal(size=(2, 6, 3))
    plain = np.square(rows[:, None] - centres).sum(axis=2)
    np.testing.assert_allclose(gaussians.squared_distances(rows, centres), plain)


def test_the_output_layer_is_ridge_regression(wave, rng):
    objective = Objective(wave[0], wave[1][:, None], "mse", 0.01)
    hidden = objective.hidden(rng.normal(size=(4, 3)))
    ridge = Ridge(0.01 * 80).fit(hidden[:, :-1], wave[1])
    np.testing.assert_allclose(objective.solve(hidden)[:, 0], [*ridge.coef_, ridge.intercept_])


@pytest.mark.parametrize("norm", ["mse", "mee", "log_loss"])
def test_the_gradient_is_the_slope_of_the_cost(norm, wave, rng):
    objective = Objective(wave[0], np.eye(2)[(wave[1] > 100) * 1], norm, 0.01)
    genes = rng.normal(0, 0.5, 9)
    slope = approx_fprime(genes, lambda at: objective.gradient(at)[0], 1e-5)
    np.testing.assert_allclose(objective.gradient(genes)[1], slope, atol=5e-3)


@pytest.mark.parametrize("norm", ["mae", "mee", "sae"])
def test_refining_beats_ridge_under_its_own_norm(norm, wave, rng):
    targets = (wave[1][:, None] - 100) / 10
    plain, refined = (Objective(wave[0], targets, name, 0) for name in ("mse", norm))
    hidden = plain.hidden(rng.normal(size=(4, 3)))
    errors = [NORMS[norm](targets, hidden @ each.solve(hidden)) for each in (refined, plain)]
    assert errors[0] < errors[1]


def test_the_fitness_is_that_of_the_saved_network(wave):
    X, y = wave
    model = GeneticRBFRegressor(5, decay=0, **QUICK).fit(X, y)
    assert model.result_.fitness == pytest.approx(1 - model.score(X, y), rel=1e-3)
    assert model.score(X, y) > 0.98


def test_any_units_will_do(wave):
    X, y = wave
    assert (
        GeneticRBFRegressor(**QUICK).fit(X * 1e-9 + 1, y * 1e9).score(X * 1e-9 + 1, y * 1e9) > 0.98
    )


def test_a_custom_loss_sees_the_targets_units_and_shapes_the_outputs(wave):
    def asymmetric_loss(targets, outputs):
        assert targets.mean() > 90
        return np.maximum(20 * (targets - outputs), outputs - targets).mean()

    X, y = wave
    model = GeneticRBFRegressor(3, norm=asymmetric_loss, descent=False, random_state=0)
    answers = model.set_params(max_evaluations=2000).fit(X, y).predict(X)
    assert model.result_.fitness == pytest.approx(asymmetric_loss(y, answers))
    assert np.mean(answers > y) > 0.75


def test_a_descent_that_ends_in_nan_is_undone(wave, rng):
    def nan_for_good_fits(targets, outputs):
        error = NORMS["mse"](targets, outputs)
        return error if error > 1 else np.nan

    problem = RadialBasis(samples=Samples(*wave), centres=5, decay=0, norm=nan_for_good_fits)
    problem.prepare(rng)
    improved, fitness = problem.descend(problem.encoding().sample(5, rng), np.arange(5))
    assert fitness == pytest.approx([problem.evaluate_one(genes) for genes in improved])


@pytest.mark.parametrize("norm", NORMS)
def test_classes_are_learnt_under_every_norm(norm):
    X, y = load_iris(return_X_y=True)
    X, y = X[:100], y[:100]
    model = GeneticRBFClassifier(3, norm=norm, max_evaluations=3, random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert model.predict_proba(X)[np.arange(100), y].mean() > 0.9


def test_rows_are_predicted_in_blocks(wave, monkeypatch):
    model = GeneticRBFRegressor(**QUICK).fit(*wave)
    whole = model.predict(wave[0])
    monkeypatch.setattr(gaussians, "BLOCK_CELLS", 70)
    np.testing.assert_allclose(model.predict(wave[0]), whole)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": "sklearn:iris", "centres": 121}, "120 rows"),
        ({"data": "sklearn:diabetes", "norm": "log_loss"}, "is for classes"),
        ({"data": "sklearn:iris", "norm": "rms"}, "Choose from"),
        ({"data": "sklearn:iris", "norm": np.subtract}, "one number"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ef.UsageError, match=message):
        ef.run("rbf", **options)
