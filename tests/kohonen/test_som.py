"""The problem `som`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import evoframe as ef
from evoframe.learn import Samples
from evoframe.testing import CHECKS
from evoframe_kohonen import Kohonen

IRIS = {"data": "sklearn:iris", "seed": 1}
RULES = {
    "kohonen": {},
    "batch": {"algorithm": "batch"},
    "evolved": {"algorithm": "ega", "max_evaluations": 40},
    "fuzzy": {"fuzzy": True, "max_evaluations": 40},
    "fuzzy batch": {"fuzzy": True, "algorithm": "batch"},
}
every_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)


def on(X, **options):
    return ef.find_problem("som")(samples=Samples(X), **options)


@every_rule
@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_a_random_start_unfolds_over_a_square(rule, topology, rng):
    options = {"shape": (6, 6), "topology": topology, "init": "random", "scale": "none"}
    metrics = ef.run("som", data=rng.random((600, 2)), seed=1, **options, **rule).metrics
    assert metrics["quantization_error"] < 0.09
    assert metrics["topographic_error"] < 0.08


def test_a_torus_closes_round_a_circle(rng):
    turns = rng.uniform(0, 2 * np.pi, 500)
    som = on(np.column_stack((np.cos(turns), np.sin(turns))), shape=(1, 12), toroidal=True)
    gaps = ef.run(som, seed=1).model.predictor.u_matrix()
    assert gaps.max() < 1.5 * gaps.min()


@pytest.mark.parametrize("name", ["kohonen", "batch", "fuzzy"])
@pytest.mark.parametrize("check", [c for c in CHECKS if c.__name__ != "check_workers"])
@pytest.mark.usefixtures("no_figures")
def test_the_contract(name, check):
    options = {key: value for key, value in RULES[name].items() if key != "max_evaluations"}
    check("som", data="sklearn:iris", shape=(3, 3), **options)


def test_evolution_ends_below_kohonens_energy():
    options = IRIS | {"shape": (4, 4), "drop": "target"}
    kohonen = min(ef.run("som", **options | {"seed": seed}).fitness for seed in range(3))
    assert ef.run("som", **options, algorithm="ega").fitness <= kohonen


def test_the_size_grows_with_the_rows_and_follows_their_shape(rng):
    shapes = [
        ef.run(on(rng.normal(size=(rows, 2)) * spread, epochs=1), seed=1).best.shape[:2]
        for rows, spread in ((1, 1), (100, [1, 1]), (1600, [1, 1]), (1600, [1, 9]))
    ]
    assert shapes == [(1, 1), (7, 7), (14, 14), (10, 20)]


@every_rule
def test_rows_with_missing_values_train_a_map_that_imputes_them(rule, rng):
    X = load_iris().data
    gaps = rng.random(X.shape) < 0.2
    gaps[0] = True
    holed = np.where(gaps, np.nan, X)
    problem = {"fuzzy": rule.get("fuzzy", False), "shape": (5, 5)}
    run = {name: value for name, value in rule.items() if name != "fuzzy"}
    filled = ef.run(on(holed, **problem), seed=1, **run).model.predictor.impute(holed)
    np.testing.assert_array_equal(filled[~gaps], X[~gaps])
    assert np.abs(filled - X)[gaps].mean() < 0.6 * np.abs(X.mean(axis=0) - X)[gaps].mean()


@pytest.mark.parametrize(("unit", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_units_and_offsets_do_not_matter(unit, offset):
    X = load_iris().data
    plain, moved = (ef.run(on(rows), seed=1).fitness for rows in (X, X * unit + offset))
    assert moved / unit**2 == pytest.approx(plain, 0.03)


@pytest.mark.parametrize("algorithm", ["kohonen", "batch"])
@pytest.mark.parametrize("cell", [1e5, 1e8, 1e30])
def test_an_outlier_does_not_collapse_the_map(algorithm, cell):
    X = load_iris().data
    X[7, 2] = cell
    trained = ef.run(on(X), algorithm=algorithm, seed=1).model.predictor
    assert trained.quantization_error(X[8:]) < 0.7


@every_rule
@pytest.mark.parametrize("rows", [[[1, 2]], [[1, 2]] * 9, [[1, 2], [3, 2]]], ids=str)
def test_too_few_different_rows_still_give_a_map(rule, rows):
    X, run = np.array(rows, float), {name: value for name, value in rule.items() if name != "fuzzy"}
    result = ef.run(on(X, shape=(3, 3), fuzzy="fuzzy" in rule), seed=1, **run)
    assert result.model.predictor.quantization_error(X) < 0.05


@pytest.mark.parametrize("limit", [{"max_evaluations": 9}, {"max_generations": 8}])
def test_a_schedule_fits_itself_to_a_limit(limit):
    limited = ef.run("som", **IRIS, **limit)
    np.testing.assert_array_equal(limited.best, ef.run("som", **IRIS, epochs=8).best)
    assert not any("to go" in note for note in limited.notes)


def test_the_lectures_factors_run_until_convergence():
    rule = Kohonen(rate_factor=0.9, radius_factor=0.95)
    result = ef.run("som", **IRIS, algorithm=rule)
    assert result.stop_reason == "finished"
    assert 40 < result.generations < 200
    assert result.metrics["topographic_error"] < 0.1


def test_the_target_does_not_affect_training():
    labelled = ef.run("som", **IRIS, target="target")
    np.testing.assert_array_equal(labelled.best, ef.run("som", **IRIS, drop="target").best)
    assert labelled.metrics["leave_one_out_accuracy"] > 0.9


def test_rows_without_a_label_train_the_map_and_get_one():
    X, y = load_iris(return_X_y=True)
    names = np.array(["x", "y", "z"])[y]
    table = pd.DataFrame(X, columns=[*"abcd"]).assign(
        kind=np.where(np.arange(150) % 5, None, names)
    )
    model = ef.run("som", data=table, target="kind", seed=1).model
    assert np.mean(model.predict(table) == names) > 0.85


def test_a_class_without_a_neuron_is_named():
    notes = ef.run("som", **IRIS, target="target", shape=(1, 2)).notes
    assert any("No neuron has the class" in note for note in notes)


def test_the_saved_map_predicts_as_it_was_measured(cli):
    _, out, _ = cli("run som sklearn:iris --target target --shape 3x4 --seed 1 --out map --json")
    metrics = json.loads(out)["metrics"]
    answers = pd.read_csv(io.StringIO(cli("predict map sklearn:iris")[1]))
    assert np.mean(answers.prediction == load_iris().target) == metrics["train_accuracy"]
    assert answers.distance.mean() == pytest.approx(metrics["quantization_error"])
    assert (answers.neuron == 4 * answers.map_row + answers.map_column).all()


def test_another_problem_can_train_a_map_as_a_stage(rng):
    X, maps = rng.normal(size=(80, 3)), []

    class Outer(ef.find_problem("onemax")):
        def plan(self, stages):
            som = on(X, shape=(3, 4))
            maps.append(som.predictor(stages.search(som, share=0.5)))
            return stages.search(self)

    ef.run(Outer, seed=1, max_evaluations=100)
    (trained,) = maps
    assert (trained.codebook.shape, trained.positions.shape) == ((3, 4, 3), (12, 2))
    squares = np.square(X[:, None] - trained.codebook.reshape(12, 3)).sum(axis=2)
    np.testing.assert_array_equal(trained.predict(X), squares.argmin(axis=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--shape 7", "rows and the columns"),
        ("--shape 0x3", "greater than 0"),
        ("--shape 9000x9000", "too large"),
        ("--shape 3x4 --topology hexagonal --toroidal", "even number"),
        ("--fuzziness 2", "Set fuzzy too"),
        ("--fuzzy --algorithm kohonen", "use ega or batch"),
        ("--rate-factor 0.9", "or neither"),
        ("--algorithm glvq", "trains the problem lvq"),
    ],
)
def test_a_mistake_is_named(cli, options, message):
    status, _, error = cli(f"run som sklearn:iris {options}")
    assert status == 2
    assert message in error
