"""EPNet's parts: the kernels, the importance test and the mutations."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from evoframe.learn import NORMS
from evoframe_neural.epnet import Architectures, Graph, mutations
from evoframe_neural.epnet.importance import importance
from evoframe_neural.epnet.predictor import class_probabilities
from evoframe_neural.epnet.training import GraphObjective, outputs
from neural.plain import plain_graph_outputs

KINDS = {"a quantity": (1, False, "mse")} | {
    f"{count} classes, {norm}": (width, True, norm)
    for count, width in ((2, 1), (3, 3))
    for norm in ("mse", "log_loss")
}


def architectures(inputs=4, outputs=1, max_hidden=6):
    ranges = {"start_hidden": (0, 5), "start_density": (0.3, 1)}
    return Architectures(inputs=inputs, outputs=outputs, max_hidden=max_hidden, **ranges)


def random_graph(rng, outputs=1, hidden=4, density=0.7):
    graph = architectures(outputs=outputs).random_graph(hidden, density, rng)
    return replace(graph, weights=graph.links * rng.normal(0, 0.7, graph.links.shape))


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def case(request, rng):
    """A graph and an objective, whose samples fill more than one tile and need padding."""
    width, classes, norm = request.param
    X, labels = rng.normal(size=(251, 4)), rng.integers(max(width, 2), size=251)
    targets = np.eye(max(width, 2))[labels, -width:] if classes else rng.normal(size=(251, 1))
    return random_graph(rng, width), GraphObjective(X, targets, classes, decay=0.01, norm=norm)


def plain_error(graph, objective):
    signals, penalty = (
        plain_graph_outputs(graph, objective.X),
        np.square(graph.weights[:, 1:]).sum(),
    )
    if not objective.classes:
        return np.square(signals - objective.targets).mean() + objective.decay * penalty
    targets = (
        np.hstack((1 - objective.targets, objective.targets))
        if graph.outputs == 1
        else objective.targets
    )
    return NORMS[objective.norm](targets, class_probabilities(signals)) + objective.decay * penalty


def slopes(function, graph, links):
    """Finite differences, for each of these links."""

    def moved(link, by):
        weights = graph.weights.copy()
        weights.flat[link] += by
        return function(replace(graph, weights=weights))

    return np.array([moved(n, 1e-6) - moved(n, -1e-6) for n in np.flatnonzero(links)]) / 2e-6


def test_outputs_and_errors_agree_with_plain_numpy(case):
    graph, objective = case
    assert outputs(graph, objective.X) == pytest.approx(
        plain_graph_outputs(graph, objective.X), abs=1e-5
    )
    assert objective.error(graph) == pytest.approx(plain_error(graph, objective), rel=1e-5)


def test_the_gradient_agrees_with_finite_differences(case):
    graph, objective = case
    expected = slopes(partial(plain_error, objective=objective), graph, graph.links)
    assert objective.gradient(graph) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("momentum", [0.0, 0.9])
def test_mbp_speeds_up_while_the_error_falls_and_else_undoes_the_epoch(case, momentum):
    graph, objective = case
    start = graph = replace(graph, rate=20.0)
    step, undone = np.zeros(graph.links.shape), 0
    for _ in range(15):
        gradient = slopes(partial(plain_error, objective=objective), graph, graph.links)
        step[graph.links] = momentum * step[graph.links] - graph.rate * gradient
        trial = replace(graph, weights=graph.weights + step, rate=1.05 * graph.rate)
        if plain_error(trial, objective) <= plain_error(graph, objective):
            graph = trial
        else:
            graph, step, undone = replace(graph, rate=graph.rate / 2), 0 * step, undone + 1
    trained = objective.train(start, 15, momentum)
    assert 0 < undone < 15
    assert trained.rate == pytest.approx(graph.rate)
    assert trained.weights == pytest.approx(graph.weights, abs=2e-3)


def test_the_ga_improves_the_weights_and_keeps_the_links(case):
    graph, objective = case
    evolved = objective.evolve(graph, trials=100, seed=1)
    assert objective.error(evolved) < 0.99 * objective.error(graph)
    assert np.array_equal(evolved.weights != 0, graph.links)


def test_a_graph_of_another_shape_never_reaches_a_kernel(case, rng):
    with pytest.raises(ValueError, match="does not fit"):
        case[1].error(random_graph(rng, outputs=2))
    with pytest.raises(ValueError, match="columns"):
        outputs(case[0], np.zeros((5, 3)))


def test_importance_in_a_worked_case():
    # The output is x₁. It is too high, too low and too high, so ∂L/∂w is +x, −x and +x.
    graph = Graph(np.array([[1, 1, 0, 0]], bool), np.array([[0.0, 1, 0, 0]]), 1, rate=0.5)
    X, targets = np.array([[1.0, 2], [2, 0], [4, 4]]), np.array([[0.0], [5], [0]])
    bias = 0.5 / np.sqrt(2 / 3)  # ξ = −½, ½, −½
    present = 1.5 / np.sqrt(4.5)  # ξ = ½, 2, −1
    absent = 3 / np.sqrt(2)  # ξ = −1, 0, −2
    assert importance(graph, X, targets, False)[0] == pytest.approx([bias, present, absent, 0])


def test_importance_agrees_with_finite_differences(case):
    graph, objective = case

    def absolute_errors(graph):
        signals = plain_graph_outputs(graph, objective.X)
        answers = (
            class_probabilities(signals)[:, -graph.outputs :] if objective.classes else signals
        )
        return np.abs(answers - objective.targets).sum(axis=1)

    links = graph.possible
    updated = graph.weights[links][:, None] - graph.rate * slopes(absolute_errors, graph, links)
    expected = np.abs(updated.sum(axis=1)) / np.sqrt(len(objective.X) * updated.var(axis=1))
    measured = importance(graph, objective.X, objective.targets, objective.classes)
    assert measured[links] == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_a_noise_inputs_connections_rank_low_and_go_first(rng):
    X = rng.normal(size=(400, 4))
    y = np.tanh(X[:, 0] + X[:, 1] - X[:, 2]) + X[:, :3].sum(axis=1) + rng.normal(0, 0.1, 400)
    objective = GraphObjective(X, y[:, None], False, decay=1e-3)
    graph = objective.train(architectures().random_graph(1, 1.0, rng), 2000, 0.9)
    rank_links = partial(importance, X=X, targets=objective.targets, classes=False)
    assert rank_links(graph)[:, 4].max() < rank_links(graph)[:, 1:4].min()

    genomes, tools = (
        architectures().genomes([graph] * 300),
        {"encoding": architectures(), "rng": rng},
    )
    children = map(
        architectures().graph, mutations.delete_connections(genomes, **tools, importance=rank_links)
    )
    kept = np.sum([child.links[-1, 1:5] for child in children], axis=0)
    assert kept.argmin() == 3


def test_the_most_useful_absent_connection_is_added_most_often(rng):
    X = rng.normal(size=(400, 4))
    graph = Graph(np.arange(6)[None] == 0, np.zeros((1, 6)), 1)
    rank_links = partial(importance, X=X, targets=X[:, [2]], classes=False)
    genomes, tools = (
        architectures().genomes([graph] * 300),
        {"encoding": architectures(), "rng": rng},
    )
    children = map(
        architectures().graph, mutations.add_connections(genomes, **tools, importance=rank_links)
    )
    assert np.sum([child.links[0, 1:5] for child in children], axis=0).argmax() == 2


@pytest.mark.parametrize("hidden", [0, 1, 5])
@pytest.mark.parametrize("width", [1, 3])
def test_a_split_leaves_the_outputs_unchanged(rng, hidden, width):
    graph, encoding, X = (
        random_graph(rng, width, hidden),
        architectures(outputs=width),
        rng.random((9, 4)),
    )
    for genome in mutations.split_node(encoding.genomes([graph] * 10), encoding=encoding, rng=rng):
        child = encoding.graph(genome)
        assert child.hidden == hidden + 1
        assert plain_graph_outputs(child, X) == pytest.approx(plain_graph_outputs(graph, X))


def test_a_shifted_graph_takes_inputs_that_are_off_centre(rng):
    graph, X, centre = random_graph(rng), rng.random((9, 4)), rng.random(4)
    expected = plain_graph_outputs(graph, X - centre)
    assert plain_graph_outputs(graph.shifted(centre), X) == pytest.approx(expected)


@pytest.mark.parametrize("width", [1, 3])
def test_thousands_of_mutations_keep_networks_acyclic_and_valid(rng, width):
    def any_order(graph):
        return rng.random(graph.links.shape)

    kinds = [
        partial(mutations.delete_nodes, most=1),
        partial(mutations.delete_connections, importance=any_order),
        partial(mutations.add_connections, importance=any_order),
        mutations.split_node,
    ]
    encoding, sizes = architectures(outputs=width), set()
    genomes = encoding.sample(10, rng)
    for _ in range(300):
        genomes = mutations.mutate_randomly(kinds, genomes, np.ones(10), encoding=encoding, rng=rng)
        assert encoding.is_valid(genomes).all()
        for graph in map(encoding.graph, genomes):
            among_nodes = graph.links[:, graph.first :]
            assert not np.triu(among_nodes).any()
            assert among_nodes.any(axis=0)[: graph.hidden].all()
            assert not graph.weights[~graph.links].any()
            sizes.add(graph.hidden)
    assert sizes == set(range(7))


@pytest.mark.parametrize(
    ("matrix", "place", "value"),
    [("links", (0, 6), True), ("links", (0, 0), False), ("weights", (1, 6), 1.0)],
    ids=["a link backwards", "no bias", "a weight without a link"],
)
def test_the_encoding_rejects(rng, matrix, place, value):
    graph = random_graph(rng)
    graph.weights[0, 0] = 0
    assert architectures().is_valid(architectures().genomes([graph]))[0]
    getattr(graph, matrix)[place] = value
    assert not architectures().is_valid(architectures().genomes([graph]))[0]
