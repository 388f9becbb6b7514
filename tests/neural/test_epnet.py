import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe.learn import Samples
from evoframe_neural import Architecture, EPNet, EPNetClassifier, EPNetRegressor
from evoframe_neural.epnet.algorithm import MUTATIONS, by_rank
from support import same_run


@pytest.fixture
def curve(rng):
    X = rng.uniform(-2, 2, (120, 3))
    return Samples(X, np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.05, 120))


@pytest.fixture
def table(curve):
    return pd.DataFrame(curve.X, columns=["wavy", "straight", "noise"]).assign(height=curve.y)


def run(problem, **options):
    return ef.run(problem, **{"seed": 1, "max_evaluations": 150, "population": 8} | options)


def counts(result, what):
    return {name: result.history[f"{name}_{what}"][-1] for name in MUTATIONS}


def test_a_run_reports_its_size_and_predict_agrees_with_it(cli, tmp_path, table):
    table.to_csv(tmp_path / "hills.csv", index=False)
    options = "--max-evaluations 300 --epochs 100 --split ordered --seed 1 --json --out run"
    status, out, err = cli(f"run epnet hills.csv {options}")
    metrics, graph = json.loads(out)["metrics"], ef.load("run").model.predictor.network
    assert (status, "lacks" in err) == (0, False)
    assert metrics["test_rmse"] < 0.15 * metrics["baseline_rmse"]
    assert metrics["connections"] == np.count_nonzero(graph.weights)
    assert metrics["hidden_nodes"] == len(graph.weights) - 1

    predictions = np.array(cli("predict run hills.csv")[1].split()[1:], float)
    errors = (predictions - table.height)[-metrics["test_rows"] :]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(metrics["test_rmse"], rel=1e-4)
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert all(text in page for text in ("wavy", "Error and size over time", "Mutations"))


def test_each_mutation_is_tried_and_accepted(curve):
    # Slow training leaves the GA something to find.
    algorithm = EPNet(first_epochs=5, epochs=3, ga_trials=200)
    result = run(Architecture(samples=curve), algorithm=algorithm, max_evaluations=500)
    tried, accepted = counts(result, "tried"), counts(result, "accepted")
    assert all(0 < accepted[name] < tried[name] for name in MUTATIONS)
    assert 16 + sum(tried.values()) == pytest.approx(result.evaluations, abs=4)


def test_the_mutations_are_tried_in_order_until_one_is_accepted(curve):
    history = run(Architecture(samples=curve), max_evaluations=None, max_generations=150).history
    tried, accepted = (
        np.diff([history[f"{name}_{what}"] for name in MUTATIONS]).T == 1
        for what in ("tried", "accepted")
    )
    for attempts, taken in zip(tried, accepted, strict=True):
        if attempts[0]:
            assert not attempts[1:].any()
            continue
        (which,) = np.flatnonzero(taken)
        assert attempts[which]
        assert attempts[3] if which > 3 else not attempts[which + 1 :].any()


def test_the_ga_may_have_fewer_trials_than_its_population(curve):
    algorithm = {"name": "epnet", "ga_trials": 3}
    assert counts(run(Architecture(samples=curve), algorithm=algorithm), "tried")["evolve_weights"]


def test_the_mutations_come_from_the_toolbox(curve):
    calls = []

    def never(genomes, *, encoding, rng):
        calls.append(len(genomes))
        return genomes

    toolbox = {"delete_nodes": never, "split_node": None}
    tried = counts(run(Architecture(samples=curve), toolbox=toolbox), "tried")
    assert calls
    assert tried["delete_nodes"] == tried["split_node"] == 0 < tried["delete_connections"]
    with pytest.raises(ef.UsageError, match="'delete_nodes' gave"):
        run(Architecture(samples=curve), toolbox={"delete_nodes": lambda g, **_: g + 1})


def test_parents_are_chosen_by_rank(rng):
    assert np.bincount(by_rank(range(4), 5000, rng=rng)) / 10_000 == pytest.approx(
        [0.4, 0.3, 0.2, 0.1], abs=0.02
    )


def test_the_classic_fitness_is_the_error_on_validation_rows(curve):
    marked = Samples(curve.X, curve.y, validation=np.arange(120) >= 80)
    classic = {"training_weight": 0, "parsimony": 0, "momentum": 0, "decay": 0}
    result = run(Architecture(samples=marked, **classic, final_epochs=0))
    errors = result.model.predict(curve.X[80:]) - curve.y[80:]
    assert result.fitness == pytest.approx(np.mean(errors**2) / curve.y.var(), rel=1e-4)


def test_the_last_training_learns_from_validation_rows(curve):
    far = curve.X[:, 0] > 1
    marked = Samples(curve.X, curve.y + 3 * far, validation=far)
    models = [run(Architecture(samples=marked, final_epochs=n)).model for n in (0, 200)]
    without, with_it = (np.abs(model.predict(curve.X) - marked.y)[far].mean() for model in models)
    assert with_it < 0.7 * without


def test_test_rows_change_nothing(table):
    changed = table.copy()
    changed.iloc[-24:] *= -7
    one, other = (run("epnet", data=data, split="ordered") for data in (table, changed))
    assert same_run(one, other)
    assert one.model.predict(table).tolist() == other.model.predict(table).tolist()


@pytest.mark.parametrize("budget", [1, 2, 9, 17, 60])
def test_a_budget_is_used_and_never_exceeded(curve, budget):
    problem = Architecture(samples=curve)
    result = run(problem, max_evaluations=budget)
    assert result.evaluations == budget
    assert result.fitness == problem.evaluate(result.best[None])[0]
    assert np.std(result.model.predict(curve.X) - curve.y) < 0.6 * curve.y.std()


@pytest.mark.usefixtures("no_figures")
def test_resuming_a_finished_run_equals_a_longer_run(tmp_path):
    options = {"data": "sklearn:iris", "max_evaluations": None}
    run("epnet", **options, max_generations=10, out=tmp_path / "run")
    resumed = ef.resume(tmp_path / "run", max_generations=40)
    whole = run("epnet", **options, max_generations=40)
    assert same_run(resumed, whole)
    assert resumed.metrics == whole.metrics


@pytest.mark.parametrize("algorithm", ["ega", "ep"])
def test_other_algorithms_can_search_architectures(table, algorithm):
    metrics = run("epnet", data=table, algorithm=algorithm).metrics
    assert metrics["test_rmse"] < 0.3 * metrics["baseline_rmse"]


@pytest.mark.parametrize("bits", [2, 3, 4])
def test_a_truth_table_is_learnt_whole_by_a_small_network(bits):
    X = np.array(list(product((0, 1), repeat=bits)))
    model = EPNetClassifier(random_state=0).fit(X, X.sum(axis=1) % 2)
    assert model.score(X, X.sum(axis=1) % 2) == 1
    assert 1 <= model.n_hidden_ <= bits / 2 + 1


def test_validating_on_a_copy_is_validating_on_the_training_rows(curve):
    options = {"max_evaluations": 60, "random_state": 0}
    copied = EPNetRegressor(**options).fit(curve.X, curve.y, curve.X, curve.y)
    unsplit = EPNetRegressor(**options, validation_size=0).fit(curve.X, curve.y)
    assert copied.predict(curve.X) == pytest.approx(unsplit.predict(curve.X), abs=0.01)


def test_a_straight_line_needs_no_hidden_node(curve, rng):
    y = 3 * curve.X[:, 0] + rng.normal(0, 0.1, 120)
    model = EPNetRegressor(parsimony=2, max_evaluations=600, random_state=0).fit(curve.X, y)
    assert (model.n_hidden_, model.n_connections_) == (0, 2)


def test_the_fitness_uses_the_users_validation_rows(curve):
    options = {"training_weight": 0, "parsimony": 0, "final_epochs": 0, "max_evaluations": 60}
    X_val, y_val = curve.X[80:], curve.y[80:]
    model = EPNetRegressor(**options).fit(curve.X[:80], curve.y[:80], X_val=X_val, y_val=y_val)
    error = np.mean((model.predict(X_val) - y_val) ** 2) / curve.y.var()
    assert model.result_.fitness == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize(
    ("validation", "message"),
    [
        ({"X_val": np.eye(4)}, "both X_val and y_val"),
        ({"X_val": np.eye(2), "y_val": [0, 1]}, "2 features"),
        ({"X_val": np.eye(4), "y_val": list("abab")}, "numbers, and the other text"),
    ],
)
def test_bad_validation_rows_are_refused(validation, message):
    with pytest.raises(ValueError, match=message):
        EPNetClassifier().fit(np.eye(4), [0, 1, 0, 1], **validation)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start_hidden": (5, 2)}, "the least and then the greatest"),
        ({"start_density": 0}, "start_density"),
        ({"max_hidden": 10**9}, "too large for memory"),
        ({"norm": "log_loss", "task": "regression", "target": 1}, "log_loss is for classes"),
        ({"validation_size": 1}, "validation_size"),
        ({"algorithm": "backprop"}, "the problem weights"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ef.UsageError, match=message):
        run("epnet", data="sklearn:iris", **options)


def test_the_algorithm_refuses_other_problems():
    with pytest.raises(ef.UsageError, match="suits the problem epnet"):
        ef.maximize(sum, ef.Bits(5), algorithm="epnet")
