from contextlib import suppress
from dataclasses import replace

import cmaes
import numpy as np
import pytest
import scipy.linalg

import evoframe as ef
from evoframe.algorithms.categorical import Categorical
from evoframe.algorithms.gaussian import MARGIN, OVERSHOOT, Gaussian, fold, mirrored, unfold
from evoframe.algorithms.margin import with_margin
from evoframe.lazy import kernels
from support import Counted, same_run, sphere

BOX = ef.Reals(-5, 5, size=6)


def sample(gaussian, rng):
    return gaussian.points_at(gaussian.draw(gaussian.size, rng))


def rastrigin(x):
    return (np.square(x - 1.3) + 10 - 10 * np.cos(2 * np.pi * (x - 1.3))).sum(axis=-1)


@pytest.mark.parametrize("size", [8, 9, 200])
def test_the_gaussian_adapts_as_that_of_the_package_cmaes_does(size):
    theirs = cmaes.CMA(np.ones(5), 0.5, population_size=size, seed=1)
    ours = Gaussian.around(np.ones(5), 0.5, size, diagonal=False)
    for _ in range(20):
        points = sorted((theirs.ask() for _ in range(size)), key=lambda x: x**2 @ [1, 9, 81, 3, 5])
        # Their step size's path is whitened by the symmetric root, and ours by the Cholesky factor.
        turn = np.linalg.solve(np.linalg.cholesky(ours.shape), scipy.linalg.sqrtm(ours.shape))
        ours = replace(ours, sigma_path=turn @ theirs._p_sigma).told(np.array(points))
        theirs.tell([(point, rank) for rank, point in enumerate(points)])
    np.testing.assert_allclose(ours.mean, theirs.mean, rtol=1e-6)
    np.testing.assert_allclose(ours.sigma**2 * ours.shape, theirs._sigma**2 * theirs._C, rtol=1e-5)


@pytest.mark.parametrize("n", [1, 2, 9, 40])
def test_the_factor_and_the_whitening_agree_with_numpy(n, rng):
    root, points = rng.normal(size=(n, 2 * n)), rng.normal(size=(7, n))
    gaussian = Gaussian(7, np.ones(n), 0.5, root @ root.T, np.zeros(n), np.zeros(n))
    lower = np.linalg.cholesky(gaussian.shape)
    np.testing.assert_allclose(gaussian.factor.lower, lower, atol=1e-10)
    np.testing.assert_allclose(gaussian.steps_to(points) @ lower.T, (points - 1) / 0.5)
    np.testing.assert_allclose(gaussian.points_at(points), 1 + 0.5 * points @ lower.T)
    assert gaussian.reach == pytest.approx(0.5 * np.linalg.norm(root, axis=1).max())
    assert not gaussian.is_spent


def test_a_diagonal_gaussian_stretches_each_coordinate_as_numpy_does(rng):
    (variances, scales), steps = rng.uniform(1, 9, (2, 4)), rng.normal(size=(7, 4))
    gaussian = replace(Gaussian.around(np.ones(4), 0.5, 7, True), shape=variances, scales=scales)
    points = gaussian.points_at(steps)
    np.testing.assert_allclose(points, 1 + 0.5 * scales * np.sqrt(variances) * steps)
    np.testing.assert_allclose(gaussian.steps_to(points), steps)


def test_a_singular_gaussian_is_spent_and_still_gives_finite_samples(rng):
    root = rng.normal(size=(6, 3))
    gaussian = Gaussian(7, np.zeros(6), 1.0, root @ root.T, np.zeros(6), np.zeros(6))
    assert gaussian.is_spent
    assert np.abs(sample(gaussian, rng)).max() < 10 * gaussian.reach


@pytest.mark.parametrize("size", [12, 400])
def test_a_diagonal_gaussian_learns_the_scales(size, rng):
    scales, gaussian = np.logspace(0, 3, 20), Gaussian.around(np.ones(20), 1, size, diagonal=True)
    while sphere(gaussian.mean * scales) > 1e-10:
        points = sample(gaussian, rng)
        gaussian = gaussian.told(points[np.square(points * scales).sum(axis=1).argsort()])
        assert gaussian.age < 450
    assert np.ptp(np.log10(np.sqrt(gaussian.shape) * scales)) < 0.7


def test_samples_have_the_gaussians_covariance(rng):
    shape = np.array([[4, 1.5], [1.5, 1]])
    points = sample(Gaussian(6000, np.array([3.0, 0]), 2, shape, np.zeros(2), np.zeros(2)), rng)
    np.testing.assert_allclose(points.mean(axis=0), [3, 0], atol=0.2)
    np.testing.assert_allclose(np.cov(points.T), 4 * shape, rtol=0.1)


def test_folding_is_continuous_within_bounds_and_can_be_undone():
    places = fold(np.linspace(-7, 7, 14_001))
    assert (places.min(), places.max()) == (0, 1)
    assert np.abs(np.diff(places)).max() < 0.00101
    np.testing.assert_allclose(fold(unfold(places)), places, atol=1e-12)


def test_the_folding_kernel_agrees_with_numpy(rng):
    points = rng.normal(0.5, 2, (300, 7))
    inside = mirrored(points)
    low, high = (inside + MARGIN) ** 2, (1 + MARGIN - inside) ** 2
    bent = np.where(inside < 0.5, low / (4 * MARGIN), 1 - high / (4 * MARGIN))
    places = np.where(np.abs(inside - 0.5) > 0.5 - MARGIN, bent, inside)
    expected = np.clip(places + 2 * OVERSHOOT * (places - 0.5), 0, 1)
    np.testing.assert_allclose(fold(points), expected, atol=1e-12)


@pytest.mark.parametrize(("count", "n"), [(5, 1), (4, 9), (23, 10), (80, 40)])
def test_the_orthogonalising_kernel_agrees_with_numpys_qr(count, n, rng):
    steps, expected = rng.standard_normal((count, n)), []
    for block in np.split(steps, range(n, count, n)):
        directions, triangle = np.linalg.qr(block.T)
        lengths = np.copysign(np.linalg.norm(block, axis=1), triangle.diagonal())
        expected.append((directions * lengths).T)
    kernels.orthogonalise(steps)
    np.testing.assert_allclose(steps, np.concatenate(expected), atol=1e-9)


def test_a_rotated_narrow_valley_is_solved(rng):
    turn = np.linalg.qr(rng.normal(size=(6, 6)))[0] * np.logspace(0, 3, 6)
    result = ef.minimize(
        lambda x: sphere((x - 2) @ turn), BOX, seed=1, max_evaluations=3500, algorithm="cma"
    )
    assert (result.algorithm, result.fitness < 1e-10) == ("cma", True)


def test_an_optimum_in_a_corner_is_reached_from_within():
    f = Counted(np.sum)
    assert ef.minimize(f, BOX, algorithm="cma", seed=1, max_evaluations=1500).fitness < -30 + 1e-8
    assert np.abs(f.candidates).max() <= 5


def test_the_scan_solves_what_restarts_alone_do_not():
    options = {"batch": True, "seed": 1, "max_evaluations": 5000}
    assert ef.minimize(rastrigin, BOX, algorithm="cma", **options).fitness < 1e-8
    assert ef.minimize(rastrigin, BOX, algorithm=ef.CMA(scan=False), **options).fitness > 0.9


def test_restarts_double_the_population_up_to_a_limit_with_small_ones_between():
    flat = ef.minimize(
        lambda x: 0 * x[:, 0],
        BOX,
        batch=True,
        population=4,
        max_generations=900,
        seed=1,
        algorithm="cma",
    )
    sizes = flat.history["offspring"]
    assert np.unique(sizes).tolist() == [4, 8, 16, 32, 64, 128, 256]
    assert 4 in sizes[np.argmax(sizes) :]


def test_without_restarts_the_run_ends_when_it_has_converged():
    once = ef.CMA(restart=False)
    result = ef.minimize(lambda x: sphere(x) + 1, BOX, algorithm=once, max_evaluations=50_000)
    assert (result.stop_reason, result.fitness) == ("finished", pytest.approx(1, abs=1e-9))


def test_rounding_noise_near_zero_does_not_put_off_a_restart():
    def f(x):
        return (np.square(x) + 10 - 10 * np.cos(6.283 * (x - 1))).sum(axis=1)

    options = {"batch": True, "seed": 1, "initial": [np.zeros(6)], "max_evaluations": 5000}
    result = ef.minimize(f, BOX, algorithm=ef.CMA(sigma=1e-3), **options)
    assert result.history["offspring"].max() > result.history["offspring"][0]


@pytest.mark.usefixtures("no_figures")
def test_a_thousand_numbers_keep_no_matrix(tmp_path):
    box = ef.Reals(-5, 5, size=1000)
    result = ef.minimize(
        lambda x: sphere(x - 2), box, seed=1, algorithm="cma", max_evaluations=6000, out=tmp_path
    )
    assert result.fitness < 0.6 * result.history["best"][0]
    assert (tmp_path / "checkpoint.npz").stat().st_size < 1_000_000


@pytest.mark.parametrize(
    ("space", "f"),
    [
        (ef.Reals(0, 9), lambda x: (x - 3) ** 2),
        (ef.Reals([0, 3], [9, 3]), lambda x: sphere(x - 3)),
        (ef.FixedPoint(3), lambda x: sphere(x - 3)),
        (
            ef.Record(rate=ef.Reals(1e-9, 1, log=True), at=ef.Reals(0, 9, size=2)),
            lambda x: np.log10(x["rate"] / 1e-7) ** 2 + sphere(x["at"] - 3),
        ),
        (
            ef.Record(at=ef.Reals(0, 9, size=4), n=ef.Integers(1, 9), k=ef.Choice([4, 0, 1, 2])),
            lambda x: sphere(x["at"] - 3) + abs(x["n"] - 7) + x["k"],
        ),
    ],
    ids=["one", "pinned", "fixed point", "record", "mixed"],
)
def test_every_encoding_of_real_numbers_will_do(space, f):
    assert ef.minimize(f, space, algorithm="cma", seed=1, max_evaluations=3000).fitness < 1e-12


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (ef.Bits(9), {}, "which Bits is not"),
        (ef.Record(a=BOX, b=ef.Permutation(4)), {}, "which Permutation is not"),
        (BOX, {"toolbox": {"select": ef.operators.uniform}}, "never calls 'select'"),
    ],
)
def test_what_it_cannot_use_is_refused(space, options, message):
    with pytest.raises(ef.UsageError, match=message):
        ef.minimize(pytest.fail, space, algorithm="cma", **options)


@pytest.mark.parametrize("box", [ef.Reals(0.1, 0.7, size=5), ef.Reals(0.1, 0.7, size=5, log=True)])
def test_a_bound_is_hit_exactly(box):
    for search, bound in (ef.minimize, 0.1), (ef.maximize, 0.7):
        assert set(search(np.sum, box, seed=1, max_evaluations=1200).best) == {bound}


def test_an_optimum_very_near_a_bound_is_found_with_no_budget():
    box, options = ef.Reals(0, 1e10, size=4), {"algorithm": "cma", "batch": True, "seed": 1}
    result = ef.minimize(lambda x: np.square(x - 3).sum(axis=1), box, **options)
    assert (result.stop_reason, result.fitness < 1e-10) == ("stalled", True)


def test_the_margin_lets_a_whole_number_change_and_leaves_the_others(rng):
    narrow = Gaussian.around(np.array([0.45, 0.45, 0.45]), 1e-6, 20_000, diagonal=True)
    levels, example = np.array([10, 0, 10]), np.array([0.15, 0.15, 0.123])
    points = sample(with_margin(narrow, levels, example, 0.05), rng)
    np.testing.assert_allclose((points >= 0.5).mean(axis=0), [0.05, 0, 0], atol=0.005)


def test_chances_move_to_the_better_values_and_stop_at_the_margin(rng):
    chances = Categorical.uniform(np.array([3, 5]), margin=0.1)
    for _ in range(60):
        places = chances.sample(12, rng)
        chances = chances.told(places[(places != [0.5, 0.9]).sum(axis=1).argsort()])
    expected = [[0.05, 0.9, 0.05, 0, 0], [0.025, 0.025, 0.025, 0.025, 0.9]]
    np.testing.assert_allclose(chances.chances, expected, atol=0.01)


def test_a_gaussian_given_some_coordinates_has_the_conditional_covariance():
    shape = np.array([[4, 1.5, 1], [1.5, 1, 0], [1, 0, 3]])
    whole = Gaussian(6, np.arange(3.0), 2, shape, np.zeros(3), np.zeros(3))
    rest = whole.given(np.array([True, False, False]), 4)
    np.testing.assert_allclose(rest.shape, shape[1:, 1:] - np.outer(shape[0, 1:], shape[0, 1:]) / 4)


SHUFFLED = ef.Choice([5, 2, 7, 0, 4, 6, 1, 3])
MIXED = {
    "all kinds": (
        ef.Record(n=ef.Integers(0, 9, size=4), a=SHUFFLED, b=SHUFFLED, x=ef.Reals(0, 9, size=2)),
        lambda c: sphere(c["n"] - 7) + c["a"] + c["b"] + sphere(c["x"] - 3),
    ),
    "whole only": (ef.Integers(-9, 9, size=8), lambda c: sphere(np.cumsum(c - 2))),
    "choices only": (ef.Record(**dict.fromkeys("abcdef", SHUFFLED)), lambda c: sum(c.values())),
    "branches": (
        ef.OneOf(a=ef.Reals(0, 9), b=ef.Record(k=SHUFFLED, x=ef.Reals(0, 9)), c=SHUFFLED),
        lambda c: c[1]["k"] + (c[1]["x"] - 3) ** 2 if c[0] == "b" else 20 + c[1],
    ),
}


@pytest.mark.parametrize("steady", [False, True])
@pytest.mark.parametrize("name", MIXED)
def test_mixed_spaces_are_solved_without_the_scan(name, steady):
    space, f = MIXED[name]
    options = {"asynchronous": steady, "seed": 1, "max_evaluations": 2500, "stop_at": 1e-9}
    assert ef.minimize(f, space, algorithm=ef.CMA(scan=False), **options).stop_reason == "stop_at"


@pytest.mark.usefixtures("no_figures")
def test_a_mixed_run_resumes_exactly_before_and_after_genes_are_held(tmp_path):
    space, f = MIXED["all kinds"]
    options = {"algorithm": "cma", "seed": 1, "max_evaluations": 900}

    def interrupt(status):
        if status.generation % 25 == 10:
            raise KeyboardInterrupt

    while not (tmp_path / "result.npz").exists():
        with suppress(ef.Interrupted):
            ef.minimize(f, space, out=tmp_path, resume=True, observers=[interrupt], **options)
    whole = ef.minimize(f, space, **options)
    assert min(whole.history["offspring"]) < whole.history["offspring"][0]
    assert same_run(ef.load(tmp_path), whole)


def test_under_noise_the_population_suits_the_budget_unless_it_is_given():
    def size(**options):
        result = ef.minimize(sphere, BOX, algorithm="cma", noisy=True, max_generations=1, **options)
        return result.history["offspring"][0]

    assert size(max_evaluations=100) < size() < size(max_evaluations=10_000)
    assert size(max_evaluations=10_000, population=12) == 12


def test_a_good_start_is_refined_first():
    box, start = ef.Reals(-10, 10, size=20), np.full(20, 0.1)
    result = ef.minimize(sphere, box, initial=[start], seed=1, max_evaluations=500)
    assert result.fitness < sphere(start) / 10


def test_under_noise_the_answer_is_far_finer_than_the_noise(rng):
    def f(x):
        return np.square(x - 1).sum(axis=1) + rng.normal(size=len(x))

    result = ef.minimize(f, BOX, batch=True, noisy=True, seed=1, max_evaluations=5000)
    assert (result.evaluations, sphere(result.best - 1) < 0.1) == (5000, True)


def test_an_impossible_constraint_ends_the_run_soon():
    rule = Counted(lambda x: 1 + sphere(x))
    result = ef.minimize(sphere, BOX, constraints=[rule], seed=1, max_evaluations=100)
    assert (result.stop_reason, result.feasible, len(rule.values) < 100_000) == (
        "stalled",
        False,
        True,
    )


def test_a_run_resumes_exactly_in_every_phase(tmp_path):
    options = {"batch": True, "seed": 1, "max_evaluations": 2500}
    box, breaks = ef.Reals(-5, 5, size=3), []

    def interrupt(status):
        if status.record["nevals"] > 40 or status.generation % 90 == 0:
            breaks.append(status.record["nevals"])
            raise KeyboardInterrupt

    while not (tmp_path / "result.npz").exists():
        with suppress(ef.Interrupted):
            ef.minimize(rastrigin, box, out=tmp_path, resume=True, observers=[interrupt], **options)
    assert min(breaks) < 40 < max(breaks)
    assert same_run(ef.load(tmp_path), ef.minimize(rastrigin, box, **options))


@pytest.mark.parametrize("asynchronous", [False, True])
def test_screening_by_a_quadratic_speeds_up_a_short_run(asynchronous, monkeypatch, rng):
    turn = np.linalg.qr(rng.normal(size=(6, 6)))[0] * np.logspace(0, 1, 6)
    options = {"algorithm": "cma", "max_evaluations": 500, "asynchronous": asynchronous, "seed": 1}

    def reached():
        return ef.minimize(lambda x: sphere((x - 2) @ turn), BOX, **options).fitness

    screened = reached()
    monkeypatch.setattr("evoframe.algorithms.screening.MAX_GENES", 0)
    assert screened < reached() / 10


def test_under_noise_the_worst_samples_teach_too(monkeypatch):
    def gap(seed):
        noise = np.random.default_rng(seed)
        options = {"noisy": True, "batch": True, "max_evaluations": 2000, "seed": seed}

        def scores(x):
            return np.square(x - 1).sum(axis=1) * (1 + 0.5 * noise.normal(size=len(x)))

        return np.log(sphere(ef.minimize(scores, ef.Reals(-5, 5, size=12), **options).best - 1))

    both_sides = np.mean([gap(seed) for seed in range(12)])
    monkeypatch.setattr("evoframe.algorithms.cma_noise.REPULSION", 0)
    assert both_sides < np.mean([gap(seed) for seed in range(12)])
