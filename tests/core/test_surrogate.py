import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import evoframe as ef
from evoframe.algorithms import acquisition, surrogate
from evoframe.algorithms.gaussian_process import GaussianProcess, neg_log_posterior
from evoframe.algorithms.quadratic import Quadratics, solve_subproblem
from support import Counted, same_run

BOX, PLANE = ef.Reals(-5, 5, size=4), ef.Reals(-5, 5, size=2)
ORDERED = np.zeros(3, bool)
SETTINGS = np.log([0.3, 0.5, 2, 1e-4])
FAMILIES = ef.OneOf(
    flat=ef.Record(depth=ef.Integers(1, 9)),
    bowl=ef.Record(at=ef.Reals(1e-3, 1e3, log=True), kind=ef.Choice(["a", "b", "c"])),
    slope=ef.Record(at=ef.Reals(0, 1)),
)
each_algorithm = pytest.mark.parametrize("algorithm", ["bayes", "trust", "bayes+trust"])


def bowl(x):
    return float(np.square(x - 1.3).sum())


def family_error(candidate):
    name, settings = candidate
    if name == "bowl":
        return (np.log10(settings["at"]) - 1) ** 2 + (settings["kind"] != "b")
    return 0.5 + settings["depth" if name == "flat" else "at"] / 10


def search(function, encoding, algorithm, budget, **options):
    options = {"algorithm": algorithm, "max_evaluations": budget, "seed": 1, **options}
    return ef.minimize(function, encoding, **options)


@pytest.fixture
def model(rng):
    places = rng.random((12, 3))
    values = np.sin(5 * places).sum(axis=1)
    return GaussianProcess.of(places, values, values.min(), ORDERED, SETTINGS), values


# The models


def test_the_process_predicts_as_scikit_learns_does(model, rng):
    ours, values = model
    theirs = GaussianProcessRegressor(Matern([0.3, 0.5, 2], nu=2.5), alpha=1e-4, optimizer=None)
    theirs.fit(ours.places, ours.warp(values) - ours.mean)
    mean, deviation = theirs.predict(places := rng.random((9, 3)), return_std=True)
    np.testing.assert_allclose(ours.predict(places), [ours.mean + mean, ours.deviation * deviation])


def test_the_gradient_of_the_log_posterior_matches_finite_differences(rng):
    places = np.column_stack((rng.random((15, 2)), rng.integers(3, size=15) / 3))
    data = places, np.sin(5 * places).sum(axis=1), np.array([False, False, True])
    slope = approx_fprime(SETTINGS, lambda settings: neg_log_posterior(settings, *data)[0], 1e-6)
    np.testing.assert_allclose(neg_log_posterior(SETTINGS, *data)[1], slope, atol=1e-5)


def test_pending_points_keep_the_mean_and_shrink_the_variance(model, rng):
    places = rng.random((5, 3))
    before, after = model[0].predict(places), model[0].with_pending(places[:2]).predict(places)
    np.testing.assert_allclose(after[0], before[0])
    assert (after[1][:2] < before[1][:2] / 5).all()


def test_expected_improvement_matches_the_textbook_formula(model, rng):
    process, places = model[0], rng.random((20, 3))
    mean, deviation = process.predict(places)
    z = (process.predict(process.places)[0].min() - mean) / deviation
    ours = acquisition.expected_improvement(process, process.places)(places)
    np.testing.assert_allclose(np.exp(ours), deviation * (z * norm.cdf(z) + norm.pdf(z)), 1e-6)


def test_a_quadratic_is_recovered_and_its_minimum_found(rng):
    offsets, hessian = np.vstack(([0, 0], rng.normal(size=(9, 2)))), np.array([[4, 1], [1, 2]])
    values = 7 + offsets @ [1, 0.5] + ((offsets @ hessian) * offsets).sum(axis=1) / 2
    models = Quadratics.fit(offsets, values[:, None])
    np.testing.assert_allclose(models.hessians[0], hessian, rtol=1e-5)
    step = solve_subproblem(models, 1, np.eye(2), np.full(2, 0.5))
    np.testing.assert_allclose(step, -np.linalg.solve(hessian, [1, 0.5]), atol=1e-4)
    short = solve_subproblem(models, 0.1, np.eye(2), np.array([0.5, 0]))
    np.testing.assert_allclose(short, [-0.1, 0], atol=1e-6)


# Searches


@each_algorithm
def test_a_bowl_takes_fifty_evaluations(algorithm):
    result = search(bowl, BOX, algorithm, 50)
    assert (result.algorithm, result.evaluations) == (algorithm, 50)
    assert result.fitness < 0.01


def test_trust_follows_a_narrow_rotated_valley(rng):
    turn = np.linalg.qr(rng.normal(size=(4, 4)))[0] * np.logspace(0, 3, 4)
    assert search(lambda x: np.square((x - 2) @ turn).sum(), BOX, "trust", 120).fitness < 1e-6


def test_the_best_branch_and_category_are_found():
    assert search(family_error, FAMILIES, "bayes+trust", 50).fitness < 1e-4


@each_algorithm
@pytest.mark.parametrize("as_function", [False, True])
def test_an_optimum_on_a_constraint_is_reached(algorithm, as_function):
    def outside(x):
        return x @ x - 2

    if as_function:
        result = search(np.sum, PLANE, algorithm, 40, constraints=[outside])
    else:
        result = search(lambda x: ef.Score(x.sum(), violations=[outside(x)]), PLANE, algorithm, 40)
    assert outside(result.best) <= 0
    assert result.fitness < -1.98


def test_failures_are_learnt():
    f = Counted(lambda x: np.nan if x[0] > 0 else bowl(x))
    result = search(f, PLANE, "bayes", 60)
    assert result.fitness < 1.3**2 + 0.3
    assert np.mean(np.array(f.candidates)[:, 0] > 1) < 0.2


@each_algorithm
@pytest.mark.parametrize("cost", [np.nan, np.inf, 1e308, -1e308, 3.0])
def test_extreme_and_constant_costs_are_handled(algorithm, cost):
    result = search(lambda x: cost if x[0] < 0 else 3.0, PLANE, algorithm, 20)
    assert (result.evaluations, result.fitness) == (20, min(3, cost))


@each_algorithm
def test_a_tiny_space_is_exhausted(algorithm):
    result = search(bowl, ef.Integers([0, 0, 1], [3, 2, 1]), algorithm, 50)
    assert (result.stop_reason, result.evaluations) == ("exhausted", 12)


def test_under_noise_the_answer_is_not_the_luckiest(rng):
    f = Counted(lambda x: bowl(x) + 2 * rng.normal())
    result = search(f, PLANE, "bayes", 80, noisy=True)
    assert bowl(result.best) < 0.5
    assert result.fitness > -2
    with pytest.raises(ef.UsageError, match="use bayes or cma"):
        search(f, PLANE, "trust", 80, noisy=True)


def test_two_objectives_are_traded_off():
    f = Counted(lambda x: (bowl(x), bowl(x + 3)))
    ef.optimize(f, PLANE, ["minimize"] * 2, algorithm="bayes", max_evaluations=40, seed=1)
    later = np.array(f.candidates[20:])  # The trade-offs are the diagonal from -1.7 to 1.3.
    assert np.ptp(later[np.abs(later[:, 0] - later[:, 1]) < 0.2, 0]) > 2
    assert np.median(np.abs(later[:, 0] - later[:, 1])) < 0.2


def test_pending_candidates_are_kept_apart():
    optimizer = ef.Optimizer(PLANE, algorithm="bayes", seed=1)
    first = optimizer.ask(8)
    optimizer.tell([np.sin(x).sum() for x in first], first)
    batch = np.array([optimizer.ask(1)[0] for _ in range(4)])
    assert np.linalg.norm(batch[:, None] - batch, axis=2)[np.triu_indices(4, 1)].min() > 0.05


@each_algorithm
def test_scores_may_come_late_or_never(algorithm, rng):
    optimizer, waiting, costs = ef.Optimizer(PLANE, algorithm=algorithm, seed=1), [], []
    waiting += list(optimizer.ask(6))[1:]
    for _ in range(50):
        costs.append(bowl(candidate := waiting.pop(rng.integers(len(waiting)))))
        optimizer.tell(costs[-1:], [candidate])
        waiting += list(optimizer.ask(1))
    assert min(costs) < 0.01


@each_algorithm
def test_known_scores_are_modelled(algorithm, rng):
    known = [(x, bowl(x)) for x in rng.uniform(-5, 5, (300, 2))]
    assert search(bowl, PLANE, algorithm, 6, known=known).fitness < min(c for _, c in known) / 2


def test_a_resumed_run_is_the_same(tmp_path, no_report):
    def interrupted(candidate):
        if len(f.candidates) == 31:
            raise KeyboardInterrupt
        return family_error(candidate)

    f, options = Counted(interrupted), {"out": tmp_path / "run", "resume": True}
    with pytest.raises(ef.Interrupted):
        search(f, FAMILIES, "bayes+trust", 40, **options)
    resumed = search(f, FAMILIES, "bayes+trust", 40, **options)
    assert same_run(resumed, search(family_error, FAMILIES, "bayes+trust", 40))


def test_it_hands_over_only_if_asked_to(monkeypatch):
    monkeypatch.setattr(surrogate, "MAX_OPENING", 20)
    monkeypatch.setattr(surrogate, "MAX_POINTS", 20)
    members = ef.Bayes(hand_over=True), ef.TrustRegion(hand_over=True), ef.CMA()
    history = search(bowl, PLANE, ef.Portfolio(members=members), 60).history
    assert 20 <= history["by_bayes"][-1] + history["by_trust"][-1] <= 22
    assert search(bowl, PLANE, "bayes", 30).evaluations == 30


@each_algorithm
def test_an_encoding_with_no_unit_cube_form_is_an_error(algorithm):
    with pytest.raises(ef.UsageError, match="Use ega"):
        search(np.sum, ef.Permutation(5), algorithm, 20)


def test_candidates_do_not_crowd_on_a_plateau():
    function = Counted(lambda x: np.floor(4 * np.square(x - 0.3).sum()))
    ef.minimize(function, ef.Reals(0, 1, size=2), algorithm="bayes", seed=1, max_evaluations=40)
    late = np.array(function.candidates[15:])
    assert np.sort(np.linalg.norm(late[:, None] - late, axis=2))[:, 1].min() >= 0.005


def test_trust_also_changes_integers_with_few_values():
    options = {"algorithm": "trust", "seed": 1, "max_evaluations": 150}
    assert (
        ef.minimize(lambda x: np.square(x - 7).sum(), ef.Integers(0, 9, 4), **options).fitness == 0
    )
