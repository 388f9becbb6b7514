from dataclasses import replace

import numpy as np
import pytest

import evoframe as ef
from evoframe.learn import NORMS, Samples, softmax
from evoframe_neural import Weights
from neural.plain import ACTIVATIONS, plain_outputs
from support import ALGORITHMS, python, same_run


@pytest.fixture
def quadrants(rng):
    """Two classes that are not linearly separable."""
    X = rng.uniform(0.3, 1.5, (80, 2)) * rng.choice([-1, 1], (80, 2))
    return Samples(X, (X.prod(axis=1) > 0).astype(int), ("odd", "even"))


@pytest.fixture
def curve(rng):
    X = rng.uniform(-1.7, 1.7, (60, 1))
    return Samples(X, 1000 + 50 * np.sin(2 * X[:, 0]))


def fit(samples, **options):
    common = {name: options.pop(name) for name in ef.RunOptions.model_fields if name in options}
    problem = Weights(samples=samples, **options)
    return problem, ef.run(problem, **{"seed": 1} | common)


def accuracy(result, samples):
    return np.mean(result.model.predictor.predict(samples.X) == samples.y)


@pytest.mark.parametrize("norm", NORMS)
def test_each_norm_learns_and_the_fitness_is_that_of_the_predictions(quadrants, norm):
    problem, result = fit(quadrants, norm=norm, max_evaluations=1500)
    predictor = result.model.predictor
    outputs = plain_outputs(predictor.network, result.best, quadrants.X)
    outputs = softmax(outputs) if norm == "log_loss" else outputs
    penalty = problem.decay * np.square(result.best[~problem.network.biases()]).sum()

    assert accuracy(result, quadrants) == 1
    assert predictor.outputs(quadrants.X) == pytest.approx(outputs, abs=1e-4)
    assert result.fitness == problem.evaluate(result.best[None])[0]
    expected = NORMS[norm](quadrants.targets, outputs) + penalty
    assert result.fitness == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_layer_has_its_own_activation(curve, activation):
    layers = {"hidden": (4, 3), "activation": ("tanh", activation)}
    _, result = fit(curve, **layers, max_evaluations=3000)
    predictor = result.model.predictor
    assert predictor.network.activations == ("tanh", activation, "linear")
    signals = plain_outputs(predictor.network, result.best, curve.X)
    predictions = predictor.predict(curve.X)
    assert predictions == pytest.approx(predictor.target.unscale(signals)[:, 0], abs=0.01)
    assert np.std(predictions - curve.y) < 0.5 * np.std(curve.y)


@pytest.mark.parametrize("activation", ["logistic", "tanh", "relu"])
def test_a_bounded_output_reaches_every_target(curve, activation):
    _, result = fit(curve, output_activation=activation)
    assert result.model.predictor.predict(curve.X) == pytest.approx(curve.y, abs=5)


@pytest.mark.parametrize(
    ("options", "weights"), [({"hidden": 2}, 12), ({"hidden": 0}, 6), ({"hidden": [3, 2]}, 23)]
)
def test_the_genome_has_a_weight_for_each_connection_and_bias(quadrants, options, weights):
    problem, result = fit(quadrants, **options, max_evaluations=5)
    assert len(result.best) == weights
    layers = problem.network.layers(result.best)
    assert [len(layer) for layer in layers] == list(problem.network.sizes[1:])
    assert (np.concatenate(layers, axis=None) == result.best).all()
    assert problem.encoding().as_bits().length == 32 * weights


@pytest.mark.parametrize("name", [*ALGORITHMS, "backprop"])
def test_every_algorithm_improves_the_network(quadrants, name):
    algorithm = ALGORITHMS.get(name, name)
    problem, result = fit(quadrants, algorithm=algorithm, max_generations=150)
    assert result.fitness < 0.95 * result.history["best"][0]
    assert result.fitness == problem.evaluate(result.best[None])[0]


@pytest.mark.parametrize("options", [{"descent": False}, {"algorithm": ef.EGA(classic=True)}])
def test_evolution_alone_takes_no_gradient_step(quadrants, monkeypatch, options):
    monkeypatch.setattr("evoframe_neural.objective.descend", None)
    _, result = fit(quadrants, **options, decay=0, norm="mse", max_evaluations=15_000)
    assert accuracy(result, quadrants) >= 0.95


def test_descent_gets_further_than_evolution_alone(curve):
    results = [fit(curve, decay=0, descent=on, max_evaluations=1000)[1] for on in (True, False)]
    assert results[0].fitness < 0.1 * results[1].fitness


def test_parity_is_learnt_in_full():
    X = np.array([[row >> bit & 1 for bit in range(4)] for row in range(16)], float)
    parity = Samples(X, X.sum(axis=1).astype(int) % 2, ("0", "1"))
    assert accuracy(fit(parity)[1], parity) == 1


def test_noise_gets_more_decay_than_a_clean_curve(curve, rng):
    noisy = [replace(curve, y=rng.normal(size=len(curve))) for _ in range(7)]
    clean_decay, *noisy_decays = (fit(s, max_evaluations=1)[0].decay for s in (curve, *noisy))
    assert np.median(noisy_decays) >= 30 * clean_decay


def test_sae_is_reached_by_stages_and_has_the_least_largest_error(curve, rng):
    noisy = replace(curve, y=curve.y + rng.exponential(8, len(curve)))
    results = [fit(noisy, norm=norm, hidden=3)[1] for norm in ("sae", "mse")]
    largest = [np.abs(r.model.predictor.predict(noisy.X) - noisy.y).max() for r in results]
    labels = [stage.label for stage in results[0].stages]
    assert labels == ["mse", "4-norm", "16-norm", "64-norm", "256-norm", "sae"]
    assert largest[0] == pytest.approx(results[0].fitness * noisy.y.std(), rel=1e-4)
    assert largest[0] < 0.8 * largest[1]


def test_a_staged_run_never_ends_worse_than_the_users_own_start(curve, rng):
    noisy = replace(curve, y=curve.y + rng.exponential(8, len(curve)))
    _, long = fit(noisy, norm="sae", hidden=3)
    _, short = fit(noisy, norm="sae", hidden=3, initial=[long.best], max_evaluations=300)
    assert short.fitness <= long.fitness


def test_the_panels_name_the_columns_and_classes_and_hold_every_weight(quadrants):
    problem, result = fit(replace(quadrants, names=("up", "on")), hidden=(3, 2), max_evaluations=9)
    _, drawing, *tables = (panel.content for panel in problem.panels(result))
    assert {"up", "on", "odd", "even"} <= {text.get_text() for text in drawing.axes[0].texts}
    assert [row[0] for row in tables[0].rows] == ["bias", "up", "on"]
    assert tables[-1].header == ["from", "odd", "even"]
    listed = [np.array([row[1:] for row in table.rows]).T for table in tables]
    assert np.concatenate(listed, axis=None) == pytest.approx(result.best, abs=1e-4)


def test_sae_says_when_it_cannot_judge_a_classifier(quadrants):
    _, hopeless = fit(quadrants, norm="sae", hidden=0, max_evaluations=1000)
    _, solved = fit(quadrants, norm="sae", max_evaluations=1000)
    assert "another norm" in hopeless.notes[0]
    assert not solved.notes


def test_a_custom_norm_sees_targets_in_their_own_units(curve):
    def never_short(targets, outputs):
        return np.where(outputs < targets, 200 * (targets - outputs), outputs - targets).mean()

    _, result = fit(curve, norm=never_short, hidden=1, max_evaluations=4000)
    predictions = result.model.predictor.predict(curve.X)
    assert result.fitness == never_short(curve.y, predictions)
    assert np.mean(predictions >= curve.y) > 0.9


def test_a_custom_norm_sees_probabilities_and_cannot_modify_the_targets(quadrants):
    def mistakes(targets, outputs):
        assert outputs.sum(axis=1) == pytest.approx(1)
        wrong = np.sum(targets.argmax(axis=1) != outputs.argmax(axis=1))
        targets[:] = 0
        return wrong

    _, result = fit(quadrants, norm=mistakes, hidden=1, max_evaluations=600)
    assert result.fitness == round((1 - accuracy(result, quadrants)) * len(quadrants)) > 0


@pytest.mark.parametrize("budget", [1, 2, 7, 45, 333])
@pytest.mark.parametrize("norm", ["mse", "mae", "sae"])
def test_a_budget_is_used_and_never_exceeded(curve, norm, budget):
    problem, result = fit(curve, norm=norm, max_evaluations=budget)
    assert result.evaluations == budget
    assert result.fitness == problem.evaluate(result.best[None])[0]


def test_another_plan_can_run_weights_as_its_stages(curve):
    class Twice(ef.Problem):
        def plan(self, stages):
            Weights(samples=curve[:30], norm="sae").train(stages, share=0.5)
            self.left = stages.evaluations_left
            self.inner = Weights(samples=curve, norm="mae")
            return self.inner.train(stages)

    outer = Twice()
    result = ef.run(outer, seed=1, max_evaluations=2000)
    assert outer.left == pytest.approx(1000, abs=6)
    assert result.evaluations == 2000
    assert outer.inner.predictor(result).predict(curve.X) == pytest.approx(curve.y, abs=5)


@pytest.mark.parametrize("options", [{"norm": "sae"}, {"algorithm": "backprop"}])
@pytest.mark.usefixtures("no_figures")
def test_an_interrupted_run_resumes_exactly(tmp_path, options):
    def interrupt(status):
        if status.generation == 35:
            raise KeyboardInterrupt

    options = options | {"data": "sklearn:iris", "hidden": 2, "seed": 3, "max_generations": 50}
    with pytest.raises(ef.Interrupted):
        ef.run("weights", **options, out=tmp_path / "run", observers=[interrupt])
    assert same_run(ef.resume(tmp_path / "run"), ef.run("weights", **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden": 10**12}, "too large for memory"),
        ({"hidden": (3, -1)}, "hidden"),
        ({"norm": "msee"}, "mse, mae, mee, sae, log_loss"),
        ({"norm": "log_loss"}, "is for classes"),
        ({"norm": lambda targets, outputs: outputs, "descent": False}, "one number"),
        ({"activation": ("tanh", "relu")}, "one for each"),
        ({"output_activation": "sine"}, "logistic"),
        ({"decay": float("nan")}, "decay"),
        ({"algorithm": "backprop", "norm": "sae"}, "cannot differentiate the norm sae"),
        ({"algorithm": "backprop", "norm": max}, "cannot differentiate a norm of your own"),
        ({"algorithm": "backprop", "activation": "step"}, "cannot differentiate the activation"),
    ],
)
def test_bad_options_are_refused_before_any_generation(curve, options, message):
    seen = []
    with pytest.raises(ef.UsageError, match=message):
        fit(curve, **options, observers=[seen.append])
    assert not seen


def test_backprop_refuses_other_problems():
    with pytest.raises(ef.UsageError, match="problem weights"):
        ef.run("onemax", algorithm="backprop")


def test_backprop_follows_the_momentum_rule(curve):
    algorithm = {"name": "backprop", "learning_rate": 0.05, "momentum": 0.5, "batch_size": 60}
    weights, change = np.linspace(-0.5, 0.5, 16), 0
    problem, result = fit(curve, algorithm=algorithm, initial=[weights], max_generations=3)
    for _ in range(3):
        change = 0.5 * change - 0.05 * problem.objective.gradient(weights)
        weights = weights + change
    assert result.population[0] == pytest.approx(weights, abs=1e-5)


def test_the_entry_point_imports_no_heavy_library():
    heavy = "{'numba', 'pandas', 'sklearn', 'matplotlib'}"
    done = python("-c", f"import sys, evoframe_neural.plugin; print({heavy} & set(sys.modules))")
    assert done.stdout.strip() == "set()", done.stderr


def test_inputs_are_clipped_in_classification_but_not_in_regression():
    from evoframe_neural import GeneticMLPClassifier, GeneticMLPRegressor

    X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    total, beyond = X @ [1, 0.2], [[0.9, -1e4], [2, 0]]
    classifier = GeneticMLPClassifier(random_state=0).fit(X, total > 0)
    assert classifier.predict(beyond).tolist() == [True, True]
    assert GeneticMLPRegressor((), random_state=0).fit(X, total).predict(beyond)[1] > 1.9
