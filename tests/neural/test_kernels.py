"""The compiled kernels agree with plain NumPy implementations."""

import numpy as np
import pytest

import evoframe as ef
from evoframe import compiled
from evoframe_neural.network import Network
from evoframe_neural.objective import ForwardPass, Objective
from neural.plain import ACTIVATIONS, plain_outputs

SMOOTH_NORMS = ["mse", "mae", "mee", "log_loss", 4, 64]
NORMS = [*SMOOTH_NORMS, "sae"]


def plain_score(network, weights, inputs, targets, norm, decay=0.0):
    outputs = plain_outputs(network, weights, inputs)
    errors = np.abs(outputs - targets)
    penalty = decay * np.sum(weights[~network.biases()] ** 2)
    match norm:
        case "sae":
            return errors.max() + penalty
        case "mse":
            terms = errors**2
        case "mae":
            terms = errors
        case "mee":
            terms = 10**errors
        case "log_loss":
            terms = targets * (np.logaddexp.reduce(outputs, axis=1, keepdims=True) - outputs)
        case power:
            return (np.sum(errors**power) / len(inputs)) ** (1 / power) + penalty
    return terms.sum() / len(inputs) + penalty


def make_case(rng, network, samples, networks=4):
    weights = rng.normal(0, 0.5, (networks, network.n_weights)).astype(np.float32).astype(float)
    inputs = rng.normal(size=(samples, network.sizes[0]))
    targets = np.eye(network.sizes[-1])[rng.integers(network.sizes[-1], size=samples)]
    return weights, inputs, targets


def test_the_number_of_weights_includes_the_biases():
    shapes = [(3, 2, 2), (13, 5, 3), (12, 2, 1)]
    assert [Network(sizes, ("tanh", "linear")).n_weights for sizes in shapes] == [14, 88, 29]


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("sizes", [(1, 1), (13, 5, 3), (4, 6, 1, 7, 2)])
def test_outputs_agree_with_numpy(rng, activation, sizes):
    network = Network(sizes, (activation,) * (len(sizes) - 1))
    weights, inputs, _ = make_case(rng, network, 250)
    expected = [plain_outputs(network, row, inputs) for row in weights]
    np.testing.assert_allclose(ForwardPass(network, inputs).outputs(weights), expected, atol=1e-5)


@pytest.mark.parametrize("activation", ["logistic", "tanh"])
def test_activations_are_as_exact_as_float32(activation):
    x = np.linspace(-100, 100, 200_001, dtype=np.float32).astype(float)[:, None]
    outputs = ForwardPass(Network((1, 1), (activation,)), x).outputs(np.array([[0.0, 1.0]]))
    np.testing.assert_allclose(outputs[0], ACTIVATIONS[activation](x), atol=3e-7, rtol=0)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("samples", [1, 31, 32, 33, 224, 225, 1000])
def test_scores_agree_with_numpy(rng, norm, samples):
    network = Network((4, 5, 2, 3), ("tanh", "relu", "linear"))
    weights, inputs, targets = make_case(rng, network, samples)
    expected = [plain_score(network, row, inputs, targets, norm, 0.01) for row in weights]
    scores = Objective(network, inputs, targets, norm, 0.01).scores(weights)
    np.testing.assert_allclose(scores, expected, rtol=1e-5)


@pytest.mark.parametrize(("norm", "error"), [("mee", 100), (64, 1e4), (64, 1e-4), ("mse", 0)])
def test_steep_norms_neither_overflow_nor_vanish(norm, error):
    network, weights = Network((1, 1), ("linear",)), np.zeros((1, 2))
    inputs, targets = np.zeros((500, 1)), np.linspace(0, error, 500)[:, None]
    score = Objective(network, inputs, targets, norm).scores(weights)[0]
    assert score == pytest.approx(plain_score(network, weights[0], inputs, targets, norm), 1e-4)


@pytest.mark.parametrize("norm", NORMS)
def test_a_score_depends_on_neither_the_batch_nor_the_threads(rng, norm, monkeypatch):
    network = Network((13, 5, 3), ("tanh", "logistic"))
    weights, inputs, targets = make_case(rng, network, 500, networks=21)
    objective = Objective(network, inputs, targets, norm, 0.01)
    alone = [objective.scores(row[None])[0] for row in weights]
    assert objective.scores(weights).tolist() == alone
    monkeypatch.setattr(compiled, "WORK_PER_THREAD", 1)
    assert objective.scores(weights).tolist() == alone


def test_a_samples_outputs_do_not_depend_on_the_other_samples(rng):
    network = Network((13, 5, 3), ("tanh", "logistic"))
    weights, inputs, _ = make_case(rng, network, 300)
    together = ForwardPass(network, inputs).outputs(weights)
    assert np.array_equal(
        ForwardPass(network, inputs[237:240]).outputs(weights), together[:, 237:240]
    )


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_huge_inputs_give_finite_outputs(rng, activation):
    network = Network((3, *[20] * 30, 2), (activation,) * 31)
    weights = rng.uniform(-8, 8, (2, network.n_weights))
    inputs = rng.choice([-np.inf, -1e300, 0, 1e30, np.inf], (50, 3))
    assert np.isfinite(ForwardPass(network, inputs).outputs(weights)).all()
    assert np.isfinite(Objective(network, inputs, np.zeros((50, 2)), "mse").scores(weights)).all()


@pytest.mark.parametrize("norm", SMOOTH_NORMS)
@pytest.mark.parametrize("hidden", ["tanh", "logistic", "relu"])
@pytest.mark.parametrize("samples", [None, np.arange(3, 260, 7)])
def test_the_gradient_agrees_with_finite_differences(rng, norm, hidden, samples):
    network = Network((3, 4, 3, 2), (hidden, "tanh", "linear"))
    (weights,), inputs, targets = make_case(rng, network, 260, networks=1)
    gradient = Objective(network, inputs, targets, norm, 0.01).gradient(weights, samples)
    if samples is not None:
        inputs, targets = inputs[samples], targets[samples]

    def score(weights):
        return plain_score(network, weights, inputs, targets, norm, 0.01)

    nudges = 1e-7 * np.eye(len(weights))
    expected = (
        np.array([score(weights + nudge) - score(weights - nudge) for nudge in nudges]) / 2e-7
    )
    np.testing.assert_allclose(gradient, expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("norm", SMOOTH_NORMS)
def test_descent_improves_within_the_limit(rng, norm):
    network = Network((4, 5, 3), ("tanh", "linear"))
    weights, inputs, targets = make_case(rng, network, 60)
    weights = weights.clip(-0.75, 0.75)
    objective = Objective(network, inputs, targets, norm)
    better = objective.descend(weights, steps=50, limit=0.75)
    assert np.all(objective.scores(better) < objective.scores(weights))
    assert np.abs(better).max() <= 0.75


def test_descent_finds_the_ridge_solution(rng):
    inputs = rng.normal(size=(300, 6)) * [1, 2, 4, 0.5, 1, 1]
    targets = inputs @ rng.normal(size=(6, 1)) + 2 + rng.normal(0, 0.1, (300, 1))
    design = np.c_[np.ones(300), inputs]
    expected = np.linalg.solve(design.T @ design + np.diag([0] + [3.0] * 6), design.T @ targets)
    objective = Objective(Network((6, 1), ("linear",)), inputs, targets, "mse", 3.0 / 300)
    np.testing.assert_allclose(objective.descend(np.zeros((1, 7)), 40, 8.0), expected.T, atol=2e-3)


def test_descent_stays_at_a_perfect_network():
    inputs, weights = np.arange(5.0)[:, None], np.array([[1.0, 2.0]])
    objective = Objective(Network((1, 1), ("linear",)), inputs, 1 + 2 * inputs, "mse")
    assert np.array_equal(objective.descend(weights, 10, 8.0), weights)


def test_arrays_of_the_wrong_shape_never_reach_a_kernel():
    network = Network((2, 1), ("linear",))
    with pytest.raises(ValueError, match="needs 2 columns"):
        ForwardPass(network, np.zeros((5, 3)))
    with pytest.raises(ValueError, match="has 3 weights"):
        ForwardPass(network, np.zeros((5, 2))).outputs(np.zeros((1, 4)))
    with pytest.raises(ValueError, match="5 samples cannot have 4 targets"):
        Objective(network, np.zeros((5, 2)), np.zeros((4, 1)), "mse")


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_network_gives_outputs_for_any_weights_and_inputs(activation, rng):
    network = Network((3, 4, 2), (activation, "linear"))
    weights, X = rng.normal(size=(5, network.n_weights)), rng.normal(size=(5, 7, 3))
    expected = [plain_outputs(network, *each) for each in zip(weights, X, strict=True)]
    np.testing.assert_allclose(network.outputs(weights[:, None], X), expected)
    np.testing.assert_allclose(network.outputs(weights[0], X[0]), expected[0])
    np.testing.assert_allclose(network.outputs(weights[0], X[0, 0].tolist()), expected[0][0])
    with pytest.raises(ef.UsageError, match="takes 26 weights and 3 inputs"):
        network.outputs(weights[0], [1, 2])
